"""Any other causal language model, run by transformers with its attention in a tree."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from dialogkit.encoders.compact_linear import CompactLinear
from dialogkit.encoders.loading import load_tokenizer, local_first
from dialogkit.encoders.token_tree import TokenTree


class _DeepEnoughError(Exception):
    """Ends a pass that need go no further."""


class AnyCausal:
    def __init__(self, network: Any) -> None:
        if any(isinstance(module, nn.Conv1d) for module in network.modules()):
            raise ValueError("its convolutions would mix one reply with the next")
        self.device: torch.device = network.device
        self.samples = [weight.detach().flatten()[:64].float().cpu() for weight in network.parameters()]
        self._embedding = network.get_input_embeddings()  # more than a table: Gemma's also scales
        network.set_input_embeddings(None)
        for module in list(network.modules()):
            for name, child in module.named_children():
                if isinstance(child, nn.Linear):
                    shared = child.weight.is_set_to(self._embedding.weight)
                    setattr(module, name, CompactLinear(child.weight, child.bias, shared=shared))
        self._network = network.float().eval()
        self._layers = next(module for module in network.modules() if isinstance(module, nn.ModuleList))
        self.depth = len(self._layers)

    def states(self, tree: TokenTree, tokens: list[int], positions: Tensor, depth: int) -> Tensor:
        reached: list[Tensor] = []

        def stop(_: nn.Module, inputs: tuple[Tensor, ...]) -> None:
            reached.append(inputs[0][0])
            raise _DeepEnoughError

        with self._layers[depth].register_forward_pre_hook(stop), suppress(_DeepEnoughError):
            self.logits(tree, tokens, positions, 1)
        return reached[0]

    def logits(self, tree: TokenTree, tokens: list[int], positions: Tensor, last: int) -> Tensor:
        logits: Tensor = self._network(
            inputs_embeds=self._embedding(torch.tensor([tokens], device=self.device)).float(),
            position_ids=positions[None],
            use_cache=False,
            logits_to_keep=last,
            tree=tree,
        ).logits
        return logits[0]


def fetch_causal(name: str | Path) -> tuple[Any, Tokenizer]:
    """transformers' model, for `AnyCausal`, and its tokenizer. What is not at hand is downloaded."""
    import transformers

    transformers.AttentionInterface.register("tree", _attend)

    def load_from(local_files_only: bool) -> tuple[Any, Tokenizer]:
        source = {"local_files_only": local_files_only, "trust_remote_code": False}
        network = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.bfloat16, attn_implementation="tree", **source
        )
        if any("CausalLM" not in kind and "LMHead" not in kind for kind in network.config.architectures):
            raise ValueError("it is not a causal language model")
        return network, load_tokenizer(name, **source).backend_tokenizer

    return local_first(load_from)


def _attend(
    layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, _: None, *, tree: TokenTree, **options: Any
) -> tuple[Tensor, None]:
    """Attention as transformers calls it, with a batch of one."""
    scale, window = options.get("scaling"), options.get("sliding_window")
    return tree.attend(layer, query[0], key[0], value[0], scale, window)[None], None
