"""Fitting the leaves to a sentence encoder, so that mean words find the neighbours that it finds.

One linear map is learned for all words. Tuning each word's own vector learns the training lines by heart,
and leaves the words that they lack behind.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.paraphrase.sentences import word_rarity
from dialogkit.progress import Progress
from dialogkit.storage.arrays import Floats, offsets_of

# Chosen on model-written paraphrases other than the benchmark's.
EPOCHS = 18
BATCH_LINES = 1024
LEARNING_RATE = 0.01
TEACHER_TEMPERATURE, STUDENT_TEMPERATURE = 0.05, 0.1


def distil_projection(
    vectors: WordVectors,
    start: Floats,
    sentences: Sequence[Sequence[str]],
    line_vectors: Floats,
    *,
    seed: int,
    progress: Progress,
) -> Floats:
    """Tune `start`, [vectors' width, leaves' width]. `line_vectors` are the encoder's for `sentences`."""
    known = [[vectors.rows[word] for word in sentence if word in vectors.rows] for sentence in sentences]
    table, rarity, teacher = map(torch.tensor, (vectors.table, word_rarity(vectors, sentences), line_vectors))
    projection = torch.tensor(start, requires_grad=True)

    def mean_words(lines: list[list[int]]) -> Tensor:
        """As `SentenceEncoder.means` will give them."""
        rows = torch.tensor(list(chain.from_iterable(lines)), dtype=torch.long)
        distinct, places = rows.unique(return_inverse=True)
        leaves = functional.normalize(table[distinct] @ projection)
        starts = torch.from_numpy(offsets_of(list(map(len, lines)))[:-1])
        sums = functional.embedding_bag(places, leaves, starts, mode="sum", per_sample_weights=rarity[rows])
        return functional.normalize(sums)

    steps = math.ceil(EPOCHS * len(known) / BATCH_LINES)
    generator = np.random.default_rng(seed)
    optimiser = torch.optim.Adam([projection], LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for step in range(steps):
        progress("Fitting the word vectors", step, steps)
        batch = generator.choice(len(known), min(BATCH_LINES, len(known)), replace=False).tolist()
        wanted = _neighbour_logits(teacher[batch], TEACHER_TEMPERATURE).softmax(1)
        found = _neighbour_logits(mean_words([known[line] for line in batch]), STUDENT_TEMPERATURE)
        optimiser.zero_grad()
        functional.cross_entropy(found, wanted).backward()
        optimiser.step()
        schedule.step()
    return projection.detach().numpy()


def _neighbour_logits(lines: Tensor, temperature: float) -> Tensor:
    """[lines, lines]. A line counts as the farthest from itself."""
    return (lines @ lines.T).fill_diagonal_(-1) / temperature
