"""How screenwriters and transcribers write cues, headings and page furniture."""

import re

_PLACE = r"(?:INT|EXT|I/E|E/I|INTERIOR|EXTERIOR)"
_TIME = r"(?:DAY|NIGHT|MORNING|AFTERNOON|EVENING|DAWN|DUSK|SUNSET|SUNRISE|LATER|CONTINUOUS|SAME TIME)"
_SCENE_NUMBER = r"(?:[A-Z]{0,2}\d[\w.\-/]{0,6}\)?\s+)"

TURNS_PER_HEADING = 40  # with headings rarer than this, weaker signs divide scenes too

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
CHANGE_OF_SCENE = re.compile(
    r"\b(?:dissolv|fades? (?:in|out)|cuts? (?:back )?to|meanwhile|later\b|next (?:day|morning)|scene\b)",
    re.IGNORECASE,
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

VOICE_EXTENSION = re.compile(r"\((?:V\.? ?O|O\.? ?[SC]|CONT\W*D)\b", re.IGNORECASE)

_NOT_SPELLING = re.compile(r"[^\w&/+]")
_EXTENSION = re.compile(
    r"(?:[ ,.-]++(?:V[./]? ?O|O[./]? ?[SC]|(?i:cont[’'`.]?d|cont(?=\.)|continu(?:ed|ing)|voice[ -]?over"
    r"|off[ -]?screen)))+\.?$"
)
_ASIDE = re.compile(r"[(\[{][^()\[\]{}]*(?:[)\]}]|$)")
_SEVERAL = re.compile(
    r"[^\W\d]\.?(?: ?[/&+] ?|, | AND )(?!(?:JR|SR|M\.?D|PH\.?D)\b)[^\W\d]"
    r"|\d ?[/&+] ?(?:#?\d\b|[^\W\d])|\d AND "
    r"|^(?:ALL|BOTH|EVERYONE|EVERYBODY)(?: |$)"
    r"|^(?:THE )?(?:TOGETHER|CHORUS|CROWD|OTHERS|GANG|GUYS|GIRLS|BOYS)$",
    re.IGNORECASE,
)


def bare_name(cue: str) -> str:
    """A cue without its extensions: (V.O.), CONT'D, [on radio]."""
    if "(" in cue or "[" in cue or "{" in cue:
        cue = _ASIDE.sub(" ", cue)
    name = " ".join(cue.split()).rstrip(":* ").lstrip("* ")
    return name if name.isalpha() else _EXTENSION.sub("", name[:200])


def name_key(name: str) -> str:
    """The same for names that differ only in case, spacing or punctuation."""
    return _NOT_SPELLING.sub("", name.upper())


def names_several(speaker: str) -> bool:
    return _SEVERAL.search(speaker) is not None
