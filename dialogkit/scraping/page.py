"""A screenplay's lines, sorted by their shape before the layout is known."""

import re
from collections import Counter, defaultdict
from functools import cache
from statistics import median_low
from typing import Literal

import numpy as np

from dialogkit.scraping.conventions import HEADING, PAGE_BREAK, PAGE_NUMBER, TRANSITION, bare_name
from dialogkit.scraping.lines import Lines

_Shape = Literal["name", "pair", "heading", "page break", "page number", "numbered", "text"]

_MAX_CUE_LENGTH = 90
_MAX_PAGE_NUMBER_LENGTH = len("- page A100b. -.")
_MIN_RUNNING_HEADS = 3
_MIN_NUMBERED_CUES = 4
_LINES_TO_SPEECH = 5
_FAR_FROM_CUES = 12  # columns; more than centring moves a short name

_TITLED = r"(?:[A-Z][a-z]*\.?[ -]?)"
_UNUSUAL = (
    r"^(?:[A-Z][^a-z( '’]|\.[^a-z(.]|[^A-Za-z(.][^a-z(]"  # opens in capitals or with a number
    rf"|{_TITLED}{{1,4}}[(:]|{_TITLED}{{0,3}}[A-Z](?:[a-z]*(?:\.?-)?|\.)$|[a-z]+$"  # a name in another case
    r"|(?:Ma?c|Mrs?|Ms|Dr|St|D[aeiu]|L[ae]|V[ao]n)\.? ?[A-Z]"
    r"|[IiEe][nx]t[./]|\((?i:more|cont)|[A-Z](?: [A-Z]{2}| \(|['’][A-Z]{2}))"
)
_NAME = re.compile(r"[#\"']?[^\W_][\w .,'’`\"/&#+-]*")
_NAME_PARTICLE = re.compile(
    r"\b(?:Ma?c|D[aeiu]|L[ae]|V[ao]n|Mrs?|Ms|Dr|St|Jr|and|de|v[ao]n)(?![a-z])|(?<=\d)\w\w\b|'s"
)
_LOWER_CASE_WORD = re.compile(
    r"[^(\[a-z]*+(?:(?<=\S )|[a-z]++ )(?!and |de |v[ao]n |cont|v\.o|o\.[sc])[a-z]{2}"
)
_MARGIN_NOTE = re.compile(
    r"(?<=\S)\s{3,}+(?:\S{0,3}\d\S{0,6}|\W+|[A-Z]|[A-Z]?[a-z].*)$|^[A-Z]?\d{1,3}[A-Z]?\.?\s{3,}"
)
_BREAK_OR_TRANSITION = re.compile(f"({PAGE_BREAK.pattern})|{TRANSITION.pattern}")
_DIGIT = re.compile(r"[0-9]")
_NUMBER = re.compile(r"[0-9][0-9]*+[A-Za-z]?\b")
_GAP = re.compile(r"(?<=\S)\s{3,}+(?!\()")


