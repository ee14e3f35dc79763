"""Word vectors by the ranking loss of Collobert and Weston (section 3.1)."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from dialogkit.encoders.vocabulary import count_words
from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.errors import DialogkitError
from dialogkit.progress import Progress, silent
from dialogkit.text import numbered

GRAM = 5
HIDDEN = 100
BATCH_GRAMS = 512


class GramScorer(nn.Module):
    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        # The last row comes before a line's start. Vectors start large: small ones leave the hidden layer
        # linear, and then a word's score cannot depend on its context.
        self.table = nn.Embedding(words + 1, width, sparse=True)
        self.score = nn.Sequential(nn.Linear(GRAM * width, HIDDEN), nn.Hardtanh(), nn.Linear(HIDDEN, 1))

    def forward(self, grams: Tensor, noise: Tensor) -> Tensor:
        """The mean of max(0, 1 - s(x) + s(x')), where x' ends in the noise word."""
        embedded = self.table(grams)  # [grams, GRAM, width]
        corrupted = torch.cat([embedded[:, :-1], self.table(noise)[:, None]], 1)
        loss: Tensor = (1 - self.score(embedded.flatten(1)) + self.score(corrupted.flatten(1))).relu().mean()
        return loss


def train_ranking_vectors(
    sentences: Sequence[Sequence[str]],
    width: int = 100,
    *,
    epochs: int = 5,
    min_count: int = 2,
    seed: int = 0,
    progress: Progress = silent,
) -> WordVectors:
    rows = numbered(count_words(sentences, min_count))
    if len(rows) < 2:
        raise DialogkitError(
            f"Fewer than two words occur {min_count} times, so none can be ranked. Add more text."
        )
    # Most lines of dialog are short, so each is padded: every word then ends an n-gram.
    padding = [len(rows)] * (GRAM - 1)
    padded = (padding + [rows[word] for word in sentence if word in rows] for sentence in sentences)
    text = torch.from_numpy(np.fromiter(chain.from_iterable(padded), np.int32))
    ends = (text < len(rows)).nonzero().flatten()

    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        scorer = GramScorer(len(rows), width)
        dense = torch.optim.Adam(scorer.score.parameters(), 1e-3)
        sparse = torch.optim.SparseAdam(scorer.table.parameters(), 0.05)
        for epoch in range(epochs):
            for step, batch in enumerate(torch.split(ends[torch.randperm(len(ends))], BATCH_GRAMS)):
                progress("Training word vectors", epoch * len(ends) + step * BATCH_GRAMS, epochs * len(ends))
                grams = text[batch[:, None] + torch.arange(1 - GRAM, 1)].long()
                shifts = torch.randint(1, len(rows), (len(grams),))
                noise = (grams[:, -1] + shifts) % len(rows)  # any other word
                scorer.zero_grad()
                scorer(grams, noise).backward()
                dense.step()
                sparse.step()
    return WordVectors(list(rows), scorer.table.weight.detach().numpy()[:-1])
