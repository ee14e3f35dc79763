"""Skip-gram with negative sampling (Mikolov et al., 2013), as matrix products over stretches of text."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from dialogkit.encoders.vocabulary import count_words
from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.errors import DialogkitError
from dialogkit.progress import Progress, silent
from dialogkit.text import numbered

_WINDOW = 5
_NEGATIVES = 5  # for each word and neighbour
_NOISE_POWER = 0.75
_COMMON_SHARE = 1e-3  # a word that is commoner than this is often skipped
_LEARNING_RATE = 0.05  # twice the original, which leaves a corpus of a few scripts half trained
# The words of a stretch share their noise words, so that a step is a few matrix products.
_STRETCH_WORDS, _NOISE_WORDS, _STEP_STRETCHES = 24, 24, 32
_FEWEST_STEPS = 200  # in an epoch: a short text takes smaller steps
# A step adds up what plain SGD would apply in turn. This many updates of one vector do not yet overshoot.
_MOST_UPDATES = 8


def train_word2vec(
    sentences: Sequence[Sequence[str]],
    width: int = 100,
    *,
    epochs: int = 5,
    min_count: int = 2,
    seed: int = 0,
    progress: Progress = silent,
) -> WordVectors:
    counted = count_words(sentences, min_count)
    if not counted:
        raise DialogkitError(f"No word occurs {min_count} times, so no vector can be trained. Add more text.")
    rows = numbered(counted)
    text = np.fromiter((rows.get(word, -1) for word in chain.from_iterable(sentences)), np.int32)
    sentence_numbers = np.arange(len(sentences), dtype=np.int32).repeat([len(words) for words in sentences])
    text, sentence_numbers = text[text >= 0], sentence_numbers[text >= 0]

    counts = np.array(list(counted.values()))
    rarity = _COMMON_SHARE * counts.sum() / counts
    keep_chance = (np.sqrt(rarity) + rarity).astype(np.float32)
    noise_bounds = np.cumsum(counts**_NOISE_POWER)
    random = np.random.default_rng(seed)
    vectors = torch.from_numpy((random.random((len(rows), width), np.float32) * 2 - 1) / width)
    context_vectors = torch.zeros_like(vectors)

    for epoch in range(epochs):
        kept = np.flatnonzero(random.random(len(text), np.float32) < keep_chance[text])
        starts = random.permutation(np.arange(-random.integers(_STRETCH_WORDS), len(kept), _STRETCH_WORDS))
        size = min(_STEP_STRETCHES, 1 + len(starts) // _FEWEST_STEPS)
        for first in range(0, len(starts) if len(kept) else 0, size):
            done = (epoch + first / len(starts)) / epochs
            progress("Training word vectors", done, 1)
            places = starts[first : first + size, None] + np.arange(_STRETCH_WORDS)
            real, places = (places >= 0) & (places < len(kept)), kept[places.clip(0, len(kept) - 1)]
            noise = noise_bounds.searchsorted(random.random((len(places), _NOISE_WORDS)) * noise_bounds[-1])
            _step(
                vectors,
                context_vectors,
                torch.from_numpy(text[places]).long(),
                _neighbours(torch.from_numpy(np.where(real, sentence_numbers[places], -1))),
                torch.from_numpy(noise),
                _LEARNING_RATE * (1 - done),
            )
    return WordVectors(list(rows), vectors.numpy())


def _neighbours(sentence: Tensor) -> Tensor:
    """How much each word of a stretch counts as each other's neighbour, [stretches, words, words].

    word2vec draws the window's size at random; this is the chance that it reaches so far.
    """
    places = torch.arange(sentence.shape[1])
    distance = (places[:, None] - places).abs()
    reach = ((_WINDOW + 1 - distance) / _WINDOW).clamp(min=0) * (distance > 0)
    return reach * ((sentence[:, :, None] == sentence[:, None]) & (sentence[:, None] >= 0))


def _step(
    vectors: Tensor, context_vectors: Tensor, words: Tensor, neighbours: Tensor, noise: Tensor, rate: float
) -> None:
    others = torch.cat([words, noise], 1)
    centres, contexts = torch.embedding(vectors, words), torch.embedding(context_vectors, others)
    near_chance, noise_chance = (centres @ contexts.mT).sigmoid().split([words.shape[1], noise.shape[1]], -1)
    noise_weight = neighbours.sum(-1, keepdim=True) * _NEGATIVES / noise.shape[1]
    errors = rate * torch.cat([neighbours * (1 - near_chance), -noise_weight * noise_chance], -1)
    _add(vectors, words, errors @ contexts)
    _add(context_vectors, others, errors.mT @ centres)


def _add(table: Tensor, rows: Tensor, updates: Tensor) -> None:
    _, places, repeats = rows.flatten().unique(return_inverse=True, return_counts=True)
    damping = (_MOST_UPDATES / repeats[places, None]).clamp(max=1)
    table.index_add_(0, rows.flatten(), updates.flatten(0, 1) * damping)
