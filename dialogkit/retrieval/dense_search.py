"""Each distinct query once, and a search among their unit vectors."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dialogkit.corpus.store import Corpus
from dialogkit.retrieval.index import Match
from dialogkit.storage.arrays import ArrayWriter, Flags, Floats, Integers, load_array, offsets_of, save_array

EXACT_LINES = 30_000
CODE_BITS = 512
LEAST_RESCORED = 1000
LINES_PER_RESCORED = 400
_PLANES_SEED = 0


class Lines:
    """The distinct queries of a corpus, in order of first use."""

    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self._corpus = corpus
        self._pairs: Integers = load_array(folder / "line-pairs.npy")
        self._offsets: Integers = load_array(folder / "line-pairs-offsets.npy")

    @classmethod
    def write(cls, corpus: Corpus, folder: Path) -> Lines:
        hashes = corpus.text.hashes(corpus.query)
        _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        _, sizes = np.unique(first[inverse], return_counts=True)
        save_array(folder / "line-pairs.npy", first[inverse].argsort(kind="stable").astype(np.int32))
        save_array(folder / "line-pairs-offsets.npy", offsets_of(sizes))
        return cls(corpus, folder)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def rows(self) -> Integers:
        """The turn at which each is first used."""
        return self._corpus.query[self._pairs[self._offsets[:-1]]]

    def with_any(self, allowed: Flags) -> Integers:
        """The lines that have an allowed pair."""
        return np.flatnonzero(np.logical_or.reduceat(allowed[self._pairs], self._offsets[:-1]))

    def matches(
        self, lines: Integers, scores: NDArray[np.floating], limit: int, allowed: Flags | None
    ) -> list[Match]:
        """The best pairs of some scored lines, each of which has an allowed pair."""
        found = []
        for place in _least(-scores, limit):
            pairs = self._pairs[self._offsets[lines[place]] : self._offsets[lines[place] + 1]]
            kept = pairs if allowed is None else pairs[allowed[pairs]]
            found += [Match(pair, float(scores[place])) for pair in kept[:limit].tolist()]
        return sorted(found, key=lambda match: (-match.score, match.pair))[:limit]


class Neighbours:
    """Among few vectors the search is exact. Among many, it compares codes and rescores the closest.

    A code says on which side of each of some fixed planes a vector lies, so the bits in which two codes
    differ measure their angle. Nothing is trained, and a filter applies before the closest are chosen.
    """

    def __init__(self, folder: Path) -> None:
        self._planes: Floats = load_array(folder / "planes.npy")
        self.vectors: NDArray[np.float16] = load_array(folder / "vectors.npy").reshape(-1, len(self._planes))
        self._codes: NDArray[np.uint64] = load_array(folder / "codes.npy")  # [words of a code, vectors]

    @staticmethod
    def write(folder: Path, blocks: Iterable[Floats], width: int) -> None:
        generator = np.random.default_rng(_PLANES_SEED)
        rotations = [
            np.linalg.qr(generator.normal(size=(width, width))).Q for _ in range(0, CODE_BITS, width)
        ]
        planes = np.hstack(rotations)[:, :CODE_BITS].astype(np.float32)
        codes = [np.empty((0, CODE_BITS // 64), np.uint64)]
        with ArrayWriter(folder / "vectors.npy", np.float16) as vectors:
            for block in blocks:
                stored = block.astype(np.float16)
                vectors.append(stored.ravel())
                codes.append(_codes(stored.astype(np.float32) @ planes))
        save_array(folder / "planes.npy", planes)
        save_array(folder / "codes.npy", np.ascontiguousarray(np.concatenate(codes).T))

    def nearest(self, vector: Floats, count: int, among: Integers | None = None) -> tuple[Integers, Floats]:
        """At least the `count` closest rows, in no order, and their cosines."""
        rows = np.arange(len(self.vectors)) if among is None else among
        if len(self.vectors) <= EXACT_LINES:
            cosines = dot_rows(self._small, vector)[rows]
        else:
            differing = np.zeros(len(self.vectors), np.uint16)
            for stored, word in zip(self._codes, _codes(dot_rows(self._planes.T, vector)), strict=True):
                differing += np.bitwise_count(stored ^ word)
            rescored = max(LEAST_RESCORED, 10 * count, len(self.vectors) // LINES_PER_RESCORED)
            rows = rows[_least(differing if among is None else differing[among], rescored)]
            cosines = dot_rows(self.vectors[rows].astype(np.float32), vector)
        closest = _least(-cosines, count)
        return rows[closest], cosines[closest]

    @cached_property
    def _small(self) -> Floats:
        return self.vectors.astype(np.float32)


def dot_rows(rows: Floats, vector: Floats) -> Floats:
    """`rows @ vector` without BLAS, whose threads spin on afterwards and halve the speed of the encoder."""
    products: Floats = np.einsum("ij,j->i", rows, vector)
    return products


def _codes(sides: Floats) -> NDArray[np.uint64]:
    return np.packbits(sides > 0, axis=-1).view(np.uint64)


def _least(values: NDArray[np.number], count: int) -> Integers:
    """The places of the `count` least values, and of any that tie with the last of them."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
