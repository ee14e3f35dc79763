"""`fire[:MODEL]`: search the whole corpus roughly, then read the best few word by word."""

import math
from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dialogkit.corpus.examples import Example
from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.artifacts import choose_model, model_kind
from dialogkit.fire.conversation import Conversation
from dialogkit.fire.default.line_index import LineIndex
from dialogkit.fire.encodings import Encodings
from dialogkit.fire.explanation import Grounding
from dialogkit.fire.scoring import score_examples
from dialogkit.fire.storage import load_for_scoring
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.dense_search import dot_rows
from dialogkit.retrieval.index import Index, Match
from dialogkit.retrieval.tfidf import TFIDF_INDEX
from dialogkit.selectors.selector import (
    SEARCH_DEPTHS,
    Analysis,
    Request,
    Resources,
    Selector,
    best_first,
    permitted,
)
from dialogkit.storage.arrays import Floats
from dialogkit.storage.workspace import Artifact

# The search gives a rough score. The request weighs the best of those, and FIRE reads the best of these.
_REPLIES_WEIGHED, REPLIES_READ = 96, 24
_REFERENCE_LINES = 96
# A score is a weighted mean of FIRE's fit, of how close the stored query is to the user's line, and, where
# the user gave knowledge, of how close the response is to that.
_CLOSENESS_SHARE = 0.6
_KNOWLEDGE_SHARE = 0.45
_RELEVANT_ENTRY = 0.2


class Found(NamedTuple):
    rough: list[Match]  # best first
    rest: dict[int, float]  # for each pair, the part of its final score that is not FIRE's fit
    fit_share: float


Search = Callable[[Request, Conversation, int], Found]


class FireSelector(Selector):
    reads_knowledge = True

    def __init__(self, name: str, resources: Resources) -> None:
        super().__init__(name, resources)
        self.model_name = choose_model(resources.workspace, self.argument or resources.fire_model)
        self.saved = resources.workspace.open(model_kind(self.model_name))
        self._model = load_for_scoring(self.saved, resources.device)
        self._encodings = Encodings(self._model)

    @cached_property
    def _search(self) -> Search:
        corpus, progress = self.resources.corpus, self.resources.progress
        if self._model.has_first_stage:
            return partial(_by_vectors, LineIndex(corpus, self.model_name, self.saved, self._model, progress))
        return partial(_by_words, TFIDF_INDEX.open(corpus, progress))

    @cached_property
    def _references(self) -> Sentences:
        """FIRE's scores are relative, so a reply is measured against lines that are picked at random."""
        corpus = self.resources.corpus
        pairs = np.random.default_rng(0).choice(
            len(corpus), min(len(corpus), _REFERENCE_LINES), replace=False
        )
        with self._model.inference():
            return self._model.encode(corpus.text.take(corpus.response[pairs]))

    def prepare(self) -> None:
        _ = self._search, self._references

    def score(self, examples: Sequence[Example], progress: Progress = silent) -> list[Floats]:
        return self.analyse(examples, progress).scores

    def analyse(self, examples: Sequence[Example], progress: Progress = silent) -> Analysis:
        scores = score_examples(self._model, examples, progress)
        analysis = Analysis([score.full for score in scores])
        if first_stage := [score.first_stage for score in scores if score.first_stage is not None]:
            analysis.stages["first_stage"] = first_stage
        if kept := [score.entries_kept for score in scores if not math.isnan(score.entries_kept)]:
            analysis.figures["entries_kept"] = fmean(kept)
        return analysis

    def trained_models(self) -> list[Artifact]:
        return [self.saved]

    def confidences(self, example: Example) -> list[float]:
        return self.listen(example.context, example.knowledge).fit(example.candidates, self._references)

    def grounding(self, history: Sequence[str], knowledge: Sequence[str]) -> Grounding:
        return self.listen(history, knowledge).grounding()

    def listen(self, history: Sequence[str], knowledge: Sequence[str]) -> Conversation:
        return Conversation(self._model, self._encodings, history, knowledge)

    def find(self, request: Request) -> list[Match]:
        corpus = self.resources.corpus
        conversation = self.listen(request.history, [*request.persona, *request.knowledge])
        for depth in SEARCH_DEPTHS:
            found = self._search(request, conversation, depth)
            weights = _best_weighed(permitted(corpus, request, found.rough))
            if weights or len(found.rough) < depth:
                break
        if not weights:
            return []
        responses = corpus.text.take(corpus.response[[match.pair for match in weights]])
        scored = (
            Match(match.pair, (found.fit_share * fit + found.rest[match.pair]) * weights[match])
            for match, fit in zip(weights, conversation.fit(responses, self._references), strict=True)
        )
        return best_first(scored)[: request.count]


def _best_weighed(weighed: Iterable[tuple[Match, float]]) -> dict[Match, float]:
    """Those to read, with their weights. The matches come best first, and no weight is above 1."""
    best: list[tuple[Match, float]] = []
    for match, weight in islice(weighed, _REPLIES_WEIGHED):
        if len(best) >= REPLIES_READ and match.score <= _weighed_score(best[REPLIES_READ - 1]):
            break
        insort(best, (match, weight), key=lambda one: -_weighed_score(one))
    return dict(best[:REPLIES_READ])


def _weighed_score(weighed: tuple[Match, float]) -> float:
    match, weight = weighed
    return match.score * weight


def _by_words(index: Index, request: Request, conversation: Conversation, depth: int) -> Found:
    matches = index.search(request.history[-1], depth, request.allowed)
    return Found(matches, {pair: _CLOSENESS_SHARE * score for pair, score in matches}, 1 - _CLOSENESS_SHARE)


def _by_vectors(index: LineIndex, request: Request, conversation: Conversation, depth: int) -> Found:
    last, context = conversation.last_line_vector, conversation.context_vector()
    topic = _topic(request, conversation)
    pairs = np.union1d(
        index.by_query(last, depth, request.allowed),
        index.by_response(context if topic is None else context + topic, depth, request.allowed),
    )
    queries, responses = index.vectors(pairs)
    rest, fit_share = _CLOSENESS_SHARE * dot_rows(queries, last).clip(0, 1), 1 - _CLOSENESS_SHARE
    if topic is not None:
        rest = (1 - _KNOWLEDGE_SHARE) * rest + _KNOWLEDGE_SHARE * dot_rows(responses, topic).clip(0, 1)
        fit_share *= 1 - _KNOWLEDGE_SHARE
    rough = best_first(
        map(Match, pairs.tolist(), (rest + dot_rows(responses, context).clip(0)).tolist(), strict=True)
    )
    return Found(rough, dict(zip(pairs.tolist(), rest.tolist(), strict=True)), fit_share)


def _topic(request: Request, conversation: Conversation) -> Floats | None:
    """The vector of the user's entry that is closest to their last line, if one that is read is close."""
    own = [vector for entry, vector in conversation.entry_vectors().items() if entry in request.knowledge]
    if not own:
        return None
    cosines = dot_rows(np.stack(own), conversation.last_line_vector)
    return own[int(cosines.argmax())] if cosines.max() >= _RELEVANT_ENTRY else None
