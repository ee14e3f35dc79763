"""Reads Fountain 1.1. The published parsers give no line numbers, so the tests use one as an oracle."""

import re

from dialogkit.scraping.conventions import asides_of, bare_name
from dialogkit.scraping.lines import Lines
from dialogkit.scraping.reading import Reading

_HIDDEN = "\ufdd0"  # keeps a line that held only a note or boneyard from counting as empty
_NOTE = re.compile(r"\[\[(?:[^\[\]\n]|\n(?!\n)|\[(?!\[)|\](?!\]))*+\]\]")
_TITLE_KEY = re.compile(r"[A-Za-z][\w ]*:")
_TITLE_PAGE = re.compile(r"\s*+(?:Title|Credit|Authors?|Source|Draft date):")
_HEADING = re.compile(r"\.\w|(?:INT|EXT|EST|INT\.?/EXT|I\.?/E)[. ]", re.IGNORECASE)
_EMPHASIS = re.compile(r"(?<!\\)(\*{1,3}|_)(?=[^\s*])((?:\\.|[^\\\n]){1,300}?)(?<=\S)\1")
_ESCAPE = re.compile(r"\\([*_\\])")


def has_title_page(source: str) -> bool:
    return _TITLE_PAGE.match(source) is not None


def read_fountain(source: str) -> Reading:
    lines = Lines(source)
    visible = _NOTE.sub(lambda note: _hide(note[0]), _without_boneyard(source)).split("\n")
    marks = lines.marked("furniture")
    reading = Reading("Fountain", lines, marks)
    for block in _blocks(visible):
        (index, first), rest = block[0], block[1:]
        if index == 0 and _TITLE_KEY.match(first) and not first.isupper():
            continue
        if _HEADING.match(first) or (not rest and _is_transition(first)):
            marks[index] = "heading"
            reading.end_scene(_plain(first.removeprefix(".")) if _HEADING.match(first) else "")
            for index, _ in rest:
                marks[index] = "action"
        elif rest and (speaker := _speaker(first)):
            marks[index] = "cue"
            for number, text in rest:
                marks[number] = "direction" if text[0] == "(" and text[-1] == ")" else "speech"
            said = "\n".join(_plain(text.removeprefix("~")) for _, text in rest)
            reading.add(speaker, said, index, asides_of(first))
        else:
            for index, _ in block:
                marks[index] = "action"
    return reading


def _hide(text: str) -> str:
    return _HIDDEN + f"\n{_HIDDEN}" * text.count("\n")


def _without_boneyard(source: str) -> str:
    pieces = []
    position = 0
    while (start := source.find("/*", position)) >= 0 and (end := source.find("*/", start + 2)) >= 0:
        pieces += [source[position:start], _hide(source[start:end])]
        position = end + 2
    return "".join(pieces) + source[position:]


def _blocks(lines: list[str]) -> list[list[tuple[int, str]]]:
    """Runs of lines between empty ones. A line of two spaces is not empty."""
    blocks: list[list[tuple[int, str]]] = [[]]
    for index, line in enumerate(lines):
        text = line.replace(_HIDDEN, "").strip()
        if text.startswith("===") and not text.strip("="):  # a page break
            blocks.append([])
        elif text and (blocks[-1] or text[0] not in "#="):
            blocks[-1].append((index, text))
        elif not text and line != "  " and _HIDDEN not in line:
            blocks.append([])
    return [block for block in blocks if block]


def _is_transition(text: str) -> bool:
    return (text[0] == ">" and text[-1] != "<") or (
        text.isupper() and text.endswith("TO:") and text[0] != "!"
    )


def _speaker(cue: str) -> str:
    name = bare_name(_plain(cue.removesuffix("^")))
    if cue[0] == "@":
        return name[1:].strip()
    return name if name.isupper() and cue[0] not in "!>~" else ""


def _plain(text: str) -> str:
    for _ in range(3):  # bold, italics and underline may nest
        text, found = _EMPHASIS.subn(r"\2", text)
        if not found:
            break
    return _ESCAPE.sub(r"\1", text)
