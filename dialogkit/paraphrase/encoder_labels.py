"""Pairs that a sentence encoder finds similar or dissimilar, for the paraphrase model to learn from."""

from collections.abc import Callable, Sequence

import numpy as np

from dialogkit.retrieval.tfidf_weights import TfidfWeights
from dialogkit.storage.arrays import Floats, Integers

# Shares and not cosines, since each encoder has its own range.
_SIMILAR_SHARE = 0.4  # of the lines: those with the closest neighbours
_DISSIMILAR_SHARE = 0.98  # of random pairs
# For each line, this many that share its words and as many at random. With only the second kind, shared
# words come to mean a paraphrase; with only the first, they come to rule one out.
_DISSIMILAR_EACH = 3
SIMILAR_ODDS = _SIMILAR_SHARE / (2 * _DISSIMILAR_EACH)  # among the pairs found, before they are balanced
_BLOCK_CELLS = 1 << 22


def pairs_by_encoder(
    embed: Callable[[Sequence[str]], Floats], texts: Sequence[str], generator: np.random.Generator
) -> list[Integers]:
    """Similar pairs and dissimilar ones, each shuffled."""
    vectors, weights = embed(texts), TfidfWeights.fit(texts).vectors(texts)
    at_random = generator.integers(len(texts), size=(_DISSIMILAR_EACH * len(texts), 2))
    random_cosines = np.einsum("ij,ij->i", *vectors[at_random.T])
    bar = np.quantile(random_cosines, _DISSIMILAR_SHARE)

    nearest, closeness = np.empty(len(texts), int), np.empty(len(texts))
    dissimilar = [at_random[(random_cosines < bar) & np.not_equal(*at_random.T)]]
    step = max(1, _BLOCK_CELLS // len(texts))
    for rows in np.split(np.arange(len(texts)), range(step, len(texts), step)):
        cosines, overlaps = vectors[rows] @ vectors.T, (weights[rows] @ weights.T).toarray()
        cosines[rows - rows[0], rows] = overlaps[rows - rows[0], rows] = -1
        nearest[rows], closeness[rows] = cosines.argmax(1), cosines.max(1)
        overlaps[cosines >= bar] = 0
        for _ in range(_DISSIMILAR_EACH):
            partners = overlaps.argmax(1)
            dissimilar.append(np.column_stack([rows, partners])[overlaps.max(1) > 0])
            overlaps[rows - rows[0], partners] = 0
    close = np.flatnonzero(closeness > max(bar, np.quantile(closeness, 1 - _SIMILAR_SHARE)))
    similar = np.column_stack([close, nearest[close]])
    return [generator.permutation(pairs) for pairs in (similar, np.concatenate(dissimilar))]
