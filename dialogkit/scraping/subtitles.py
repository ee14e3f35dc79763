"""Reads SubRip, SubViewer, WebVTT and SubStation subtitles. A cue counts as one line."""

import html
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import pysubs2

from dialogkit.scraping.conventions import UNKNOWN_SPEAKERS, bare_name
from dialogkit.scraping.labels import Label, label_of
from dialogkit.scraping.lines import Lines
from dialogkit.scraping.narration import sounds_spoken
from dialogkit.scraping.reading import Reading, UnreadableError, split_directions

SCENE_PAUSE = 10_000  # milliseconds
_SENTENCE_PAUSE = 3_000  # the longest within a sentence
_BREATH = 200  # a shorter gap is the one that subtitlers leave between any two cues

_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})? ([^<>]{1,80})>")
_TAG = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{[^{}]{0,1000}\}")
_WORD_TIME = re.compile(r"<\d[\d:.]{6,12}>")
_LINE_END = re.compile(r"\\[Nn]")
_DASH = re.compile(r"(?:[-‐–—](?!-)|>>+)\s*")
_INNER_DASH = re.compile(r"(?<=[.?!…\])\"]) (?=[-‐–—] ?[^\W\da-z])| (?=>>|-[\u3040-\u9fff])")
_FINISHED = re.compile(r"(?:[.?!。？！…؟।]|--|—)[\"'”’»」)]*$")
_SMALL_CAPTION = re.compile(r"\[[a-z]")
_NAME_IN_BRACKETS = re.compile(r"\[([A-Z][a-z]+\.?(?: [A-Z][a-z]+)?)\] ")
_TITLE_LAST = re.compile(r"\b(?:Mrs?|Ms|Dr|St)\.$")
_SUNG = re.compile(r"[♪♫♬¶]|^# |^\*[^*]+\*$")
_SIGN_STYLE = re.compile(
    r"(?i)sign|(?<!sub)title|song|karaoke|lyric|credit|romaji|kanji|\b(?:op|ed)\d*(?:\b|_)"
)
_SIGN_ACTOR = re.compile(r"(?i)signs?|text|title|on[ -]?screen|caption")
_CREDIT = re.compile(
    r"(?i)\b(?:sub(?:title[sd]?|titling|s|bed)|caption(?:s|ed|ing)|(?:re-?)?sync(?:ed|hroni[sz]ed)?)\b"
    r"(?:.{0,40}\b(?:by|from)\b| ?:)|www\.|https?://|\.(?:com|org|net)\b.{0,40}\bsubtitles"
    r"|advertise your product|become vip|rate this subtitle"
)
# These could be said, so they count only in the first and last few cues.
_CREDIT_AT_AN_END = re.compile(
    r"(?i)^\W*(?:\w+,? (?:and |& )?){0,2}"
    r"(?:translat|correct|transcri|ripp|encod|edit|tim|download)\w+ ?(?:by\b|from\b|:)"
    r"|\w\.(?:com|org|net|tv)\b|^\W*(?:subt[ií]tulos|sous-titr\w+|untertitel\w*|legendas?|traduc\w+|перевод|字幕)"
)
_END_CUES = 5
_SAMPLED_CUES = 200
_ROLLING_LINES = 16  # the most that stay on the screen, with each speaker's words as a line
_CUES_TO_A_CHEVRON = 50  # with rarer ones, they are strays
_NAMED_IN_A_MEETING = 0.8  # of its cues
_GUEST = re.compile(r"([^\W_](?:[^:?!<>\\\s]*+ ?){1,7}+): ")
_OPENS_IN_BRACKETS = re.compile(r"^[\[(（]([^\W\d_a-z][\w .'’-]{0,40}+)[\])）] ?(?=[^\s:])")
_SOUND_IN_CAPITALS = re.compile(r"[A-Z]{3,}+(?:,? [A-Z'-]++)++|[A-Z]{3,}(?:S|ING|TER|AUSE)")  # with no stop
_SHOUT = re.compile(
    r"^(?:STOP|GET|GO|COME|SHUT|LET|HELP|WATCH|LOOK|HOLD|WAIT|RUN|STAY|WHAT|WHO|WHY|WHERE|HOW|YES|THANKS)\b"
    r"|\b(?:I|ME|MY|YOU|YOUR|WE|US|IT|NO|NOT|NOW|PLEASE)\b|N'T\b"
)


@dataclass(slots=True)
class _Part:
    """What one person says in a cue."""

    cue: int
    pause: int  # before it
    name: str
    text: str
    directions: list[str]
    dash: str  # the sign of another speaker, if it has one


