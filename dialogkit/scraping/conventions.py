"""How screenwriters and transcribers write cues, headings and page furniture."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

_PLACE = r"(?:INT|EXT|I/E|E/I|INTERIOR|EXTERIOR)"
_TIME = r"(?:DAY|NIGHT|MORNING|AFTERNOON|EVENING|DAWN|DUSK|SUNSET|SUNRISE|LATER|CONTINUOUS|SAME TIME)"
_SCENE_NUMBER = r"(?:[A-Z]{0,2}\d[\w.\-/]{0,6}\)?\s+)"

TURNS_PER_HEADING = 40  # with headings rarer than this, weaker signs divide scenes too
UNKNOWN_SPEAKERS = ("Unknown A", "Unknown B")  # they take turns where a source names nobody

HEADING = re.compile(
    rf"{_SCENE_NUMBER}?(?:{_PLACE}\b|(?:Int|Ext|int|ext)[./]|SCENE:? \w+|\[(?i:scene)\b"
    r"|ACT (?:\d+|[IV]+|ONE|TWO|THREE)\b|(?:[A-Z]+ ){0,3}LATER\b[^a-z]*$)"
    # A place with no INT. or EXT. in front: "BOATHOUSE - NIGHT".
    rf"|[^a-z]{{2,70}}?(?:[-–—.,] ?(?:\(?{_TIME}\)?\.?(?:\s+[A-Z]?\d\w*\.?)?$|{_PLACE}\.)"
    rf"| {_PLACE}[./ ]+{_TIME})"
)
TRANSITION = re.compile(
    rf"{_SCENE_NUMBER}?\(?(?:[A-Z]+ ){{0,2}}(?:CUTS?|DISSOLVES?|FADES?|WIPE|SMASH|TRANSITION|FLASHBACK)"
    r"(?: BACK| UP)?(?: TO\b[^a-z]*| (?:IN|OUT)\b[^a-z]*|:)$|DISSOLVE\.?$|THE END\.?$"
)
# How transcribers mark a new scene.
SCENE_LINE = re.compile(
    r"[\[({<*=%\-–— ]{0,40}+(?:(?:new |next )?scene|setting|location|flashback|time (?:lapse|shift|skip)"
    r"|cuts? (?:back )?to|dissolve to|fade (?:in|out|to)|act (?:\d+|[ivx]+|one|two|three)"
    r"|(?:opening|closing|end(?:ing)?) (?:credits|titles|sequence)|(?:credits?|titles?) (?:sequence|roll)"
    r"|(?:commercial(?: break)?|(?:the )?end|credits|theme (?:song|music)|cold open|teaser)(?=\W*$))\b"
    r"|[\[(](?:back (?:at|in|to)|meanwhile|later|(?:the )?next (?:day|morning)"
    r"|int|ext|at|in the|inside|outside)\b"
    r"|[-=*_~#]{3}[-=*_~# ]*$",
    re.IGNORECASE,
)
CHANGE_OF_SCENE = re.compile(
    r"(?i)\b(?:dissolv|fades? (?:in|out)|cuts? (?:back )?to|meanwhile|later\b|next (?:day|morning)|scene\b)"
)
SHOT = re.compile(
    r"\b(?:ANGLES?|CLOSE|CLOSER|CLOSE-?UP|SHOTS?|POV|P\.O\.V|INSERT|INTERCUT|MONTAGE|CAMERA|TITLES?|SUPER"
    r"|SUPERIMPOSE|CREDITS|OMIT|OMITTED|CUT|FADE|DISSOLVE|FLASHBACK|SEQUENCE|SERIES|SCENE|REVERSE|RESUME"
    r"|SUBTITLES?|CAPTION|CONTINUED|DRAFT|REVISED|E?CU|SFX)\b"
    r"|^(?:ON|IN|AT|TO|BY|BACK|WIDE|WIDER|WE|END|INSIDE|OUTSIDE|BLACK|BEAT|PAUSE|SILENCE|THEN|AND)\b"
)
PAGE_NUMBER = re.compile(r"[-(\[]? ?(?i:p\.|pg\.?|page)? ?[A-Z]?\d{1,3}[A-Za-z]?\.? ?[-)\]]?\.?$")
PAGE_BREAK = re.compile(
    rf"{_SCENE_NUMBER}?(?:[(\[] ?(?i:more|continued|cont'?d\.?) ?[)\]]|-? ?MORE ?-?|CONTINUED\b|CONT'D:)"
    r"[-\s:.()\d]*(?:[A-Z]?\d[\w.]{0,4})?$"
)

# How a broadcast's transcript introduces its own people.
BROADCASTER = re.compile(r"(?i), (?:(?:co-?)?host|byline|(?:\w+ ){0,4}(?:anchor|correspondent))$")
VOICE_EXTENSION = re.compile(r"\((?:V\.? ?O|O\.? ?[SC]|CONT\W*D)\b", re.IGNORECASE)

_NOT_SPELLING = re.compile(r"[^\w&/+]")
_EXTENSION = re.compile(
    r"(?:[ ,.-]++(?:V[./]? ?O|O[./]? ?[SC]|(?i:cont[’'`.]?d|cont(?=\.)|continu(?:ed|ing)|voice[ -]?over"
    r"|off[ -]?screen)))+\.?$"
)
_LONGEST_EXTENSION = len(" voice-over.")
_ASIDE = re.compile(r"[(\[{][^()\[\]{}]*(?:[)\]}]|$)|<[^<>]*>")
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(\w[^*_]{0,60})\1(?![\w*])")
_NAME_CELL = re.compile(r"[^\W\d_][^:\n]{0,30}+")
_TIME_CELL = re.compile(r"[\d\s:.,;>()\[\]–-]*+")
_SCENE_NUMBERS = re.compile(r"^[A-Z]{0,2}\d[\w.\-/]{0,6}\)? (?=[A-Z]{2})| #[\w.-]+#$")
_SCENE_LABEL = re.compile(r"^(?i:(?:new |next )?scene|setting|location) ?(?:[.:—–]|--?)[—\s-]*")
_NO_PLACE = re.compile(
    r"(?i)(?:cut|fade|dissolve|commercial|opening|closing|credits?|titles?|theme|sequence|break|song|music|the"
    r"|end(?:ing)?|curtain|finis|roll|scene|to|in|out|black|\W)*+"
)
_LONGEST_HEADING = 300
_PANEL = 5
_SEVERAL = re.compile(
    r"[^\W\d]\.?(?: ?[/&+] ?|, | AND )(?!(?:JR|SR|M\.?D|PH\.?D)\b)[^\W\d]"
    r"|\d ?[/&+] ?(?:#?\d\b|[^\W\d])|\d AND "
    r"|^(?:ALL|BOTH|EVERYONE|EVERYBODY)(?: |$)"
    r"|^(?:THE )?(?:TOGETHER|CHORUS|CROWD|OTHERS|GANG|GUYS|GIRLS|BOYS)$",
    re.IGNORECASE,
)


def bare_name(cue: str) -> str:
    """A cue without its extensions: (V.O.), CONT'D, [on radio]."""
    if "(" in cue or "[" in cue or "{" in cue or "<" in cue:
        cue = _ASIDE.sub(" ", cue)
    name = " ".join(cue.split()).rstrip(":* ").lstrip("* ")
    if name.isalpha() or not _EXTENSION.search(name, max(len(name) - _LONGEST_EXTENSION, 0)):
        return name[:200]
    return _EXTENSION.sub("", name[:200])


