"""One file's turns, held on disk until it ends, so that each script's are stored together."""

import mmap
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialogkit.formats.conversations import MAX_TURN_CHARACTERS, WINDOW, Conversation
from dialogkit.scraping.reading import mended
from dialogkit.scraping.text_files import BadLineError
from dialogkit.storage.records import TURN_SCHEMA, Role, turn_table

MAX_HELD_CHARACTERS = 100_000_000

Key = tuple[str, str]  # a script's collection and name, as the file gives them


class _Stretch(NamedTuple):
    window: int
    start: int
    stop: int


@dataclass(slots=True)
class SpooledScript:
    title: str = ""
    turns: int = 0
    scene: int = 0  # the last one's number
    label: int | str | None = None  # and what the file calls it
    stretches: list[_Stretch] = field(default_factory=list)


@dataclass
class _Held:
    """What is yet to be spooled of a script. Flat lists spare the garbage collector millions of tuples."""

    turns: list[Any] = field(default_factory=list)  # speaker, text, line, role, speaker, ...
    runs: list[Any] = field(default_factory=list)  # of each conversation: scene, split, heading, length, ...
    directions: dict[int, str] = field(default_factory=dict)  # by the turn's place


class Spool:
    def __init__(self, file: IO[bytes], source: str) -> None:
        self.scripts: dict[Key, SpooledScript] = {}
        self.turns = self.given_pairs = 0
        self._file, self._source = file, source
        self._is_export = False
        self._windows: list[tuple[int, int]] = []  # where each starts in the file, and its size

    def fill(self, conversations: Iterable[Conversation]) -> Iterator[int]:
        """Gives the number of turns so far after each window."""
        held: dict[Key, _Held] = {}
        turns = characters = 0
        last_key = None
        for conversation in conversations:
            if not conversation.turns:
                continue
            key, label = (conversation.collection, conversation.script), conversation.scene
            if key != last_key:
                script = self.scripts.get(key) or self.scripts.setdefault(key, SpooledScript())
                some = held.get(key) or held.setdefault(key, _Held())
                self._is_export, last_key = conversation.is_export, key
            is_new = label is None or label != script.label
            script.scene, script.label = label if isinstance(label, int) else script.scene + is_new, label
            script.title = script.title or conversation.title
            some.runs += script.scene, conversation.split, conversation.heading, len(conversation.turns)
            if conversation.directions:
                some.directions.update(enumerate(conversation.directions, len(some.turns) // 4))
            for turn in conversation.turns:
                if (length := len(turn[1])) > MAX_TURN_CHARACTERS:
                    problem = f"a turn has over {MAX_TURN_CHARACTERS:,} characters. Shorten it."
                    raise BadLineError(self._source, turn[2], problem)
                some.turns += turn
                characters += length
            turns += len(conversation.turns)
            if turns >= WINDOW or characters >= MAX_HELD_CHARACTERS:
                yield self._write(held)
                held, turns, characters, last_key = {}, 0, 0, None
        if held:
            yield self._write(held)

    def _write(self, held: dict[Key, _Held]) -> int:
        turns: list[Any] = []
        runs: list[Any] = []
        for some in held.values():
            turns += some.turns
            runs += some.runs
        speaker, text, line, role = (turns[place::4] for place in range(4))
        scene, split, heading, length = (runs[place::4] for place in range(4))
        directions = [""] * len(text)
        start = 0
        for key, some in held.items():
            count = len(some.turns) // 4
            self.scripts[key].stretches.append(_Stretch(len(self._windows), start, start + count))
            self.scripts[key].turns += count
            for place, direction in some.directions.items():
                directions[start + place] = direction
            start += count
        columns = {
            "script": pa.repeat("", len(text)),
            "scene": _repeat(pa.array(scene, pa.int32()), length),
            "speaker": self._clean(speaker),
            "text": self._clean(text),
            "line": line,
            "role": role,
            "split": _repeat(pa.array(split, pa.string()), length),
            "heading": _repeat(self._clean(heading), length),
            "directions": self._clean(directions),
        }
        message = pa.concat_batches(turn_table(columns).to_batches()).serialize()
        self._windows.append((self._file.tell(), message.size))
        self._file.write(message)
        self._file.flush()
        self.turns += len(text)
        self.given_pairs += role.count(Role.ANSWER)
        return self.turns

    def texts(self) -> Iterator[str]:
        for batch in self._in_order():
            yield from batch["text"].to_pylist()

    def tables(self, names: list[str]) -> Iterator[pa.Table]:
        """All the turns, script by script, given the name to store each script under."""
        listed = pa.array(names, pa.string())
        ends = np.cumsum([script.turns for script in self.scripts.values()])
        done = 0
        for batch in self._in_order():
            scripts = np.searchsorted(ends, np.arange(done, done + len(batch)), side="right")
            yield pa.table(batch).set_column(0, "script", listed.take(scripts))
            done += len(batch)

    def _in_order(self) -> Iterator[pa.RecordBatch]:
        stretches: list[_Stretch] = []
        turns = 0
        for stretch in chain.from_iterable(script.stretches for script in self.scripts.values()):
            if turns >= WINDOW // 2:
                yield self._read(stretches)
                stretches, turns = [], 0
            turns += stretch.stop - stretch.start
            if stretches and (stretches[-1].window, stretches[-1].stop) == (stretch.window, stretch.start):
                stretch = stretches.pop()._replace(stop=stretch.stop)
            stretches.append(stretch)
        if stretches:
            yield self._read(stretches)

    def _read(self, stretches: list[_Stretch]) -> pa.RecordBatch:
        """Through a mapping of its own, which touches only these turns and lets them go afterwards."""
        mapped = pa.py_buffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        windows = {
            window: pa.ipc.read_record_batch(mapped.slice(*self._windows[window]), TURN_SCHEMA)
            for window in {stretch.window for stretch in stretches}
        }
        return pa.concat_batches([windows[window][start:stop] for window, start, stop in stretches])

    def _clean(self, texts: list[str]) -> pa.Array:
        array = pa.array(texts, pa.string())
        foreign = pc.invert(pc.string_is_ascii(array))
        found = array.filter(foreign).to_pylist()
        # A Mac may save a letter and its accent apart.
        whole = found if self._is_export else (unicodedata.normalize("NFC", mended(text)) for text in found)
        cleaned = [text.replace("\xa0", " ") for text in whole]
        return (
            array
            if cleaned == found
            else pc.replace_with_mask(array, foreign, pa.array(cleaned, pa.string()))
        )


def _repeat(values: pa.Array, times: list[Any]) -> pa.Array:
    return values.take(np.arange(len(values)).repeat(times))
