"""`tfidf`: the cosine of word counts, with rare words weighted up."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dialogkit.corpus.examples import Example
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.index import Index
from dialogkit.retrieval.tfidf import TFIDF_INDEX
from dialogkit.selectors.closest import ClosestQuerySelector
from dialogkit.storage.arrays import Floats
from dialogkit.text import numbered

if TYPE_CHECKING:
    from dialogkit.retrieval.tfidf_weights import TfidfWeights


class TfidfSelector(ClosestQuerySelector):
    def open_index(self) -> Index:
        return TFIDF_INDEX.open(self.resources.corpus, self.resources.progress)

    def score(self, examples: Sequence[Example], progress: Progress = silent) -> list[Floats]:
        rows = numbered(text for example in examples for text in example.candidates)
        candidates = self.weights.vectors(list(rows))
        contexts = self.weights.vectors([" ".join(example.context) for example in examples])
        return [
            candidates[[rows[text] for text in example.candidates]] @ contexts[[number]].toarray()[0]
            for number, example in enumerate(examples)
        ]

    @cached_property
    def weights(self) -> TfidfWeights:
        from dialogkit.retrieval.tfidf_weights import TfidfWeights  # finding needs no scipy

        if self.resources.training_texts:
            return TfidfWeights.fit(self.resources.training_texts())
        return TfidfWeights.of_corpus(self.resources.corpus, self.resources.training_split)
