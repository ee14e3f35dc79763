"""Encoding a corpus's lines for search. What an earlier index or a stopped run holds is used again."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

from dialogkit.progress import Progress
from dialogkit.retrieval.dense_search import Neighbours
from dialogkit.storage.arrays import Floats, Integers, TextColumn, load_array, save_array
from dialogkit.storage.workspace import Draft, checksums

_BLOCK_LINES = 2048
_HASH_BYTES = 16
_KEYS = "line-keys.npy"


def write_line_vectors(
    draft: Draft,
    texts: TextColumn,
    rows: Integers,
    embed: Callable[[list[str]], Floats],
    earlier: Path | None,
    progress: Progress,
) -> dict[str, int]:
    """Store a vector for each of `rows`, and count them. `earlier` must have had the same `embed`.

    The draft's inputs, or the files that it holds already, must tell `embed` from any other.
    """
    keys, width = texts.hashes(rows), embed([]).shape[1]
    known = Neighbours(earlier).vectors if earlier else np.empty((0, width), np.float16)
    known_rows = np.full(len(rows), -1)
    if earlier:
        known_keys = load_array(earlier / _KEYS)
        order = known_keys.argsort()
        closest = order[np.searchsorted(known_keys[order], keys).clip(max=len(order) - 1)]
        known_rows = np.where(known_keys[closest] == keys, closest, -1)

    def blocks(journal: _Journal) -> Iterator[Floats]:
        for start in range(0, len(rows), _BLOCK_LINES):
            progress("Encoding lines", start, len(rows))
            some = slice(start, start + _BLOCK_LINES)
            new = known_rows[some] < 0
            block = np.empty((len(new), width), np.float32)
            block[~new] = known[known_rows[some][~new]]
            block[new] = journal.vectors(texts.take(rows[some][new]))
            yield block

    with draft.open_unfinished() as file:
        journal = _Journal(file, [draft.inputs, checksums(draft.folder)], embed, width)
        Neighbours.write(draft.folder, blocks(journal), width)
    save_array(draft.folder / _KEYS, keys)
    return {"lines": len(rows), "encoded": int((known_rows < 0).sum())}


class _Journal:
    """The blocks encoded so far. Each follows a hash of its vectors and of all that they were made from."""

    def __init__(
        self, file: BinaryIO, source: object, embed: Callable[[list[str]], Floats], width: int
    ) -> None:
        self._file, self._source, self._embed, self._width = file, source, embed, width

    def vectors(self, lines: list[str]) -> Floats:
        file, start = self._file, self._file.tell()
        made_from = json.dumps([self._source, lines]).encode()
        stored_hash, data = file.read(_HASH_BYTES), file.read(len(lines) * self._width * np.float16().nbytes)
        if stored_hash != xxhash.xxh3_128_digest(made_from + data):
            data = self._embed(lines).astype(np.float16).tobytes()
            file.seek(start)
            file.write(xxhash.xxh3_128_digest(made_from + data) + data)
            file.flush()
        return np.frombuffer(data, np.float16).reshape(len(lines), self._width).astype(np.float32)
