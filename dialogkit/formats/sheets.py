"""CSV and Parquet files as numbered rows of text, and the guard against formulas."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dialogkit.errors import DialogkitError
from dialogkit.formats.archives import check_expansion
from dialogkit.scraping.reading import mended
from dialogkit.scraping.text_files import MAX_LINE_CHARACTERS, BadLineError, raw_lines

HEADER_ROWS = 20  # how far down a header may be
MAX_COLUMNS = 1000
# Such a cell is exported behind one more apostrophe, which import takes off again.
FORMULA = r"^'*\s*[=+\-@＝＋－＠]"
_FORMULA = re.compile(FORMULA)
_R_HEADER = re.compile(r'"[^"]*"(?: "[^"]*")+')

Rows = Iterator[tuple[int, list[str]]]


def as_text(value: Any) -> str:
    """A cell or a JSON value as its writer would have typed it. A list or an object has no such text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int):
        return str(value)
    if value is None or isinstance(value, (list, dict)):
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime | datetime.time):
        return str(value).removesuffix(" 00:00:00").removesuffix(":00")
    return str(value)


def csv_rows(path: Path, evidence: Callable[[Sequence[str]], int] = lambda row: 0) -> Rows:
    """`evidence` says how much a row looks like a header, which helps to find the separator."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    separator = find_separator(list(islice(raw_lines(path), HEADER_ROWS)), evidence)
    rows = _split_tabs(path) if separator == "\t" and not _quotes_pair_up(path) else _split(path, separator)
    for number, row in rows:
        joined = "\0" + "\0".join(row)
        if "\xa0" in joined:  # which ends a garbled à, and would be stripped
            row = [mended(cell) if cell.endswith("\xa0") else cell for cell in row]
        if "\0'" in joined:
            yield number, [_unguarded(cell) for cell in row]
        else:
            yield number, list(map(str.strip, row))


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell.strip()


def find_separator(top: Sequence[str], evidence: Callable[[Sequence[str]], int]) -> str:
    """The one that gives the best header, or else the most rows of one width."""
    lines = [line for line in top if line.strip()]
    if lines and _R_HEADER.fullmatch(lines[0].strip()):
        return " "

    def merit(separator: str) -> tuple[int, bool, int]:
        rows = [row for line in lines for row in _reader(iter([line]), separator) if len(row) > 1]
        widths = Counter(map(len, rows))
        is_table = 2 * len(rows) > len(lines)
        named = max(map(evidence, rows), default=0)
        # One known name may be chance: a word between two commas of a sentence.
        return named * (named > 1), is_table and separator == "\t", max(widths.values(), default=0)

    return max(",;\t|", key=merit)


def _reader(lines: Iterator[str], separator: str, *, strict: bool = False) -> Any:
    escape = "\\" if separator == " " else None  # as R's write.table has it
    return csv.reader(lines, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=strict)


def _split(path: Path, separator: str) -> Rows:
    lines = raw_lines(path)
    if separator != "," and next(raw_lines(path), "").rstrip().endswith(",,"):
        # A spreadsheet that expected commas has saved it, and padded the rows to one width.
        lines = (line.rstrip("\n").rstrip(",") + "\n" for line in lines)
    reader = _reader(lines, separator, strict=True)
    start, width = 1, 0
    try:
        for row in reader:
            if (reader.line_num > start or len(row) < width) and _swallows_cells(row, separator, width):
                raise csv.Error("it runs on to another cell's quote")
            yield start, row
            start, width = reader.line_num + 1, len(row) or width
    except csv.Error as error:
        problem = (
            f"a quoted cell does not end where it should ({error}). Close the quote, and double any inside."
        )
        raise BadLineError(path, start, problem) from error


def _swallows_cells(row: list[str], separator: str, width: int) -> bool:
    """Whether two stray quotes, such as ditto marks, were taken for one cell's."""
    suspects = [cell for cell in row if separator in cell]
    if separator != "\t":  # which is common inside a cell, so the quotes must have stood alone
        edges = (separator, "\n")
        suspects = [cell for cell in suspects if cell.startswith(edges) and cell.endswith(edges)]
    lines = separator.join(row).split("\n")
    return bool(suspects) and all(line.count(separator) + 1 == width for line in lines if line)


def _quotes_pair_up(path: Path) -> bool:
    """A spreadsheet quotes tab-separated cells as in CSV; in other such files a quote is text."""
    try:
        for _ in _split(path, "\t"):
            pass
    except BadLineError:
        return False
    return True


def _split_tabs(path: Path) -> Rows:
    return enumerate((line.rstrip("\n").split("\t") for line in raw_lines(path)), 1)


def parquet_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_expansion(path, sum(group.total_byte_size for group in groups))
            yield from enumerate((row for batch in file.iter_batches(1024) for row in batch.to_pylist()), 1)
    except pa.ArrowException as error:
        raise DialogkitError(f"{path} is not a whole Parquet file ({error}). Write it again.") from error
