"""Replying with whole turns, as one selector ranks them."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from dialogkit.chat.cast import Cast
from dialogkit.chat.choice import Choice, Prompt
from dialogkit.chat.manners import Manners
from dialogkit.corpus.examples import Example
from dialogkit.corpus.personas import Personas
from dialogkit.fire.explanation import Grounding
from dialogkit.selectors.selector import Request, Selector


class WholeTurns:
    def __init__(self, selector: Selector, *, with_manners: bool) -> None:
        self.name, self.reads_knowledge = selector.name, selector.reads_knowledge
        self._selector, self._with_manners = selector, with_manners
        self._corpus = selector.resources.corpus

    def choose(self, prompt: Prompt, count: int, least: float) -> list[Choice]:
        knowledge, persona = [*prompt.knowledge, *prompt.guidance], self._persona(prompt)
        weight = self._weight(prompt, knowledge, persona)
        matches = self._selector.find(
            Request(prompt.history, knowledge, persona, prompt.allowed, count, weight)
        )
        return [
            Choice(self._corpus.text[self._corpus.response[pair]], score, pair) for pair, score in matches
        ]

    def scores(self, prompt: Prompt, candidates: Sequence[str]) -> list[float]:
        return self._selector.confidences(Example(prompt.history, self._entries(prompt), candidates))

    def grounding(self, prompt: Prompt) -> Grounding | None:
        entries = self._entries(prompt)
        return self._selector.grounding(prompt.history, entries) if entries else None

    def _weight(self, prompt: Prompt, knowledge: list[str], persona: list[str]) -> Callable[[int], float]:
        """Bars echoes and repeats, and marks down lines that need their scene."""
        corpus = self._corpus
        manners = Manners(prompt.history, knowledge) if self._with_manners else None

        def weight(pair: int) -> float:
            row = int(corpus.response[pair])
            text = corpus.text[row]
            if prompt.bars(text):
                return 0.0
            if not manners or corpus.single_turn[pair]:
                return 1.0
            if text in persona:  # it would always match itself best
                return 0.0
            return manners.weight(text, corpus.text[corpus.query[pair]], self._cast.others_near(row))

        return weight

    def _entries(self, prompt: Prompt) -> list[str]:
        return [*self._persona(prompt), *prompt.knowledge, *prompt.guidance]

    def _persona(self, prompt: Prompt) -> list[str]:
        if prompt.character is None or not self.reads_knowledge:
            return []
        corpus, lines = self._corpus, self._personas.of(prompt.character.number)
        rows = corpus.response if prompt.allowed is None else corpus.response[prompt.allowed]
        sizes = corpus.text.offsets[rows + 1] - corpus.text.offsets[rows]
        alike = rows[np.isin(sizes, [len(line.encode()) for line in lines])]
        sayable = set(corpus.text.take(alike))  # a script may have been withdrawn
        return [line for line in lines if line in sayable and not prompt.blocks(line)]

    @cached_property
    def _cast(self) -> Cast:
        return Cast(self._corpus)

    @cached_property
    def _personas(self) -> Personas:
        return Personas(self._corpus)
