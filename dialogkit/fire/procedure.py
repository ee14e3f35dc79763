"""What the training loop asks of a preset."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from dialogkit.corpus.examples import Dialogues, Example
from dialogkit.fire.model import Model


class Procedure(ABC):
    max_gradient_norm: float | None = None
    validation_examples_per_minute: int  # of a budget on a CPU, so that it is not spent on validating

    def __init__(self, model: Model) -> None:
        self.model = model
        self.settings = model.settings

    @abstractmethod
    def steps_per_epoch(self, dialogues: Dialogues) -> int: ...

    @abstractmethod
    def batches(self, dialogues: Dialogues, epoch: int) -> Iterator[list[Example]]:
        """One epoch's batches: the same ones whenever the seed and the epoch are."""

    @abstractmethod
    def loss(self, examples: Sequence[Example], step: int) -> Tensor: ...

    @abstractmethod
    def optimizer(self) -> torch.optim.Optimizer: ...

    @abstractmethod
    def rate_factor(self, step: int, fraction_done: float) -> float:
        """The share of the full learning rate that a step takes."""


def smoothed_loss(scores: Tensor, answers: Tensor, smoothing: float) -> Tensor:
    """Equation 15 for each iteration, as a mean over examples. `scores` is [iterations, E, N]."""
    targets = functional.one_hot(answers, scores.shape[-1]) + smoothing
    return -(targets * scores.log_softmax(-1)).sum(-1).mean(-1)
