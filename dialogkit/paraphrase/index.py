"""Search by the paraphrase model: of every query in a small corpus, and of a shortlist in a large one."""

from collections.abc import Iterator

import numpy as np

from dialogkit.arrays import Flags, Floats, load_array
from dialogkit.corpus.store import Corpus
from dialogkit.errors import DialogkitError
from dialogkit.paraphrase.model import RAE, ParaphraseModel
from dialogkit.paraphrase.sentences import Bank
from dialogkit.progress import Progress
from dialogkit.retrieval.dense_search import Lines, Neighbours
from dialogkit.retrieval.index import Match
from dialogkit.text import words
from dialogkit.workspace import Artifact, Draft, Workspace

EXACT_LINES = 12_000  # their nodes take about 10 kB a line
SHORTLIST = 200
_BLOCK_LINES = 2048


def inputs(workspace: Workspace) -> dict[str, str]:
    return {"model": workspace.open(RAE, verify=False).fingerprint}


def build(corpus: Corpus, draft: Draft, progress: Progress) -> None:
    sentences = _model(corpus, draft.inputs).sentences
    lines = Lines.write(corpus, draft.folder)
    everything = np.arange(len(lines))

    def means() -> Iterator[Floats]:
        for start in range(0, len(lines), _BLOCK_LINES):
            progress("Indexing", start, len(lines))
            yield sentences.means(lines.texts(everything[start : start + _BLOCK_LINES]))

    draft.counts = {"lines": len(lines)}
    draft.settings = {"exact": len(lines) <= EXACT_LINES}
    if draft.settings["exact"]:
        bank = sentences.encode(lines.texts(everything), progress)
        np.save(draft.folder / "nodes.npy", bank.nodes)
        np.save(draft.folder / "lengths.npy", bank.lengths)
    else:
        Neighbours.write(draft.folder, means(), sentences.vectors.width)


class RaeIndex:
    def __init__(self, corpus: Corpus, artifact: Artifact) -> None:
        self.model = _model(corpus, artifact.inputs)
        self._lines = Lines(corpus, artifact.folder)
        self._stored: Bank | Neighbours
        if artifact.settings["exact"]:
            arrays = (load_array(artifact.folder / name) for name in ("lengths.npy", "nodes.npy"))
            self._stored = Bank(self._lines.texts(np.arange(len(self._lines))), *arrays)
        else:
            self._stored = Neighbours(artifact.folder)

    def search(self, text: str, limit: int = 1, allowed: Flags | None = None) -> list[Match]:
        if not words(text):
            return []
        among = self._lines.with_any(allowed)
        if isinstance(self._stored, Bank):
            lines = np.arange(len(self._lines)) if among is None else among
            scores = self.model.score(text, self._stored)[lines]
        else:
            mean = self.model.sentences.means([text])[0]
            lines, _ = self._stored.nearest(mean, max(SHORTLIST, limit), among)
            scores = self.model.score(text, self._lines.texts(lines))
        return self._lines.matches(lines, scores, limit, allowed)


load = RaeIndex


def _model(corpus: Corpus, expected: dict[str, str]) -> ParaphraseModel:
    model = ParaphraseModel.load(corpus.workspace)
    if model.fingerprint != expected["model"]:
        raise DialogkitError("Another command has just replaced the paraphrase model. Try again.")
    return model
