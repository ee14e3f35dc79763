"""What the two presets share: an encoder, the gate, and FIRE's layers over them.

Shapes: E examples, N candidates, U utterances, K entries, H the width of a sentence vector.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from dialogkit.corpus.examples import Dialogues
from dialogkit.encoders.devices import fast_arithmetic
from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.batching import Rows, look_up
from dialogkit.fire.network import Fire, Gate
from dialogkit.fire.settings import Settings


class Model(nn.Module, ABC):
    settings: Settings
    encoder: nn.Module
    gate: Gate
    fire: Fire
    has_first_stage = False  # one that has can search by sentence vectors

    @classmethod
    @abstractmethod
    def untrained(cls, settings: Settings, dialogues: Dialogues) -> Self: ...

    @classmethod
    @abstractmethod
    def with_saved_encoder(cls, settings: Settings, folder: Path) -> Self: ...

    @classmethod
    def with_frozen_encoder(cls, settings: Settings, folder: Path) -> Self:
        """The same, but it may load sooner, as it is only to score on a CPU."""
        return cls.with_saved_encoder(settings, folder)

    @abstractmethod
    def save_encoder(self, folder: Path) -> dict[str, Tensor]:
        """Write the encoder's files, and return the trained weights that they do not hold."""

    @property
    def device(self) -> torch.device:
        return self.gate.matrix.device

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def frozen(self) -> Self:
        """Ready to score, and no longer to be trained or saved."""
        return self.eval()

    @contextmanager
    def inference(self) -> Iterator[None]:
        with torch.inference_mode(), fast_arithmetic(self.device):
            yield

    def encode(self, texts: Sequence[str], *, as_entries: bool = False) -> Sentences:
        limit = self.settings.entry_tokens if as_entries else self.settings.turn_tokens
        sentences: Sentences = self.encoder(texts, limit)
        return sentences

    def relevance(self, turns: Sentences, entries: Sentences, rows: Rows) -> Tensor:
        """s_mn of equation 7, [E, U, K]."""
        return self.gate.relevance(
            look_up(turns.vectors, rows.context), look_up(entries.vectors, rows.knowledge)
        )

    def context_vector(self, turns: Sentences, rows: Rows) -> Tensor:
        """Where the response's vector is expected to lie, [E, H]."""
        return turns.vectors[rows.context[:, 0]]

    def first_scores(self, turns: Sentences, entries: Sentences, rows: Rows, relevance: Tensor) -> Tensor:
        """[E, N]. With no first stage, all candidates start level."""
        return relevance.new_zeros(rows.candidates.shape)

    @abstractmethod
    def referring_scores(self, turns: Sentences, entries: Sentences, rows: Rows, relevance: Tensor) -> Tensor:
        """What each iteration of FIRE's layers adds to the first scores, [iterations, E, N, outputs].

        The first output tells the response from random lines, and any second from lines on the same topic.
        """

    def forward(self, turns: Sentences, entries: Sentences, rows: Rows) -> Tensor:
        """Each iteration's score of each candidate, [iterations, E, N]."""
        inputs = turns, entries, rows, self.relevance(turns, entries, rows)
        return self.first_scores(*inputs) + self.referring_scores(*inputs)[..., 0]
