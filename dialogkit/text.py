"""The one word tokenizer."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_WORD_OR_MARK = re.compile(rf"{_WORD.pattern}|\S")
# C0 and C1 controls but tab and newline, and the overrides that reorder what a terminal shows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def words(text: str) -> list[str]:
    """Lower-case words. An inner apostrophe stays, so "don't" is one word. No word spans white space."""
    return _WORD.findall(_folded(text))


def words_and_marks(text: str) -> list[str]:
    """The same words, with each punctuation mark as a token too."""
    return _WORD_OR_MARK.findall(_folded(text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    return _CONTROL.sub("\ufffd", text)
