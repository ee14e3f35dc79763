"""Which entries of the knowledge the judge reads, and whether one of them is itself the reply."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from dialogkit.fire.explanation import Grounding
from dialogkit.storage.arrays import Floats

NOTES_READ = 3
_ENTRIES_SHOWN = 20
_LAST_CHARACTERS = 400  # of a line, in which a question is sought
_EARLIER_TURN_WEIGHT = 0.7
_QUESTION = re.compile(
    r"\?\W*$|(?:^|[.!,] )"
    r"(?:wh(?:at|o|ere|en|ich|y|ose)|how|do|does|did|is|are|can|have|has|tell me|remind me)\b",
    re.IGNORECASE,
)


def is_question(line: str) -> bool:
    return _QUESTION.search(line[-_LAST_CHARACTERS:]) is not None


def entry_cosines(
    embed: Callable[[Sequence[str]], Floats], history: Sequence[str], entries: Sequence[str]
) -> Floats:
    """[the last two turns, entries]"""
    cosines: Floats = np.einsum("tw,ew->te", embed(history[-2:]), embed(entries))
    return cosines


def closest_first(cosines: Floats) -> list[int]:
    closeness = np.maximum(cosines[-1], _EARLIER_TURN_WEIGHT * cosines[0])
    return sorted(range(len(closeness)), key=closeness.tolist().__getitem__, reverse=True)


def grounding_of(history: Sequence[str], entries: Sequence[str], cosines: Floats) -> Grounding:
    closest = closest_first(cosines)
    shown = sorted(closest[:_ENTRIES_SHOWN])
    read = [entry in closest[:NOTES_READ] for entry in shown]
    relevance = cosines[:, shown].clip(0, 1).tolist()
    return Grounding.of(list(history[-2:]), [entries[entry] for entry in shown], relevance, read, read)
