"""What a character has said of themselves, for questions about them.

"Nope." and "Barbados." fit such a question, but were true only of the one asked in their scene. A whole
statement in the first person carries its own truth.
"""

import math
import re

import numpy as np

from dialogkit.chat.judge.excerpt_index import ExcerptIndex
from dialogkit.chat.judge.notes import is_question
from dialogkit.corpus.cast import Character
from dialogkit.corpus.store import Corpus
from dialogkit.text import words

_STATEMENT_WORDS = range(2, 15)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
_GIVES_A_NAME = re.compile(r"\b(?:name is|name['’]s|I['’]m|I am) [A-Z][a-z]")
_SECOND_PERSON = frozenset(["you", "your", "yours", "yourself", "u", "ur"])
_ASKS_A_NAME = frozenset(["name", "who", "who's", "call", "called", "surname"])
_ASKS_A_SURNAME = frozenset(["full", "last", "family", "surname"])
_BEFORE_SURNAME = re.compile(r"(\w+) (?=[A-Z][a-z])")
_PRIOR_USES = 2  # of a word at everybody's rate, so that a rare one proves little
_OWN_NAME, _FULL_NAME = 1.0, 4.0  # the support of a statement that gives it


def asks_about_them(line: str) -> bool:
    return is_question(line) and not _SECOND_PERSON.isdisjoint(words(line))


class Testimony:
    def __init__(self, corpus: Corpus, index: ExcerptIndex, character: Character) -> None:
        self._corpus, self._name = corpus, set(words(character.name))
        theirs = corpus.speaker[corpus.response[index.uses.pair]] == character.number
        self.statements = np.zeros(len(index), bool)  # for each line
        for line in np.unique(index.uses.line[theirs]).tolist():
            self.statements[line] = self._is_statement(index.text[line])

        rows = np.flatnonzero(corpus.speaker == character.number)
        self._own = np.bincount(corpus.words_of(rows)[0], minlength=len(corpus.vocabulary))
        self._all = np.bincount(corpus.word_ids, minlength=len(corpus.vocabulary))
        self._share = max(1, int(self._own.sum())) / int(self._all.sum())

    def _is_statement(self, text: str) -> bool:
        is_alias = _GIVES_A_NAME.search(text) and self._name.isdisjoint(words(text))
        short = len(text.split()) in _STATEMENT_WORDS
        return bool(short and _FIRST_PERSON.search(text) and "?" not in text and not is_alias)

    def support(self, statement: str, question: str) -> float:
        """How much more than the others they use its most telling word: a chef often says "chef"."""
        spoken = words(statement)
        if not self._name.isdisjoint(spoken):  # it is close to every question about them, and answers one
            if _ASKS_A_NAME.isdisjoint(words(question)):
                return -_OWN_NAME
            in_full = any(first.lower() in self._name for first in _BEFORE_SURNAME.findall(statement))
            return _FULL_NAME if in_full and not _ASKS_A_SURNAME.isdisjoint(words(question)) else _OWN_NAME
        support = 0.0
        for word in map(self._corpus.word_id.get, spoken):
            if word is not None and self._own[word]:  # its use in this statement does not count
                share = (self._own[word] - 1 + _PRIOR_USES * self._share) / (
                    self._all[word] - 1 + _PRIOR_USES
                )
                support = max(support, math.log(share / self._share))
        return support
