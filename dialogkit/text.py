"""The one word tokenizer."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
# C0 and C1 controls but tab and newline, and the overrides that reorder what a terminal shows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def words(text: str) -> list[str]:
    """Lower-case words. An inner apostrophe stays, so "don't" is one word. No word spans white space."""
    return _WORD.findall(unicodedata.normalize("NFC", text).lower().replace("’", "'"))


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    return _CONTROL.sub("\ufffd", text)
