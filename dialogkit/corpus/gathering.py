"""Gathers the workers' batches into the files of the pairs artifact, under one numbering."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dialogkit.corpus.duplicates import TELLING_WORDS
from dialogkit.corpus.tokens import pair_hashes
from dialogkit.corpus.triturns import NO_SPLIT, Scenes
from dialogkit.storage.arrays import ArrayWriter, Integers, RaggedWriter, RunWriter, save_texts
from dialogkit.storage.records import Script


class Gatherer(ExitStack):
    """Streams the joined turns to disk, and holds a few numbers for each pair and each telling line."""

    def __init__(self, folder: Path, scripts: Mapping[str, Script]) -> None:
        super().__init__()
        self.counts = Counter(scripts=len(scripts))
        self._folder = folder
        self._script_ids = {name: number for number, name in enumerate(scripts)}
        self._collections = [script.collection for script in scripts.values()]
        self._titles = [script.title for script in scripts.values()]
        self._speaker_ids: dict[tuple[str, str], int] = {}
        self._word_ids: dict[str, int] = {}
        self._held: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._text = self.enter_context(RaggedWriter(folder, "text"))
        self._fixed_split = self.enter_context(ArrayWriter(folder / "fixed-split.npy", np.int8))
        self._heading = self.enter_context(RunWriter(folder, "heading"))
        self._directions = self.enter_context(RunWriter(folder, "directions"))
        self._words = self.enter_context(RaggedWriter(folder, "words", np.int32))
        self._script, self._scene, self._speaker = (
            self.enter_context(ArrayWriter(folder / f"{name}.npy", np.int32))
            for name in ("script", "scene", "speaker")
        )

    def add(self, scenes: Scenes) -> None:
        script = _numbered(self._script_ids, scenes.script_names)[scenes.script]
        telling = (np.diff(scenes.tokens.offsets) >= TELLING_WORDS) & (scenes.fixed_split == NO_SPLIT)
        response = scenes.response
        held: dict[str, NDArray[Any]] = {
            "response": response + self._script.length,
            "context_turns": scenes.context_turns.astype(np.int8),
            "similarity": scenes.similarity.astype(np.float32),
            "split": scenes.fixed_split[response].astype(np.int8),
            "given": scenes.given,
            "pair_hash": pair_hashes(scenes.hashes, response),
            "line_hash": scenes.hashes[telling],
            "line_script": script[telling],
        }
        for name, values in held.items():
            self._held[name].append(values)

        self._text.append_texts(scenes.text)
        self._heading.append(scenes.heading)
        self._directions.append(scenes.directions)
        word_ids = _numbered(self._word_ids, scenes.tokens.vocabulary)
        self._words.append(word_ids[scenes.tokens.ids], scenes.tokens.offsets)
        self._script.append(script)
        self._scene.append(scenes.scene)
        self._fixed_split.append(scenes.fixed_split)
        self._speaker.append(self._characters(script, scenes))
        self.counts.update(
            turns=scenes.turns_read,
            joined_turns=len(script),
            tri_turns=scenes.tri_turns,
            candidate_pairs=len(response),
            given_pairs=int(scenes.given.sum()),
        )

    def save_names(self) -> None:
        save_texts(self._folder, "script-name", self._script_ids)
        save_texts(self._folder, "script-collection", self._collections)
        with RunWriter(self._folder, "script-title") as titles:
            titles.append(pa.array(self._titles, pa.large_string()))
        save_texts(self._folder, "speaker-collection", (collection for collection, _ in self._speaker_ids))
        save_texts(self._folder, "speaker-name", (name for _, name in self._speaker_ids))
        save_texts(self._folder, "vocabulary", self._word_ids)
        self.counts.update(speakers=len(self._speaker_ids), words=len(self._word_ids))

    def take(self, name: str) -> NDArray[Any]:
        return np.concatenate(self._held.pop(name))

    def _characters(self, script: Integers, scenes: Scenes) -> Integers:
        keys = script.astype(np.int64) * len(scenes.speaker_names) + scenes.speaker
        _, firsts, part = np.unique(keys, return_index=True, return_inverse=True)
        in_order = np.sort(firsts)  # so that the numbering does not depend on where batches end
        characters = [
            (self._collections[script[row]], scenes.speaker_names[scenes.speaker[row]]) for row in in_order
        ]
        numbers: Integers = _numbered(self._speaker_ids, characters)[np.searchsorted(in_order, firsts)]
        return numbers[part]


def _numbered(numbers: dict[Any, int], keys: Iterable[Any]) -> Integers:
    """Look keys up, and give each new one the next number."""
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