class Page:
    """`texts`, `indents` and `marks` have an entry for each line, and the rest hold line indices."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.texts, self.indents = lines.texts, lines.indents
        self.marks = lines.marked("action")
        self.names: dict[int, str] = {}  # the lines that could be cues
        self.name_pairs: dict[int, tuple[str, ...]] = {}
        self.page_numbers: set[int] = set()  # and headers: furniture that could also be something said
        self.headings: set[int] = set()
        self.furniture: list[int] = []

        numbered = []
        names = self.names
        starred = lines.holding("*", "*")
        if starred.any():
            self._drop_revision_marks(np.flatnonzero(starred).tolist())
        # Most lines are plainly prose, and need no closer look.
        notable = np.flatnonzero(lines.matching(_UNUSUAL) | lines.holding("0", "9") | starred).tolist()
        texts = self.texts
        shape_of = cache(_shape)
        for index in notable:
            shape, found = shape_of(texts[index])
            if shape == "name":
                names[index] = found[0]
            elif shape == "heading":
                self.marks[index] = "heading"
                self.headings.add(index)
            elif shape == "numbered":
                numbered.append(index)
            elif shape == "pair":
                self.name_pairs[index] = found
            elif shape != "text":
                self.marks[index] = "furniture"
                self.furniture.append(index)
                if shape == "page number":
                    self.page_numbers.add(index)
        if cast := self._numbered_cast():
            numbered = self._name_by_number(cast, numbered)
        for index in self._running_titles() + self._running_heads(numbered) + self._stray_letters():
            self.marks[index] = "furniture"
            self.furniture.append(index)
            self.page_numbers.add(index)
            self.names.pop(index, None)

    def next_text(self, index: int) -> int:
        """The next line that is neither blank nor furniture, or the number of lines."""
        marks = self.marks
        index += 1
        while index < len(marks) and marks[index] in ("blank", "furniture"):
            index += 1
        return index

    def _drop_revision_marks(self, starred: list[int]) -> None:
        self.texts, self.indents = self.texts.copy(), self.indents.copy()  # other layouts read the originals
        for index in starred:
            text = self.texts[index]
            unmarked = text.rstrip("* ")
            closes_stress = "*" in unmarked and not text[len(unmarked) :].startswith(" ")
            text = text if closes_stress else unmarked
            self.texts[index] = text[1:].lstrip() if text.startswith("*  ") else text
            self.indents[index] += len(text) - len(self.texts[index])

    def _numbered_cast(self) -> set[str]:
        """A page has its number once, so a number that stands above speech again and again is a name."""
        if len(self.page_numbers) * 4 <= len(self.names):
            return set()
        bare = [index for index in self.page_numbers if self.texts[index].isdecimal() and self._hangs(index)]
        counts = Counter([self.texts[index] for index in bare])
        cast = {number for number, count in counts.items() if count >= _MIN_NUMBERED_CUES}
        # A few may be a scanner's specks.
        return cast if sum(counts[number] for number in cast) * 4 > len(self.names) else set()

    def _hangs(self, index: int) -> bool:
        near = range(index + 1, min(index + 1 + _LINES_TO_SPEECH, len(self.texts)))
        below = next((line for line in near if self.texts[line]), index)
        return 0 < self.indents[below] < self.indents[index]

    def _name_by_number(self, cast: set[str], numbered: list[int]) -> list[int]:
        """Make these numbers cues, and return the other numbered lines."""
        for index in [*self.furniture, *numbered]:
            if (name := bare_name(self.texts[index])) in cast and self._hangs(index):
                self.names[index], self.marks[index] = name, "action"
        self.names = dict(sorted(self.names.items()))
        self.page_numbers -= self.names.keys()
        self.furniture = [index for index in self.furniture if index not in self.names]
        return [index for index in numbered if index not in self.names]

    def _running_heads(self, numbered: list[int]) -> list[int]:
        """Lines that come back page after page with only their numbers changed."""
        forms = defaultdict(list)
        for index in numbered:
            forms[_NUMBER.sub("", self.texts[index]).replace(" ", "")].append(index)
        heads = []
        for indices in forms.values():
            if (
                len(indices) >= 4 * _MIN_RUNNING_HEADS
                or len({self.texts[i] for i in indices}) >= _MIN_RUNNING_HEADS
            ):
                heads += indices
        return heads

    def _stray_letters(self) -> list[int]:
        """Letters that a watermark or a scanner left. A character called M stands as the others do."""
        letters = defaultdict(list)
        for index in [index for index, name in self.names.items() if len(name) == 1]:
            letters[self.names[index]].append(index)
        if not letters:
            return []
        counts = Counter(self.names.values())
        regulars = [index for index, name in self.names.items() if len(name) > 1 and counts[name] > 2]
        if not regulars:
            return []
        margin = median_low(self.indents[index] for index in regulars)
        return [
            index
            for found in letters.values()
            if len(found) >= _MIN_RUNNING_HEADS
            and median_low(abs(self.indents[index] - margin) for index in found) > _FAR_FROM_CUES
            for index in found
        ]

    def _running_titles(self) -> list[int]:
        """Lines that stand alone beside most page numbers."""
        marks = self.marks
        beside = defaultdict(set)
        for number in self.page_numbers:
            for index in (number - 2, number - 1, number + 1, number + 2):
                if 0 <= index < len(marks) - 1 and marks[index] == "action" and marks[index + 1] != "action":
                    beside[self.texts[index]].add(index)
        needed = max(_MIN_RUNNING_HEADS, len(self.page_numbers) * 0.6)
        return [index for indices in beside.values() if len(indices) >= needed for index in indices]


def _shape(text: str) -> tuple[_Shape, tuple[str, ...]]:
    if not text:
        return "page break", ()
    if text[-1] in "!?" and not _DIGIT.search(text):
        return "text", ()
    if text.startswith(("INT.", "EXT.")):
        return "heading", ()
    squeezed = " ".join(text.split()) if "  " in text else text
    if HEADING.match(squeezed):
        return "heading", ()
    if len(squeezed) > _MAX_CUE_LENGTH:
        return "text", ()
    if len(squeezed) <= _MAX_PAGE_NUMBER_LENGTH and PAGE_NUMBER.match(squeezed):
        return "page number", ()
    if not _LOWER_CASE_WORD.match(text):
        if found := _BREAK_OR_TRANSITION.match(squeezed):
            return "page break" if found.lastindex else "heading", ()
        if "   " in text:
            if names := _spaced_names(text):
                return "name" if len(names) == 1 else "pair", names
        elif name := _name(text):
            return "name", (name,)
    return "numbered" if _DIGIT.search(text) and text[0] != "(" else "text", ()


def _spaced_names(text: str) -> tuple[str, ...]:
    """The names on a line with a wide gap: two side by side, or one and a margin note."""
    columns = _GAP.split(text)
    if PAGE_NUMBER.match(columns[-1]):  # a header or a numbered shot
        return ()
    if len(columns) == 2:
        names = tuple(map(_name, columns))
        if all(len(name) > 1 and in_capitals(name) for name in names):
            return names
    name = _name(_MARGIN_NOTE.sub("", text))
    return (name,) if in_capitals(name) else ()


def _name(cue: str) -> str:
    """The name on a line that has the shape of a cue."""
    if cue[:1] in "([":
        return ""
    name = bare_name(cue)
    if "(" in cue:
        name = name.rstrip(") ")
    if len(name) > 50 or name.count(" ") > 6 or not _NAME.fullmatch(name) or name[-1] in ",-":
        return ""
    if name.isalpha() or in_capitals(name):
        return name
    return name if name.istitle() and name.count(" ") < 3 and name[-1].isalnum() else ""


def in_capitals(name: str) -> bool:
    return name.isupper() or _NAME_PARTICLE.sub("", name).isupper()