def read_subtitles(text: str, format: str) -> Reading:
    # A line of spaces is no blank line in WebVTT. Long runs of either would slow the library down.
    text = re.sub(
        r"\n{3,}",
        "\n\n",
        re.sub(r"(?<![ \t])[ \t]++\n", "\n", text.replace("\xa0", " ").replace("\n \n", "\n")),
    )
    text = _WORD_TIME.sub("", text)  # the library would take a line with two for a cue's times
    try:
        with warnings.catch_warnings(action="ignore"):  # of margins and layers, which are not used
            file = pysubs2.SSAFile.from_string(text, format, keep_html_tags=True)
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError) as error:
        raise UnreadableError(f"its subtitles are malformed ({error}). Save them again as SubRip") from error
    events = sorted(file.events, key=lambda event: event.start)
    if format == "vtt":  # the library leaves notes and the next cue's name on a cue's text
        for event in events:
            event.text = event.text.partition(r"\N\N")[0]
    _unbracket_names(events)
    lines = Lines.of(" ".join(_lines(event)) for event in events)
    reading = Reading("subtitles", lines, lines.marked("furniture"))
    title = file.info.get("Title", "")
    reading.title = "" if title.lower().startswith(("default ", "<untitled")) else title
    parts = list(_parts(events, rolling="<c>" in text or _is_rolling(events)))
    for part in parts:
        reading.marks[part.cue] = "speech"
    _add_turns(reading, parts)
    return reading


def _unbracket_names(events: list[pysubs2.SSAEvent]) -> None:
    """Where nearly every cue opens as `[Ada] Hello` does, with words that recur, they are names."""
    names = [found[1] for event in events if (found := _OPENS_IN_BRACKETS.match(event.text))]
    if _name_most_cues(names, events):
        for event in events:
            event.text = _OPENS_IN_BRACKETS.sub(r"<v \1>", event.text)


def _name_most_cues(openings: list[str], events: list[pysubs2.SSAEvent]) -> bool:
    return len(set(openings)) < len(openings) > _NAMED_IN_A_MEETING * len(events)


def _lines(event: pysubs2.SSAEvent) -> list[str]:
    text = _TAG.sub("", _VOICE.sub(r"\\N\1: ", event.text)).replace(r"\h", " ")
    lines = (" ".join(line.split()) for line in _LINE_END.split(html.unescape(text)))
    return [piece for line in lines if line for piece in _INNER_DASH.split(line)]


def _is_rolling(events: list[pysubs2.SSAEvent]) -> bool:
    """Whether cues open, as a rule, with the line on which the one before ended."""
    shown = list(filter(None, map(_lines, events[:_SAMPLED_CUES])))
    repeats = sum(before[-1] == lines[0] for before, lines in pairwise(shown))
    return repeats * 2 > len(shown) > 3 and any(len(lines) > 1 for lines in shown)


def _voices(events: list[pysubs2.SSAEvent]) -> set[str]:
    """The names in voice tags, or in a meeting's record, where most cues open with one of any shape."""
    voices = {voice.strip() for event in events for voice in _VOICE.findall(event.text)}
    openings = [found[1].strip() for event in events if (found := _GUEST.match(event.text))]
    return voices.union(openings) if _name_most_cues(openings, events) else voices


def _new_lines(lines: list[str], shown: list[str]) -> list[str]:
    """Those below the lines that have rolled up, even if they say the same."""
    counts = range(min(len(lines), len(shown), _ROLLING_LINES), 0, -1)
    return lines[next((count for count in counts if lines[:count] == shown[-count:]), 0) :]


def _parts(events: list[pysubs2.SSAEvent], *, rolling: bool) -> Iterator[_Part]:
    """`rolling` captions show each line again above the next."""
    voices = _voices(events)
    labels = Counter(label.name for e in events for line in _lines(e) if (label := label_of(line)))
    titled = sum(count for name, count in labels.items() if name.istitle())
    names_are_usual = titled > 1 and titled * 4 > len(events)
    is_mixed_case = sum(event.text.isupper() for event in events) * 2 < len(events)
    # Where sounds are captioned in lower case, "[Ada] Up here." names a speaker.
    has_small_captions = any(_SMALL_CAPTION.search(event.text) for event in events)
    spoken_until = 0
    last_said = "."
    shown: list[str] = []
    for number, event in enumerate(events):
        lines = _lines(event)
        if rolling:
            lines, shown = _new_lines(lines, shown), lines or shown
        elif number and event.start < events[number - 1].end:  # drawn in layers
            lines, shown = [line for line in lines if line not in shown], lines or shown
        else:
            shown = lines
        text, at_an_end = " ".join(lines), min(number, len(events) - 1 - number) < _END_CUES
        is_named = bool(event.name) or text.partition(":")[0].strip() in voices
        is_mid_sentence = event.start - spoken_until < _BREATH and not _is_finished(last_said)
        if _is_unspoken(event) or (
            not (is_named or is_mid_sentence) and _is_credit(text, at_an_end=at_an_end)
        ):
            continue
        is_sound = is_mixed_case and _SOUND_IN_CAPITALS.fullmatch(text) and not _SHOUT.search(text)
        if is_sound and text not in labels:
            continue
        for dash, name, text in _by_speaker(lines, labels, voices, names_are_usual):
            if has_small_captions and (named := _NAME_IN_BRACKETS.match(text)):
                name, text = named[1], text[named.end() :]
            said, directions = split_directions(text)
            if any(map(str.isalnum, said)) and not _SUNG.search(said):
                yield _Part(
                    number, event.start - spoken_until, name or event.name.strip(), said, directions, dash
                )
                spoken_until, last_said = max(spoken_until, event.end), said


