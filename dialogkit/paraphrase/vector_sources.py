"""`train vectors`, and the choice of word vectors for the paraphrase model."""

import logging
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dialogkit.corpus.corrected_turns import CorrectedTurns
from dialogkit.encoders.word_vectors import WordVectors, read_vectors
from dialogkit.errors import DialogkitError
from dialogkit.paraphrase import defaults
from dialogkit.paraphrase.autoencoder import unit
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats
from dialogkit.storage.workspace import Artifact, Kind, Location, Workspace
from dialogkit.text import words

if TYPE_CHECKING:
    from dialogkit.encoders.sentences import Encoder

log = logging.getLogger(__name__)

VECTORS = Kind("models/vectors", "dialogkit train vectors")
MAX_TURNS = 2_000_000
MODEL_WIDTH = 100

# From centred vectors and their main directions to a better projection of them.
Tuner = Callable[[WordVectors, Floats], Floats]


def train_vectors(
    workspace: Location = None,
    *,
    method: defaults.VectorMethod = defaults.VECTOR_METHOD,
    vectors: str | Path | None = None,
    width: int = defaults.VECTOR_WIDTH,
    epochs: int = defaults.VECTOR_EPOCHS,
    seed: int = 0,
    progress: Progress = silent,
) -> Artifact:
    """Train word vectors on the workspace's turns, or take those of the file `vectors`."""
    if method not in ("word2vec", "ranking"):
        raise DialogkitError(f"There is no method {method!r}. Choose word2vec or ranking.")
    workspace = Workspace(workspace)
    source = Path(vectors) if vectors else CorrectedTurns(workspace)
    with workspace.write(VECTORS) as draft:
        if isinstance(source, Path):
            result = read_vectors(source)
            draft.settings = {"source": source.name}
        else:
            sentences = _sentences(source, progress)
            if method == "ranking":
                from dialogkit.paraphrase.ranking_vectors import train_ranking_vectors

                result = train_ranking_vectors(sentences, width, epochs=epochs, seed=seed, progress=progress)
            else:
                from dialogkit.encoders.word2vec import train_word2vec

                result = train_word2vec(sentences, width, epochs=epochs, seed=seed, progress=progress)
            draft.inputs = source.inputs
            draft.settings = {"source": method, "epochs": epochs, "seed": seed}
        result.save(draft.folder)
        draft.counts = {"words": len(result.words), "width": result.width}
    return workspace.open(VECTORS, verify=False)


def stored_vectors(
    workspace: Workspace, file: str | Path | None, encoder: str | Path | None
) -> tuple[WordVectors, str] | None:
    """A file's, or those of `train vectors` unless an encoder is named; and which."""
    if file and encoder:
        raise DialogkitError("Word vectors come from one place. Give --vectors or --encoder, not both.")
    if file:
        return _standardised(read_vectors(Path(file))), Path(file).name
    if encoder or not workspace.has(VECTORS):
        return None
    artifact = workspace.open(VECTORS)
    log.info("Using the word vectors in %s. Give --encoder for a pretrained model's.", artifact.folder.parent)
    return _standardised(WordVectors.load(artifact.folder)), artifact.settings["source"]


def encoder_vectors(
    encoder: Encoder, needed: Iterable[str], progress: Progress, tune: Tuner | None = None
) -> WordVectors:
    """Each word's input embedding plus its vector as a sentence. The sum is best at synonyms."""
    whole_words = (piece for piece in encoder.tokenizer.get_vocab() if words(piece) == [piece])
    vocabulary = sorted({*whole_words, *needed} - {""})
    tables = encoder.word_vectors(vocabulary), encoder.embed(vocabulary, progress)
    inputs, outputs = (unit(table - table.mean(0)) for table in tables)
    # A dense layer on top may give sentences another width.
    return _standardised(
        WordVectors(vocabulary, inputs + outputs if inputs.shape == outputs.shape else outputs), tune
    )


def _standardised(vectors: WordVectors, tune: Tuner | None = None) -> WordVectors:
    """Centred, cut to their main directions, and at unit length like the phrases they are compared with."""
    centred = vectors.table - vectors.table.mean(0)
    if tune or vectors.width > MODEL_WIDTH:
        directions = np.linalg.eigh(centred.T @ centred)[1][:, -MODEL_WIDTH:]
        centred = centred @ (tune(WordVectors(vectors.words, centred), directions) if tune else directions)
    usable = np.flatnonzero(np.abs(centred).max(1) > 1e-9)
    if not len(usable):
        raise DialogkitError("All the word vectors are the same. Give --vectors a file of trained vectors.")
    return WordVectors([vectors.words[row] for row in usable], unit(centred[usable]))


def _sentences(turns: CorrectedTurns, progress: Progress) -> list[list[str]]:
    total = turns.artifact.counts["turns"]
    stride = max(1, -(-total // MAX_TURNS))
    sentences: list[list[str]] = []
    for batch in turns.batches():
        progress("Reading turns", len(sentences) * stride, total)
        sentences += [list(map(sys.intern, words(text))) for text in batch["text"][::stride].to_pylist()]
    return sentences
