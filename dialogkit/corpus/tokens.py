"""The words of many texts at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray
from scipy.sparse import csr_array

from dialogkit.storage.arrays import Integers, offsets_of, spans
from dialogkit.text import words

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Tokens:
    vocabulary: list[str]  # in order of first use
    ids: Integers  # the words of all texts, one text after another
    offsets: Integers

    def counts(self) -> csr_array:
        return word_counts(self.ids, self.offsets, len(self.vocabulary))

    def hashes(self) -> Hashes:
        """Equal for texts with the same words in the same order, whatever the vocabulary."""
        return text_hashes(word_hashes(self.vocabulary)[self.ids], self.offsets)


def word_hashes(vocabulary: Sequence[str]) -> Hashes:
    return np.array([xxhash.xxh3_64_intdigest(word.encode()) for word in vocabulary], np.uint64)


def text_hashes(of_words: Hashes, offsets: Integers) -> Hashes:
    """From the hashes of the texts' words, one text after another."""
    lengths = np.diff(offsets)
    places = spans(np.zeros_like(lengths), lengths).astype(np.uint64)
    totals = np.zeros(len(of_words) + 1, np.uint64)
    np.cumsum(scramble(of_words + places), out=totals[1:])
    return np.diff(totals[offsets])


def pair_hashes(of_turns: Hashes, response: Integers) -> Hashes:
    return scramble(of_turns[response - 1]) + of_turns[response]


def tokenize(texts: Sequence[str] | pa.Array) -> Tokens:
    """What `words` gives for each text, at the cost of one call for each distinct run of non-blanks."""
    chunks = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    distinct = chunks.values.dictionary_encode()
    chunk_words = [words(chunk) for chunk in distinct.dictionary.to_pylist()]
    encoded = pa.array(chain.from_iterable(chunk_words), pa.large_string()).dictionary_encode()

    bounds = offsets_of(list(map(len, chunk_words)))
    chunk_ids = distinct.indices.to_numpy()
    lengths = np.diff(bounds)[chunk_ids]
    ids = encoded.indices.to_numpy()[spans(bounds[chunk_ids], lengths)]
    return Tokens(encoded.dictionary.to_pylist(), ids, offsets_of(lengths)[chunks.offsets.to_numpy()])


def word_counts(ids: Integers, offsets: Integers, vocabulary_size: int) -> csr_array:
    """Texts by words, where a repeated word is several entries of 1 until `sum_duplicates`."""
    # With 32-bit offsets scipy keeps all indices at 32 bits.
    entries = (np.ones(len(ids), np.float32), ids.astype(np.int32), offsets.astype(np.int32))
    return csr_array(entries, shape=(len(offsets) - 1, vocabulary_size))


def scramble(values: Hashes) -> Hashes:
    """The output function of SplitMix64: near inputs give unrelated results."""
    mixed = values.copy()
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))
