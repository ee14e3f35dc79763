"""The small interface that every index has."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Match(NamedTuple):
    pair: int  # its row in the corpus
    score: float  # from 0 to 1


class Index(Protocol):
    def search(self, text: str, limit: int = 1, allowed: NDArray[np.bool_] | None = None) -> list[Match]:
        """The pairs whose queries are closest to `text`, best first; a tie goes to the earlier pair.

        `allowed` has a flag for each pair of the corpus. There may be fewer matches than `limit`, or none.
        """
