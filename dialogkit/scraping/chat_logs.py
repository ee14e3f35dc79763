"""Chats that were saved as text, by WhatsApp, Zoom, DiscordChatExporter or IRC, and what all chats share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from dialogkit.scraping.clock import DATE, TIME, Moment, read_moment, seconds_between
from dialogkit.scraping.labels import label_of
from dialogkit.scraping.lines import Lines
from dialogkit.scraping.reading import Reading, Speech, mended

LONG_PAUSE = 3600  # seconds, after which a message starts a new scene

_TOP_LINES = 300  # a group's chat may open with many notices
_UNSEEN = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_APP_MARK = "\u200e"  # on an iPhone, what the app itself writes starts with it
_WHEN = rf"(?:{DATE}[,.،]?\s(?:[^\W\d]{{1,4}}\s)?{TIME}|{TIME},\s{DATE})"
_YEARLESS = r"\d\d?[/.]\d\d?\.?"  # in messages that were copied and not exported
_STAMP = re.compile(
    rf"\[({_WHEN}|{_YEARLESS},\s{TIME})\]:? ?"
    rf"|({_WHEN}) [-–—] |({DATE},? \d\d?:\d\d(?::\d\d)?(?: ?(?i:[ap]\.?m\.?))?)(?::|,|) "
)
_SENDER = re.compile(r"([^\n]{1,80}?) ?(?::(?:\s|$)|：)")
_QUOTE = re.compile('["“”„«»]')  # an open one shows a notice: Ada named the group "Plans: June"
_DISCORD_RULE = "=" * 62
_DISCORD_STAMP = re.compile(r"\[(?P<when>[^\[\]]{8,60})\] +(?P<sender>\S.{0,80}?)(?: \(pinned\))?")
# Above each message that was copied from Telegram's or Discord's window.
_COPIED_STAMP = re.compile(r"(?P<sender>\S.{0,80}?)(?:, (\[)| — )(?P<when>[^\[\]]{8,40})(?(2)\]:?)")
_ZOOM_STAMP = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d )?(?P<time>\d\d:\d\d:\d\d)\s++From\s++(?P<sender>[^:]{1,120}?)"
    r"(?: +[Tt]o +[^:]{1,120}+| *):\s*+(?P<text>.*)"
)
_ZOOM_NOTE = re.compile(r'(?:Replying to|Reacted to|Removed an? .{1,20} from) ".{0,100}"(?: with .{1,20})?')
_IRC_LINE = re.compile(
    r"(?:\[?(?:[A-Z][a-z]{2} \d\d )?(?P<when>\d[\d:/.T -]{3,24}+(?:[AP]M)?)\]?\s*+)?"
    r"<[ @+%~&]?(?P<sender>[^\s<>/!?]{1,40})>\s(?P<text>.*)"
)
_IRC_NOTICE = re.compile(
    r"[\W\d]|[A-Z][a-z]{2} \d\d \d|Session \w+:|Day changed"
    r"|\S++ (?:\S++ )?(?:(?:has )?(?:joined|left|quit)|is now known|sets mode|changed the topic)\b"
)
_RECENT = re.compile(r"(?:Today|Yesterday) at \d")
_COPIED_NOTE = re.compile(r"\[(?: .* |(?:In reply to|Forwarded from) .*)\]")
_DISCORD_SECTION = re.compile(r"\{(?:Attachments|Embed|Reactions|Stickers|Components|Forwarded Message)\}")

# What WhatsApp writes under a person's name with no mark.
_STUB = re.compile(
    r"""<(?=[^<>]*\ )[^<>]*(?:\b(?:multi)?m[eéí]d[iy]|меди|omit|وسائط|מדיה)[^<>]*>
    | <[^<>\0-ӿ][^<>!-ӿ]+> | <\w+\ ?:\ [^<>]+\.\w+> | null
    | .+\.\w{2,4}\ \((?:file|datei|archivo|arquivo|fichier|bestand|dosya|файл)\ \w+\)
    | (?:IMG|VID|AUD|PTT|STK|DOC)-\d{8}-WA\d+\.\w*\ ?\(.+\)
    | (?:image|video|audio|sticker|gif|contact\ card|video\ note|[^\n]*document)\ omitted
    | \w+\ ?:\ https://maps\.google\.com/\?q=\S+ | live\ location\ shared
    | (?:missed\ )?(?:group\ )?(?:voice|video)\ call | waiting\ for\ this\ message(?:\..*)?
    | messages\ (?:and\ calls\ are|to\ this\ \w+\ are\ now\ secured\ with)\ end-to-end\ encrypt.*
    | this\ message\ was\ deleted(?:\ by\ admin.*)? | you\ deleted\ this\ message(?:\ as\ admin)?
    | diese\ nachricht\ wurde\ gelöscht | du\ hast\ diese\ nachricht\ gelöscht
    | verpasster\ (?:sprach|video)anruf | live-standort\ wird\ geteilt
    | se\ eliminó\ este\ mensaje | este\ mensaje\ fue\ eliminado | eliminaste\ este\ mensaje
    | (?:video)?llamada\ (?:de\ voz\ )?perdida | chamada\ de\ (?:voz|vídeo)\ perdida
    | (?:est|ess)a\ mensagem\ foi\ apagada | mensagem\ apagada | você\ apagou\ (?:est|ess)a\ mensagem
    | ce\ message\ a\ été\ supprimé | vous\ avez\ supprimé\ ce\ message | appel\ (?:vocal|vidéo)\ manqué
    | questo\ messaggio\ è\ stato\ eliminato | hai\ eliminato\ questo\ messaggio
    | (?:video)?chiamata\ (?:vocale\ )?persa | gemiste\ (?:spraak|video)oproep
    | ta\ wiadomość\ została\ usunięta | usunąłeś(?:/aś)?\ tę\ wiadomość | це\ повідомлення\ видалено
    | detta\ meddelande\ (?:har\ raderats|raderades) | 삭제된\ 메시지입니다 | このメッセージは削除されました
    | dit\ bericht\ is\ verwijderd | (?:je|u)\ hebt\ dit\ bericht\ verwijderd
    | bu\ mesaj\ silindi | bu\ mesajı\ sildiniz | pesan\ ini\ (?:telah\ )?dihapus
    | (?:это|данное)\ сообщение\ удалено | вы\ удалили\ (?:это|данное)\ сообщение
    | تم\ حذف\ هذه\ الرسالة | 此消息已被?删除""",
    re.VERBOSE | re.IGNORECASE,
)
_EDITED = re.compile(
    r" <[^<>]{0,40}(?:edit|bearbeitet|modifi|bewerkt|düzenlendi|изменено|تعديل|编辑)[^<>]{0,20}>$", re.I
)
_DISCORD_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|Changed the channel (?:icon|name)"
    r"|(?:Added|Removed) a recipient|Added .{1,40} to the group|Removed .{1,40} from the group"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.|Changed the channel name: .*"
)
_POLL_OPTION = re.compile(r"[^\W\da-z]{2,20} ?: .{0,200} \(\d+ \w+\)")
_LONGEST_STUB = 300


@dataclass(slots=True)
class Message:
    sender: str
    text: str
    line: int
    moment: Moment | None


def read_chat_log(lines: list[str]) -> Reading | None:
    """None if the lines are no such export. What people typed in brackets stays."""
    if not is_chat_log(lines):
        return None
    shown = Lines.of(lines)
    reading = Reading("chat", shown, marks := shown.marked("furniture"))
    for scene, messages in enumerate(scenes(log_messages(lines)), 1):
        for message in messages:
            text = mended(message.text).replace("\xa0", " ")
            reading.speeches.append(Speech(mended(message.sender), text, message.line, scene))
            first = message.line - 1 + (message.text.partition("\n")[0] not in lines[message.line - 1])
            for index in range(first, min(first + message.text.count("\n") + 1, len(lines))):
                marks[index] = "speech"
    return reading


def is_chat_log(top: list[str]) -> bool:
    filled = list(filter(str.strip, top[:_TOP_LINES]))
    if _is_discord(filled) or _is_copied(filled) or _is_zoom(filled) or _is_irc(filled):
        return True
    if not any(_STAMP.match(_plain(line)) for line in filled[:3]):
        return False
    stamps = [stamp for line in filled if (stamp := _STAMP.match(_plain(line)))]
    # A transcript may open with its date, so one stamp is not enough.
    return len(stamps) > 1 and any(_SENDER.match(stamp.string, stamp.end()) for stamp in stamps)


def _plain(line: str) -> str:
    return line if line.isascii() else _UNSEEN.sub("", line).replace("\u202f", " ").replace("\xa0", " ")


def _is_discord(filled: list[str]) -> bool:
    return len(filled) > 1 and filled[0].strip() == _DISCORD_RULE and filled[1].startswith("Guild: ")


def _is_zoom(filled: list[str]) -> bool:
    return bool(filled and _ZOOM_STAMP.match(_plain(filled[0])))


def _is_irc(filled: list[str]) -> bool:
    """Joins and quits may be most of a log. A page's tags look like nicknames, but some are closed."""
    senders = [said["sender"] for line in filled if "<" in line and (said := _IRC_LINE.match(line))]
    if not len(senders) > len(set(senders)) > 1 or len(senders) * 4 < len(filled):
        return False
    is_markup = sum("</" in line for line in filled) * 10 > len(senders)
    is_transcript = sum(bool(label_of(line)) for line in filled if line[0].isalpha()) > len(senders)
    return not (is_markup or is_transcript)


