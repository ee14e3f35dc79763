"""The word vectors that the paper preset reads and never trains: section 4.1."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dialogkit.encoders.vocabulary import count_words
from dialogkit.encoders.word2vec import train_word2vec
from dialogkit.encoders.word_vectors import WordVectors, read_vectors
from dialogkit.fire.settings import Settings
from dialogkit.storage.arrays import Floats
from dialogkit.text import words_and_marks

_WORD2VEC_WIDTH = 100
_GLOVE_WORDS_BEYOND_TRAINING = 100_000  # the commonest, so that a word first met in a test has its vector
_COMPONENT_SIZE = 2.0  # with smaller inputs, the BiLSTM's states are too faint for attention to tell apart
_HALVED_SHARE = 0.01  # a word that is this much of the text has half the length of a rare one
_LEAST_VARIANCE = 1e-3  # of the mean
_TINY = 1e-9

logger = logging.getLogger(__name__)


def fixed_word_vectors(texts: Sequence[str], settings: Settings) -> WordVectors:
    """GloVe beside word2vec from the training text. A word that either lacks has zeros there."""
    sentences = [words_and_marks(text) for text in texts]
    parts = [train_word2vec(sentences, _WORD2VEC_WIDTH, min_count=1, seed=settings.seed)]
    vocabulary = list(parts[0].words)
    if settings.vectors:
        glove = read_vectors(Path(settings.vectors))
        parts.insert(0, glove)
        vocabulary = list(dict.fromkeys([*vocabulary, *glove.words[:_GLOVE_WORDS_BEYOND_TRAINING]]))
    else:
        logger.warning(
            "No --vectors FILE was given, so words have word2vec and character features but no GloVe."
        )
    counted = count_words(sentences, 1)
    counts = np.array([counted.get(word, 0) for word in vocabulary], np.float32)
    columns = []
    for part in parts:
        rows = np.array([part.rows.get(word, -1) for word in vocabulary])
        column = np.zeros((len(rows), part.width), np.float32)
        column[rows >= 0] = _whitened(part.table[rows[rows >= 0]], np.sqrt(counts[rows >= 0]) + _TINY)
        columns.append(column)
    lengths = _COMPONENT_SIZE * _HALVED_SHARE / (_HALVED_SHARE + counts / counts.sum())
    return WordVectors(vocabulary, np.hstack(columns) * lengths[:, None])


def _whitened(vectors: Floats, weights: Floats) -> Floats:
    """With components of about 1. As they come, all words share most of their direction."""
    centred = vectors - np.average(vectors, 0, weights)
    variances, axes = np.linalg.eigh((centred.T * weights / weights.sum()) @ centred)
    spread = centred @ axes / np.sqrt(variances.clip(0) + _LEAST_VARIANCE * variances.mean() + _TINY)
    even: Floats = spread / np.sqrt(np.square(spread).mean(1, keepdims=True) + _TINY)
    return even
