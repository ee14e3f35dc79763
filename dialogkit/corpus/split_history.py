"""The splits that earlier builds gave, by content, so that no renaming or edit can undo them."""

from pathlib import Path

import numpy as np

from dialogkit.corpus.tokens import Hashes, pair_hashes, text_hashes, word_hashes
from dialogkit.corpus.triturns import NO_SPLIT
from dialogkit.storage.arrays import Integers, TextColumn, load_array, run_starts, save_array
from dialogkit.storage.records import SPLITS

# A pair's marks have a bit for each split that held its words, and this one if its script was split by scene.
BY_SCENE = 1 << len(SPLITS)
_BLOCK_TURNS = 1 << 17


class SplitHistory:
    """The pairs of the last build, and those that had left the corpus before it and may come back."""

    def __init__(self, folder: Path | None) -> None:
        self._hashes: Hashes = np.zeros(0, np.uint64)  # sorted and distinct
        self._marks: Integers = np.zeros(0, np.uint8)
        self.by_name: dict[str, int] = {}  # of each script that had pairs; NO_SPLIT if its scenes differ
        if folder:
            self._read(folder)

    def marks_of(self, hashes: Hashes) -> Integers:
        """0 for a pair that no build has held."""
        marks = np.zeros(len(hashes), np.uint8)
        if len(self._hashes):
            order = hashes.argsort()  # sorted look-ups stay in the cache
            places = self._hashes.searchsorted(hashes[order]).clip(max=len(self._hashes) - 1)
            marks[order] = np.where(self._hashes[places] == hashes[order], self._marks[places], 0)
        return marks

    def save_absent(self, folder: Path, present: Hashes) -> None:
        """The present pairs need no record, since the next build reads them."""
        absent = np.ones(len(self._hashes), bool)
        if len(absent):
            present = np.sort(present)
            absent = present[present.searchsorted(self._hashes).clip(max=len(present) - 1)] != self._hashes
        save_array(folder / "absent-hash.npy", self._hashes[absent])
        save_array(folder / "absent-marks.npy", self._marks[absent])

    def _read(self, folder: Path) -> None:
        response, split = load_array(folder / "response.npy"), load_array(folder / "split.npy")
        script = load_array(folder / "script.npy")[response]
        whole = load_array(folder / "script-split.npy").copy()
        whole[script[split != whole[script]]] = NO_SPLIT
        names = TextColumn(folder, "script-name")
        self.by_name = {names[number]: int(whole[number]) for number in script[run_starts(script)]}

        hashes = pair_hashes(_turn_hashes(folder), response)
        marks = (1 << split).astype(np.uint8) | (whole[script] == NO_SPLIT) * np.uint8(BY_SCENE)
        if (folder / "absent-hash.npy").exists():  # format 1 has none
            hashes = np.concatenate([hashes, load_array(folder / "absent-hash.npy")])
            marks = np.concatenate([marks, load_array(folder / "absent-marks.npy")])
        order = hashes.argsort()
        starts = np.flatnonzero(run_starts(hashes[order]))
        self._hashes, self._marks = hashes[order[starts]], np.bitwise_or.reduceat(marks[order], starts)


def _turn_hashes(folder: Path) -> Hashes:
    of_word = word_hashes(TextColumn(folder, "vocabulary").tolist())
    ids, offsets = load_array(folder / "words.npy"), load_array(folder / "words-offsets.npy")
    blocks = (offsets[start : start + _BLOCK_TURNS + 1] for start in range(0, len(offsets) - 1, _BLOCK_TURNS))

    def hashes(bounds: Integers) -> Hashes:
        first, last = int(bounds[0]), int(bounds[-1])
        some: Integers = ids[first:last]  # nested, numpy's overloads take mypy minutes
        return text_hashes(of_word[some], bounds - first)

    return np.concatenate(list(map(hashes, blocks)))
