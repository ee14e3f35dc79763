"""The words of a line as a sheet compares them, in any script."""

import unicodedata


def plain_words(text: str) -> list[str]:
    """Runs of letters and digits, with the vowel and tone marks of scripts such as Thai."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return folded.translate(_SEPARATORS).split()


class _Separators(dict[int, int]):
    def __missing__(self, code: int) -> int:
        self[code] = code if unicodedata.category(chr(code))[0] in "LMN" else ord(" ")
        return self[code]


_SEPARATORS = _Separators()
