"""Greetings, thanks and farewells, which a sheet's bot meets with a polite line."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dialogkit.questions.spelling import plain_words

_LONGEST = 60  # characters
_KINDS = ("thanks", "farewell", "greeting")  # "Hi, thanks!" is thanks


@dataclass(frozen=True)
class Courtesy:
    kind: str
    reply: str  # in the language of the line


def courtesy_in(line: str) -> Courtesy | None:
    """None unless the line holds nothing else: "Hi, when do you open?" is a question."""
    if len(line) > _LONGEST:
        return None
    plain = _squeezed(line)
    for pattern, replies in _languages():
        if match := pattern.fullmatch(plain):
            return next((Courtesy(kind, replies[kind]) for kind in _KINDS if match[kind]), None)
    return None


def _squeezed(text: str) -> str:
    """Without spaces, which some scripts lack, and without drawn-out letters, as in "Hiii"."""
    return re.sub(r"(.)\1{2,}", r"\1", "".join(plain_words(text.replace("\ufe0f", ""))))


@cache
def _languages() -> list[tuple[re.Pattern[str], dict[str, str]]]:
    def any_of(phrases: str) -> str:
        return "|".join(re.escape(_squeezed(phrase)) for phrase in phrases.split(", "))

    def pattern(language: dict[str, list[str]]) -> re.Pattern[str]:
        kinds = "|".join(f"(?P<{kind}>{any_of(language[kind][0])})" for kind in _KINDS)
        filler = f"(?:{any_of(language['fillers'][0])})"
        return re.compile(f"{filler}{{0,2}}(?:(?:{kinds}){filler}{{0,3}}){{1,3}}")

    languages = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).values()
    return [(pattern(language), {kind: language[kind][1] for kind in _KINDS}) for language in languages]
