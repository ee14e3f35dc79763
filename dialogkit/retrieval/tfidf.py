"""Exact TF-IDF search (equations 1 and 2 of Nio et al.) that reads only part of the index.

The index lists, for each word, the queries that hold it and its weight in their unit vectors. A search adds
up the lists of the text's rarer words. The commoner words, whose lists are long, can add no more to a cosine
than the length of their part of the text's vector. Only queries that could still win are scored in full.
"""

from collections import Counter

import numpy as np

from dialogkit.arrays import ArrayWriter, Flags, RaggedWriter, load_array, save_array
from dialogkit.corpus.store import Corpus
from dialogkit.progress import Progress
from dialogkit.retrieval.index import Match
from dialogkit.text import words
from dialogkit.workspace import Artifact, Draft

SEGMENT_PAIRS = 1 << 20  # indexed at a time, which bounds memory


def build(corpus: Corpus, draft: Draft, progress: Progress) -> None:
    from dialogkit.retrieval.tfidf_weights import by_word, corpus_idf, turn_counts  # searching needs no scipy

    idf = corpus_idf(corpus)
    save_array(draft.folder / "idf.npy", idf)
    with (
        RaggedWriter(draft.folder, "postings", np.int32) as postings,
        ArrayWriter(draft.folder / "weights.npy", np.float32) as weights,
        ArrayWriter(draft.folder / "lengths.npy", np.float64) as lengths,
    ):
        for start in range(0, len(corpus), SEGMENT_PAIRS):
            progress("Indexing", start, len(corpus))
            queries = by_word(turn_counts(corpus, corpus.response[start : start + SEGMENT_PAIRS] - 1))
            weight = queries.data * idf.repeat(np.diff(queries.indptr))
            length = np.sqrt(np.bincount(queries.indices, weight**2, queries.shape[0]))
            postings.append(queries.indices, queries.indptr)
            weights.append(weight / length[queries.indices])
            lengths.append(length)
    draft.settings = {"segment_pairs": SEGMENT_PAIRS}


class TfidfIndex:
    def __init__(self, corpus: Corpus, artifact: Artifact) -> None:
        self._corpus = corpus
        self._word_id = corpus.word_id
        self._segment_pairs: int = artifact.settings["segment_pairs"]
        self._idf, self._postings, self._offsets, self._weights, self._lengths = (
            load_array(artifact.folder / f"{name}.npy")
            for name in ("idf", "postings", "postings-offsets", "weights", "lengths")
        )

    def search(self, text: str, limit: int = 1, allowed: Flags | None = None) -> list[Match]:
        counts = Counter(self._word_id[word] for word in words(text) if word in self._word_id)
        terms = np.array([term for term in counts if self._idf[term]], int)
        if not len(terms):
            return []
        vector = self._idf[terms] * [counts[term] for term in terms]
        vector /= np.sqrt(vector @ vector)
        totals = np.zeros(len(self._corpus))
        for segment, start in enumerate(range(0, len(totals), self._segment_pairs)):
            for term, weight in zip(terms + segment * len(self._idf), vector, strict=True):
                part = slice(self._offsets[term], self._offsets[term + 1])
                totals[start + self._postings[part]] += weight * self._weights[part]
        if allowed is not None:
            totals *= allowed
        found = np.flatnonzero(totals)
        best = found[np.argsort(-totals[found].round(6), kind="stable")[:limit]]
        return [Match(int(pair), min(float(totals[pair]), 1.0)) for pair in best]


load = TfidfIndex
