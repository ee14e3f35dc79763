"""Laying sentences out as tensors, and pooling them, so that padding never reaches a score."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from dialogkit.encoders.devices import masked
from dialogkit.encoders.sentences import Sentences


@dataclass
class Passage:
    """Sentences joined into one run of tokens for each example and candidate."""

    tokens: Tensor  # [E, N, L, D]
    sentence: Tensor  # [E, N or 1, L]: each token's sentence, and `sentences` for padding
    sentences: int

    @staticmethod
    def of(encoded: Sentences, rows: Tensor, max_tokens: int = 0) -> Passage:
        """`rows` is [E, N or 1, S], with -1 for no sentence. Tokens past `max_tokens` are left out."""
        lengths = encoded.lengths[rows] * (rows >= 0)
        ends = lengths.cumsum(-1)
        longest = max(1, int(ends.max()))
        places = torch.arange(min(longest, max_tokens or longest), device=rows.device).repeat(
            *rows.shape[:2], 1
        )
        sentence = torch.searchsorted(ends, places, right=True)
        sentences = min(rows.shape[-1], int(sentence.masked_fill(sentence == rows.shape[-1], 0).max()) + 1)
        shifts = (encoded.starts[rows] - (ends - lengths)).gather(-1, sentence.clamp(max=sentences - 1))
        tokens = functional.embedding((places + shifts) * (sentence < sentences), encoded.tokens)
        return Passage(tokens, sentence.clamp(max=sentences), sentences)

    @cached_property
    def mask(self) -> Tensor:
        return self.sentence < self.sentences

    def with_tokens(self, tokens: Tensor) -> Passage:
        return Passage(tokens, self.sentence, self.sentences)

    def plus(self, added: Tensor) -> Passage:
        return self.with_tokens(self.tokens + added.to(self.tokens.dtype))

    def pool(self) -> Tensor:
        """Max and mean over all tokens, [E, N, 2D]."""
        shares = (self.mask / self.mask.sum(-1, keepdim=True)).to(self.tokens.dtype)
        highest = masked(self.tokens, ~self.mask[..., None]).amax(2)
        return torch.cat([highest, (shares[:, :, None] @ self.tokens)[:, :, 0]], -1)

    def pool_sentences(self) -> tuple[Tensor, Tensor]:
        """Max and mean over each sentence's tokens, [E, N, S, 2D], and which sentences there are."""
        examples, candidates, _, width = self.tokens.shape
        members = (
            self.sentence[:, :, None] == torch.arange(self.sentences, device=self.tokens.device)[:, None]
        )
        sizes = members.sum(-1, keepdim=True)
        means = (members / sizes.clamp(min=1)).to(self.tokens.dtype) @ self.tokens

        slots = self.sentences + 1  # the last one takes the padding
        firsts = (
            torch.arange(examples * candidates, device=self.tokens.device).view(examples, candidates, 1)
            * slots
        )
        slot = (firsts + self.sentence).view(-1, 1).expand(-1, width)
        highest = self.tokens.new_full(
            (examples * candidates * slots, width), torch.finfo(self.tokens.dtype).min
        )
        highest = highest.scatter_reduce(0, slot, self.tokens.flatten(0, 2), "amax")
        highest = highest.view(examples, candidates, slots, width)[:, :, :-1] * (sizes > 0)
        return torch.cat([highest, means], -1), sizes[..., 0] > 0


def run_recurrent(layer: nn.LSTM | nn.GRU, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The outputs [B, L, H] and the last hidden states [B, H] of each row's first `lengths` steps."""
    packed = rnn.pack_padded_sequence(inputs.float(), lengths.cpu(), batch_first=True, enforce_sorted=False)
    outputs, state = layer(packed)
    last = state[0] if isinstance(layer, nn.LSTM) else state
    padded, _ = rnn.pad_packed_sequence(outputs, batch_first=True, total_length=inputs.shape[1])
    # CUDA gives float16 here even under bfloat16, and autocast refuses to mix the two.
    return padded.float(), last.transpose(0, 1).flatten(1).float()
