"""Choosing a reply with the judge: draft, shortlist the written lines near the drafts, and mark those."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice

import numpy as np
from scipy.special import expit

from dialogkit.chat.choice import Choice, Prompt
from dialogkit.chat.judge.excerpt_index import ExcerptIndex
from dialogkit.chat.judge.excerpts import Span, closing_words, names_in
from dialogkit.chat.judge.features import Situation
from dialogkit.chat.judge.model import Judge
from dialogkit.chat.judge.notes import NOTES_READ, closest_first, entry_cosines, grounding_of, is_question
from dialogkit.chat.judge.shortlist import Search
from dialogkit.chat.judge.testimony import Testimony, asks_about_them
from dialogkit.chat.manners import Manners
from dialogkit.corpus.store import Corpus
from dialogkit.encoders.devices import release_freed_memory
from dialogkit.fire.explanation import Grounding
from dialogkit.progress import Progress
from dialogkit.selectors.selector import Request, Selector
from dialogkit.storage.arrays import Floats
from dialogkit.text import words

# How many of each kind the judge reads.
_BOLD, _SAFE, _PRECEDENTS, _SELECTED, _STATEMENTS = 24, 6, 3, 3, 20
# For a line that the model can make nothing of. Like its own drafts, these only lead the search.
_STOCK_DRAFTS = ("I don't know.", "What do you mean?", "Why not?", "I see.", "Thank you.", "I'm sorry.")
_SPECIFIC_BONUS = 1.0  # a specific reply is worth twice a stock one, as in SSA
_SHORT_REPLY_WORDS = 3
# An entry, or a character's statement, gains log odds by its cosine with a question, and answers it at even.
_ENTRY_SLOPE, _ENTRY_COSINE = 5.0, 0.42
_STATEMENT_SLOPE, _STATEMENT_COSINE, _SUPPORT = 6.0, 0.35, 0.7
_STATES_SOMETHING = 2.0  # the log odds of being specific that "Yes, I do!" falls short of
_EVEN = 0.5


class JudgedReplies:
    name = "bot"
    reads_knowledge = True

    def __init__(self, corpus: Corpus, judge: Judge, selector: Selector, progress: Progress) -> None:
        """The `selector` adds its best to the shortlist."""
        self.judge = judge
        self._corpus, self._selector = corpus, selector
        self._index = ExcerptIndex(corpus, judge.encoder, progress)
        self._cosines = partial(entry_cosines, judge.embed)
        self._testimony = lru_cache(maxsize=16)(partial(Testimony, corpus, self._index))
        release_freed_memory()  # what building the indices took

    def choose(self, prompt: Prompt, count: int, least: float) -> list[Choice]:
        """The knowledge answers if it can, else what the character has said of themselves, else any line."""
        situation, read = self._situation(prompt)
        facts = [fact for fact in self._facts(prompt, read) if not prompt.bars(fact.text)]
        if facts and facts[0].score >= least:
            return facts[:count]
        search = self._search(prompt)
        statements = self._statements(prompt, situation, search)
        if statements and statements[0].score >= max(least, _EVEN):
            return statements[:count]
        return self._lines(prompt, situation, search, read, least)[:count]

    def scores(self, prompt: Prompt, candidates: Sequence[str]) -> list[float]:
        situation, read = self._situation(prompt)
        facts = {fact.text: fact.score for fact in self._facts(prompt, [e for e in read if e in candidates])}
        chances, _ = self._chances(prompt, situation, self._search(prompt), candidates)
        return [
            facts.get(text, score) for text, score in zip(candidates, chances[:, 0].tolist(), strict=True)
        ]

    def grounding(self, prompt: Prompt) -> Grounding | None:
        if not (entries := [*prompt.knowledge, *prompt.guidance]):
            return None
        return grounding_of(prompt.history, entries, self._cosines(prompt.history, entries))

    def spans(self, pair: int, text: str) -> tuple[Span, ...]:
        """Where an excerpt lies in its turn."""
        return next((excerpt.spans for excerpt in self._index.excerpts(pair) if excerpt.text == text), ())

    def _situation(self, prompt: Prompt) -> tuple[Situation, list[str]]:
        """What the judge is told, and the entries among that."""
        read = []
        if entries := [*prompt.knowledge, *prompt.guidance]:
            closest = closest_first(self._cosines(prompt.history, entries))
            read = [entries[entry] for entry in closest[:NOTES_READ]]
        name = [f"My name is {prompt.character.name}."] if prompt.character else []
        return Situation(prompt.history, [*name, *reversed(read)]), read

    def _search(self, prompt: Prompt) -> Search:
        return Search(self._index, self.judge.embed([closing_words(prompt.history[-1])])[0], prompt.allowed)

    def _facts(self, prompt: Prompt, read: list[str]) -> list[Choice]:
        """The entries that answer the last line, best first."""
        history, entries = prompt.history, [entry for entry in read if entry in prompt.knowledge]
        if not entries or not is_question(history[-1]):
            return []
        # Read without the notes, among which an entry would look like something already said.
        log_odds = self.judge.log_odds(Situation(history), entries)[:, 0]
        log_odds += _ENTRY_SLOPE * (self._cosines(history, entries)[-1] - _ENTRY_COSINE)
        facts = map(Choice, entries, expit(log_odds).tolist(), strict=True)
        return _best_first(fact for fact in facts if fact.score >= _EVEN)

    def _testimony_for(self, prompt: Prompt) -> Testimony | None:
        """The character's, if the last line asks about them."""
        if prompt.character and asks_about_them(prompt.history[-1]):
            return self._testimony(prompt.character)
        return None

    def _statements(self, prompt: Prompt, situation: Situation, search: Search) -> list[Choice]:
        if not (testimony := self._testimony_for(prompt)):
            return []
        found = search.on_topic(testimony.statements)
        # Here a name is no fault: "Monica is my sister."
        choices = list(
            islice(self._sayable(prompt, Manners([*prompt.avoid, *prompt.history]), found), _STATEMENTS)
        )
        if not choices:
            return []
        chances, testify = self._chances(prompt, situation, search, [choice.text for choice in choices])
        scored = map(_scored, choices, chances[:, 0], strict=True)
        return _best_first(choice for choice, testifies in zip(scored, testify, strict=True) if testifies)

    def _lines(
        self, prompt: Prompt, situation: Situation, search: Search, read: list[str], least: float
    ) -> list[Choice]:
        """The line of most worth, then those that score less. Lines that are merely safer are left out."""
        manners = Manners([*prompt.avoid, *prompt.history], situation.notes)

        def sayable(choices: Iterable[Choice]) -> Iterator[Choice]:
            clear = (choice for choice in choices if manners.knows(names_in(choice.text, self._index.names)))
            return self._sayable(prompt, manners, clear)

        drafts = list(dict.fromkeys([*self.judge.drafts(situation, len(prompt.avoid)), *_STOCK_DRAFTS]))
        sensible, specific = expit(self.judge.log_odds(situation, drafts)).T
        # A senseless draft leads nowhere. The specific ones lead one search, and the safest another.
        bold, safe = search.near(
            self.judge.embed(drafts), np.stack([(sensible * specific) ** 2, sensible**6])
        )
        found = chain(
            islice(sayable(search.precedents()), _PRECEDENTS),
            islice(sayable(bold), _BOLD),
            islice(sayable(safe), _SAFE),
            self._selected(prompt, read),
        )
        if not (choices := list(sayable(found))):
            return []

        chances, _ = self._chances(prompt, situation, search, [choice.text for choice in choices])
        worths = _worths(prompt, chances) * [manners.politeness(choice.text) for choice in choices]
        scores = chances[:, 0]
        best = int((worths * (scores >= least)).argmax() if scores.max() >= least else scores.argmax())
        scored = list(map(_scored, choices, scores, strict=True))
        return [scored[best], *_best_first(choice for choice in scored if choice.score < scored[best].score)]

    def _selected(self, prompt: Prompt, read: list[str]) -> Iterator[Choice]:
        """The selector's best turns, whole and by their first sentence."""
        for pair, _ in self._selector.find(Request(prompt.history, read, (), prompt.allowed, _SELECTED)):
            for excerpt in islice(self._index.excerpts(pair), 2):
                yield Choice(excerpt.text, 0.0, pair)

    def _sayable(self, prompt: Prompt, manners: Manners, choices: Iterable[Choice]) -> Iterator[Choice]:
        """Each wording once, with no repeat and no part of a barred turn."""
        seen = set()
        for choice in choices:
            wording = tuple(words(choice.text))
            if wording not in seen and not manners.repeats(choice.text) and not prompt.bars(choice.text):
                seen.add(wording)
                if not prompt.bars(self._corpus.text[int(self._corpus.response[choice.pair])]):
                    yield choice

    def _chances(
        self, prompt: Prompt, situation: Situation, search: Search, texts: Sequence[str]
    ) -> tuple[Floats, list[bool]]:
        """Each text's chances of being sensible and specific, and whether the character testifies by it."""
        log_odds = self.judge.log_odds(situation, texts)
        testimony = self._testimony_for(prompt)
        testify = [False] * len(texts)
        for place, (text, odds) in enumerate(zip(texts, log_odds, strict=True)):
            if (line := self._index.line_of(text)) is None:
                continue
            odds += search.precedent(line)
            if testimony and testimony.statements[line] and odds[1] > _STATES_SOMETHING:
                testify[place] = True
                odds[0] += _STATEMENT_SLOPE * (search.topic(line) - _STATEMENT_COSINE)
                odds[0] += _SUPPORT * testimony.support(text, prompt.history[-1])
        return expit(log_odds), testify


def _worths(prompt: Prompt, chances: Floats) -> Floats:
    """The mark to expect. Each short reply that the bot has just given makes a specific one worth more."""
    short = sum(len(turn.split()) <= _SHORT_REPLY_WORDS for turn in prompt.history[-2:-5:-2])
    worths: Floats = chances[:, 0] * (1 + _SPECIFIC_BONUS * (1 + short / 2) * chances[:, 1])
    return worths


def _scored(choice: Choice, score: float) -> Choice:
    return replace(choice, score=float(score))


def _best_first(choices: Iterable[Choice]) -> list[Choice]:
    return sorted(choices, key=lambda choice: -choice.score)
