"""What every reader gives: a script's lines, what each was taken for, and the speeches among them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from dialogkit.scraping.conventions import heading_text
from dialogkit.scraping.lines import Lines, Mark
from dialogkit.storage.records import DIRECTIONS_SEPARATOR

# Angle brackets hold words, which leaves "<3" and "a < b and c > d" alone.
_BRACKETED = re.compile(
    r"(\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<(?<!<<)(?:[^\W\d][^<>@]*| [^\W\d][^<>]*(?<! ))>)"
)
_MISMATCHED = re.compile(r"([(\[{][^()\[\]{}]*(?:[)\]}]|$))")
_BRACKET = re.compile(r"[(\[{]")
_STRANDED_STOP = re.compile(r"(?:^|(?<=[?!,] )|(?<=\w\. ))[.,:](?: (?!\.)|$)")
_SPACE_BEFORE_STOP = re.compile(r"(?<=\w) (?=,|\.(?! ?\.))")
_WORD_CHARACTER = re.compile(r"\w")
_NO_DIRECTION = re.compile(r"(?i)(?:cont\W?d|cont|continu(?:ed|ing)|more|(?:pg|page) \w+)\.?|[\W\d_]*+")
# UTF-8 read as a code page has its foreign characters in runs.
_GARBLED = re.compile("[\x80-\x9f\ufffdÃÂ]|[^\0-\x7f‘’“”–—…][^\0-\x7f]")
_LOST_APOSTROPHE = re.compile(r"(?<=\w)\ufffd+(?=(?:s|t|d|m|re|ll|ve)\b)")
_NARROW_BRACKETS = str.maketrans("（）【】", "()[]")
_MAX_NESTING = 3


class UnreadableError(Exception):
    """Why a file gives no script. The caller adds the file's name."""


class ForImportError(UnreadableError):
    """The file is one that `import` reads."""


@dataclass(slots=True)
class Speech:
    speaker: str
    text: str
    line: int  # of the cue, from 1
    scene: int
    heading: str = ""
    directions: str = ""


@dataclass(slots=True)
class Reading:
    layout: str
    lines: Lines
    marks: list[Mark]
    speeches: list[Speech] = field(default_factory=list)
    title: str = ""
    _scene: int = 1
    _heading: str = ""

    def end_scene(self, *headings: str) -> None:
        """Scenes in which nobody speaks take no number. The last heading that names a place is kept."""
        if self.speeches and self.speeches[-1].scene == self._scene:
            self._scene += 1
            self._heading = ""
        for heading in reversed(headings):
            if place := heading_text(heading):
                self._heading = mended(place)
                break

    def add(self, speaker: str, text: str, index: int, asides: Iterable[str] = ()) -> None:
        """Record what is spoken in `text`, if anything is, under the cue at `lines[index]`."""
        text, inner = split_directions(text)
        if text[:1].isalpha() or _WORD_CHARACTER.search(text):
            directions = _joined((*asides, *inner)) if asides or inner else ""
            self.speeches.append(Speech(speaker, text, index + 1, self._scene, self._heading, directions))


def mended(text: str) -> str:
    """`It’s` for `Itâ€™s`: the text as it was before it was taken for another encoding."""
    if text.isascii() or not _GARBLED.search(text):
        return text
    from ftfy import fix_encoding  # slow to import, and seldom needed

    return _LOST_APOSTROPHE.sub("'", fix_encoding(text))


def spoken(text: str) -> str:
    """The text on one line, without its stage directions."""
    return split_directions(text)[0]


def split_directions(text: str) -> tuple[str, list[str]]:
    """What is spoken, on one line, and the directions with their brackets."""
    if not text.isascii() and _GARBLED.search(text):
        text = with_narrow_brackets(mended(text))
    if not ("(" in text or "[" in text or "{" in text or "<" in text):
        return " ".join(text.split()) if "  " in text or not text.isprintable() else text.strip(), []
    directions = []
    for pattern in (_BRACKETED,) * _MAX_NESTING + (_MISMATCHED,):
        pieces = pattern.split(text)
        directions += pieces[1::2]
        text = " ".join(pieces[::2])
        if not _BRACKET.search(text):
            break
    text = " ".join(text.split())
    if " ." in text or " ," in text or text[:1] in ".,:":
        text = _STRANDED_STOP.sub("", text).strip()
        text = _SPACE_BEFORE_STOP.sub("", text)
    return text, directions


def with_narrow_brackets(text: str) -> str:
    return text.translate(_NARROW_BRACKETS) if "（" in text or "【" in text else text


@lru_cache(maxsize=4096)
def _joined(directions: tuple[str, ...]) -> str:
    return DIRECTIONS_SEPARATOR.join(filter(None, map(_direction, directions)))


def _direction(bracketed: str) -> str:
    """Times, footnote numbers and (CONT'D) direct nobody."""
    text = " ".join(mended(bracketed).strip("()[]{}<>_* ").split())
    return "" if _NO_DIRECTION.fullmatch(text) else text
