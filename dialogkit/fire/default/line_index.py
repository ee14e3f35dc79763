"""A model's vector for each query and response, so that its first stage can search the whole corpus."""

from functools import partial

import numpy as np

from dialogkit.corpus.store import Corpus
from dialogkit.fire.model import Model
from dialogkit.progress import Progress
from dialogkit.retrieval.dense_search import Neighbours
from dialogkit.retrieval.line_vectors import write_line_vectors
from dialogkit.storage.arrays import Flags, Floats, Integers, load_array, save_array
from dialogkit.storage.workspace import Artifact, Draft, Kind


class LineIndex:
    def __init__(self, corpus: Corpus, name: str, saved: Artifact, model: Model, progress: Progress) -> None:
        """Encodes first whichever of the corpus's lines this model has not encoded yet."""
        kind = Kind(f"index/fire/{name}", "dialogkit chat")
        inputs = {"pairs": corpus.artifact.fingerprint, "model": saved.fingerprint}
        folder = corpus.workspace.open_fresh(
            kind, inputs, partial(_build, corpus, kind, model, progress)
        ).folder
        self._neighbours = Neighbours(folder)
        self._places: Integers = load_array(folder / "places.npy")  # of responses; a query is one before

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


def _build(corpus: Corpus, kind: Kind, model: Model, progress: Progress, draft: Draft) -> None:
    rows = np.union1d(corpus.query, corpus.response)
    previous = corpus.workspace.open_if_whole(kind)
    earlier = previous.folder if previous and previous.inputs["model"] == draft.inputs["model"] else None

    def embed(texts: list[str]) -> Floats:
        with model.inference():
            return model.encode(texts or [""]).vectors[: len(texts)].cpu().numpy()

    draft.counts = write_line_vectors(draft, corpus.text, rows, embed, earlier, progress)
    save_array(draft.folder / "places.npy", np.searchsorted(rows, corpus.response).astype(np.int32))
