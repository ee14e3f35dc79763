"""Finds the stored turn that each row of an edited export came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, pairwise
from typing import Any, NamedTuple

from dialogkit.corpus.corrections import Field
from dialogkit.formats.conversations import Conversation
from dialogkit.storage.records import Role

_CHARACTERS_COMPARED = 200
_MOST_COMPARED = 50  # turns, for a row whose place does not settle which it is


@dataclass(frozen=True)
class StoredTurn:
    read: dict[str, Any]
    now: dict[str, Any]  # with its corrections
    is_dropped: bool


class Row(NamedTuple):
    role: int
    fields: dict[Field, str]  # those that the file gives


class Match(NamedTuple):
    row: Row
    turns: Sequence[StoredTurn]  # none if the row has no place; a side of a pair may join several

    @property
    def text(self) -> str:
        return plain(self.row.fields["text"])

    def stored(self, field: Field) -> tuple[str, str]:
        """What the row's turns hold now, and what they held as read."""
        turns = self.turns if field == "text" else self.turns[:1]
        return joined((turn.now for turn in turns), field), joined((turn.read for turn in turns), field)


def match_rows(conversations: Iterable[Conversation], stored: list[StoredTurn]) -> list[Match]:
    """A turn is found by its scene and line. A pair has no line, and is found by its unchanged side."""
    scenes, places = defaultdict(list), defaultdict(list)
    for turn in stored:
        scenes[turn.read["scene"]].append(turn)
        places[turn.read["scene"], turn.read["line"]].append(turn)
    exchanges = {scene: _Exchanges(turns) for scene, turns in scenes.items()}

    matches: list[Match] = []
    rows_at = defaultdict(list)
    for conversation in conversations:
        rows = list(_rows(conversation))
        is_pair = [row.role for row in rows] == [Role.OPENING, Role.ANSWER]
        if (
            is_pair
            and conversation.scene in exchanges
            and (found := exchanges[conversation.scene].find(*rows))
        ):
            for row in rows:  # a pair has only its response's directions, joined
                row.fields.pop("directions", None)
            matches += map(Match, rows, found, strict=False)
            continue
        for row, (_, _, line, _) in zip(rows, conversation.turns, strict=True):
            rows_at[conversation.scene, line].append(row)
    for place, rows in rows_at.items():
        matches += _at_one_place(rows, places[place])
    return matches


def plain(text: str) -> str:
    """Equal for texts that a spreadsheet cannot keep apart."""
    text = " ".join(text.split())
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def joined(turns: Iterable[dict[str, Any]], field: Field = "text") -> str:
    return plain(" ".join(turn[field] for turn in turns))


def _rows(conversation: Conversation) -> Iterator[Row]:
    for place, (speaker, text, _, role) in enumerate(conversation.turns):
        fields: dict[Field, str] = {"speaker": speaker, "text": text}
        if conversation.heading:
            fields["heading"] = conversation.heading
        if conversation.directions:
            fields["directions"] = conversation.directions[place]
        yield Row(role, fields)


class _Exchanges:
    """A scene's turns, joined as its pairs have them, each beside the next."""

    def __init__(self, turns: list[StoredTurn]) -> None:
        runs: list[list[StoredTurn]] = []
        for turn in (turn for turn in turns if not turn.is_dropped):
            last, now = runs[-1][-1].now if runs else {}, turn.now
            if now["role"] > Role.CHORUS or (last.get("speaker"), last.get("role")) != (
                now["speaker"],
                now["role"],
            ):
                runs.append([])
            runs[-1].append(turn)
        self._all = [sides for sides in pairwise(runs) if sides[1][0].now["role"] != Role.OPENING]
        self._by_side = defaultdict(list)
        for sides in self._all:
            for place, side in enumerate(sides):
                self._by_side[place, joined(turn.now for turn in side)].append(sides)

    def find(self, *rows: Row) -> Sequence[list[StoredTurn]] | None:
        same = [self._by_side.get((place, plain(row.fields["text"])), []) for place, row in enumerate(rows)]
        candidates = min(filter(None, same), key=len, default=self._all if len(self._all) == 1 else [])
        if len(candidates) == 1:
            return candidates[0]
        return max(
            candidates[:_MOST_COMPARED],
            key=lambda sides: sum(map(_likeness, rows, sides, strict=False)),
            default=None,
        )


def _at_one_place(rows: list[Row], turns: list[StoredTurn]) -> Iterator[Match]:
    """Most places hold one turn, but a source may put a whole conversation on a line."""
    texts = [plain(row.fields["text"]) for row in rows]
    kept = [turn for turn in turns if not turn.is_dropped]
    turns = kept if len(kept) >= len(rows) else turns
    stored = [joined([turn.now]) for turn in turns]
    unchanged = (Counter(texts) & Counter(stored)).total()
    if (
        len(rows) == len(turns) and sum(map(str.__eq__, texts, stored, strict=True)) == unchanged
    ):  # still in order
        yield from (Match(row, [turn]) for row, turn in zip(rows, turns, strict=True))
        return
    free, by_text = dict(enumerate(turns)), defaultdict(list)
    for place in reversed(free):
        by_text[stored[place]].append(place)
    changed = []
    for row, text in zip(rows, texts, strict=True):
        if by_text[text]:
            yield Match(row, [free.pop(by_text[text].pop())])
        else:
            changed.append(row)
    for row in changed:
        likeness = {place: _likeness(row, [free[place]]) for place in islice(free, _MOST_COMPARED)}
        yield Match(row, [free.pop(max(likeness, key=likeness.__getitem__))] if likeness else [])


def _likeness(row: Row, turns: Sequence[StoredTurn]) -> float:
    text, stored = plain(row.fields["text"]), joined(turn.now for turn in turns)
    ratio = SequenceMatcher(None, text[:_CHARACTERS_COMPARED], stored[:_CHARACTERS_COMPARED]).ratio()
    now = turns[0].now
    return ratio + bool(row.role == now["role"]) + bool(row.fields["speaker"] == now["speaker"]) / 2
