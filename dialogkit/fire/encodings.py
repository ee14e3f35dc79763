"""What a model has encoded lately. A conversation's turns and its knowledge recur from reply to reply."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import torch
from torch import Tensor
from xxhash import xxh3_128_intdigest

from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.model import Model

_BLOCK_TEXTS = 512
# With the default encoder, each takes about 30 MB.
_REMEMBERED_TURNS, _REMEMBERED_VECTORS = 600, 20_000


class Encodings:
    def __init__(self, model: Model) -> None:
        self._turns = _Recent(lambda texts: model.encode(texts).each(), _REMEMBERED_TURNS)
        self._vectors = _Recent(
            lambda texts: map(torch.clone, model.encode(texts, as_entries=True).vectors), _REMEMBERED_VECTORS
        )
        self.entries = lru_cache(maxsize=4)(lambda entries: model.encode(entries or [""], as_entries=True))

    def turns(self, texts: Sequence[str]) -> Sentences:
        return Sentences.join(self._turns.of(texts))

    def entry_vectors(self, entries: Sequence[str]) -> Tensor:
        """Of most entries only the vector is needed, so only that is kept."""
        return torch.stack(self._vectors.of(entries))


class _Recent[Value]:
    """An LRU cache that computes what it lacks in batches."""

    def __init__(self, compute: Callable[[list[str]], Iterable[Value]], size: int) -> None:
        self._compute, self._size = compute, size
        self._values: dict[int, Value] = {}  # the most recently used last

    def of(self, texts: Sequence[str]) -> list[Value]:
        keys = [xxh3_128_intdigest(text.encode(errors="replace")) for text in texts]
        text_of = dict(zip(keys, texts, strict=True))
        new = [key for key in text_of if key not in self._values]
        for start in range(0, len(new), _BLOCK_TEXTS):
            some = new[start : start + _BLOCK_TEXTS]
            self._values.update(zip(some, self._compute([text_of[key] for key in some]), strict=True))
        for key in keys:
            self._values[key] = self._values.pop(key)
        for key in list(self._values)[: -max(self._size, len(keys))]:
            del self._values[key]
        return [self._values[key] for key in keys]
