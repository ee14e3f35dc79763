"""Tokens that stand in one row, as a tree: each attends only to its ancestors.

So a prompt, and any first words that its continuations share, are read once, and nothing is padded.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_ROOT = -1


class TokenTree:
    """The tokens read so far: who descends from whom, and each layer's keys and values."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self.size = 0
        self._device = device
        self._ancestors = np.zeros((capacity, capacity), bool)  # a token counts as its own
        self._memory: dict[Hashable, Tensor] = {}
        self._prompt: list[int] = []
        self._mask = torch.empty(0)

    def plant(self, prompt: list[int]) -> tuple[list[int], list[int]]:
        """Cut the tree back to what `prompt` shares with the last one. Gives the rest, and their parents."""
        same = (new == old for new, old in zip(prompt[:-1], self._prompt, strict=False))
        self.size = [*same, False].index(False)
        self._prompt = prompt[: self.size]
        return prompt[self.size :], list(range(self.size - 1, len(prompt) - 1))

    def keep(self, prompt: list[int]) -> None:
        """Called only once it has been read, so that an interrupted pass leaves nothing half known."""
        self._prompt = prompt

    def grow(self, parents: Sequence[int]) -> Tensor:
        """Add a node under each parent, and give their positions in their texts."""
        start, self.size = self.size, self.size + len(parents)
        for node, parent in enumerate(parents, start):
            self._ancestors[node] = False if parent == _ROOT else self._ancestors[parent]
            self._ancestors[node, node] = True
        seen = torch.from_numpy(self._ancestors[start : self.size, : self.size]).to(self._device)
        self._mask = torch.where(seen, 0.0, -torch.inf)
        return seen.sum(1) - 1

    def attend(
        self,
        layer: Hashable,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float | None = None,
        window: int | None = None,
    ) -> Tensor:
        """For the nodes just grown: from [heads, nodes, width] to [nodes, heads, width]."""
        heads, nodes, width = key.shape
        if layer not in self._memory:
            self._memory[layer] = key.new_empty(2, 1, heads, len(self._ancestors), width)
        keys, values = self._memory[layer][:, :, :, : self.size]
        keys[0, :, -nodes:], values[0, :, -nodes:] = key, value
        # Heads that share their keys go one under another, which makes fewer and larger products.
        grouped = query.reshape(1, heads, -1, width)
        if len(self._mask) != grouped.shape[2]:
            self._mask = self._mask[:nodes].repeat(len(query) // heads, 1)
        mask = self._mask
        if window and window < self.size:  # a node sees only so many of its nearest ancestors
            depths = torch.from_numpy(self._ancestors[: self.size].sum(1)).to(self._device)
            too_far = depths[-nodes:, None] - depths >= window
            mask = mask.masked_fill(too_far.repeat(len(query) // heads, 1), -torch.inf)
        attended = functional.scaled_dot_product_attention(grouped, keys, values, mask, scale=scale)
        return attended.reshape(-1, nodes, width).transpose(0, 1).contiguous()
