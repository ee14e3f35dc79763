"""A selector that only scores. Another finds the shortlist that it chooses from."""

from dataclasses import replace
from functools import cached_property

from dialogkit.corpus.examples import Example
from dialogkit.retrieval.index import Match, index_place
from dialogkit.selectors.selector import Request, Resources, Selector, best_first
from dialogkit.selectors.tfidf import TfidfSelector

_RERANKED = 30


def untrained_selector(resources: Resources) -> Selector:
    """The best that needs no model and no long wait: `dense` once its index is built, else `tfidf`."""
    if not resources.workspace.has(index_place("dense")):
        return TfidfSelector("tfidf", resources)
    from dialogkit.selectors.dense import DenseSelector

    return DenseSelector("dense", resources)


class Reranker(Selector):
    @cached_property
    def _finder(self) -> Selector:
        return untrained_selector(self.resources)

    def prepare(self) -> None:
        self._finder.prepare()

    def find(self, request: Request) -> list[Match]:
        corpus = self.resources.corpus
        shortlist = self._finder.find(replace(request, count=max(request.count, _RERANKED)))
        if not shortlist:
            return []
        pairs = [match.pair for match in shortlist]
        responses = corpus.text.take(corpus.response[pairs])
        scores = self.confidences(Example(request.history, [*request.persona, *request.knowledge], responses))
        # The weights have shaped the shortlist. On a scale that is not known, they could drown the scores.
        return best_first(map(Match, pairs, scores, strict=True))[: request.count]
