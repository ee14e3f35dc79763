"""The pretrained sentence encoder."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.encoders.devices import fast_arithmetic, masked, uses_bfloat16, working_dtype
from dialogkit.encoders.frozen_bert import FrozenBert, suits
from dialogkit.encoders.linear import SAMPLE_LINES
from dialogkit.encoders.loading import load_transformer, read_bert
from dialogkit.encoders.pooling import Pooling
from dialogkit.encoders.usage import (
    DEFAULT_ENCODER,
    EncoderUnavailableError,
    ModelFiles,
    Role,
    UnsuitableEncoderError,
    Usage,
    published_usage,
)
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats

# What its files say. Knowing it here lets a copy that was cached without them load offline.
_DEFAULT_USAGE = Usage(max_tokens=256)
_SAVED_USAGE, _SAVED_LAYERS = "usage.json", "pooling.safetensors"
_BLOCK_TEXTS = 2048
_MOST_TOKENS = 2048
_PASS_TOKENS = 512  # for each thread: without gradients, a pass of this size stays in the processor's cache
_MAX_CHARACTERS_PER_TOKEN = 16  # text past the cut is never tokenized
_TOKENIZING = Lock()  # the cut is a setting of the tokenizer, and bots in two threads may share one


@dataclass
class Sentences:
    """Encoded sentences, end to end with no padding."""

    tokens: Tensor  # [tokens, width]
    lengths: Tensor  # [sentences]
    vectors: Tensor  # [sentences, width]
    ids: Tensor  # [tokens]: each one's number in the vocabulary
    halfway: Tensor  # [tokens, width or 0]: their states halfway up a transformer

    @cached_property
    def starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    @cached_property
    def owners(self) -> Tensor:
        """The sentence of each token."""
        return torch.repeat_interleave(self.lengths)

    def token_rows(self, rows: Tensor) -> Tensor:
        lengths = self.lengths[rows]
        shifts = torch.repeat_interleave(self.starts[rows] - (lengths.cumsum(0) - lengths), lengths)
        return shifts + torch.arange(len(shifts), device=shifts.device)

    def select(self, rows: Tensor) -> Sentences:
        places = self.token_rows(rows)
        tokens, ids, halfway = (part.index_select(0, places) for part in self._by_token)
        return Sentences(tokens, self.lengths[rows], self.vectors[rows], ids, halfway)

    def each(self) -> Iterator[Sentences]:
        tokens, ids, halfway = (part.split(self.lengths.tolist()) for part in self._by_token)
        return map(Sentences, tokens, self.lengths.split(1), self.vectors.split(1), ids, halfway, strict=True)

    @property
    def _by_token(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.tokens, self.ids, self.halfway

    @staticmethod
    def join(parts: Sequence[Sentences]) -> Sentences:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(Sentences))
        return Sentences(*map(torch.cat, columns))


class Encoder(nn.Module):
    def __init__(self, transformer: Any, tokenizer: Any, usage: Usage) -> None:
        super().__init__()
        self.transformer = transformer
        self.tokenizer = tokenizer
        self.usage = usage
        self.token_width: int = transformer.config.hidden_size
        self.pooling = Pooling(usage, self.token_width)
        self.width = self.pooling.width
        positions = getattr(transformer.config, "max_position_embeddings", None)
        self.max_tokens: int = min(
            filter(None, [usage.max_tokens or tokenizer.model_max_length, positions, _MOST_TOKENS])
        )
        self._prompt_tokens = {role: self._count_prompt(prompt) for role, prompt in usage.prompts.items()}

    @classmethod
    def load(cls, name: str | Path = DEFAULT_ENCODER) -> Self:
        """From a folder or the Hugging Face Hub, to be used as its publisher says or as it was saved."""
        return cls._load(name, load_transformer)

    @classmethod
    def open(cls, name: str | Path = DEFAULT_ENCODER, *, rough: bool = False) -> Self:
        """`load(name).frozen()`, but seconds sooner. It is for the default, and for what `save` wrote."""
        encoder = cls._load(name, lambda *source: read_bert(name, rough) or load_transformer(*source))
        return encoder.frozen(rough=rough)

    @classmethod
    def _load(cls, name: str | Path, read: Callable[[str | Path, Usage | None], tuple[Any, Any]]) -> Self:
        try:
            if saved := Path(name).is_dir() and ModelFiles(name).json(_SAVED_USAGE):
                usage: Usage | None = Usage(**saved)
            else:
                usage = _DEFAULT_USAGE if name == DEFAULT_ENCODER else published_usage(ModelFiles(name))
            encoder = cls(*read(name, usage), usage or Usage())
            if not saved:
                encoder.pooling.load_published_weights(ModelFiles(name))
            elif encoder.pooling.state_dict():
                encoder.pooling.load_state_dict(load_file(Path(name, _SAVED_LAYERS)))
        except UnsuitableEncoderError:
            raise
        except Exception as error:  # the hub client, the HTTP client and each file reader raise their own
            cause = str(error).strip().partition("\n")[0]
            raise EncoderUnavailableError(
                f"The encoder {name} could not be loaded ({cause}). "
                "Check the name and the connection, or give --encoder a folder that holds the model."
            ) from error
        return encoder.eval()

    def save(self, folder: Path) -> None:
        try:
            self.transformer.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            if weights := self.pooling.state_dict():
                save_file(weights, folder / _SAVED_LAYERS)
        except Exception as error:  # their Rust writers report a full disk as a bare Exception
            raise OSError(None, str(error), str(folder)) from error
        usage = replace(self.usage, transformer_folder="")
        (folder / _SAVED_USAGE).write_text(json.dumps(asdict(usage), indent=1), encoding="utf-8")

    @property
    def device(self) -> torch.device:
        device: torch.device = self.transformer.device
        return device

    def frozen(self, *, rough: bool = False) -> Self:
        """Convert the weights once, where each pass would. The encoder can no longer be trained or saved.

        A `rough` one may use int8, which moves a cosine by about 0.003.
        """
        self.eval().requires_grad_(False)
        model = self.transformer
        if not isinstance(model, FrozenBert) and self.device.type == "cpu" and suits(model.config.to_dict()):
            self.transformer = FrozenBert(model.config.to_dict(), model.state_dict(), rough)
        if uses_bfloat16(self.device):
            for module in self.modules():
                if isinstance(module, nn.Linear):
                    module.bfloat16()
        if isinstance(self.transformer, FrozenBert) and self.transformer.dtype == torch.int8:
            with torch.inference_mode(), fast_arithmetic(self.device):
                self._encode(self.tokenize(SAMPLE_LINES, self.max_tokens), 0)
        return self

    def tokenize(self, texts: Sequence[str], max_tokens: int, *, markers: bool = True) -> list[list[int]]:
        backend = self.tokenizer.backend_tokenizer
        cut = [text[: max_tokens * _MAX_CHARACTERS_PER_TOKEN] for text in texts]
        if self.usage.lower_case:
            cut = [text.lower() for text in cut]
        unknown = self.tokenizer.unk_token_id or 0
        with _TOKENIZING:
            backend.no_padding()
            backend.enable_truncation(max_tokens)
            rows = backend.encode_batch_fast(cut, add_special_tokens=markers)
        return [row.ids or [unknown] for row in rows]

    def _count_prompt(self, prompt: str) -> int:
        """Its tokens, with any marker before them."""
        ids = self.tokenize([prompt], self.max_tokens)[0] if prompt else []
        return len(ids) - (bool(ids) and ids[-1] in self.tokenizer.all_special_ids)

    def forward(
        self, texts: Sequence[str], max_tokens: int | None = None, role: Role = "sentence"
    ) -> Sentences:
        """`max_tokens` cuts sooner than the publisher does, and leaves the prompt uncounted."""
        ids, prompt_tokens = self._prompted(texts, max_tokens, role)
        if torch.is_grad_enabled():
            return self._encode(ids, prompt_tokens)
        passes = list(self._passes(ids))
        sentences = Sentences.join([self._encode([ids[n] for n in rows], prompt_tokens) for rows in passes])
        return sentences.select(torch.as_tensor(np.concatenate(passes).argsort(), device=self.device))

    @torch.inference_mode()
    def embed(
        self,
        texts: Sequence[str],
        progress: Progress = silent,
        max_tokens: int | None = None,
        *,
        role: Role = "sentence",
    ) -> Floats:
        """A unit vector for each text."""
        vectors = np.empty((len(texts), self.width), np.float32)
        with fast_arithmetic(self.device):
            for start in range(0, len(texts), _BLOCK_TEXTS):
                progress("Encoding lines", start, len(texts))
                ids, prompt_tokens = self._prompted(texts[start : start + _BLOCK_TEXTS], max_tokens, role)
                for rows in self._passes(ids):
                    vectors[start:][rows] = self._encode([ids[n] for n in rows], prompt_tokens).vectors.cpu()
        return vectors

    @torch.inference_mode()
    def word_vectors(self, words: Sequence[str]) -> Floats:
        """The mean input embedding of each word's pieces."""
        table = self.transformer.get_input_embeddings().weight
        pieces = self.tokenize(words, self.max_tokens, markers=False)
        lengths = torch.tensor([0, *map(len, pieces)], device=self.device)
        flat = torch.tensor(list(chain.from_iterable(pieces)), dtype=torch.long, device=self.device)
        return functional.embedding_bag(flat, table, lengths.cumsum(0)[:-1]).float().cpu().numpy()

    def _prompted(
        self, texts: Sequence[str], max_tokens: int | None, role: Role
    ) -> tuple[list[list[int]], int]:
        """Each text's tokens, and how many of them are the prompt's."""
        prompt, prompt_tokens = self.usage.prompts.get(role, ""), self._prompt_tokens.get(role, 0)
        limit = min(max_tokens + prompt_tokens, self.max_tokens) if max_tokens else self.max_tokens
        return self.tokenize([prompt + text for text in texts], limit), prompt_tokens

    def _passes(self, ids: list[list[int]]) -> Iterator[list[int]]:
        """The places of the sentences to encode together, shortest first."""
        on_cpu = self.device.type == "cpu"
        most_tokens = min(_PASS_TOKENS * torch.get_num_threads(), _MOST_TOKENS) if on_cpu else _MOST_TOKENS
        rows: list[int] = []
        for row in sorted(range(len(ids)), key=lambda row: len(ids[row])):
            if rows and (len(rows) + 1) * len(ids[row]) > most_tokens:
                yield rows
                rows = []
            rows.append(row)
        yield rows

    def _encode(self, ids: list[list[int]], prompt_tokens: int) -> Sentences:
        sizes = [len(row) for row in ids]
        lengths = torch.tensor(sizes, device=self.device)
        owners = torch.repeat_interleave(lengths)
        positions = torch.arange(len(owners), device=self.device) - (lengths.cumsum(0) - lengths)[owners]
        flat_ids = torch.tensor(list(chain.from_iterable(ids)), device=self.device)
        if isinstance(self.transformer, FrozenBert):
            tokens, halfway = self.transformer(flat_ids, positions, sizes)
        else:
            tokens, halfway = self._read_in_rows(flat_ids, positions, owners, sizes)
        return Sentences(tokens, lengths, self.pooling(tokens, lengths, prompt_tokens), flat_ids, halfway)

    def _read_in_rows(
        self, ids: Tensor, positions: Tensor, owners: Tensor, sizes: list[int]
    ) -> tuple[Tensor, Tensor]:
        # Several sentences share a row, each masked from the others, so that next to nothing is padding.
        # That takes BERT's absolute positions; any other model gets a row for each sentence.
        shares_rows = self.transformer.config.model_type == "bert"
        row_width = max(sizes)
        places = _pack(sizes, row_width) if shares_rows else [row * row_width for row in range(len(sizes))]
        cells = torch.tensor(places, device=self.device)[owners] + positions

        def grid(values: Tensor, empty: int) -> Tensor:
            blank = values.new_full(((max(places) // row_width + 1) * row_width,), empty)
            return blank.index_copy_(0, cells, values).view(-1, row_width)

        sentence = grid(owners, -1)
        if shares_rows:
            apart = sentence[:, None, :, None] != sentence[:, None, None, :]
            layout = {
                "attention_mask": masked(torch.zeros_like(apart, dtype=working_dtype(self.device)), apart),
                "position_ids": grid(positions, 0),
            }
        else:
            layout = {"attention_mask": (sentence >= 0).long()}
        padded = grid(ids, self.tokenizer.pad_token_id or 0)
        output = self.transformer(input_ids=padded, output_hidden_states=True, **layout)
        states = output[0], output.hidden_states[len(output.hidden_states) // 2]
        top, halfway = (state.flatten(0, 1).index_select(0, cells).float() for state in states)
        return top, halfway


def _pack(sizes: list[int], row_width: int) -> list[int]:
    """Where each sentence starts in a grid, by best fit with the longest first."""
    places = [0] * len(sizes)
    row_ends_by_room: list[list[int]] = [[] for _ in range(row_width + 1)]
    rows = 0
    for sentence in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        size = sizes[sentence]
        room = next((room for room in range(size, row_width) if row_ends_by_room[room]), row_width)
        if room == row_width:
            rows += 1
            row_ends_by_room[room].append(rows * row_width)
        end = row_ends_by_room[room].pop()
        places[sentence] = end - room
        row_ends_by_room[room - size].append(end)
    return places
