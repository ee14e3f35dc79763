"""The vectors of recent lines. The knowledge comes with every turn, and a reply needs most lines twice."""

from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

import numpy as np

from dialogkit.encoders.sentences import Encoder
from dialogkit.storage.arrays import Floats

LINE_TOKENS = 40  # that the sentence encoder reads
_REMEMBERED_LINES = 21_000  # more than the entries of knowledge that the bot may be given
_REMEMBERED_CHARACTERS = 400  # more than the encoder reads


class LineMemory:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors: OrderedDict[str, Floats] = OrderedDict()
        self._lock = Lock()

    def embed(self, texts: Sequence[str]) -> Floats:
        keys = [text[:_REMEMBERED_CHARACTERS] for text in texts]
        with self._lock:
            new = [key for key in dict.fromkeys(keys) if key not in self._vectors]
            fresh = self._encoder.embed(new, max_tokens=LINE_TOKENS)
            self._vectors.update(zip(new, map(np.copy, fresh), strict=True))
            vectors = np.stack([self._vectors[key] for key in keys])
            for key in keys:
                self._vectors.move_to_end(key)
            while len(self._vectors) > _REMEMBERED_LINES:
                self._vectors.popitem(last=False)
        return vectors
