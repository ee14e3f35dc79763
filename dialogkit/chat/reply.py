"""What the bot answers with."""

from dataclasses import dataclass
from typing import Literal

from dialogkit.corpus.cast import Character as Character

DEFAULT_FALLBACK = "I don't know."

# A line of the corpus, an imported answer, an entry of the knowledge, or the fallback text.
ReplyKind = Literal["line", "answer", "fact", "fallback"]


@dataclass(frozen=True)
class Reply:
    """`speaker`, `script` and `pair` are None when `text` is the fallback."""

    text: str
    score: float
    speaker: str | None = None
    script: str | None = None
    pair: int | None = None
    alternatives: tuple[Reply, ...] = ()  # the runners-up, best first
    kind: ReplyKind = "fallback"
    selector: str | None = None  # the one that chose it
    question: str | None = None  # the stored question that an answer matched
    suggestions: tuple[str, ...] = ()  # with the fallback: stored questions that the user may have meant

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
    said: tuple[tuple[int, int], ...] = ()  # where an excerpt's parts start and end in `text`
