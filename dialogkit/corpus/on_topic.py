"""Wrong responses on the topic: lines from elsewhere that share a rare word with the conversation."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence

from dialogkit.text import words

_RECENT_TURNS = 3
_OPENING_WORDS = 22  # a selector may read no more of a turn
_FEWEST_HOLDERS = 2  # a word's only line is often of the same scene, and may well make sense
_RARITY_POWER = 6  # or the many common words would outweigh the few that name the topic


class OnTopic:
    def __init__(self, responses: list[str]) -> None:
        self._responses = responses
        holders = defaultdict(list)
        for text in responses:
            for word in set(words(text)[:_OPENING_WORDS]):
                holders[word].append(text)
        self._holders = {word: texts for word, texts in holders.items() if len(texts) >= _FEWEST_HOLDERS}

    def draw(self, count: int, context: Sequence[str], generator: random.Random) -> list[str]:
        """Any responses, where the context has no word that enough of them share."""
        groups = [
            self._holders[word]
            for turn in context[-_RECENT_TURNS:]
            for word in words(turn)[:_OPENING_WORDS]
            if word in self._holders
        ] or [self._responses]
        weights = [math.log1p(len(self._responses) / len(group)) ** _RARITY_POWER for group in groups]
        # The shorter of two, since long lines hold more words, and length alone would give them away.
        return [
            min(generator.choices(group, k=2), key=len)
            for group in generator.choices(groups, weights, k=count)
        ]
