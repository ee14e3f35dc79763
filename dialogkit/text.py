"""Words, sentences and names: the one way that each is found in text."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from itertools import count

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_WORD_OR_MARK = re.compile(rf"{_WORD.pattern}|\S")
# C0 and C1 controls but tab and newline, and the overrides that reorder what a terminal shows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_ABBREVIATIONS = "Mr|Mrs|Ms|Messrs|Dr|Prof|St|Mt|Lt|Sgt|Capt|Col|Gen|Gov|Sen|Rev|Det|Insp|vs|cf|e\\.g|i\\.e"
_STOP = r"[.!?]++[\"'”’»)\]]*+"
_SENTENCE_PART = re.compile(
    rf"""
      "[^"]{{0,400}}" | “[^“”]{{0,400}}” | \([^()]{{0,400}}\)  # what is quoted or bracketed stays whole
    | \b(?i:{_ABBREVIATIONS})\. | (?<![\w'’])[A-HJ-Z]\. | (?<=\.)I\.  # a title or an initial
    | (?:\.\ ?){{2,}}+(?![!?])  # a pause, after which the sentence may well go on
    | (?P<stop>{_STOP})
    | (?P<wide_stop>[。！？]++[」』”]*+)
    """,
    re.VERBOSE,
)
_CLOSED_SENTENCE = re.compile(r"(?<!\.)[.!?][\"”)]")
_NEXT_LETTER = re.compile(r"\s++[\"'“‘«(\[¿¡]*+([^\W\d_])")
_LONGEST_NAME = 100  # comparing names takes quadratic time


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


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, without the white space around it. In doubt, it does not cut."""
    ends = [part.end() for part in _SENTENCE_PART.finditer(text) if _ends_sentence(part)]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        if sentence := text[start:end].strip():
            start = text.index(sentence[0], start)
            spans.append((start, start + len(sentence)))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _ends_sentence(part: re.Match[str]) -> bool:
    if part["wide_stop"]:
        return True
    stops = part["stop"] or _CLOSED_SENTENCE.match(part.string, part.end() - 2)
    following = stops and _NEXT_LETTER.match(part.string, part.end())
    return bool(following and not following[1].islower())


def close_names(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    """The known names that `name` may be a slip for, closest first and in any case."""
    spelling = {other.casefold(): other for other in known}
    return [spelling[near] for near in get_close_matches(name.casefold()[:_LONGEST_NAME], spelling, most)]


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A question to end an error with, or "" if no known name is close."""
    near = close_names(name, known)
    return f"Did you mean {' or '.join(map(repr, near))}?" if near else ""


def numbered[Item: Hashable](items: Iterable[Item]) -> dict[Item, int]:
    """Each distinct item's number, in order of first appearance."""
    return dict(zip(dict.fromkeys(items), count()))
