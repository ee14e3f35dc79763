"""A text's lines, each as its indentation and what stands between its margins."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mark = Literal["blank", "action", "heading", "cue", "speech", "direction", "furniture"]
Flags = NDArray[np.bool_]  # one for each line

_OTHER_SPACES = ("\xa0", "\u1680", *map(chr, range(0x2000, 0x200B)), *"\u2028\u2029\u202f\u205f\u3000")


class Lines:
    """Arrow cuts and trims them all at once, so that a line costs one Python string and not three."""

    def __init__(self, text: str) -> None:
        for space in _OTHER_SPACES:
            if space in text:
                text = text.replace(space, " ")
        self._text = text
        content = pa.py_buffer(f"{text}\n".encode(errors="replace"))
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")) + 1
        bounds = np.append(0, ends).astype(np.int32)
        untrimmed = pa.StringArray.from_buffers(len(ends), pa.py_buffer(bounds), content)
        unindented = pc.ascii_ltrim_whitespace(untrimmed)
        self._array = pc.ascii_rtrim_whitespace(unindented)
        self.texts: list[str] = self._array.to_pylist()
        self.indents: list[int] = np.diff(bounds - _bounds(unindented)).tolist()

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        return cls("\n".join(lines))

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def untrimmed(self) -> list[str]:
        return self._text.split("\n")

    def marked(self, mark: Mark) -> list[Mark]:
        """The same mark for every line that is not blank."""
        is_filled = np.diff(_bounds(self._array)) > 0
        marks: list[Mark] = np.array(["blank", mark], object).take(is_filled).tolist()
        return marks

    def matching(self, pattern: str) -> Flags:
        """`pattern` is for Arrow's RE2, which tries all lines in one call but cannot look behind."""
        flags: Flags = pc.match_substring_regex(self._array, pattern).to_numpy(zero_copy_only=False)
        return flags

    def holding(self, first: str, last: str) -> Flags:
        """Which lines have an ASCII character of this range."""
        bounds = _bounds(self._array)
        codes = np.frombuffer(self._array.buffers()[2], np.uint8, bounds[-1])
        places = np.flatnonzero((codes >= ord(first)) & (codes <= ord(last)))
        flags = np.zeros(len(self), bool)
        flags[np.searchsorted(bounds, places, "right") - 1] = True
        return flags


def _bounds(texts: pa.StringArray) -> NDArray[np.int32]:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