@lru_cache(maxsize=4096)
def asides_of(cue: str) -> tuple[str, ...]:
    return tuple(_ASIDE.findall(cue))


def heading_text(line: str) -> str:
    """A scene's heading without its numbers and brackets, or "" for a transition, which names no place."""
    text = " ".join(line.split())
    if text.startswith(("INT", "EXT")) and "#" not in text:
        return text[:_LONGEST_HEADING]
    if not text.startswith(("INT", "EXT")):
        if TRANSITION.match(text) or _NO_PLACE.fullmatch(text):
            return ""
        if text[0] in "[({<*=%-":
            text = text.strip("[]{}<>*=%- ").removeprefix("(")
            text = text.removesuffix(")") if text.count(")") > text.count("(") else text
        if number := _SCENE_NUMBERS.match(text):  # which the other margin repeats
            text = text.removesuffix(f" {number[0].strip()}")
        text = _SCENE_LABEL.sub("", text)
    text = _SCENE_NUMBERS.sub("", text) if "#" in text or not text[:3].isalpha() else text
    return text if len(text) <= _LONGEST_HEADING else text[:_LONGEST_HEADING].rpartition(" ")[0] + "…"


def without_emphasis(text: str) -> str:
    """Without the signs around a *stressed* or _underlined_ word."""
    return _EMPHASIS.sub(r"\2", text) if "*" in text or "_" in text else text


def speaker_cell(cells: list[str]) -> int | None:
    """The place of the name in a table's row that has a name and a speech, and at most times besides."""
    filled = [place for place, cell in enumerate(cells) if not _TIME_CELL.fullmatch(cell)]
    return filled[0] if len(filled) == 2 and _NAME_CELL.fullmatch(cells[filled[0]].strip()) else None


def row_text(cells: list[str]) -> str:
    """A table's row as a line of a transcript."""
    place = speaker_cell(cells)
    if place is None:
        return " ".join(cells).strip()
    return (
        f"{cells[place].strip()}: {max(cells[place + 1 :], key=lambda cell: not _TIME_CELL.fullmatch(cell))}"
    )


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The same for names that differ only in case, spacing or punctuation."""
    # In Indic scripts and Thai, vowels are marks and no letters.
    return _NOT_SPELLING.sub(lambda sign: sign[0] * (unicodedata.category(sign[0])[0] == "M"), name.upper())


def has_few_speakers(turns: Counter[str]) -> bool:
    """Whether a handful have nearly all the turns, as in an interview or on a panel."""
    return sum(count for _, count in turns.most_common(_PANEL)) >= 0.9 * turns.total()


@lru_cache(maxsize=1024)
def names_several(speaker: str) -> bool:
    return _SEVERAL.search(speaker) is not None
