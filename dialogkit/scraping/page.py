"""A screenplay's lines, sorted by their shape before the layout is known."""

import re
from collections import defaultdict
from functools import lru_cache

from dialogkit.scraping.conventions import HEADING, PAGE_BREAK, PAGE_NUMBER, TRANSITION, bare_name
from dialogkit.scraping.reading import Mark

MAX_CUE_LENGTH = 90
_MIN_RUNNING_HEADS = 3

# Most lines are plainly prose, and this spares them every other test.
_PROSE = re.compile(r"(?!(?i:int|ext)[./])[^a-z\d(\[]{0,4}[a-z][^\d(\[ ]* [a-z]\D*$")
_NAME = re.compile(r"[#\"']?[^\W_][\w .,'’`\"/&#+-]*")
_NAME_PARTICLE = re.compile(
    r"\b(?:Ma?c|D[aeiu]|L[ae]|V[ao]n|Mrs?|Ms|Dr|St|Jr|and|de|v[ao]n)(?![a-z])|(?<=\d)\w\w\b|'s"
)
_MARGIN_NOTE = re.compile(
    r"\s{3,}(?:\S{0,3}\d\S{0,6}|\W+|[A-Z]|[A-Z]?[a-z].*)$|^[A-Z]?\d{1,3}[A-Z]?\.?\s{3,}"
)
_REVISION_MARK = re.compile(r"(?:^|(?<=[\s.?!)]))\*[* ]*$")
_NUMBERS = re.compile(r"\d+[A-Za-z]?\b")
_GAP = re.compile(r"(?<=\S)\s{3,}(?=[^\s(])")


class Page:
    """Parallel lists, an entry for each line. `names` holds the lines that could be cues."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.texts = texts = [line.strip() for line in lines]
        self.indents = [line.find(text) for line, text in zip(lines, texts, strict=True)]
        self.marks: list[Mark] = ["action" if text else "blank" for text in texts]
        self.names: dict[int, str] = {}
        self.name_pairs: dict[int, tuple[str, str]] = {}
        self.page_numbers: set[int] = set()  # and headers: furniture that could also be something said
        self.headings: set[int] = set()
        self.paragraphs: list[int] = []  # lines of prose with a blank line above them

        numbered = []
        for index, text in enumerate(texts):
            if not text:
                continue
            if text[-1] == "*":
                text = texts[index] = _without_revision_mark(text)
            elif text[:3] == "*  ":
                text = texts[index] = text[1:].lstrip()
                self.indents[index] = lines[index].find(text)
            if _PROSE.match(text):
                if not texts[index - 1]:
                    self.paragraphs.append(index)
                continue
            shape, names = _shape(text)
            if shape == "name":
                self.names[index] = names[0]
            elif shape == "pair":
                self.name_pairs[index] = names[0], names[1]
            elif shape == "heading":
                self.marks[index] = "heading"
                self.headings.add(index)
            elif shape == "furniture":
                self.marks[index] = "furniture"
            elif shape == "page number":
                self.marks[index] = "furniture"
                self.page_numbers.add(index)
            elif shape == "numbered":
                numbered.append(index)
        for index in self._running_titles() + self._running_heads(numbered):
            self.marks[index] = "furniture"
            self.page_numbers.add(index)
            self.names.pop(index, None)

    def next_text(self, index: int) -> int:
        """The next line that is neither blank nor furniture, or the number of lines."""
        marks = self.marks
        index += 1
        while index < len(marks) and marks[index] in ("blank", "furniture"):
            index += 1
        return index

    def _running_heads(self, numbered: list[int]) -> list[int]:
        """Lines that come back page after page with only their numbers changed."""
        forms = defaultdict(list)
        for index in numbered:
            forms["".join(_NUMBERS.sub("", self.texts[index]).split())].append(index)
        heads = []
        for indices in forms.values():
            spellings = len({self.texts[index] for index in indices})
            if spellings >= _MIN_RUNNING_HEADS or len(indices) >= 3 * _MIN_RUNNING_HEADS:
                heads += indices
        return heads

    def _running_titles(self) -> list[int]:
        """Lines that stand alone beside most page numbers."""
        texts = self.texts
        beside = defaultdict(set)
        for number in self.page_numbers:
            for index in range(max(number - 2, 0), min(number + 3, len(texts) - 1)):
                if self.marks[index] == "action" and self.marks[index + 1] != "action":
                    beside[texts[index]].add(index)
        needed = max(_MIN_RUNNING_HEADS, len(self.page_numbers) * 0.6)
        return [index for indices in beside.values() if len(indices) >= needed for index in indices]


def _without_revision_mark(text: str) -> str:
    unmarked = text.rstrip("* ")
    return unmarked if _REVISION_MARK.match(text, len(text) - len(text[len(unmarked) :].lstrip())) else text


@lru_cache(maxsize=4096)
def _shape(text: str) -> tuple[str, tuple[str, ...]]:
    if not text:
        return "furniture", ()
    squeezed = " ".join(text.split())
    if len(squeezed) > MAX_CUE_LENGTH:
        return ("heading" if HEADING.match(squeezed) else "text"), ()
    if PAGE_NUMBER.match(squeezed):
        return "page number", ()
    if PAGE_BREAK.match(squeezed):
        return "furniture", ()
    if text[0] == "(" and text[-1] == ")":
        return "text", ()
    if HEADING.match(squeezed) or TRANSITION.match(squeezed):
        return "heading", ()
    if len(text) > len(squeezed) + 1 and len(text) < 2 * MAX_CUE_LENGTH:
        columns = [_name(column) for column in _GAP.split(text)]
        if len(columns) == 2 and all(len(name) > 1 and name.isupper() for name in columns):
            return "pair", tuple(columns)
        name = _name(_MARGIN_NOTE.sub("", text)) if not text[-1].isdigit() or text[0].isalpha() else ""
        if name.isupper() and not PAGE_NUMBER.match(squeezed.rpartition(" ")[2]):
            return "name", (name,)
    elif name := _name(squeezed):
        return "name", (name,)
    return ("numbered" if _NUMBERS.search(text) else "text"), ()


def _name(cue: str) -> str:
    """The name on a line that has the shape of a cue, in capitals or title case."""
    if cue[:1] in "([":
        return ""
    name = bare_name(cue)
    if name != cue and "(" in cue:
        name = name.rstrip(") ")
    if len(name) > 45 or name.count(" ") > 6 or not _NAME.fullmatch(name) or name[-1] in ",-":
        return ""
    if in_capitals(name) or name.isalpha():
        return name
    return name if name.istitle() and name.count(" ") < 3 and name[-1].isalnum() else ""


def in_capitals(name: str) -> bool:
    return name.isupper() or _NAME_PARTICLE.sub("", name).isupper()
