"""Builds and opens an index of any kind, and never lets an old one meet new pairs.

A kind is a module with `build(corpus, draft, progress)` and `load(corpus, artifact)`. If it depends on more
than the pairs, it also has `inputs(workspace)`, which gives the fingerprints of the rest.
"""

import logging
from importlib import import_module
from types import ModuleType

from dialogkit.corpus.store import Corpus
from dialogkit.errors import DialogkitError
from dialogkit.progress import Progress, silent
from dialogkit.retrieval.index import Index
from dialogkit.workspace import Artifact, Kind, Location

log = logging.getLogger(__name__)

_MODULES = {
    "tfidf": "dialogkit.retrieval.tfidf",
    "dense": "dialogkit.retrieval.dense",
    "rae": "dialogkit.paraphrase.index",
}


def build_index(
    workspace: Location = None, kind: str = "tfidf", progress: Progress = silent, *, encoder: Location = None
) -> Artifact:
    """Index the workspace's pairs by their queries. `kind` is "tfidf", "dense" or "rae".

    `encoder` is a dense index's sentence encoder, by name or folder; by default, the one that it had before.
    """
    if encoder and kind != "dense":
        raise DialogkitError(f"A {kind} index has no encoder. Leave the encoder out, or add: --kind dense")
    corpus = Corpus(workspace)
    _build(corpus, kind, progress, **({"encoder": encoder} if encoder else {}))
    return corpus.workspace.open(index_place(kind), verify=False)


def open_index(corpus: Corpus, kind: str = "tfidf", progress: Progress = silent) -> Index:
    """An index that is missing or stale is built first."""
    workspace, place, inputs = corpus.workspace, index_place(kind), _inputs(corpus, kind)
    if workspace.is_fresh(place, inputs):
        artifact = workspace.open(place)
        if artifact.inputs == inputs:  # another command may have replaced it since
            return _load(corpus, kind, artifact)
    with workspace.lock(place, wait=True):
        if not workspace.is_fresh(place, inputs):
            reason = "it is out of date" if workspace.has(place) else "there is none yet"
            log.info("Building the %s index, as %s.", kind, reason)
            _build(corpus, kind, progress)
        return _load(corpus, kind, workspace.open(place))


def index_place(kind: str) -> Kind:
    return Kind(f"index/{kind}", f"dialogkit build-index --kind {kind}")


def _build(corpus: Corpus, kind: str, progress: Progress, **options: object) -> None:
    inputs = _inputs(corpus, kind)
    with corpus.workspace.write(index_place(kind)) as draft:
        draft.inputs = inputs
        _module(kind).build(corpus, draft, progress, **options)
        draft.counts["pairs"] = len(corpus)


def _load(corpus: Corpus, kind: str, artifact: Artifact) -> Index:
    index: Index = _module(kind).load(corpus, artifact)
    return index


def _inputs(corpus: Corpus, kind: str) -> dict[str, str]:
    module = _module(kind)
    others = module.inputs(corpus.workspace) if hasattr(module, "inputs") else {}
    return {"pairs": corpus.artifact.fingerprint, **others}


def _module(kind: str) -> ModuleType:
    if kind not in _MODULES:
        raise DialogkitError(f"There is no index of kind {kind!r}. Choose from: {', '.join(_MODULES)}.")
    return import_module(_MODULES[kind])
