"""Search by the cosine of sentence vectors from the pretrained encoder."""

import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dialogkit.arrays import Flags, Floats
from dialogkit.corpus.store import Corpus
from dialogkit.encoder import DEFAULT_ENCODER, Encoder
from dialogkit.errors import DialogkitError
from dialogkit.indices import index_place
from dialogkit.progress import Progress
from dialogkit.retrieval.dense_search import Lines, Neighbours
from dialogkit.retrieval.index import Match
from dialogkit.workspace import Artifact, Draft, checksum

log = logging.getLogger(__name__)

DENSE = index_place("dense")
_BLOCK_LINES = 2048


def build(corpus: Corpus, draft: Draft, progress: Progress, encoder: str | Path | None = None) -> None:
    """The last index's encoder stays unless another is named, and only lines new to it are encoded."""
    previous = _previous(corpus)
    home = draft.folder / "encoder"
    if previous and not encoder:
        shutil.copytree(previous.folder / "encoder", home)
        draft.settings = previous.settings
        model = Encoder.load(home)
    else:
        model = Encoder.load(encoder or DEFAULT_ENCODER)
        model.save(home)
        draft.settings = {"encoder": Path(encoder or DEFAULT_ENCODER).name}
    model.frozen()

    lines = Lines.write(corpus, draft.folder)
    earlier_rows = np.full(len(lines), -1)
    earlier = np.empty((0, model.width), np.float16)
    if previous and _checksums(previous.folder / "encoder") == _checksums(home):
        keys = Lines(corpus, previous.folder).keys
        _, here, there = np.intersect1d(lines.keys, keys, assume_unique=True, return_indices=True)
        earlier_rows[here] = there
        earlier = Neighbours(previous.folder).vectors

    def blocks() -> Iterator[Floats]:
        for start in range(0, len(lines), _BLOCK_LINES):
            progress("Encoding lines", start, len(lines))
            rows = earlier_rows[start : start + _BLOCK_LINES]
            block = np.empty((len(rows), model.width), np.float32)
            block[rows >= 0] = earlier[rows[rows >= 0]]
            block[rows < 0] = model.embed(lines.texts(start + np.flatnonzero(rows < 0)))
            yield block

    Neighbours.write(draft.folder, blocks(), model.width)
    draft.counts = {"lines": len(lines), "encoded": int((earlier_rows < 0).sum())}


class DenseIndex:
    def __init__(self, corpus: Corpus, artifact: Artifact) -> None:
        self.encoder = Encoder.load(artifact.folder / "encoder").frozen()
        self._lines = Lines(corpus, artifact.folder)
        self._neighbours = Neighbours(artifact.folder)

    def search(self, text: str, limit: int = 1, allowed: Flags | None = None) -> list[Match]:
        if not text.strip():
            return []
        vector = self.encoder.embed([text])[0]
        among = None if allowed is None else self._lines.with_any(allowed)
        lines, cosines = self._neighbours.nearest(vector, limit, among)
        found = self._lines.matches(lines, cosines, limit, allowed)
        return [Match(pair, min(max(cosine, 0.0), 1.0)) for pair, cosine in found]


load = DenseIndex


def _previous(corpus: Corpus) -> Artifact | None:
    if not corpus.workspace.has(DENSE):
        return None
    try:
        return corpus.workspace.open(DENSE)
    except DialogkitError:
        log.warning("The last dense index is damaged, so every line is encoded again.")
        return None


def _checksums(folder: Path) -> dict[str, str]:
    return {path.name: checksum(path) for path in folder.iterdir()}
