"""`build-pairs`: from the stored turns to the pairs artifact."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialogkit.arrays import (
    ArrayWriter,
    Flags,
    Integers,
    RaggedWriter,
    TextColumn,
    load_array,
    save_array,
    save_texts,
)
from dialogkit.corpus.duplicates import TELLING_WORDS, find_originals, repeated_pairs
from dialogkit.corpus.splits import MIN_SCRIPTS, split_scenes, split_scripts
from dialogkit.corpus.tokens import scramble
from dialogkit.corpus.triturns import NO_SPLIT, Scenes, find_pairs, whole_scenes
from dialogkit.errors import DialogkitError
from dialogkit.parallel import parallel_map
from dialogkit.progress import Progress, silent
from dialogkit.records import SPLITS
from dialogkit.turn_store import Turns
from dialogkit.workspace import PAIRS, TURNS, Location, Workspace

DEFAULT_MIN_SIMILARITY = 0.0
HISTOGRAM_BINS = 20
EXAMPLES = 3

Columns = dict[str, NDArray[Any]]


class Example(NamedTuple):
    query: str
    response: str
    similarity: float


@dataclass(frozen=True)
class PairsReport:
    folder: Path
    min_similarity: float
    counts: dict[str, Any]  # as in the manifest
    kept: list[Example]
    dropped: list[Example]  # by the filter


def build_pairs(
    workspace: Location = None,
    min_similarity: float | None = None,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> PairsReport:
    """Turn every tri-turn into two pairs, and keep those whose WordNet similarity is at least the minimum."""
    threshold = DEFAULT_MIN_SIMILARITY if min_similarity is None else min_similarity
    if not 0 <= threshold <= 1:
        raise DialogkitError(f"The minimum similarity is {threshold}. Give a number from 0 to 1.")
    workspace = Workspace(workspace)
    turns = Turns(workspace)
    names = list(turns.scripts)
    with workspace.write(PAIRS) as draft:
        folder = draft.folder
        with _TurnWriter(folder, turns) as writer:
            for scenes in parallel_map(find_pairs, whole_scenes(turns.batches()), scheduler):
                writer.add(scenes)
                progress("Finding pairs", writer.counts["turns"], turns.artifact.counts["turns"])
            writer.save_names()
        if not writer.counts["candidate_pairs"]:
            raise DialogkitError(
                f"The {writer.counts['turns']:,} turns in {workspace.root} hold no exchange in which one "
                f"person speaks, another answers and the first goes on. Add scripts with: {TURNS.command}"
            )
        originals = find_originals(writer.take("line"), writer.take("line_script"), len(names))
        pairs = {name: writer.take(name) for name in _PAIR_COLUMNS}
        script = load_array(folder / "script.npy")[pairs["response"]]

        passed = pairs["given"] | (pairs["similarity"] >= threshold)
        if not passed.any():
            raise DialogkitError(
                f"None of the {len(passed):,} pairs has a similarity of {threshold} or more. "
                f"Run: {PAIRS.command} --min-similarity 0"
            )
        kept = passed.copy()
        unsplit = np.flatnonzero(passed & (pairs["split"] == NO_SPLIT))
        repeated = repeated_pairs(writer.take("pair_hash")[unsplit], script[unsplit], originals)
        kept[unsplit[repeated]] = False
        unsplit = unsplit[~repeated]

        sizes = np.bincount(script[unsplit], minlength=len(names))
        by_script = len(np.unique(originals[sizes > 0])) >= MIN_SCRIPTS
        script_split = _earlier_splits(workspace, names)
        if by_script:
            script_split = split_scripts(names, originals, sizes, script_split)
            pairs["split"][unsplit] = script_split[script[unsplit]]
        else:
            scene = load_array(folder / "scene.npy")[pairs["response"][unsplit]]
            pairs["split"][unsplit] = split_scenes(names, originals[script[unsplit]], scene)

        save_array(folder / "script-original.npy", originals.astype(np.int32))
        save_array(folder / "script-split.npy", script_split.astype(np.int8))
        for name, dtype in _PAIR_COLUMNS.items():
            save_array(folder / f"{name}.npy", pairs[name][kept].astype(dtype))
        draft.inputs = {"turns": turns.artifact.fingerprint}
        draft.settings = {"min_similarity": threshold}
        draft.counts = {
            **writer.counts,
            "duplicate_scripts": int((originals != np.arange(len(names))).sum()),
            "filtered_pairs": int((~passed).sum()),
            "duplicate_pairs": int(repeated.sum()),
            "pairs": int(kept.sum()),
            "split_by": "script" if by_script else "scene" if len(unsplit) else "source",
            "splits": dict(zip(SPLITS, np.bincount(pairs["split"][kept], minlength=3).tolist(), strict=True)),
            "similarity_histogram": _histogram(pairs["similarity"]),
        }
        examples = _examples(folder, pairs, kept), _examples(folder, pairs, ~passed)
    return PairsReport(folder.parent, threshold, draft.counts, *examples)


_PAIR_COLUMNS = {
    "response": np.int64,
    "context-turns": np.int8,
    "similarity": np.float32,
    "split": np.int8,
    "given": np.bool_,
}


class _TurnWriter(ExitStack):
    """Streams the joined turns to disk, and holds a few numbers for each pair and each telling line."""

    def __init__(self, folder: Path, turns: Turns) -> None:
        super().__init__()
        self.counts: dict[str, int] = defaultdict(int, scripts=len(turns.scripts))
        self._folder = folder
        self._script_ids = {name: number for number, name in enumerate(turns.scripts)}
        self._collections = [script.collection for script in turns.scripts.values()]
        self._speaker_ids: dict[tuple[str, str], int] = {}
        self._word_ids: dict[str, int] = {}
        self._held: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._text = self.enter_context(RaggedWriter(folder, "text"))
        self._words = self.enter_context(RaggedWriter(folder, "words", np.int32))
        self._script, self._scene, self._speaker = (
            self.enter_context(ArrayWriter(folder / f"{name}.npy", np.int32))
            for name in ("script", "scene", "speaker")
        )

    def add(self, scenes: Scenes) -> None:
        script = _numbered(self._script_ids, scenes.script_names)[scenes.script]
        telling = (np.diff(scenes.tokens.offsets) >= TELLING_WORDS) & (scenes.fixed_split == NO_SPLIT)
        response = scenes.response
        held: Columns = {
            "response": response + self._script.length,
            "context-turns": scenes.context_turns.astype(np.int8),
            "similarity": scenes.similarity,
            "split": scenes.fixed_split[response].astype(np.int8),
            "given": scenes.given,
            "pair_hash": scramble(scenes.hashes[response - 1]) + scenes.hashes[response],
            "line": scenes.hashes[telling],
            "line_script": script[telling],
        }
        for name, values in held.items():
            self._held[name].append(values)

        self._text.append_texts(scenes.text)
        word_ids = _numbered(self._word_ids, scenes.tokens.vocabulary)
        self._words.append(word_ids[scenes.tokens.ids], scenes.tokens.offsets)
        self._script.append(script)
        self._scene.append(scenes.scene)
        self._speaker.append(self._characters(script, scenes))
        self.counts["turns"] += scenes.turns_read
        self.counts["joined_turns"] += len(script)
        self.counts["tri_turns"] += scenes.tri_turns
        self.counts["candidate_pairs"] += len(response)
        self.counts["given_pairs"] += int(scenes.given.sum())

    def save_names(self) -> None:
        save_texts(self._folder, "script-name", self._script_ids)
        save_texts(self._folder, "script-collection", self._collections)
        save_texts(self._folder, "speaker-collection", (collection for collection, _ in self._speaker_ids))
        save_texts(self._folder, "speaker-name", (name for _, name in self._speaker_ids))
        save_texts(self._folder, "vocabulary", self._word_ids)
        self.counts |= {"speakers": len(self._speaker_ids), "words": len(self._word_ids)}

    def take(self, name: str) -> NDArray[Any]:
        return np.concatenate(self._held.pop(name))

    def _characters(self, script: Integers, scenes: Scenes) -> Integers:
        keys = script.astype(np.int64) * len(scenes.speaker_names) + scenes.speaker
        _, firsts, part = np.unique(keys, return_index=True, return_inverse=True)
        in_order = np.sort(firsts)  # so that the numbering does not depend on where batches end
        characters = [
            (self._collections[script[row]], scenes.speaker_names[scenes.speaker[row]]) for row in in_order
        ]
        return _numbered(self._speaker_ids, characters)[np.searchsorted(in_order, firsts)][part]


def _numbered(numbers: dict[Any, int], keys: Iterable[Any]) -> Integers:
    """Look keys up, and give each new one the next number."""
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)


def _earlier_splits(workspace: Workspace, names: list[str]) -> Integers:
    earlier: dict[str, int] = {}
    with suppress(DialogkitError):  # there are no pairs yet, or this build replaces damaged ones
        folder = workspace.open(PAIRS).folder
        splits = load_array(folder / "script-split.npy").tolist()
        earlier = dict(zip(TextColumn(folder, "script-name").tolist(), splits, strict=True))
    return np.array([earlier.get(name, NO_SPLIT) for name in names])


def _histogram(similarity: NDArray[np.float64]) -> list[int]:
    bins = np.minimum((similarity * HISTOGRAM_BINS + 1e-9).astype(int), HISTOGRAM_BINS - 1)
    counts: list[int] = np.bincount(bins, minlength=HISTOGRAM_BINS).tolist()
    return counts


def _examples(folder: Path, pairs: Columns, among: Flags) -> list[Example]:
    text, numbers = TextColumn(folder, "text"), np.flatnonzero(among)
    chosen = np.random.default_rng(0).choice(numbers, min(EXAMPLES, len(numbers)), replace=False)
    return [
        Example(text[row - 1], text[row], round(float(similarity), 6))
        for row, similarity in zip(pairs["response"][chosen], pairs["similarity"][chosen], strict=True)
    ]
