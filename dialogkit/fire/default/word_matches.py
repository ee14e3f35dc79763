"""Which tokens the conversation and the knowledge have word for word.

An encoder makes "Ross" and "Joey" much alike, but only the same name is evidence, and the rarer the stronger.

Shapes: E examples, N candidates, U utterances (newest first), K entries, L tokens.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.batching import Rows
from dialogkit.fire.layers import Passage
from dialogkit.fire.settings import Settings

# Where a token may have been seen: in the last utterance, the speaker's own turns, the partner's earlier
# ones, or the knowledge.
_SOURCES = 4
_LAST, _OWN, _PARTNER, _KNOWLEDGE = range(_SOURCES)
# Whether the token was seen in each source and whether it was with the token before it, the same times its
# rarity, and the rarity itself.
_FEATURES = 4 * _SOURCES + 1
_USUAL_RARITY = 5.0
_GAIN = 3.0  # beside a token's normalised state. Stored weights depend on it


class Seen:
    """The tokens of each example's context and knowledge, and their pairs of neighbours."""

    def __init__(
        self, turns: Sentences, entries: Sentences, rows: Rows, vocabulary: int, settings: Settings
    ) -> None:
        self._vocabulary = vocabulary
        ages = torch.arange(rows.context.shape[1], device=rows.context.device)
        by_age = torch.where(ages % 2 == 1, _OWN, _PARTNER).masked_fill(ages == 0, _LAST)
        by_entry = torch.full_like(rows.knowledge[0], _KNOWLEDGE)
        keys = [
            *([self._keys_of(turns, rows.context, by_age)] if settings.context_branch else []),
            *([self._keys_of(entries, rows.knowledge, by_entry)] if settings.knowledge_branch else []),
        ]
        self._keys = torch.cat([ages.new_tensor([-1]), *keys]).unique()  # never empty

    def look_up(self, sentences: Sentences, rows: Tensor, max_tokens: int) -> tuple[Tensor, Tensor]:
        """A passage's ids, [E, N, L], and whether each source has each token and pair, [E, N, L, 8]."""
        grams = Passage.of(replace(sentences, tokens=self._grams(sentences)), rows, max_tokens).tokens
        examples = torch.arange(len(rows), device=rows.device).view(-1, 1, 1, 1, 1)
        keys = self._key(grams[..., None], examples, torch.arange(_SOURCES, device=rows.device)).flatten(-2)
        places = torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)
        return grams[..., 0], self._keys[places] == keys

    def _grams(self, sentences: Sentences) -> Tensor:
        """A number for each token, and one for it with the token before it, [tokens, 2]."""
        before = sentences.ids.roll(1).index_fill(0, sentences.starts, 0)
        return torch.stack([sentences.ids, sentences.ids + (1 + before) * self._vocabulary], -1)

    def _key(self, grams: Tensor, examples: Tensor, sources: Tensor) -> Tensor:
        return (examples * _SOURCES + sources) * (self._vocabulary + 1) ** 2 + grams

    def _keys_of(self, sentences: Sentences, rows: Tensor, sources: Tensor) -> Tensor:
        examples, columns = (rows >= 0).nonzero(as_tuple=True)
        used = rows[examples, columns]
        owners = torch.repeat_interleave(sentences.lengths[used])
        grams = self._grams(sentences)[sentences.token_rows(used)]
        return self._key(grams, examples[owners, None], sources[columns[owners], None]).flatten()


class WordMatches(nn.Module):
    """What is added to a token's state for where it was seen."""

    rarity: Tensor

    def __init__(self, vocabulary: int, width: int) -> None:
        super().__init__()
        self.register_buffer("rarity", torch.ones(vocabulary))
        # Zero, so that a stored model which lacks these weights scores as it did.
        self.of_response = nn.Parameter(torch.zeros(_FEATURES, width))
        self.of_knowledge = nn.Parameter(torch.zeros(_FEATURES, width))

    def begin(self, sentences: Sequence[Sequence[int]]) -> None:
        """Make ready to train: a token's rarity is its inverse document frequency in these."""
        ids = torch.tensor([token for sentence in sentences for token in set(sentence)])
        holders = torch.bincount(ids, minlength=len(self.rarity))
        self.rarity = (len(sentences) / (holders + 1)).log() / _USUAL_RARITY
        for weight in self.parameters():
            nn.init.uniform_(weight, -(_FEATURES**-0.5), _FEATURES**-0.5)

    def forward(self, ids: Tensor, seen: Tensor, weight: Tensor) -> Tensor:
        rarity = self.rarity[ids, None]
        return _GAIN * torch.cat([seen, seen * rarity, rarity], -1) @ weight
