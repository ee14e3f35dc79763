"""`sheet`: the answers of imported questions, each scored over all its phrasings."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dialogkit.corpus.examples import Example
from dialogkit.errors import DialogkitError
from dialogkit.fire.artifacts import model_names
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.index import Match
from dialogkit.selectors.selector import Request, Resources, Selector, best_first, permitted
from dialogkit.storage.arrays import Flags, Floats

if TYPE_CHECKING:
    from dialogkit.questions.bar import Bar
    from dialogkit.questions.index import SheetIndex

_MOST_ANSWERS = 40
_CLOSE_SHARE = 0.6  # of the best answer's fit
_MOST_UNLESS_STORED = 0.999


class Found(NamedTuple):
    pair: int
    score: float  # 1 for a stored question, and one half at the bar
    close: bool  # enough to be suggested


def question_flags(resources: Resources) -> Flags:
    """A model reads the earlier turns, so it does better with imported conversations than a match does."""
    trained = resources.fire_model or model_names(resources.workspace)
    return resources.corpus.single_turn if trained else resources.corpus.given


class SheetSelector(Selector):
    def __init__(self, name: str, resources: Resources, questions: Flags | None = None) -> None:
        super().__init__(name, resources)
        self._corpus = resources.corpus
        self._questions = question_flags(resources) if questions is None else questions
        if not self._questions.any():
            raise DialogkitError(
                f"{resources.workspace.root} holds no question sheet. Add one with: dialogkit import FILE"
            )

    @cached_property
    def _opened(self) -> tuple[SheetIndex, Bar]:
        from dialogkit.questions.index import SheetIndex  # a chat with no sheet needs no scipy

        return SheetIndex.open(self._corpus, self._questions, self.resources.progress)

    @property
    def index(self) -> SheetIndex:
        return self._opened[0]

    @property
    def bar(self) -> Bar:
        return self._opened[1]

    def prepare(self) -> None:
        self.ask("Ready?")

    def ask(self, line: str, allowed: Flags | None = None, count: int = _MOST_ANSWERS) -> list[Found]:
        """Distinct answers, best first. A question that is stored with several gives each the same score."""
        if not line.strip():
            return []
        layout, found = self.index.layout, dict[str, Found]()

        def add(phrasing: int, score: float, close: bool) -> None:
            pairs = layout.pairs_of(phrasing)
            kept = (pairs if allowed is None else pairs[allowed[pairs]]).tolist()
            for pair in sorted(kept, key=lambda pair: self.question(pair) != line.strip())[:_MOST_ANSWERS]:
                found.setdefault(self.answer(pair), Found(pair, score, close))

        if (stored := layout.stored(line)) is not None:
            add(stored, 1.0, True)
        usable = None if allowed is None else layout.usable(allowed)
        candidates = self.index.matcher.candidates(self.index.likeness(line), count, usable)
        for phrasing, fit, lead in candidates:
            close = fit >= max(self.bar.usual, _CLOSE_SHARE * candidates[0].fit)
            add(phrasing, min(self.bar.confidence(lead), _MOST_UNLESS_STORED), close)
        return list(found.values())

    def question(self, pair: int) -> str:
        return self._corpus.text[self._corpus.response[pair] - 1]

    def answer(self, pair: int) -> str:
        return self._corpus.text[self._corpus.response[pair]]

    def find(self, request: Request) -> list[Match]:
        matches = (Match(pair, score) for pair, score, _ in self.ask(request.history[-1], request.allowed))
        kept = permitted(self._corpus, request, matches)
        return best_first(Match(match.pair, match.score * weight) for match, weight in kept)[: request.count]

    def score(self, examples: Sequence[Example], progress: Progress = silent) -> list[Floats]:
        """An answer of the sheet scores as in a reply, and any other text by its likeness to the line."""
        scores = []
        for done, example in enumerate(examples):
            progress("Scoring answers", done, len(examples))
            line = example.context[-1]
            known = {self.answer(pair): score for pair, score, _ in self.ask(line)}
            cosines = self.index.features(example.candidates).meaning_with(self.index.features([line]))[:, 0]
            scores.append(
                np.array(
                    [
                        known.get(text, 0.0 if text in self.answers else max(cosine, 0.0))
                        for text, cosine in zip(example.candidates, cosines, strict=True)
                    ],
                    np.float32,
                )
            )
        return scores

    @cached_property
    def answers(self) -> frozenset[str]:
        return frozenset(map(self.answer, self.index.layout.pairs))
