"""The softmax classifier. With two classes it is a logistic regression on the difference of their scores."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dialogkit.storage.arrays import Flags, Floats, Integers

Described = Iterable[tuple[Integers, Floats, Floats]]  # rows, their pooled matrices and their other features

# Chosen by cross-validation on MSRP's training file. The many cells of the matrix need a stronger penalty.
PENALTY = 5.0
POOLED_SCALE = 0.06


@dataclass
class Classifier:
    pooled_weights: Floats  # [size, size]; symmetric, so the order of two sentences does not matter
    other_weights: Floats
    bias: Floats

    def probabilities(self, described: Described, same_words: Flags) -> NDArray[np.float64]:
        """A sentence is its own paraphrase. Mined labels stop at 0.9, so the weights never learn that."""
        logits = np.empty(len(same_words))  # in double precision, so that confident scores stay apart
        for rows, pooled, others in described:
            of_pooled = self.pooled_weights.ravel() @ pooled.reshape(-1, len(rows))
            logits[rows] = of_pooled + self.other_weights @ others + self.bias
        return np.where(same_words, 1, np.exp(-np.logaddexp(0, -logits)))


def fit_classifier(described: Described, labels: Flags, pool_size: int) -> Classifier:
    from sklearn.linear_model import LogisticRegression

    upper = np.triu_indices(pool_size)
    cells = len(upper[0])
    order, blocks = [], []
    for rows, pooled, others in described:
        order.append(rows)
        blocks.append(np.vstack([(pooled + pooled.swapaxes(0, 1))[upper], others]).T)
    examples = np.concatenate(blocks, dtype=np.float64)
    del blocks

    # Each feature is standardised, and that is then folded into the weights.
    mean, spread = examples.mean(0), examples.std(0)
    scale = np.where(spread > 1e-3, 1 / np.maximum(spread, 1e-3), 0)
    scale[:cells] *= POOLED_SCALE
    examples -= mean
    examples *= scale
    fitted = LogisticRegression(alpha=PENALTY, solver="newton-cholesky")
    fitted.fit(examples, labels[np.concatenate(order)])
    weights = fitted.coef_[0] * scale
    half = np.zeros((pool_size, pool_size))
    half[upper] = weights[:cells]
    parts = (half + half.T, weights[cells:], fitted.intercept_ - weights @ mean)
    return Classifier(*(part.astype(np.float32) for part in parts))
