"""A Llama that only reads, such as the default judge. It loads and runs without transformers."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from dialogkit.encoders.compact_linear import CompactLinear, drop_pages
from dialogkit.encoders.linear import Int8Linear, Linear, uses_int8
from dialogkit.encoders.token_tree import TokenTree


def suits(config: dict[str, Any]) -> bool:
    kind = config.get("architectures"), config.get("hidden_act"), _rotation(config).get("rope_type")
    biased = config.get("attention_bias") or config.get("mlp_bias")
    return kind == (["LlamaForCausalLM"], "silu", "default") and not (
        biased or "quantization_config" in config
    )


def _rotation(config: dict[str, Any]) -> dict[str, Any]:
    plain = {"rope_type": "default", "rope_theta": config.get("rope_theta", 10_000)}
    return config.get("rope_scaling") or config.get("rope_parameters") or plain


class Llama:
    def __init__(self, config: dict[str, Any], weights: Mapping[str, Tensor], device: torch.device) -> None:
        """It uses up `weights`. Its first logits must be those of a sample: see `Int8Linear`."""
        self.device, self.depth = device, int(config["num_hidden_layers"])
        self._embedding = weights["model.embed_tokens.weight"].to(device, torch.bfloat16)
        self.samples = [_sample(self._embedding)]

        def take(*names: str) -> Tensor:
            """Several stand one under another."""
            parts = [weights[f"{name}.weight"] for name in names]
            self.samples += map(_sample, parts)
            joined = torch.cat(parts).to(device, torch.bfloat16)
            for part in parts:
                drop_pages(part)
            return joined

        def linear(weight: Tensor) -> Linear:
            if uses_int8(device):
                return Int8Linear(weight, None)
            return CompactLinear(weight, None, shared=weight is self._embedding)

        def norm(name: str) -> Linear:
            gain, epsilon = take(name).float(), config["rms_norm_eps"]
            return lambda inputs: functional.rms_norm(inputs, gain.shape, gain, epsilon)

        heads = config["num_attention_heads"]
        self._layers = [
            _Layer(f"model.layers.{number}", lambda *names: linear(take(*names)), norm, heads)
            for number in range(self.depth)
        ]
        self._norm = norm("model.norm")
        self._output = linear(self._embedding if config.get("tie_word_embeddings") else take("lm_head"))
        width = config.get("head_dim") or config["hidden_size"] // heads
        self._frequencies = _rotation(config)["rope_theta"] ** -(
            torch.arange(0, width, 2, device=device) / width
        )

    def states(self, tree: TokenTree, tokens: list[int], positions: Tensor, depth: int) -> Tensor:
        angles = positions[:, None] * self._frequencies
        rotation = angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)
        hidden = self._embedding[tokens].float()  # [tokens, width]
        for layer in self._layers[:depth]:
            hidden = layer(hidden, tree, *rotation)
        return hidden

    def logits(self, tree: TokenTree, tokens: list[int], positions: Tensor, last: int) -> Tensor:
        return self._output(self._norm(self.states(tree, tokens, positions, self.depth)[-last:]))


def _sample(weight: Tensor) -> Tensor:
    return weight.flatten()[:64].bfloat16().float().cpu()


class _Layer:
    def __init__(
        self, name: str, linear: Callable[..., Linear], norm: Callable[[str], Linear], heads: int
    ) -> None:
        self._heads = heads
        self._project = linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self._merge = linear(f"{name}.self_attn.o_proj")
        self._widen = linear(f"{name}.mlp.gate_proj", f"{name}.mlp.up_proj")
        self._narrow = linear(f"{name}.mlp.down_proj")
        self._first_norm = norm(f"{name}.input_layernorm")
        self._second_norm = norm(f"{name}.post_attention_layernorm")

    def __call__(self, hidden: Tensor, tree: TokenTree, cosines: Tensor, sines: Tensor) -> Tensor:
        width = cosines.shape[1]
        # [heads of queries, then of keys, then of values; tokens; head width]
        projected = self._project(self._first_norm(hidden)).unflatten(1, (-1, width)).transpose(0, 1)
        shared = (len(projected) - self._heads) // 2
        turning, value = projected[:-shared], projected[-shared:]
        turned = (turning * cosines).addcmul_(turning.roll(width // 2, 2), sines)
        attended = tree.attend(self, turned[:-shared], turned[-shared:], value)
        hidden = self._merge(attended.flatten(1)).add_(hidden)
        gate, signal = self._widen(self._second_norm(hidden)).chunk(2, 1)
        return self._narrow(functional.silu(gate).mul_(signal)).add_(hidden)
