"""A BERT that only reads, on a CPU: sentences lie end to end, with no padding and no mask."""

import os
from collections.abc import Callable, Mapping
from itertools import groupby
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.encoders.devices import exact_arithmetic, reuse_freed_memory, uses_bfloat16
from dialogkit.encoders.linear import FloatLinear, Int8Linear, Linear, uses_int8


def suits(config: dict[str, Any]) -> bool:
    kind = config.get("model_type"), config.get("hidden_act")
    return kind == ("bert", "gelu") and not config.get("is_decoder")


class FrozenBert(nn.Module):
    """It stands in for transformers' model, whose `config` and names of weights it takes."""

    device = torch.device("cpu")

    def __init__(self, config: dict[str, Any], weights: Mapping[str, Tensor], rough: bool) -> None:
        """Where its `dtype` is int8, the first call must be on a sample: see `Int8Linear`."""
        super().__init__()
        reuse_freed_memory()
        self.config = SimpleNamespace(**config)
        self.dtype = dtype = _arithmetic(self.device, rough)

        def linear(*names: str) -> Linear:
            """Several layers stand side by side."""
            weight, bias = (torch.cat([weights[f"{n}.{part}"] for n in names]) for part in ("weight", "bias"))
            if dtype == torch.int8:
                return Int8Linear(weight, bias)
            return FloatLinear(weight.to(dtype), bias.to(dtype))

        def norm(name: str) -> Linear:
            weight, bias = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
            return lambda inputs: functional.layer_norm(
                inputs, bias.shape, weight, bias, config["layer_norm_eps"]
            )

        words, positions, types = (
            weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        self._words: nn.Embedding = nn.Embedding.from_pretrained(words)
        self._positions, self._norm = positions + types[0], norm("embeddings")
        self._layers = [
            _Layer(f"encoder.layer.{number}", linear, norm, config["num_attention_heads"])
            for number in range(config["num_hidden_layers"])
        ]

    def get_input_embeddings(self) -> nn.Embedding:
        return self._words

    def forward(self, ids: Tensor, positions: Tensor, lengths: list[int]) -> tuple[Tensor, Tensor]:
        """The tokens' states at the top and halfway up. Sentences of one length are quickest side by side."""
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        with exact_arithmetic(self.device):  # each product takes the type of its weights
            hidden = self._norm(self._words(ids) + self._positions[positions])
            for done, layer in enumerate(self._layers, 1):
                hidden = layer(hidden, runs)
                if done == (len(self._layers) + 1) // 2:
                    halfway = hidden
        return hidden, halfway


def _arithmetic(device: torch.device, rough: bool) -> torch.dtype:
    """bfloat16 is nearly as quick as int8, and five times as exact."""
    if (os.environ.get("DIALOGKIT_INT8") or (rough and not uses_bfloat16(device))) and uses_int8(device):
        return torch.int8
    return torch.bfloat16 if uses_bfloat16(device) else torch.float32


class _Layer:
    def __init__(
        self, name: str, linear: Callable[..., Linear], norm: Callable[[str], Linear], heads: int
    ) -> None:
        self._heads = heads
        self._project = linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self._merge = linear(f"{name}.attention.output.dense")
        self._widen, self._narrow = linear(f"{name}.intermediate.dense"), linear(f"{name}.output.dense")
        self._first_norm, self._second_norm = norm(f"{name}.attention.output"), norm(f"{name}.output")

    def __call__(self, hidden: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        projected = self._project(hidden).float()  # [tokens, 3 * width]
        parts = projected.split([sentences * length for sentences, length in runs])
        attended = torch.cat([self._attend(part, *run) for part, run in zip(parts, runs, strict=True)])
        hidden = self._first_norm(self._merge(attended).float().add_(hidden))
        return self._second_norm(self._narrow(functional.gelu(self._widen(hidden))).float().add_(hidden))

    def _attend(self, projected: Tensor, sentences: int, length: int) -> Tensor:
        # Each is [sentences, heads, length, head width].
        query, key, value = projected.view(sentences, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        return attended.transpose(1, 2).reshape(sentences * length, -1)
