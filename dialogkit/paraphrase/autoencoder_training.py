"""Training the autoencoder: equation 6, or the unfolding error of Socher et al."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.paraphrase.autoencoder import Autoencoder, Forest
from dialogkit.paraphrase.sentences import SentenceEncoder
from dialogkit.paraphrase.trees import Tree
from dialogkit.progress import Progress

BATCH_SENTENCES = 64
LEARNING_RATE = 3e-3


class TrainableAutoencoder(nn.Module):
    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        # It starts near the mean of its two children, so that phrases of like words lie close from the start.
        mean = torch.eye(width).repeat(2, 1) / 2
        self.encoder = nn.Parameter(mean + 0.01 * torch.randn(2 * width, width, generator=generator))
        self.encoder_bias = nn.Parameter(torch.zeros(width))
        self.decoder = nn.Parameter(mean.T + 0.01 * torch.randn(width, 2 * width, generator=generator))
        self.decoder_bias = nn.Parameter(torch.zeros(2 * width))

    def weights(self) -> Autoencoder:
        """A view, which follows the training."""
        return Autoencoder(*(getattr(self, field.name).detach().numpy() for field in fields(Autoencoder)))

    def encode(self, words: Tensor, forest: Forest) -> Tensor:
        nodes = words.new_zeros(len(forest.children), words.shape[1])
        nodes[torch.from_numpy(forest.leaves)] = words
        for parents, children in forest.levels:
            pairs = nodes.index_select(0, torch.from_numpy(children).flatten()).view(len(parents), -1)
            joined = functional.normalize(torch.addmm(self.encoder_bias, pairs, self.encoder).tanh())
            nodes = nodes.index_copy(0, torch.from_numpy(parents), joined)
        return nodes

    def decode(self, parents: Tensor) -> Tensor:
        """[parents, width] to [2 * parents, width]: the left child and then the right one of each."""
        return torch.addmm(self.decoder_bias, parents, self.decoder).tanh().view(-1, parents.shape[1])

    def error(self, words: Tensor, forest: Forest, *, unfolding: bool) -> Tensor:
        """Summed over all phrases: of a phrase's two children or, unfolding, of all the words below it."""
        nodes = self.encode(words, forest)
        children = torch.from_numpy(forest.children)
        is_word = children[:, 0] < 0
        phrases = (~is_word).nonzero().flatten()
        decoded, targets = self.decode(nodes.index_select(0, phrases)), children[phrases].flatten()
        if not unfolding:
            return (decoded - nodes.index_select(0, targets)).square().sum()
        fixed = nodes.detach()  # only its words are read
        total = words.new_zeros(())
        while len(targets):
            reached, deeper = (flags.nonzero().flatten() for flags in (is_word[targets], ~is_word[targets]))
            total = total + (decoded.index_select(0, reached) - fixed[targets[reached]]).square().sum()
            decoded, targets = (
                self.decode(decoded.index_select(0, deeper)),
                children[targets[deeper]].flatten(),
            )
        return total


def train_autoencoder(
    network: TrainableAutoencoder,
    encoder: SentenceEncoder,
    sentences: Sequence[Sequence[str]],
    parsed: Sequence[Tree | None],
    *,
    steps: int,
    unfolding: bool,
    seed: int,
    progress: Progress,
) -> list[float]:
    """Returns each step's error per phrase. `encoder` shares the weights, so greedy trees follow them."""
    rows = [row for row, sentence in enumerate(sentences) if len(sentence) > 1]
    if not rows:
        return []
    generator = np.random.default_rng(seed)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    errors = []
    for step in range(steps):
        progress("Training the autoencoder", step, steps)
        batch = [
            rows[place]
            for place in generator.choice(len(rows), min(BATCH_SENTENCES, len(rows)), replace=False)
        ]
        words, trees = encoder.complete([sentences[row] for row in batch], [parsed[row] for row in batch])
        error = network.error(torch.from_numpy(words), Forest(trees), unfolding=unfolding) / sum(
            map(len, trees)
        )
        optimiser.zero_grad()
        error.backward()
        optimiser.step()
        schedule.step()
        errors.append(error.item())
    return errors
