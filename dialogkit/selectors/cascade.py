"""`cascade`: `tfidf` where it has a close match or `rae` has none, and otherwise `rae`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dialogkit.corpus.examples import Example
from dialogkit.paraphrase.cascade import THRESHOLD, Cascade
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.index import Index
from dialogkit.selectors.rae import RaeSelector
from dialogkit.selectors.tfidf import TfidfSelector
from dialogkit.storage.arrays import Floats


class CascadeSelector(RaeSelector):
    def open_index(self) -> Index:
        return Cascade.open(self.resources.corpus, self.resources.progress)

    @cached_property
    def _tfidf(self) -> TfidfSelector:
        return TfidfSelector("tfidf", self.resources)

    def score(self, examples: Sequence[Example], progress: Progress = silent) -> list[Floats]:
        return list(
            map(
                _cascaded,
                self._tfidf.score(examples, progress),
                super().score(examples, progress),
                strict=True,
            )
        )


def _cascaded(lexical: Floats, paraphrase: Floats) -> Floats:
    """Close matches take the upper half of the range above the threshold, and paraphrases the lower half."""
    close, reworded = (lexical + 1) / 2, (paraphrase + THRESHOLD) / 2
    return np.select([lexical > THRESHOLD, paraphrase > THRESHOLD], [close, reworded], lexical)
