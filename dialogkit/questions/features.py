"""How alike two lines are: by an encoder's vectors, and by the character n-grams that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from dialogkit.questions.spelling import plain_words
from dialogkit.retrieval.dense_search import dot_rows
from dialogkit.storage.arrays import Floats, Integers

BUCKETS = 1 << 17
_SPELLING_SHARE = 0.25  # n-grams catch slips, names and codes, which an encoder blurs
_LONGEST_GRAM = 5
_CHARACTERS_READ = 200
_BLOCK_TEXTS = 2048
_FIRST_WIDE = 0x2E80  # from here on, one or two characters make a word: Chinese, Japanese, Korean
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SPACE, _END = ord(" "), ord("\n")


class Likeness(NamedTuple):
    meaning: Floats  # the cosine of vectors, or of n-grams where there is no encoder
    overall: Floats  # with the n-grams blended in


@dataclass(frozen=True)
class Features:
    """A row of unit length for each line. Without an encoder, `vectors` has no columns."""

    vectors: Floats
    grams: csr_array

    def take(self, rows: Integers | slice) -> Features:
        return Features(self.vectors[rows], self.grams[rows])

    def likeness_to(self, line: Features) -> Likeness:
        """Of each row to a single line."""
        spelling = self.grams @ line.grams.toarray()[0]
        return _blend(dot_rows(self.vectors, line.vectors[0]) if self.vectors.size else spelling, spelling)

    def among_themselves(self) -> Likeness:
        """For a few rows, as each reply needs. Like `dot_rows`, it does without BLAS."""
        spelling = (self.grams @ self.grams.T).toarray()
        meaning = np.einsum("ik,jk->ij", self.vectors, self.vectors) if self.vectors.size else spelling
        return _blend(meaning, spelling)

    def meaning_with(self, others: Features) -> Floats:
        """Rows by the others' rows."""
        cosines: Floats = (
            self.vectors @ others.vectors.T if self.vectors.size else (self.grams @ others.grams.T).toarray()
        )
        return cosines


@dataclass(frozen=True)
class Space:
    """Puts any encoder on a like scale, on which unrelated lines have a cosine near 0."""

    centre: Floats  # the mean vector of lines on all manner of subjects
    rarity: Floats  # each n-gram's inverse document frequency

    def features(self, vectors: Floats, grams: csr_array) -> Features:
        centred = vectors - self.centre
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred)).clip(1e-9)[:, None]
        weighted = csr_array((self.rarity[grams.indices], grams.indices, grams.indptr), shape=grams.shape)
        lengths = np.sqrt(grams @ self.rarity**2)
        weighted.data /= lengths.repeat(np.diff(grams.indptr))
        return Features(centred, weighted)


def rarities(grams: csr_array) -> Floats:
    lines_with = np.bincount(grams.indices, minlength=BUCKETS)
    rarity: Floats = (np.log((grams.shape[0] + 1) / (lines_with + 1)) + 1).astype(np.float32)
    return rarity


def character_grams(texts: Sequence[str]) -> csr_array:
    """Texts by hashed n-grams, true where a text has one: 3 to 5 characters of a word with its spaces."""
    bounds = [*range(0, len(texts), _BLOCK_TEXTS), len(texts)]
    return csr_array(vstack([_block_grams(texts[start:end]) for start, end in pairwise(bounds)], "csr"))


def _block_grams(texts: Sequence[str]) -> csr_array:
    joined = "".join(f" {' '.join(plain_words(text[:_CHARACTERS_READ]))} \n" for text in texts)
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    owners = np.cumsum(codes == _END, dtype=np.int32)
    hashes = np.zeros(len(codes), np.uint64)
    in_word, wide = np.ones(len(codes), bool), np.ones(len(codes), bool)
    rows, columns = [], []
    for size in range(1, _LONGEST_GRAM + 1):
        last = np.roll(codes, 1 - size)  # of the n-gram that starts at each place
        hashes = (hashes + last) * _MULTIPLIER
        in_word &= last != _END
        wide &= last >= _FIRST_WIDE
        kept = in_word & ~wide if size >= 3 else wide
        rows.append(owners[kept])
        columns.append((hashes[kept] // np.uint64(2**64 // BUCKETS)).astype(np.int32))
        if size > 1:
            in_word &= last != _SPACE
    places = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(places[0]), bool), places), shape=(len(texts), BUCKETS))


def _blend(meaning: Floats, spelling: Floats) -> Likeness:
    return Likeness(meaning, (1 - _SPELLING_SHARE) * meaning + _SPELLING_SHARE * spelling)
