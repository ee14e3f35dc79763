"""A vector for each distinct turn, for a search by meaning. The dense index has only the pairs' queries."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialogkit.corpus.corrected_turns import CorrectedTurns
from dialogkit.corpus.scope import Scope
from dialogkit.encoders.sentences import Encoder
from dialogkit.progress import Progress
from dialogkit.retrieval.dense import encode_lines
from dialogkit.retrieval.dense_search import Neighbours
from dialogkit.storage.arrays import RaggedWriter, TextColumn
from dialogkit.storage.workspace import Draft, Kind, Workspace

TURN_VECTORS = Kind("index/turns", "dialogkit search --meaning TEXT")


def closest_texts(
    workspace: Workspace,
    turns: CorrectedTurns,
    scope: Scope,
    text: str,
    limit: int,
    encoder: str | Path | None,
    progress: Progress,
) -> dict[str, float]:
    """The texts in `scope` that are closest to `text`, and their cosines."""

    def fill(draft: Draft) -> None:
        with RaggedWriter(draft.folder, "text") as writer:
            writer.append_texts(_distinct([batch["text"] for batch in turns.batches()]))
        texts = TextColumn(draft.folder, "text")
        encode_lines(workspace, TURN_VECTORS, draft, texts, np.arange(len(texts)), progress, encoder)

    if encoder:  # where it is the one that the index has, nothing is encoded again
        with workspace.write(TURN_VECTORS) as draft:
            draft.inputs = turns.inputs
            fill(draft)
    folder = workspace.open_fresh(TURN_VECTORS, turns.inputs, fill).folder
    texts, among = TextColumn(folder, "text"), None
    if scope.scripts is not None or scope.characters is not None:
        held = _distinct([batch["text"].filter(scope.holds(batch)) for batch in turns.batches()])
        among = np.flatnonzero(pc.is_in(texts.to_arrow(), held))
    vector = Encoder.open(folder / "encoder").embed([text])[0]
    rows, cosines = Neighbours(folder).nearest(vector, limit, among)
    return {texts[rows[place]]: round(float(cosines[place]), 4) for place in np.argsort(-cosines)[:limit]}


def _distinct(texts: list[pa.Array]) -> pa.LargeStringArray:
    return pa.chunked_array(texts, pa.string()).cast(pa.large_string()).unique()