def _is_copied(filled: list[str]) -> bool:
    return bool(filled and _copied_stamp(filled[0], 1)) and any(_copied_stamp(line, 1) for line in filled[1:])


def _copied_stamp(line: str, number: int) -> Message | None:
    stamp = _COPIED_STAMP.fullmatch(_plain(line).strip())
    if stamp and ((moment := read_moment(stamp["when"])) or _RECENT.match(stamp["when"])):
        return Message(stamp["sender"], "", number, moment)
    return None


def log_messages(lines: Iterable[str]) -> Iterator[Message]:
    """What people typed, without notices and stubs for media."""
    rest = iter(lines)
    top = list(islice(rest, _TOP_LINES))
    filled = list(filter(str.strip, top))
    readers = ((_is_discord, _discord), (_is_copied, _copied), (_is_zoom, _zoom), (_is_irc, _irc))
    read = next((reader for fits, reader in readers if fits(filled)), _whatsapp)
    return (message for message in read(enumerate(chain(top, rest), 1)) if message.text)


def scenes(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """The messages between long pauses, oldest first even where the export starts with the newest."""
    scene: list[Message] = []
    last = None
    forward = 0  # steps forward in time, less steps back
    for message in messages:
        pause = seconds_between(last, message.moment) if last and message.moment else 0
        if abs(pause) >= LONG_PAUSE:
            yield scene[::-1] if _is_reversed(scene, forward) else scene
            scene, forward, pause = [], 0, 0
        scene.append(message)
        forward += (pause > 0) - (pause < 0)
        last = message.moment or last
    if scene:
        yield scene[::-1] if _is_reversed(scene, forward) else scene


def _is_reversed(scene: list[Message], forward: int) -> bool:
    return forward <= -len(scene) / 2


def typed(text: str) -> str:
    """A message without what the app added to it, or "" if the app wrote all of it."""
    if text.startswith(_APP_MARK) and not _STUB.fullmatch(text[1:_LONGEST_STUB].partition("\n")[0]):
        return ""  # a notice; below a stub there may be a caption
    first, _, caption = _UNSEEN.sub("", _before_attachment(text)).strip().partition("\n")
    if len(first) < _LONGEST_STUB:
        if _DISCORD_NOTICE.fullmatch(first) or _is_form(first, caption):
            return ""
        if _STUB.fullmatch(first.rstrip(".")):
            first = ""
    whole = f"{first}\n{caption}".strip()
    return _EDITED.sub("", whole) if whole.endswith(">") else whole


def _is_form(first: str, rest: str) -> bool:
    """Whether a message is a poll, in any language, or an event."""
    if first.startswith("EVENT: "):
        return "Event Start time: " in rest
    return first.isupper() and first.endswith(":") and bool(_POLL_OPTION.fullmatch(rest.rpartition("\n")[2]))


def _before_attachment(text: str) -> str:
    """An iPhone puts a caption first, and a marked stub or `<This message was edited>` after it."""
    caption, mark, added = text.rpartition(f" {_APP_MARK}")
    if not mark or "\n" in added or added.count(" ") > 5:
        return text
    if re.search(r"\.\w{2,4}(?: • .*)?$", caption[-_LONGEST_STUB:]) and "://" not in caption:
        return ""  # a document's name
    return caption


def _whatsapp(lines: Iterable[tuple[int, str]]) -> Iterator[Message]:
    message, parts, style = None, [], None
    for number, line in lines:
        plain = _plain(line)
        stamp = _STAMP.match(plain)
        if not stamp or stamp.lastindex != (style or stamp.lastindex):  # a chat pasted into a message
            parts.append(line.rstrip())
            continue
        if message:
            message.text = typed("\n".join(parts))
            yield message
        message, parts, style = None, [], stamp.lastindex
        sender = _SENDER.match(plain, stamp.end())
        if sender and sender[1].strip("~ \t") and len(_QUOTE.findall(sender[1])) % 2 == 0:
            moment = read_moment(
                re.sub(rf"^({_YEARLESS})(?<!\.)\.?,", r"\1/2000,", stamp[1] or stamp[2] or stamp[3])
            )
            message = Message(sender[1].removeprefix("~").strip(), "", number, moment)
            parts = [_after_colons(line, plain[: sender.end()])]
    if message:
        message.text = typed("\n".join(parts))
        yield message


def _after_colons(line: str, prefix: str) -> str:
    """The text after the sender, with its unseen marks, which `prefix` has lost."""
    colons = prefix.count(":") + prefix.count("：")
    return re.split("[:：]", line.rstrip(), maxsplit=colons)[-1].lstrip(" \xa0")


def _copied(lines: Iterable[tuple[int, str]]) -> Iterator[Message]:
    message, parts = None, list[str]()
    for number, line in lines:
        if following := _copied_stamp(line, number):
            if message:
                yield replace(message, text=typed("\n".join(parts)))
            message, parts = following, []
        elif not _COPIED_NOTE.fullmatch(line.strip()):
            parts.append(line.rstrip())
    if message:
        yield replace(message, text=typed("\n".join(parts)))


def _zoom(lines: Iterable[tuple[int, str]]) -> Iterator[Message]:
    message, parts = None, list[str]()
    for number, line in lines:
        if stamp := _ZOOM_STAMP.match(_plain(line)):
            if message:
                yield replace(message, text="\n".join(parts).strip())
            moment = read_moment((stamp["day"] or "2000-01-01 ") + stamp["time"])
            message, parts, line = Message(stamp["sender"], "", number, moment), [], stamp["text"]
        if not _ZOOM_NOTE.fullmatch(line := line.strip()):
            parts.append(line)
    if message:
        yield replace(message, text="\n".join(parts).strip())


def _irc(lines: Iterable[tuple[int, str]]) -> Iterator[Message]:
    message, parts = None, list[str]()
    for number, line in chain(lines, [(0, "*")]):
        said = _IRC_LINE.match(line := line.strip())
        if not said and not _IRC_NOTICE.match(line):
            parts.append(line)
            continue
        if message:
            yield replace(message, text="\n".join(parts).strip())
        message, parts = None, []
        if said:
            when = (said["when"] or "").strip()
            moment = read_moment(when) or read_moment(f"2000-01-01 {when}")
            message, parts = Message(said["sender"], "", number, moment), [said["text"]]


def _discord(lines: Iterable[tuple[int, str]]) -> Iterator[Message]:
    message, parts = None, list[str]()
    after_blank = in_section = False
    for number, raw in chain(lines, [(0, _DISCORD_RULE)]):
        line = raw.rstrip()
        stamp = _DISCORD_STAMP.fullmatch(_plain(line)) if after_blank else None
        moment = read_moment(stamp["when"]) if stamp else None
        if moment or line == _DISCORD_RULE:
            if message:
                message.text = typed("\n".join(parts))
                yield message
            message = Message(stamp["sender"], "", number, moment) if stamp else None
            parts, in_section = [], False
        elif not (in_section := in_section or bool(_DISCORD_SECTION.fullmatch(line))):
            parts.append(line)
        after_blank = not line
