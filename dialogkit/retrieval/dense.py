"""Search by the cosine of sentence vectors from the pretrained encoder."""

import hashlib
import shutil
from pathlib import Path

from dialogkit.corpus.store import Corpus
from dialogkit.encoders.sentences import Encoder
from dialogkit.encoders.usage import DEFAULT_ENCODER
from dialogkit.progress import Progress
from dialogkit.retrieval.dense_search import Lines, Neighbours
from dialogkit.retrieval.index import IndexKind, Match, index_place
from dialogkit.retrieval.line_vectors import write_line_vectors
from dialogkit.storage.arrays import Flags, Integers, TextColumn
from dialogkit.storage.workspace import Artifact, Draft, Kind, Workspace, checksums

_PLACE = index_place("dense")


def build(
    corpus: Corpus, draft: Draft, progress: Progress, encoder: str | Path | None = None, place: Kind = _PLACE
) -> None:
    rows = Lines.write(corpus, draft.folder).rows
    encode_lines(corpus.workspace, place, draft, corpus.text, rows, progress, encoder)


def encode_lines(
    workspace: Workspace,
    place: Kind,
    draft: Draft,
    texts: TextColumn,
    rows: Integers,
    progress: Progress,
    encoder: str | Path | None,
) -> None:
    """The last index's encoder stays unless another is named, and only lines new to it are encoded."""
    previous = workspace.open_if_whole(place)
    home = draft.folder / "encoder"
    if previous and not encoder:
        shutil.copytree(previous.folder / "encoder", home)
        draft.settings = previous.settings
    else:
        Encoder.load(encoder or DEFAULT_ENCODER).save(home)
        draft.settings = {"encoder": Path(encoder or DEFAULT_ENCODER).name}
    same_encoder = previous and checksums(previous.folder / "encoder") == checksums(home)
    draft.counts = write_line_vectors(
        draft,
        texts,
        rows,
        Encoder.open(home).embed,
        previous.folder if previous and same_encoder else None,
        progress,
    )


class DenseIndex:
    def __init__(self, corpus: Corpus, artifact: Artifact) -> None:
        self.encoder = Encoder.open(artifact.folder / "encoder")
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


DENSE_INDEX = IndexKind(_PLACE, build, DenseIndex)


def index_with_encoder(encoder: str) -> IndexKind:
    """A named encoder has its own index, so that trying one leaves the dense index alone."""
    identity = str(sorted(checksums(Path(encoder)).items())) if Path(encoder).is_dir() else encoder
    name = f"index/dense-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    place = Kind(name, "dialogkit chat --using dense:ENCODER")
    return IndexKind(
        place, lambda corpus, draft, progress: build(corpus, draft, progress, encoder, place), DenseIndex
    )
