"""Arrays and text columns that are mapped from disk, so that opening them costs nothing."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xxhash
from numpy.typing import ArrayLike, DTypeLike, NDArray

if TYPE_CHECKING:
    import pyarrow as pa

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def load_array(path: Path) -> NDArray[Any]:
    # A plain view: the memmap subclass makes every small slice several times slower.
    return np.asarray(np.load(path, mmap_mode="r"))


def save_array(path: Path, values: NDArray[Any]) -> None:
    """Like `np.save`, which on a full disk can leave a short file and report nothing."""
    array = np.ascontiguousarray(values)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.reshape(-1).data)


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    """Where each of consecutive runs starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(starts: Integers, lengths: Integers) -> NDArray[np.int64]:
    """The ranges that begin at `starts`, one after another."""
    ends = lengths.cumsum()
    places: NDArray[np.int64] = (starts - ends + lengths).astype(np.int64, copy=False).repeat(lengths)
    places += np.arange(len(places))
    return places


def run_starts(*columns: NDArray[Any]) -> Flags:
    """Flags the first row, and each row that differs from the one before in some column."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


class TextColumn:
    """`NAME.npy` holds all rows as UTF-8, and `NAME-offsets.npy` where each starts and the last ends."""

    def __init__(self, folder: Path, name: str) -> None:
        self.bytes: NDArray[np.uint8] = load_array(folder / f"{name}.npy")
        self.offsets: NDArray[np.int64] = load_array(folder / f"{name}-offsets.npy")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.bytes[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    def take(self, rows: Iterable[int]) -> list[str]:
        return [self[row] for row in rows]

    def hashes(self, rows: Integers) -> NDArray[np.uint64]:
        data, offsets = self.bytes.data, self.offsets
        hashes = (xxhash.xxh3_64_intdigest(data[offsets[row] : offsets[row + 1]]) for row in rows)
        return np.fromiter(hashes, np.uint64, len(rows))

    def tolist(self) -> list[str]:
        data = self.bytes.tobytes()
        return [data[start:end].decode() for start, end in pairwise(self.offsets.tolist())]

    def to_arrow(self) -> pa.LargeStringArray:
        """The same bytes, not copied."""
        import pyarrow as pa

        return pa.LargeStringArray.from_buffers(
            len(self), pa.py_buffer(self.offsets), pa.py_buffer(self.bytes)
        )


class RunColumn:
    """Text that seldom changes: a `TextColumn` of runs, and `NAME-starts.npy` with their first rows.

    Rows before the first run are empty. So are all rows where the files are absent, as in format 1.
    """

    def __init__(self, folder: Path, name: str) -> None:
        starts = folder / f"{name}-starts.npy"
        self._runs = TextColumn(folder, name) if starts.exists() else None
        self._starts: Integers = load_array(starts) if starts.exists() else np.zeros(0, np.int64)

    def __getitem__(self, row: int) -> str:
        run = int(self._starts.searchsorted(row, "right")) - 1
        return self._runs[run] if self._runs and run >= 0 else ""

    def take(self, rows: Iterable[int]) -> list[str]:
        return [self[row] for row in rows]

    def to_arrow(self, rows: Integers) -> pa.LargeStringArray:
        import pyarrow as pa

        run = self._starts.searchsorted(rows, "right") - 1
        runs = self._runs.to_arrow() if self._runs else pa.array([], pa.large_string())
        return runs.take(pa.array(run, mask=run < 0)).fill_null("")


class ArrayWriter:
    """Writes a one-dimensional `.npy` file piece by piece."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self.length = 0
        self._dtype = np.dtype(dtype)
        self._file = path.open("wb")
        self._write_header()

    def append(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self._dtype)
        self._file.write(array.data)
        self.length += len(array)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()  # numpy pads a header so that its length can grow in place

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self.length,)}
        np.lib.format.write_array_header_1_0(self._file, header)


class RaggedWriter(ExitStack):
    """Writes rows of unequal length as `NAME.npy` and `NAME-offsets.npy`."""

    def __init__(self, folder: Path, name: str, dtype: DTypeLike = np.uint8) -> None:
        super().__init__()
        self._values = self.enter_context(ArrayWriter(folder / f"{name}.npy", dtype))
        self._offsets = self.enter_context(ArrayWriter(folder / f"{name}-offsets.npy", np.int64))
        self._offsets.append([0])

    def append(self, values: NDArray[Any], offsets: Integers) -> None:
        self._offsets.append(offsets[1:].astype(np.int64) - offsets[0] + self._values.length)
        self._values.append(values[offsets[0] : offsets[-1]])

    def append_texts(self, texts: pa.LargeStringArray) -> None:
        _, offsets, data = texts.buffers()
        bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
        self.append(np.frombuffer(data, np.uint8), bounds)


class RunWriter(ExitStack):
    """Writes a `RunColumn` piece by piece."""

    def __init__(self, folder: Path, name: str) -> None:
        super().__init__()
        self._runs = self.enter_context(RaggedWriter(folder, name))
        self._starts = self.enter_context(ArrayWriter(folder / f"{name}-starts.npy", np.int64))
        self._rows, self._last = 0, ""

    def append(self, texts: pa.LargeStringArray) -> None:
        if not len(texts):
            return
        changes = run_starts(texts.dictionary_encode().indices.to_numpy())
        changes[0] = texts[0].as_py() != self._last
        self._runs.append_texts(texts.filter(changes))
        self._starts.append(np.flatnonzero(changes) + self._rows)
        self._rows, self._last = self._rows + len(texts), texts[-1].as_py()


def save_texts(folder: Path, name: str, texts: Iterable[str]) -> None:
    encoded = [text.encode() for text in texts]
    with RaggedWriter(folder, name) as writer:
        writer.append(np.frombuffer(b"".join(encoded), np.uint8), offsets_of(list(map(len, encoded))))