def _is_unspoken(event: pysubs2.SSAEvent) -> bool:
    is_drawn_or_sung = re.search(r"\\(?:p[1-9]|[kK][fo]?\d)", event.text)
    is_sign = _SIGN_STYLE.search(event.style) or _SIGN_ACTOR.fullmatch(event.name.strip())
    return bool(event.is_comment or is_drawn_or_sung or is_sign)


def _is_credit(text: str, *, at_an_end: bool) -> bool:
    if at_an_end:
        return bool(_CREDIT.search(text) or _CREDIT_AT_AN_END.search(text))
    # Amid the talk, a sentence may give an address or speak of subtitles.
    credit = _CREDIT.search(text)
    is_said = credit and _is_finished(text) and (sounds_spoken(text) or credit[0].startswith(("www", "http")))
    return bool(credit and not is_said)


def _by_speaker(
    lines: list[str], labels: Counter[str], voices: set[str], names_are_usual: bool
) -> Iterator[tuple[str, str, str]]:
    """A dash or a name starts another person's words."""
    sign, name, words = "", "", list[str]()
    for line in lines:
        dash = _DASH.match(line)
        line = line[dash.end() :] if dash else line
        voice, _, rest = line.partition(":")
        label = label_of(line)
        if voice.strip() in voices:
            named = bare_name(voice) or voice.strip()
        elif label and (
            labels[label.name] > 1 or label.name.isupper() or _is_name(label, labels, names_are_usual)
        ):
            named, rest = label.name, " ".join([*label.asides, label.rest])
        else:
            named, rest = "", line
        if dash or named:
            yield sign, name, " ".join(words)
            sign, name, words = dash[0].strip() if dash else "", named, []
        words.append(rest)
    yield sign, name, " ".join(words)


def _is_name(label: Label, labels: Counter[str], names_are_usual: bool) -> bool:
    """Whether a label that is used once is a name, and not "Remember:". It is where labels are the rule."""
    stands_as_others = names_are_usual and not label.rest[:1].islower()
    return label.name.istitle() and (
        stands_as_others or labels.total() > 3 * len(labels) or label.rest.isupper()
    )


def _add_turns(reading: Reading, parts: list[_Part]) -> None:
    names = sum(bool(part.name) for part in parts)
    dashes = sum(bool(part.dash) and not part.name for part in parts)
    # Captions for the deaf name only those who are off screen, and have dashes and sounds.
    captions = sum(line[:1] in ("[", "(") for line in reading.lines.texts)
    names_are_usual = bool(parts and parts[0].name) or (names > 2 and names * 10 > len(parts))
    is_named = (names_are_usual and names > 2 * (dashes + captions)) or names * 2 > len(parts)
    punctuated = sum(_is_finished(part.text) for part in parts) * 4 > len(parts)
    pauses_tell = sum(part.pause >= _BREATH for part in parts) * 2 > len(parts)
    # Captions that use ">>" have it at every change of speaker, where a dash parts only those in one cue.
    chevrons = sum(part.dash.startswith(">") for part in parts)
    changes_are_marked = chevrons > 1 and chevrons * _CUES_TO_A_CHEVRON > len(parts)

    def goes_on(before: _Part, part: _Part, name: str) -> bool:
        if part.pause >= SCENE_PAUSE or (part.dash and not part.name):
            return False
        if part.name or (is_named and name) or changes_are_marked:
            return part.name in (name, "")
        if _runs_on(before.text, part.text, punctuated):
            return part.pause <= (_SENTENCE_PAUSE if punctuated else _BREATH * 5)
        return pauses_tell and part.pause < _BREATH and not before.dash and "?" not in before.text[-2:]

    turns = [[part] for part in parts[:1]]
    for before, part in pairwise(parts):
        if goes_on(before, part, turns[-1][0].name):
            turns[-1].append(part)
        else:
            turns.append([part])
    name = ""
    for number, turn in enumerate(turns):
        first = turn[0]
        if first.pause >= SCENE_PAUSE:
            reading.end_scene()
        name = first.name or (name if is_named and not first.dash else "") or UNKNOWN_SPEAKERS[number % 2]
        directions = [direction for part in turn for direction in part.directions]
        reading.add(name, _rejoined([part.text for part in turn]), first.cue, directions)


def _is_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-8:])) and not _TITLE_LAST.search(text[-5:])


def _runs_on(before: str, text: str, punctuated: bool) -> bool:
    if text[0].islower() or (text.startswith(("...", "…")) and before.endswith(("...", "…"))):
        return before[-1] not in "?!"
    return before[-1] in ",，、" or (punctuated and not _is_finished(before))


def _rejoined(texts: list[str]) -> str:
    """Without the dots that only say that a sentence goes on in the next cue."""
    return re.sub(r"(?:\.\.\.|…)\n(?:\.\.\.|…) ?", " ", "\n".join(texts))
