"""What the bot answers with."""

from dataclasses import dataclass

SELECTORS = ("fire", "tfidf", "dense", "rae", "cascade")
DEFAULT_FALLBACK = "I don't know."


@dataclass(frozen=True)
class Character:
    name: str
    collection: str
    lines: int
    number: int  # its row among the corpus's speakers


@dataclass(frozen=True)
class Reply:
    """`speaker`, `script` and `pair` are None when `text` is the fallback."""

    text: str
    score: float
    speaker: str | None = None
    script: str | None = None
    pair: int | None = None
    alternatives: tuple["Reply", ...] = ()  # the runners-up, best first

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Ranked:
    index: int  # its place among the candidates given
    text: str
    score: float


@dataclass(frozen=True)
class SceneLine:
    speaker: str
    text: str
    is_reply: bool
