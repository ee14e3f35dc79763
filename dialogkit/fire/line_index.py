"""A model's vector for each query and response, so that its first stage can search the whole corpus."""

from collections.abc import Iterator

import numpy as np

from dialogkit.arrays import Flags, Floats, Integers, load_array, save_array
from dialogkit.corpus.store import Corpus
from dialogkit.fire.default_preset import DefaultModel
from dialogkit.progress import Progress
from dialogkit.retrieval.dense_search import Neighbours
from dialogkit.workspace import Artifact, Draft, Kind

_BLOCK_LINES = 8192


class LineIndex:
    def __init__(
        self, corpus: Corpus, name: str, saved: Artifact, model: DefaultModel, progress: Progress
    ) -> None:
        """Encodes the corpus first, unless that was done for this model and these pairs."""
        kind = Kind(f"index/fire/{name}", "dialogkit chat")
        inputs = {"pairs": corpus.artifact.fingerprint, "model": saved.fingerprint}
        folder = corpus.workspace.open_fresh(
            kind, inputs, lambda draft: _build(corpus, model, draft, progress)
        ).folder
        self._neighbours = Neighbours(folder)
        self._places: Integers = load_array(
            folder / "places.npy"
        )  # of each response; its query is one before

    def by_response(self, vector: Floats, count: int, allowed: Flags | None) -> Integers:
        return self._nearest(self._places, vector, count, allowed)

    def by_query(self, vector: Floats, count: int, allowed: Flags | None) -> Integers:
        return self._nearest(self._places - 1, vector, count, allowed)

    def vectors(self, pairs: Integers) -> tuple[Floats, Floats]:
        """Those of the queries, and those of the responses."""
        vectors, places = self._neighbours.vectors, self._places[pairs]
        return vectors[places - 1].astype(np.float32), vectors[places].astype(np.float32)

    def _nearest(self, places: Integers, vector: Floats, count: int, allowed: Flags | None) -> Integers:
        found, _ = self._neighbours.nearest(vector, count, places if allowed is None else places[allowed])
        return np.searchsorted(places, found.astype(places.dtype))


def _build(corpus: Corpus, model: DefaultModel, draft: Draft, progress: Progress) -> None:
    rows = np.union1d(corpus.response - 1, corpus.response)

    def blocks() -> Iterator[Floats]:
        for start in range(0, len(rows), _BLOCK_LINES):
            progress("Encoding the corpus", start, len(rows))
            texts = corpus.text.take(rows[start : start + _BLOCK_LINES])
            yield model.encoder.embed(texts, max_tokens=model.settings.turn_tokens)

    Neighbours.write(draft.folder, blocks(), model.encoder.width)
    save_array(draft.folder / "places.npy", np.searchsorted(rows, corpus.response).astype(np.int32))
    draft.counts = {"lines": len(rows)}
