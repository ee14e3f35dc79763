"""The words that get a vector."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain


def count_words(sentences: Iterable[Sequence[str]], min_count: int = 1) -> dict[str, int]:
    """The commonest first; of equals, the earliest."""
    counts = Counter(chain.from_iterable(sentences))
    return {word: count for word, count in counts.most_common() if count >= min_count}
