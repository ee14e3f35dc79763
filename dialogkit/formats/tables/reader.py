"""Tables as conversations: finds the header and the layout, and hands the rows to their reader."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from dialogkit.formats.conversations import Conversation
from dialogkit.formats.sheets import HEADER_ROWS, MAX_COLUMNS, Rows, as_text, csv_rows
from dialogkit.formats.tables.column_roles import LayoutError, NoDialogError, find_layout
from dialogkit.formats.tables.column_values import Column, is_sentence, is_wordy
from dialogkit.formats.tables.columns import Columns, is_known_name, is_usual_name, plain
from dialogkit.formats.tables.layouts import Layout
from dialogkit.formats.tables.line_order import in_line_order, numbering
from dialogkit.formats.tables.pair_rows import read_pair_rows
from dialogkit.formats.tables.reply_rows import find_links, read_reply_rows
from dialogkit.formats.tables.turn_rows import is_script, read_turn_rows
from dialogkit.formats.tables.workbooks import excel_sheets
from dialogkit.scraping.reading import mended
from dialogkit.scraping.text_files import BadLineError, Skipped

SAMPLE_ROWS = 1000  # on which the columns are judged
NESTED_LIST = "\0list"  # a key that numbers the list from which an object was taken

log = logging.getLogger(__name__)

Row = tuple[int, list[str]]


class UnclearTableError(BadLineError):
    """The columns cannot be told apart."""


class NoTableError(UnclearTableError):
    """Nothing in the file looks like dialog, so a folder can do without it."""


@dataclass
class TableReader:
    path: Path
    columns: Columns
    skipped: Skipped

    def csv(self) -> Iterator[Conversation]:
        rows = csv_rows(self.path, self.columns.evidence)
        return self._read(str(self.path), *self._below_header(str(self.path), rows, ragged=False))

    def excel(self) -> Iterator[Conversation]:
        """Beside a sheet with a header, one without is taken for notes."""
        unread: list[UnclearTableError] = []
        headless = []
        read_any = False
        for title, rows in excel_sheets(self.path):
            where = f"{self.path}, sheet {title}"
            try:
                layout, body = self._below_header(where, rows, ragged=True)
            except UnclearTableError as error:
                unread.append(error)
                continue
            if self.columns.chosen or any(is_known_name(column.name) for column in layout.fields.values()):
                read_any = True
                yield from self._read(where, layout, body)
            else:
                headless.append((where, layout, list(body)))
        for where, layout, held in headless:
            if read_any:
                log.warning("%s was skipped: it has no header of turns or pairs.", where)
            else:
                yield from self._read(where, layout, iter(held))
        for problem in sorted(unread, key=lambda error: isinstance(error, NoTableError)):
            if not read_any and not headless:
                raise problem
            log.warning("A sheet was skipped. %s", problem)

    def objects(self, objects: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Conversation]:
        """Objects may differ in their keys, and in how they spell them."""
        rest = iter(objects)
        sample = list(islice(rest, SAMPLE_ROWS))
        if not sample:
            return iter(())
        spellings = {plain(key): key for _, item in reversed(sample) for key in reversed(item)}
        order = dict.fromkeys(plain(key) for _, item in sample for key in item)
        keys = [spellings[name] for name in islice(order, MAX_COLUMNS)]
        header = ["conversation" if key == NESTED_LIST else key for key in keys]
        rows = [row for _, row in _object_rows(sample, keys, {}, set())]
        layout = self._layout(str(self.path), sample[0][0], header, rows)
        fields = {column.place: name for name, column in layout.fields.items()}
        unused = set() if self._numbering(layout) else {column.place for column in layout.unused()}
        return self._read(str(self.path), layout, _object_rows(chain(sample, rest), keys, fields, unused))

    def _below_header(self, where: str, rows: Rows, *, ragged: bool) -> tuple[Layout, Rows]:
        rows = ((line, row) for line, row in rows if any(row))
        top = list(islice(rows, HEADER_ROWS + SAMPLE_ROWS))
        if not top:
            raise NoTableError(where, 1, "it is empty. Give a table of turns or pairs.")
        at, has_header = _find_header([row for _, row in top], self.columns)
        line, first = top[at]
        # Files that were joined repeat their header, and with it a byte-order mark.
        headers = (first, ["\ufeff" + first[0], *first[1:]]) if has_header else ()
        body = [(number, row) for number, row in top[at + has_header :] if row not in headers]
        width = Counter(len(row) for _, row in body).most_common(1)[0][0] if body else len(first)
        header = [mended(name) for name in first] if has_header else [""] * max(width, len(first))
        if has_header and not ragged and _has_row_names(first, body):
            header.insert(0, "")
        if ragged:  # a workbook's rows end wherever a cell was last formatted
            width = max(place for _, row in top for place, cell in enumerate(row, 1) if cell)
            header = (header + [""] * width)[:width]
        if len(header) > MAX_COLUMNS:
            raise BadLineError(where, line, f"it has over {MAX_COLUMNS:,} columns. Keep those with dialog.")
        layout = self._layout(where, line, header, [row for _, row in body])
        below = chain(body, ((number, row) for number, row in rows if row not in headers))
        return layout, below if ragged else _no_wider(where, below, len(header))

    def _layout(self, where: str, line: int, header: list[str], rows: list[list[str]]) -> Layout:
        try:
            layout = find_layout(header, rows, self.columns)
        except LayoutError as error:
            kind = NoTableError if isinstance(error, NoDialogError) else UnclearTableError
            raise kind(where, line, str(error)) from error
        layout.links = () if "conversation" in self.columns.chosen else find_links(layout)
        return layout

    def _numbering(self, layout: Layout) -> Column | None:
        is_sortable = not (layout.is_pairs or layout.links or "line" in self.columns.refused)
        return numbering(layout) if is_sortable and is_script(layout) else None

    def _in_order(self, where: str, layout: Layout, rows: Rows) -> tuple[Layout, Rows]:
        """Sorted rows are judged again, as scenes show only where their rows stand together."""
        if not (numbers := self._numbering(layout)):
            return layout, rows
        rows = in_line_order(where, layout, numbers, rows)
        top = list(islice(rows, SAMPLE_ROWS))
        if layout.order:
            header = [column.name for column in layout.columns]
            layout = self._layout(where, top[0][0], header, [row for _, row in top])
            layout.order = layout.columns[numbers.place]
        return layout, chain(top, rows)

    def _read(self, where: str, layout: Layout, rows: Rows) -> Iterator[Conversation]:
        layout, rows = self._in_order(where, layout, rows)
        log.info("%s: %s.", where, layout.describe())
        read = read_pair_rows if layout.is_pairs else read_reply_rows if layout.links else read_turn_rows
        conversations = read(where, layout, rows, self.skipped)
        first = [replace(one, lacks=layout.lacks) for one in islice(conversations, 1)]
        return chain(first, conversations)


def _find_header(rows: list[list[str]], columns: Columns) -> tuple[int, bool]:
    """The row where the table starts, below any title, and whether that is a header."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    start = next((at for at, count in enumerate(filled[:HEADER_ROWS]) if 2 * count > usual), 0)

    def evidence(at: int) -> int:
        row = rows[at]
        if at and row[0].startswith("\ufeff"):  # where another file was joined on
            return 0
        if columns.chosen and not columns.numbered:
            return columns.evidence(row)
        # A name that its own column repeats, such as "user", is a value.
        others = [other for other in rows[at + 1 : at + HEADER_ROWS] if other != row]
        repeated = {cell for other in others for cell, own in zip(other, row, strict=False) if cell == own}
        names = [cell for cell in row if cell not in repeated]
        has_usual = any(map(is_usual_name, names))
        has_sentence = any(is_sentence(cell) and not is_known_name(cell) for cell in row)
        is_plausible = has_usual or not has_sentence if at == start else has_usual and not has_sentence
        return columns.evidence(names) if is_plausible else 0

    # A title such as "Dialogue" can pass for a header, but the real one names more columns.
    best = max(range(min(HEADER_ROWS, len(rows))), key=lambda at: (evidence(at), at == start))
    # Among headless rows, one cell may be a usual name by chance.
    is_chance = columns.numbered or (best > start and not columns.chosen and filled[start] > 1)
    if evidence(best) > is_chance:
        return best, True
    if columns.chosen:
        return start, not columns.numbered
    return start, _stands_out(rows[start], rows[start + 1 :])


