"""A script's rows in the order of a column that numbers its lines, whatever their order in the file."""

import logging
import marshal
import re
import sqlite3
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing
from itertools import chain, islice
from operator import itemgetter
from tempfile import TemporaryFile
from typing import IO, Any

from dialogkit.formats.conversations import as_number
from dialogkit.formats.sheets import Rows
from dialogkit.formats.tables.column_values import Column
from dialogkit.formats.tables.columns import is_usual_name, plain
from dialogkit.formats.tables.layouts import Layout, cell_at
from dialogkit.formats.tables.places import as_label

log = logging.getLogger(__name__)

# A bare `id` or `index` may have been given after the rows were shuffled.
_NUMBERS_LINES = re.compile(
    r"(?:line|utterance|turn)(?:number|num|no|nr|id|index|order)?|number|num|no|nr|order|seq|sequence"
)
_BATCH = 200  # rows: so few are let go before the garbage collector looks at them


def numbering(layout: Layout) -> Column | None:
    """The one column that gives most of the first rows a number of their own in their script."""
    placing = [column.cells for column in _placing(layout)]

    def numbers_rows(column: Column) -> bool:
        rows = zip(column.cells, *placing, strict=True)
        keys = [key for key in rows if all(key) and as_number(key[0], -1) >= 0]
        return len(set(keys)) == len(keys) > len(column.cells) / 2

    found = [
        column
        for column in (*layout.unused(), layout.fields.get("line"))
        if column and _NUMBERS_LINES.fullmatch(plain(column.name)) and numbers_rows(column)
    ]
    return found[0] if len(found) == 1 else None


def _placing(layout: Layout) -> list[Column]:
    """What tells scripts apart. Among shuffled rows, a season is known only by its name."""
    named = [layout.fields[name] for name in ("collection", "season", "script") if name in layout.fields]
    return named + [column for column in layout.unused() if is_usual_name(column.name, "season")]


def in_line_order(where: str, layout: Layout, numbers: Column, rows: Rows) -> Rows:
    """The rows wait on disk, as the last may belong first. `layout.order` is set if they were sorted."""
    places = [column.place for column in _placing(layout)]
    with TemporaryFile() as file:
        if _hold(rows, file, itemgetter(*places) if places else lambda _: (), numbers.place):
            yield from chain.from_iterable(_held(file))
            return
        with closing(sqlite3.connect("")) as database:  # a temporary one, which sorts on disk
            try:
                database.execute("CREATE TABLE rows (script, number NOT NULL, row, UNIQUE (script, number))")
                database.executemany("INSERT INTO rows VALUES (?, ?, ?)", _keyed(file, places, numbers.place))
            except sqlite3.IntegrityError:
                problem = "repeats or lacks a number within a script, so the rows keep the file's order"
                log.warning("%s: %s %s. If that is wrong, sort them.", where, numbers, problem)
                yield from chain.from_iterable(_held(file))
                return
            log.info("%s: the rows were out of order, and were put in the order of %s.", where, numbers)
            layout.order = numbers
            for (row,) in database.execute("SELECT row FROM rows ORDER BY script, number"):
                yield marshal.loads(row)


def _hold(rows: Rows, file: IO[bytes], script_of: Callable[[list[str]], Hashable], place: int) -> bool:
    """Save the rows, and say whether each script's numbers rise."""
    last: dict[Hashable, int] = {}
    is_ordered = True
    while batch := list(islice(rows, _BATCH)):
        saved = marshal.dumps(batch, 2)  # this version does not look for repeats, and is quicker
        file.write(len(saved).to_bytes(8) + saved)
        for _, row in batch if is_ordered else ():
            try:
                script, number = script_of(row), int(row[place].removesuffix(".0"))
            except IndexError, ValueError:
                continue
            if last.get(script, -1) > number:
                is_ordered = False
            last[script] = number
    return is_ordered


def _held(file: IO[bytes]) -> Iterator[Any]:
    file.seek(0)
    while size := file.read(8):
        yield marshal.loads(file.read(int.from_bytes(size)))


def _keyed(file: IO[bytes], places: list[int], place: int) -> Iterator[tuple[int, int | None, bytes]]:
    """Scripts keep the order in which they first appear. A row that cannot be placed has no number."""
    scripts: dict[tuple[str, ...], int] = {}
    for line, row in chain.from_iterable(_held(file)):
        script = tuple(as_label(cell_at(row, each)) for each in places)
        number = as_number(cell_at(row, place), -1)
        is_placed = number >= 0 and all(script)
        yield (
            scripts.setdefault(script, len(scripts)),
            number if is_placed else None,
            marshal.dumps((line, row)),
        )
