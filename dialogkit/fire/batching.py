"""Examples as tables of rows, in which each distinct sentence stands once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import torch
from torch import Tensor
from torch.nn import functional

from dialogkit.corpus.examples import Example
from dialogkit.fire.settings import Settings
from dialogkit.text import numbered


@dataclass
class Rows:
    """Rows of the encoded turns and entries, padded with -1."""

    context: Tensor  # [E, U], newest first
    knowledge: Tensor  # [E, K]
    candidates: Tensor  # [E, N], padded with the first candidate
    position: Tensor  # [E]: how many turns came before, read or not

    def take(self, examples: Tensor) -> Rows:
        return Rows(
            self.context[examples],
            self.knowledge[examples],
            self.candidates[examples],
            self.position[examples],
        )


@dataclass
class Batch:
    turns: list[str]
    entries: list[str]  # never empty, so that a padding row has something to point at
    rows: Rows

    @staticmethod
    def of(examples: Sequence[Example], settings: Settings, device: torch.device) -> Batch:
        contexts = [example.context[: -settings.turns - 1 : -1] for example in examples]
        knowledge = [example.knowledge[-settings.entries :] for example in examples]
        candidates = [example.candidates for example in examples]
        turns = numbered(chain(*contexts, *candidates))
        entries = numbered(chain(*knowledge)) or {"": 0}

        def table(groups: Sequence[Sequence[str]], numbers: dict[str, int]) -> Tensor:
            width = max(1, *map(len, groups))
            rows = [[numbers[text] for text in group] + [-1] * (width - len(group)) for group in groups]
            return torch.tensor(rows, device=device)

        candidate_rows = table(candidates, turns)
        rows = Rows(
            table(contexts, turns),
            table(knowledge, entries),
            torch.where(candidate_rows < 0, candidate_rows[:, :1], candidate_rows),
            torch.tensor([len(example.context) for example in examples], device=device),
        )
        return Batch(list(turns), list(entries), rows)


def look_up(table: Tensor, rows: Tensor) -> Tensor:
    """The named rows of a table. Padding gets the first, and must be masked later."""
    return functional.embedding(rows.clamp(min=0), table)


def compact(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct sentences that a table uses, and the table renumbered to match."""
    used, renumbered = rows.clamp(min=0).unique(return_inverse=True)
    return used, renumbered.masked_fill(rows < 0, -1)
