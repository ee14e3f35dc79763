"""A small causal language model that drafts and reads many continuations of one prompt at once."""

import json
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Protocol, Self

import numpy as np
import torch
import xxhash
from safetensors.torch import load_file
from tokenizers import Tokenizer
from tokenizers.decoders import ByteLevel
from torch import Tensor

from dialogkit.encoders import llama
from dialogkit.encoders.any_causal import AnyCausal, fetch_causal
from dialogkit.encoders.devices import pick_device, reuse_freed_memory
from dialogkit.encoders.linear import SAMPLE_LINES
from dialogkit.encoders.token_tree import TokenTree
from dialogkit.encoders.usage import ModelFiles
from dialogkit.errors import DialogkitError
from dialogkit.storage.arrays import Floats

MOST_PROMPT_TOKENS = 384
MOST_LINE_TOKENS = 64
_PASS_TOKENS = 128  # attention within a pass costs the square of this
_CAPACITY = MOST_PROMPT_TOKENS + _PASS_TOKENS + MOST_LINE_TOKENS
_DRAFT_CHOICES, _DRAFT_TEMPERATURE = 30, 0.7
_LLAMA_FILES = "config.json", "model.safetensors", "tokenizer.json"


class LanguageModelUnavailableError(DialogkitError):
    pass


class Network(Protocol):
    """Both methods read the `tokens` that the tree has just grown by."""

    device: torch.device
    depth: int
    samples: list[Tensor]  # the start of each weight, in transformers' order

    def states(self, tree: TokenTree, tokens: list[int], positions: Tensor, depth: int) -> Tensor:
        """After `depth` layers, [tokens, width]."""

    def logits(self, tree: TokenTree, tokens: list[int], positions: Tensor, last: int) -> Tensor:
        """After each of the `last` tokens, [last, vocabulary]."""


class LanguageModel:
    def __init__(self, network: Network, tokenizer: Tokenizer) -> None:
        self._network, self._tokenizer, self.depth = network, tokenizer, network.depth
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a user's "<|im_end|>" is text like any other
        self.fingerprint = xxhash.xxh3_64_hexdigest(torch.cat(network.samples).numpy().tobytes())
        self._drafting, self._reading = (TokenTree(_CAPACITY, network.device) for _ in range(2))
        self._lock = Lock()
        reuse_freed_memory()
        # It fits any int8 weights, and fails for an architecture that does not take our attention.
        sample = self._tokens("".join(f"{'AB'[n % 2]}: {line}\n" for n, line in enumerate(SAMPLE_LINES)))
        with torch.inference_mode():
            self._logits(*self._drafting.plant(sample[:MOST_PROMPT_TOKENS]), last=len(sample))

    @classmethod
    def load(cls, name: str | Path, device: str | None = None) -> Self:
        """From a folder or the Hugging Face Hub. Code in a model's repository is never run."""
        place = pick_device(device)
        try:
            if not (parts := _read_llama(name, place)):
                network, tokenizer = fetch_causal(name)  # after which a Llama's files are at hand
                parts = _read_llama(name, place) or (AnyCausal(network.to(place)), tokenizer)
            return cls(*parts)
        except Exception as error:  # the hub client, the HTTP client and each file reader raise their own
            cause = str(error).strip().partition("\n")[0]
            raise LanguageModelUnavailableError(
                f"The language model {name} could not be loaded ({cause}). "
                "Check the name and the connection, or give --judge a folder that holds the model."
            ) from error

    @torch.inference_mode()
    def draft(self, prompt: str, count: int, most_tokens: int, seed: int = 0) -> list[str]:
        """Sampled continuations, each to the end of its line."""
        generator = torch.Generator().manual_seed(seed)
        drafts: list[list[int]] = [[] for _ in range(count)]
        tree, opening = self._drafting, self._tokens(prompt)[-MOST_PROMPT_TOKENS:]
        with self._lock:
            logits = self._logits(*tree.plant(opening), last=1).expand(count, -1)
            tree.keep(opening)
            tips = dict.fromkeys(range(count), tree.size - 1)  # the last node of each unfinished draft
            while True:
                for number, token in zip(list(tips), _sample(logits, generator), strict=True):
                    drafts[number].append(token)
                    if len(drafts[number]) == most_tokens or "\n" in self._tokenizer.decode([token]):
                        del tips[number]
                if not tips:
                    break
                logits = self._logits([drafts[n][-1] for n in tips], list(tips.values()), last=len(tips))
                tips = dict(zip(tips, range(tree.size - len(tips), tree.size), strict=True))
        texts = self._tokenizer.decode_batch(drafts)
        return [text.partition("\n")[0].strip() for text in texts]

    @torch.inference_mode()
    def read(self, prompt: str, lines: Sequence[str], depth: int) -> list[Floats]:
        """The states after `depth` layers, [tokens, width], as if each line, ended, came next alone."""
        tree, opening = self._reading, self._tokens(prompt)[-MOST_PROMPT_TOKENS:]
        line_end = self._tokens("\n")[-1]
        found: list[Floats] = []
        nodes: dict[tuple[int, int], int] = {}  # from a parent and a token
        paths: list[list[int]] = []
        with self._lock:
            for number, line in enumerate(lines, 1):
                path = [len(opening) - 1]
                for token in [*self._tokens(line)[: MOST_LINE_TOKENS - 1], line_end]:
                    path.append(nodes.setdefault((path[-1], token), len(opening) + len(nodes)))
                paths.append(path[1:])
                if len(nodes) >= _PASS_TOKENS or number == len(lines):
                    tokens, parents = tree.plant(opening)
                    first = tree.size
                    tokens += [token for _, token in nodes]
                    parents += [parent for parent, _ in nodes]
                    states = self._network.states(tree, tokens, tree.grow(parents), depth).cpu().numpy()
                    tree.keep(opening)
                    found += [states[np.subtract(path, first)] for path in paths]
                    nodes, paths = {}, []
        return found

    def _tokens(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def _logits(self, tokens: list[int], parents: list[int], last: int) -> Tensor:
        return self._network.logits(self._drafting, tokens, self._drafting.grow(parents), last)


def _read_llama(name: str | Path, device: torch.device) -> tuple[Network, Tokenizer] | None:
    """If it is a plain one whose files are at hand."""
    folder = ModelFiles(name).folder_with(*_LLAMA_FILES)
    if not folder or not llama.suits(config := json.loads((folder / "config.json").read_bytes())):
        return None
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if not isinstance(tokenizer.decoder, ByteLevel):  # transformers amends how the others treat a first space
        return None
    try:
        return llama.Llama(config, load_file(folder / "model.safetensors"), device), tokenizer
    except KeyError:  # transformers knows other names for weights, and a default for each setting
        return None


def _sample(logits: Tensor, generator: torch.Generator) -> list[int]:
    likeliest = logits.topk(_DRAFT_CHOICES)
    picks = (likeliest.values.cpu() / _DRAFT_TEMPERATURE).softmax(1).multinomial(1, generator=generator)
    return likeliest.indices.cpu().gather(1, picks)[:, 0].tolist()