def _stands_out(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row of unknown names differs from the rows below it as a header does."""
    columns = [
        Column(at, "", [row[at] for row in below if at < len(row)]) for at in range(len(first[:MAX_COLUMNS]))
    ]
    if any(column.is_numeric and is_wordy(cell) for cell, column in zip(first, columns, strict=False)):
        return True
    if any(map(is_sentence, first)) or any(cell in c.values for cell, c in zip(first, columns, strict=False)):
        return False
    return sum(not any(map(is_sentence, row)) for row in below) <= len(below) // 20


def _has_row_names(header: Sequence[str], body: list[Row]) -> bool:
    """R numbers the rows, and gives that column no cell in the header."""
    return bool(body) and all(
        len(row) == len(header) + 1 and row[0].isdecimal() and row[-1] for _, row in body[:HEADER_ROWS]
    )


def _no_wider(where: str, rows: Rows, width: int) -> Rows:
    for line, row in rows:
        if len(row) > width and any(row[width:]):
            problem = (
                f"it has {len(row)} cells, not {width}. Put quotes around a cell with a separator in it."
            )
            raise BadLineError(where, line, problem)
        yield line, row


def _object_rows(
    objects: Iterable[tuple[int, dict[str, Any]]], keys: list[str], fields: dict[int, str], unused: set[int]
) -> Rows:
    """A row for each object. Where it lacks the key of a field, another usual name for the field serves."""
    names = [plain(key) for key in keys]
    taken = {names[place] for place in fields}
    spelling: list[str] | None = None
    picked: list[Any] = []
    blanks = repeat("")
    for line, item in objects:
        if list(item) != spelling:
            spelling = list(item)
            own = {plain(key): key for key in item}
            picked = [None if place in unused else own.get(name) for place, name in enumerate(names)]
            for place, field in fields.items():
                spare = (key for name, key in own.items() if name not in taken and is_usual_name(key, field))
                picked[place] = picked[place] or next(spare, None)
        values = map(item.get, picked, blanks, strict=False)
        yield line, [value.strip() if type(value) is str else _cell(value) for value in values]


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, list) and len(item) == 2 for item in value):
        value = list(chain.from_iterable(value))  # earlier exchanges
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return repr(value)  # as a CSV file would hold it
    return as_text(value)
