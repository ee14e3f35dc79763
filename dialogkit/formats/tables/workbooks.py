"""An Excel workbook's sheets as rows of the text that they show."""

import datetime
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from dialogkit.errors import DialogkitError
from dialogkit.formats.archives import check_expansion
from dialogkit.formats.sheets import MAX_COLUMNS, Rows, as_text

log = logging.getLogger(__name__)

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, TypeError, ValueError, SyntaxError)
# Excel shows these two as its reader's system writes dates, so they are given in the one unambiguous way.
_SYSTEM_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_DATE_DOT = re.compile(r'("[^"]*"|\\.|\[[^\]]*\]|s\.0)|\.', re.IGNORECASE)
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]{3,}\]')
_LOCALE = re.compile(r"\[\$-[^\]]*\]")
_OPTIONAL_DECIMALS = re.compile(r"\.(#+)(?![0?])")
_MOST_ROWS = 1_048_576  # in a sheet of Excel's


@dataclass
class _Structure:
    """What openpyxl leaves out when it streams a sheet."""

    width: int = 1  # up to the last column with a value
    hidden_rows: set[int] = field(default_factory=set)
    merged: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # by top row: column, last row


def excel_sheets(path: Path) -> Iterator[tuple[str, Rows]]:
    """The visible sheets, by title."""
    from openpyxl.reader.excel import ExcelReader  # slow to import

    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_expansion(path, sum(member.file_size for member in archive.infolist()))
            reader = ExcelReader(file, read_only=True, data_only=True)
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it drops
                reader.read()
            members = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        except _DAMAGE as error:
            raise _damaged(path, error) from error
        for sheet in reader.wb.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _rows(path, sheet, reader.archive.open(members[sheet.title]))
            else:
                log.info("%s, sheet %s is hidden, and was left out.", path, sheet.title)


def _rows(path: Path, sheet: Any, xml: IO[bytes]) -> Rows:
    sheet.reset_dimensions()  # the size that a file states is often wrong
    merged: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
    hidden = 0
    try:
        structure = _structure(xml)
        if structure.width > MAX_COLUMNS:
            raise DialogkitError(
                f"{path}, sheet {sheet.title} has over {MAX_COLUMNS:,} columns. Keep those with dialog."
            )
        for number, cells in enumerate(sheet.iter_rows(max_col=structure.width), 1):
            if number > _MOST_ROWS:
                raise ValueError(f"it has over {_MOST_ROWS:,} rows")
            row = [_shown(cell) for cell in cells]
            for column, last in structure.merged.get(number, ()):
                merged[column] = last, "".join(row[column : column + 1])
            if merged and any(row):
                merged = {column: held for column, held in merged.items() if held[0] >= number and held[1]}
                for column, (_, text) in merged.items():
                    row[column] = text
            if number not in structure.hidden_rows:
                yield number, row
            else:
                hidden += any(row)
    except _DAMAGE as error:
        raise _damaged(path, error) from error
    if hidden:
        log.warning(
            "%s, sheet %s: %s left out. To import all rows, unhide them or clear the filter.",
            path,
            sheet.title,
            "1 hidden row was" if hidden == 1 else f"{hidden:,} hidden rows were",
        )


def _structure(xml: IO[bytes]) -> _Structure:
    from openpyxl.utils import column_index_from_string, range_boundaries

    structure = _Structure()
    number = 0
    with xml:
        for _, element in iterparse(xml):
            if element.tag.endswith("}row"):
                number = int(float(element.get("r", number + 1)))
                if element.get("hidden") in ("1", "true"):
                    structure.hidden_rows.add(number)
                for place, cell in enumerate(element, 1):
                    if len(cell) and "r" in cell.attrib:
                        place = column_index_from_string(cell.attrib["r"].rstrip("0123456789"))
                    structure.width = max(structure.width, place * bool(len(cell)))
                element.clear()
            elif element.tag.endswith("}mergeCell"):
                left, top, _, bottom = range_boundaries(element.get("ref", ""))
                structure.merged.setdefault(top, []).append((left - 1, bottom))
    return structure


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # #N/A and the like
        return ""
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        value = unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, str):
        value = value.replace("\r\n", "\n").replace("\r", "\n")
    code = cell.number_format
    # What General shows depends on the column's width, so a number keeps all its digits.
    if code in ("General", "@") and not isinstance(value, bool):
        return as_text(value)
    try:
        return _formatted(value, code).strip()
    except ArithmeticError, ValueError, IndexError:
        return as_text(value)


def _formatted(value: Any, code: str) -> str:
    """By xlfmt, around the places where it differs from Excel."""
    from xlfmt import format_value

    code = _LOCALE.sub("", code)  # which it shows as a dollar sign
    letters = _LITERAL.sub("", code).lower()
    if isinstance(value, datetime.datetime | datetime.time | datetime.timedelta):
        if "s" not in letters:  # Excel drops the seconds, where xlfmt rounds them
            value = _without_seconds(value)
        is_duration = isinstance(value, datetime.timedelta)
        value, code = value / datetime.timedelta(days=1) if is_duration else value, _date_code(code)
    elif isinstance(value, int | float) and "%" not in letters:
        # With no decimals to show, xlfmt would drop the unit that follows them.
        optional = _OPTIONAL_DECIMALS.search(letters)
        if optional and round(value, len(optional[1])) % 1 == 0:
            code = _OPTIONAL_DECIMALS.sub("", code)
    return str(format_value(value, code))


def _without_seconds(value: Any) -> Any:
    if isinstance(value, datetime.timedelta):
        return value - value % datetime.timedelta(minutes=1)
    return value.replace(second=0, microsecond=0)


@lru_cache(maxsize=256)
def _date_code(code: str) -> str:
    """xlfmt keeps the dots of `dd.mm.yyyy` only if they are escaped."""
    return _SYSTEM_DATES.get(code) or _DATE_DOT.sub(lambda found: found[1] or "\\.", code)


def _damaged(path: Path, error: Exception) -> DialogkitError:
    return DialogkitError(f"{path} is damaged or has a password ({error}). Save it again as .xlsx or CSV.")
