"""Arrays and text columns that are mapped from disk, so that opening them costs nothing."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def load_array(path: Path) -> NDArray[Any]:
    # A plain view: the memmap subclass makes every small slice several times slower.
    return np.asarray(np.load(path, mmap_mode="r"))


class TextColumn:
    """`NAME.npy` holds the UTF-8 bytes of all rows, and `NAME-offsets.npy` where each starts and the last ends."""

    def __init__(self, folder: Path, name: str) -> None:
        self.bytes: NDArray[np.uint8] = load_array(folder / f"{name}.npy")
        self.offsets: NDArray[np.int64] = load_array(folder / f"{name}-offsets.npy")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.bytes[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    def take(self, rows: Iterable[int]) -> list[str]:
        return [self[row] for row in rows]
