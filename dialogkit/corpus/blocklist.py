"""Words and phrases that keep a line out of chat, serve and export."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from dialogkit.errors import DialogkitError
from dialogkit.text import words

# Scripts coin more compounds of these than any list holds, and hardly an innocent word contains them.
_ROOTS = ("fuck", "shit", "bitch")
_LOWER_CASE_ONLY = re.compile(r"\bdicks?\b")  # with a capital it is a name
_UNLISTED = ("asses", "jackass", "slutty", "wetback")
_MOSTLY_INNOCENT = ("bloody", "bestial")
_PLURAL = re.compile(r"(?<=[^\Ws])['’]?s\b")
_PLAIN_ENTRY = re.compile(r"[\w\s'’-]+")


class Blocklist:
    def __init__(self, entries: Iterable[str], roots: Iterable[str] = ()) -> None:
        """Entries match as whole words in any case; roots match inside a word too."""
        self._phrases: dict[str, list[list[str]]] = {}  # by first word
        patterns = [re.escape(root) for root in roots]
        for entry in entries:
            phrase = _words(entry)
            if phrase and _PLAIN_ENTRY.fullmatch(entry):
                self._phrases.setdefault(phrase[0], []).append(phrase)
            else:  # as words, "a$$" would block every "a"
                patterns.append(rf"{re.escape(entry.lower())}(?!\w)(?<!\w.{{{len(entry.lower())}}})")
        self._is_obscene: Callable[[str], bool] | None = None
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    @classmethod
    def load(cls, block_file: Path | None, clean: bool) -> Self | None:
        """From a file of entries, a line or a comma apart, and with `clean` English obscenity too."""
        if not (block_file or clean):
            return None
        entries = _read_entries(Path(block_file)) if block_file else []
        blocklist = cls(entries, _ROOTS if clean else ())
        blocklist._is_obscene = _obscenity_test() if clean else None
        return blocklist

    def blocks(self, text: str) -> bool:
        if self._is_obscene and self._is_obscene(text):
            return True
        found = _words(text) if self._phrases else []
        if not self._phrases.keys().isdisjoint(found):
            for start, word in enumerate(found):
                if any(
                    found[start : start + len(phrase)] == phrase for phrase in self._phrases.get(word, ())
                ):
                    return True
        return bool(self._pattern and self._pattern.search(text.lower()))


def _words(text: str) -> list[str]:
    found = words(text)
    return [word.removesuffix("'s") for word in found] if "'" in text or "’" in text else found


def _read_entries(path: Path) -> list[str]:
    from dialogkit.scraping.text_files import read_lines  # slow to import, and most chats have no such file

    lines = (line for _, line in read_lines(path) if not line.lstrip().startswith("#"))
    entries = [entry for line in lines for cell in re.split("[,;\t]", line) if (entry := cell.strip(' "'))]
    if not entries:
        raise DialogkitError(f"{path} lists no words. Write one word or phrase on each line.")
    return entries


def _obscenity_test() -> Callable[[str], bool]:
    from profanex import Filter, FilterConfig

    listed = Filter(FilterConfig(extra_banned=_UNLISTED, extra_allowlist=_MOSTLY_INNOCENT)).contains

    def is_obscene(text: str) -> bool:
        whole = text.encode(errors="replace").decode()  # profanex refuses half of a surrogate pair
        return listed(whole) or listed(_PLURAL.sub("", whole)) or bool(_LOWER_CASE_ONLY.search(whole))

    return is_obscene
