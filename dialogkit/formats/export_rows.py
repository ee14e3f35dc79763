"""A workspace's turns or pairs, filtered, in the shapes that the formats need."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialogkit.corpus.corrected_turns import CorrectedTurns
from dialogkit.corpus.scope import Scope
from dialogkit.corpus.store import Corpus
from dialogkit.corpus.turn_splits import scene_splits
from dialogkit.formats.conversations import PART_NAMES, PARTS, WINDOW, Conversation, Turn
from dialogkit.formats.export_filters import Filters, Replies, corpus_scope, in_splits, rows_in_scope
from dialogkit.formats.messages import pair_messages, scene_messages
from dialogkit.progress import Progress
from dialogkit.storage.arrays import Flags, Integers, run_starts
from dialogkit.storage.records import PAIR_COLUMNS, SPLITS, TURN_COLUMNS, Role
from dialogkit.storage.turns import BATCH_TURNS
from dialogkit.storage.workspace import Workspace

Splits = Sequence[str]  # none stand for all


_PLACE = attrgetter("script", "scene", "split", "heading")


class _TurnRow(NamedTuple):
    """As in TURN_COLUMNS."""

    collection: str
    script: str
    scene: int
    speaker: str
    text: str
    line: int
    part: str
    split: str
    title: str
    heading: str
    directions: str


class Rows(ABC):
    """What an export writes. Each method goes through the rows of some splits."""

    def __init__(self, progress: Progress) -> None:
        self.written: Counter[str] = Counter()  # by script, so far
        self.dropped: Counter[str] = Counter()  # by each filter that is in use
        self.about: list[str] = []  # how the rows were made, for a dataset card
        self._progress = progress

    @abstractmethod
    def chats(self, splits: Splits) -> Iterator[dict[str, Any]]:
        """Each has `messages`."""


class Table(Rows):
    schema: pa.Schema

    @abstractmethod
    def batches(self, splits: Splits) -> Iterator[pa.RecordBatch]: ...

    @abstractmethod
    def conversations(self, splits: Splits) -> Iterator[Conversation]: ...

    def _count(self, batch: pa.RecordBatch) -> None:
        counts = pc.value_counts(batch["script"])
        self.written.update(dict(zip(*(field.to_pylist() for field in counts.flatten()), strict=True)))


class TurnRows(Table):
    schema = TURN_COLUMNS

    def __init__(self, workspace: Workspace, filters: Filters, progress: Progress) -> None:
        super().__init__(progress)
        self._workspace, self._blocklist = workspace, filters.blocklist
        self._turns = CorrectedTurns(workspace)
        self._scope = Scope.of_turns(self._turns, filters.scripts, filters.speakers)

    def batches(self, splits: Splits) -> Iterator[pa.RecordBatch]:
        return (batch for batch, _ in self._with_gaps(splits))

    def conversations(self, splits: Splits) -> Iterator[Conversation]:
        """A scene is cut where a turn was left out, so that no turn seems to answer one that it did not."""
        rows = (
            (gap, _TurnRow(*row))
            for batch, gaps in self._with_gaps(splits)
            for gap, row in zip(gaps.tolist(), tuples(batch), strict=True)
        )
        for _, run in groupby(rows, lambda both: (both[0], _PLACE(both[1]))):
            held: list[_TurnRow] = []
            for _, row in run:
                if held and (row.part == "opening" or len(held) >= WINDOW):
                    yield _conversation(held)
                    held = []
                held.append(row)
            yield _conversation(held)

    def chats(self, splits: Splits) -> Iterator[dict[str, Any]]:
        return map(scene_messages, self.conversations(splits))

    def _with_gaps(self, splits: Splits) -> Iterator[tuple[pa.RecordBatch, Integers]]:
        """The rows that pass, and for each how many were left out before it."""
        done = left_out = 0
        for batch, scenes in _with_scene_places(self._turns.batches()):
            passed = self._scope.holds(batch)
            if splits:
                passed &= self._in_splits(batch, scenes, splits)
            if self._blocklist:
                texts = batch["text"].filter(passed).to_pylist()
                blocked = np.array([self._blocklist.blocks(text) for text in texts], bool)
                self.dropped["with a blocked word"] += int(blocked.sum())
                passed[passed] = ~blocked
            rows = self._exported(batch.filter(passed))
            self._count(rows)
            yield rows, left_out + np.cumsum(~passed)[passed]
            done, left_out = done + len(batch), left_out + int((~passed).sum())
            self._progress("Exporting", done, self._turns.artifact.counts["turns"])
        if not splits:
            self._turns.warn_of_unmatched()

    def _in_splits(self, batch: pa.RecordBatch, scenes: Integers, splits: Splits) -> Flags:
        split = pc.index_in(batch["split"], pa.array(SPLITS))
        if split.null_count:
            split = pc.coalesce(split, pa.array(self._scene_splits[scenes], split.type))
        return in_splits(split.to_numpy(), splits)

    @cached_property
    def _scene_splits(self) -> Integers:
        return scene_splits(Corpus(self._workspace))

    def _exported(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        names = batch["script"].dictionary_encode()
        scripts = [self._turns.scripts[name] for name in names.dictionary.to_pylist()]
        columns = {name: batch[name] for name in batch.schema.names}
        columns["collection"] = pa.array([each.collection for each in scripts], "string").take(names.indices)
        columns["title"] = pa.array([each.title for each in scripts], "string").take(names.indices)
        columns["part"] = pa.array(PART_NAMES).take(batch["role"])
        columns["split"] = batch["split"].fill_null("")
        return pa.record_batch([columns[name] for name in self.schema.names], self.schema)


class PairRows(Table):
    schema = PAIR_COLUMNS

    def __init__(
        self, workspace: Workspace, filters: Filters, progress: Progress, system: str | None
    ) -> None:
        super().__init__(progress)
        corpus = self.corpus = Corpus(workspace)
        self._system = system
        pairs = np.flatnonzero(rows_in_scope(corpus, corpus_scope(corpus, filters), corpus.response))
        replies = Replies(corpus, corpus.response[pairs], corpus.split[pairs], filters)
        if filters.min_similarity is not None:
            similarity = corpus.similarity[pairs].astype(np.float64).round(6)
            replies.drop(f"under similarity {filters.min_similarity:g}", similarity < filters.min_similarity)
        replies.drop_unfit()
        replies.drop_duplicates()
        self._pairs, self.dropped = pairs[replies.kept], replies.dropped

    def batches(self, splits: Splits) -> Iterator[pa.RecordBatch]:
        pairs = self._pairs[in_splits(self.corpus.split[self._pairs], splits)]
        for start in range(0, len(pairs), BATCH_TURNS):
            self._progress("Exporting", start, len(pairs))
            for batch in self.corpus.to_arrow(pairs[start : start + BATCH_TURNS]).to_batches():
                self._count(batch)
                yield batch

    def conversations(self, splits: Splits) -> Iterator[Conversation]:
        for batch in self.batches(splits):
            for collection, script, scene, query, response, asker, answerer, _, *setting, how in tuples(
                batch
            ):
                split, title, heading = setting
                turns: list[Turn] = [(asker, query, 0, Role.OPENING), (answerer, response, 0, Role.ANSWER)]
                yield Conversation(turns, collection, script, scene, split, title, heading, ("", how))

    def chats(self, splits: Splits) -> Iterator[dict[str, Any]]:
        for chat in map(pair_messages, self.conversations(splits)):
            if self._system:
                chat["messages"].insert(0, {"role": "system", "content": self._system})
            yield chat


def _conversation(rows: list[_TurnRow]) -> Conversation:
    turns: list[Turn] = [(row.speaker, row.text, row.line, PARTS[row.part]) for row in rows]
    first, directions = rows[0], [row.directions for row in rows]
    return Conversation(
        turns,
        first.collection,
        first.script,
        first.scene,
        first.split,
        first.title,
        first.heading,
        directions,
    )


def tuples(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_numpy(zero_copy_only=False).tolist() for column in batch.columns), strict=True)


def _with_scene_places(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, Integers]]:
    """Each batch, and for each of its turns how many scenes come before its own."""
    last, place = None, -1
    for batch in batches:
        starts = run_starts(batch["script"].dictionary_encode().indices.to_numpy(), batch["scene"].to_numpy())
        starts[0] = (batch["script"][0].as_py(), batch["scene"][0].as_py()) != last
        places = place + np.cumsum(starts)
        last, place = (batch["script"][-1].as_py(), batch["scene"][-1].as_py()), int(places[-1])
        yield batch, places
