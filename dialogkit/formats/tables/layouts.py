"""What is read from each of a table's columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from dialogkit.formats.tables.column_values import Column

MOST_NAMED = 12
# The columns by which an export's rows are found again.
_TURN_KEYS = ("script", "scene", "speaker", "line", "part")
_PAIR_KEYS = ("script", "scene", "query_speaker", "response_speaker")


@dataclass
class Layout:
    columns: list[Column]
    fields: dict[str, Column]
    # Further questions, each with the column of its answer.
    phrasings: list[tuple[Column, Column]] = field(default_factory=list)
    material: Column | None = None  # what an instruction is about: Alpaca's `input`
    history: Column | None = None  # the turns before the query
    breaks: list[Column] = field(default_factory=list)  # a change in any starts a scene
    links: tuple[Column, ...] = ()  # a row's id, and that of the row which it answers
    order: Column | None = None  # by which the rows were sorted

    @property
    def is_pairs(self) -> bool:
        return "response" in self.fields

    @property
    def is_export(self) -> bool:
        """dialogkit's own, in which every cell is meant as it stands."""
        return "part" in self.fields or "query_speaker" in self.fields

    @property
    def lacks(self) -> list[str]:
        """For a table that may be an export with some columns deleted, those that correcting needs."""
        if not self.is_export and not any(column.name in ("collection", "script") for column in self.columns):
            return []
        return [key for key in (_PAIR_KEYS if self.is_pairs else _TURN_KEYS) if key not in self.fields]

    def picker(self, *names: str) -> Callable[[list[str]], Any]:
        """Gives a row's cells of these fields, and "" for a field that the table lacks."""
        pick = itemgetter(*(self.fields[name].place if name in self.fields else -1 for name in names))
        padding = [""] * (len(self.columns) + 1)
        return lambda row: pick(row + padding)

    def unused(self) -> list[Column]:
        used = [
            *self.fields.values(),
            *(c for both in self.phrasings for c in both),
            *self.breaks,
            *self.links,
            self.order,
        ]
        return [column for column in self.columns if column not in (*used, self.material, self.history)]

    def describe(self) -> str:
        in_order = sorted(self.fields.items(), key=lambda item: item[1].place)
        read = [f"{column} as {name}" for name, column in in_order]
        read += [f"{self.material} as the rest of the query"] * bool(self.material)
        read += [f"{self.history} as earlier turns"] * bool(self.history)
        for question, answer in self.phrasings:
            is_own = answer is not self.fields["response"]
            read.append(f"{question} and {answer} as a pair" if is_own else f"{question} as query too")
        read += [f"{column} as scene" for column in self.breaks]
        read += [
            f"{column} as {role}" for column, role in zip(self.links, ("id", "the id answered"), strict=False)
        ]
        read += [f"{self.order} as the order"] * bool(self.order)
        left = [column for column in self.unused() if column.values]
        return f"reading {enumeration(read)}" + f"; leaving {enumeration(left)}" * bool(left)


def cell_at(row: Sequence[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def enumeration(items: Iterable[object]) -> str:
    names = list(map(str, items))
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    return (", ".join(names[:MOST_NAMED]) or "nothing") + more
