"""Whether a sheet is in English, which decides its encoder."""

from collections.abc import Sequence

import numpy as np

from dialogkit.corpus.wordnet import word_synsets
from dialogkit.questions.spelling import plain_words

_ROWS_READ = 500
_MOST_FOREIGN_ROWS = 0.2
_SHORTEST_TELLING_WORD = 4  # most shorter strings of letters are words of English too
# WordNet lacks most of these. Each counts as a long word, which outweighs a brand or a piece of jargon.
_FUNCTION_WORDS = frozenset(
    plain_words(
        "and any anything are can could do does for from how if is it its my not of our should that the "
        "their there they this to what when where which who why with without would yes you your"
    )
)
_FUNCTION_WORD_LETTERS = 6


def is_english(rows: Sequence[str]) -> bool:
    """A row is foreign if under half of its letters are in English words. A few such rows change nothing."""
    sample = [plain_words(row) for row in rows[:: len(rows) // _ROWS_READ + 1]]
    distinct = list({word for row in sample for word in row})
    in_wordnet = np.diff(word_synsets(distinct).indptr) > 0
    evidence = dict(zip(distinct, map(_evidence, distinct, in_wordnet, strict=True), strict=True))
    foreign = sum(sum(evidence[word] for word in row) < 0 for row in sample)
    return foreign <= _MOST_FOREIGN_ROWS * len(sample)


def _evidence(word: str, in_wordnet: bool) -> int:
    """Letters for English, or against it. A number, a code or a short word belongs to no language."""
    if word in _FUNCTION_WORDS:
        return _FUNCTION_WORD_LETTERS
    if word.isascii() and (len(word) < _SHORTEST_TELLING_WORD or not word.isalpha()):
        return 0
    return len(word) if in_wordnet else -len(word)
