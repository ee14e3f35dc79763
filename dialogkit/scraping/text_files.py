"""Text and JSON files as numbered lines, in bounded memory."""

import json
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import filterfalse, takewhile
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from dialogkit.errors import DialogkitError
from dialogkit.scraping.decoding import DECLARING_BYTES, WEIGHED_BYTES, decode, encoding_of
from dialogkit.scraping.reading import mended

MAX_LINE_CHARACTERS = 4_000_000
MAX_JSON_BYTES = 256_000_000  # for a single JSON value, which is parsed whole
MAX_NAMED_ROWS = 10
_BLOCK_BYTES = 1 << 16
_SKIPPED_BYTES = 1 << 12  # ASCII is passed over in blocks of this size
_LONGEST_LINE_BYTES = 20_000_000
_SAMPLE_BYTES = WEIGHED_BYTES // 2
_UTF8_BYTES_A_STRAY = 4  # in another encoding, a third or more of the bytes beyond ASCII fail as UTF-8
_NAMES_ENCODING = re.compile(rb"=(?i:(?<=charset=)|(?<=encoding=))")
_ESCAPE = b"\x1b"  # by which ISO-2022 stays within ASCII
_BETWEEN_CELLS = re.compile(rb'[\t\r\n";]|,(?! )')

log = logging.getLogger(__name__)


class BadLineError(DialogkitError):
    def __init__(self, path: Path | str, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}")
        self.problem = problem


class Skipped:
    """Counts the rows that were left out, and names the first few."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, path: Path | str, line: int, problem: str) -> None:
        self.count += 1
        if self.count <= MAX_NAMED_ROWS:
            log.warning("%s, line %d was skipped: %s", path, line, problem)


def raw_lines(path: Path) -> Iterator[str]:
    """Every line, with a plain newline at its end whichever the file has."""
    with path.open(encoding=_encoding(path), errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                problem = f"it has over {MAX_LINE_CHARACTERS:,} characters. Put each record on its own line."
                raise BadLineError(path, number, problem)
            if "\0" in line:
                raise BadLineError(path, number, "this is not text. Save the file as UTF-8 text.")
            yield line


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = sample_of(file, enough=_SAMPLE_BYTES)
    encoding = encoding_of(sample)
    if not encoding.lower().startswith("utf") and is_spoilt_utf8(sample, encoding):
        with path.open(encoding="utf-8", errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise BadLineError(path, line, "the file is UTF-8 but for a stray byte here. Retype or delete it.")
    return encoding


def is_spoilt_utf8(sample: bytes, encoding: str, mend: Callable[[str], str] = mended) -> bool:
    """A stray byte makes UTF-8 pass for a code page, and not every code page's garbling can be mended."""
    strays = sample.decode("utf-8", "replace").count("\ufffd")
    if not 0 < _UTF8_BYTES_A_STRAY * strays < len(sample) - len(sample.decode("ascii", "ignore")):
        return False
    cells = {cell: cell.decode("utf-8", "replace") for cell in _BETWEEN_CELLS.split(sample)}
    return any(
        mend(cell.decode(encoding, "replace")).split() != text.split()
        for cell, text in cells.items()
        if "\ufffd" not in text
    )


def sample_of(file: BinaryIO, enough: float = math.inf) -> bytes:
    """The lines that tell encodings apart: the first, those that are not ASCII, and a top that names one."""
    top = file.read(DECLARING_BYTES) + file.readline(_LONGEST_LINE_BYTES)
    if b"\0" in top:  # UTF-16 or 32, whose lines do not end at a newline's byte
        return top[: len(top) // 4 * 4]
    first, newline, rest = top.partition(b"\n")
    names_one = _ESCAPE in top or _NAMES_ENCODING.search(top)
    sample = bytearray(top if names_one else first + newline + _not_ascii(rest))
    blocks = iter(lambda: file.read(_SKIPPED_BYTES) + file.readline(_LONGEST_LINE_BYTES), b"")
    # An endless run of zero bytes is no text, and its reader is about to refuse it.
    texts = takewhile(lambda block: len(block) < _LONGEST_LINE_BYTES or b"\0" not in block, blocks)
    for block in filterfalse(bytes.isascii, texts):
        sample += _not_ascii(block)
        if len(sample) > enough:
            break
    return b"" if sample.isascii() and _ESCAPE not in sample else bytes(sample)


def _not_ascii(block: bytes) -> bytes:
    return b"".join([line for line in block.splitlines(keepends=True) if not line.isascii()])


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    for number, line in enumerate(raw_lines(path), 1):
        if not line.isspace():
            yield number, line.rstrip("\n")


def start_of(path: Path) -> str:
    """The first lines, for telling formats apart. The last may be cut short."""
    with path.open("rb") as file:
        return decode(file.read(_BLOCK_BYTES)).replace("\r\n", "\n").replace("\r", "\n").lstrip("\n \t")


def first_line(path: Path) -> str:
    return start_of(path).partition("\n")[0].rstrip()


def read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise DialogkitError(
            f"{path} is one JSON value of over {MAX_JSON_BYTES:,} bytes. Save it as JSON Lines."
        )
    try:
        return orjson.loads(path.read_text(_encoding(path), "replace"))
    except json.JSONDecodeError as error:
        raise BadLineError(path, error.lineno, f"this is not valid JSON ({error.msg}). Mend it.") from error


def is_json_lines(path: Path) -> bool:
    """Whether the first line is a whole value, with more below it."""
    with path.open(encoding=_encoding(path), errors="replace") as file:
        lines = filterfalse(str.isspace, iter(partial(file.readline, MAX_LINE_CHARACTERS), ""))
        try:
            orjson.loads(next(lines, "null"))
        except json.JSONDecodeError:
            return False
        return any(lines)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(raw_lines(path), 1):
        try:
            yield number, orjson.loads(line)
        except json.JSONDecodeError as error:
            if not line.isspace():
                problem = f"this is not valid JSON ({error.msg}). Put one whole object on each line."
                raise BadLineError(path, number, problem) from error


def read_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of JSON Lines, or of a JSON list, where an object's place stands for its line."""
    if is_json_lines(path):
        return only_objects(path, read_json_lines(path))
    whole = read_json(path)
    return only_objects(path, enumerate(whole if isinstance(whole, list) else [whole], 1))


def only_objects(path: Path, values: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, value in values:
        if not isinstance(value, dict):
            raise BadLineError(path, number, 'expected an object, like {"question": "...", "answer": "..."}.')
        yield number, value
