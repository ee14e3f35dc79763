"""What a model was trained on, by content, so that it is never tested on the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import xxhash

from dialogkit.corpus.store import Corpus
from dialogkit.corpus.tokens import Hashes, scramble, text_hashes, tokenize, word_hashes
from dialogkit.storage.arrays import Flags, Integers, load_array, offsets_of, save_array
from dialogkit.storage.workspace import Artifact, Draft

KnowledgeAndTurns = tuple[Sequence[str], Sequence[str]]

_FILES = ("trained-on.npy", "trained-on-dialogues.npy")
_BLOCK_PAIRS = 1 << 18


@dataclass(frozen=True)
class TrainingRecord:
    """A hash of the words of each query and its response. Case and punctuation play no part."""

    hashes: Hashes  # sorted
    dialogues: Hashes | None = None  # of a file's whole dialogues with their knowledge, sorted

    @classmethod
    def of_paraphrases(cls, pairs: Sequence[tuple[str, str]]) -> TrainingRecord:
        return cls(np.sort(_hash_paraphrases(pairs)))

    @classmethod
    def of_dialogues(cls, dialogues: Sequence[KnowledgeAndTurns]) -> TrainingRecord:
        pairs = [pair for _, turns in dialogues for pair in pairwise(turns)]
        return cls(np.sort(_hash_texts(pairs)), np.sort(_hash_dialogues(dialogues)))

    @classmethod
    def of_pairs(cls, corpus: Corpus, pairs: Integers) -> TrainingRecord:
        of_word = word_hashes(corpus.vocabulary.tolist())

        def of_turns(rows: Integers) -> Hashes:
            ids, lengths = corpus.words_of(rows)
            return text_hashes(of_word[ids], offsets_of(lengths))

        blocks = np.split(pairs, range(_BLOCK_PAIRS, len(pairs), _BLOCK_PAIRS))
        hashes = [_hash(of_turns(corpus.query[block]), of_turns(corpus.response[block])) for block in blocks]
        return cls(np.sort(np.concatenate(hashes)))

    @classmethod
    def load(cls, model: Artifact) -> TrainingRecord | None:
        """None for a model of format 1, which kept no record."""
        files = [model.folder / name for name in _FILES]
        return cls(*(load_array(file) for file in files if file.exists())) if files[0].exists() else None

    def save(self, draft: Draft) -> None:
        for name, hashes in zip(_FILES, (self.hashes, self.dialogues), strict=True):
            if hashes is not None:
                save_array(draft.folder / name, hashes)

    def holds(self, pairs: Sequence[tuple[str, str]]) -> Flags:
        return _among(self.hashes, _hash_texts(pairs))

    def holds_paraphrases(self, pairs: Sequence[tuple[str, str]]) -> Flags:
        return _among(self.hashes, _hash_paraphrases(pairs))

    def holds_dialogue(self, dialogue: KnowledgeAndTurns) -> bool:
        return self.dialogues is not None and bool(_among(self.dialogues, _hash_dialogues([dialogue]))[0])


def _among(known: Hashes, hashes: Hashes) -> Flags:
    return known.searchsorted(hashes, "right") > known.searchsorted(hashes)


def _hash_paraphrases(pairs: Sequence[tuple[str, str]]) -> Hashes:
    """In either order but to the letter: MSRP's two files have pairs that differ only in case or marks."""
    return np.array([xxhash.xxh3_64_intdigest("\t".join(sorted(pair)).encode()) for pair in pairs], np.uint64)


def _hash_dialogues(dialogues: Sequence[KnowledgeAndTurns]) -> Hashes:
    return _hash_texts([(" ".join(knowledge), " ".join(turns)) for knowledge, turns in dialogues])


def _hash_texts(pairs: Sequence[tuple[str, str]]) -> Hashes:
    return _hash(*(tokenize([pair[side] for pair in pairs]).hashes() for side in (0, 1)))


def _hash(queries: Hashes, responses: Hashes) -> Hashes:
    return scramble(queries) + responses
