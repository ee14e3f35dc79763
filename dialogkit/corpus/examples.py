"""Response-selection examples, and the dialogues that they come from."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    from dialogkit.corpus.training_record import TrainingRecord

_MOST_PERSONA_ENTRIES = 10


@dataclass(frozen=True)
class Example:
    context: Sequence[str]  # oldest first, ending with the turn to answer
    knowledge: Sequence[str]
    candidates: Sequence[str]
    answer: int = 0  # the true response's place among the candidates
    dialogue: int = 0
    auxiliary: bool = False  # the partner's turn of a benchmark dialogue: it teaches, but is never scored

    @property
    def response(self) -> str:
        return self.candidates[self.answer]

    def among(self, candidates: Sequence[str]) -> Self:
        """With other candidates, which must hold the response."""
        return replace(self, candidates=candidates, answer=candidates.index(self.response))

    def without_negatives(self) -> Self:
        return self.among((self.response,))


def is_document(knowledge: Sequence[str]) -> bool:
    """A document is long and known to both speakers. A persona is short and one speaker's own."""
    return len(knowledge) > _MOST_PERSONA_ENTRIES


class Dialogues(ABC):
    kind: str  # "personas", "documents" or "scripts"
    name: str  # for messages
    fingerprint: str
    epoch_size: int  # how many `training_examples` gives for all dialogues
    example_count: int

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def examples(self, number: int) -> list[Example]:
        """A dialogue's examples, as they are scored."""

    @abstractmethod
    def training_examples(self, number: int, epoch: int) -> list[Example]:
        """All that a dialogue can teach."""

    @abstractmethod
    def training_record(self) -> TrainingRecord:
        """Of all the training examples."""

    @abstractmethod
    def responses(self) -> Sequence[str]:
        """Those of all the examples."""

    @abstractmethod
    def scene_turns(self, number: int) -> frozenset[str]:
        """All that is said in the scene that a dialogue is, or is a part of."""

    def some_responses(self, limit: int, seed: int) -> list[str]:
        responses = self.responses()
        places = random.Random(seed).sample(range(len(responses)), min(len(responses), limit))
        return [responses[place] for place in places]

    def sample(self, limit: int, keep: Callable[[list[Example]], list[Example]] = list) -> list[Example]:
        """The examples of whole dialogues, picked by a fixed seed where there are more than `limit`."""
        numbers = (
            range(len(self))
            if self.example_count <= limit
            else np.random.default_rng(0).permutation(len(self))
        )
        examples: list[Example] = []
        for number in numbers:
            examples += keep(self.examples(int(number)))
            if len(examples) >= limit:
                break
        return examples[:limit]
