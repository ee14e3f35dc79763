"""`train rae`: word vectors, then the autoencoder, then the classifier."""

import logging
from dataclasses import asdict
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from dialogkit.corpus.store import Corpus
from dialogkit.corpus.training_record import TrainingRecord
from dialogkit.encoders.sentences import Encoder
from dialogkit.encoders.usage import DEFAULT_ENCODER, EncoderUnavailableError
from dialogkit.encoders.vocabulary import count_words
from dialogkit.errors import DialogkitError
from dialogkit.paraphrase import defaults
from dialogkit.paraphrase.autoencoder_training import TrainableAutoencoder, train_autoencoder
from dialogkit.paraphrase.classifier import fit_classifier
from dialogkit.paraphrase.distillation import distil_projection
from dialogkit.paraphrase.encoder_labels import SIMILAR_ODDS, pairs_by_encoder
from dialogkit.paraphrase.features import Features
from dialogkit.paraphrase.labels import Labelled, PairFinder, mine_labels, pairs_by_wordnet, read_labelled
from dialogkit.paraphrase.model import RAE, ParaphraseModel
from dialogkit.paraphrase.sampling import sample_pairs
from dialogkit.paraphrase.sentences import SentenceEncoder, word_rarity
from dialogkit.paraphrase.trees import leaves, letters, read_bracketed
from dialogkit.paraphrase.vector_sources import VECTORS, encoder_vectors, stored_vectors
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats
from dialogkit.storage.workspace import Artifact, Location, Workspace

log = logging.getLogger(__name__)

# Distilled vectors also cover the corpus's commonest words, as counted in this many queries.
_COMMON_WORDS, _COUNTED_QUERIES = 25_000, 200_000


def train_rae(
    workspace: Location = None,
    *,
    train: str | Path | None = None,
    vectors: str | Path | None = None,
    encoder: str | Path | None = None,
    parser: defaults.Parser = defaults.PARSER,
    trees: str | Path | None = None,
    unfolding: bool = True,
    numbers: bool = True,
    coverage: bool = True,
    pool_size: int = defaults.POOL_SIZE,
    pairs: int = defaults.TRAINING_PAIRS,
    labels: defaults.LabelSource | None = None,
    alpha: float | None = None,
    steps: int = defaults.AUTOENCODER_STEPS,
    seed: int = 0,
    progress: Progress = silent,
) -> Artifact:
    """Train the paraphrase model on the labelled file `train`, else on labels mined from `pairs` queries.

    `labels` come from the encoder if it gives the word vectors and there is no `alpha`, else from WordNet.
    Where it gives both, the word vectors are fitted to its vectors of the queries.
    """
    if parser not in ("greedy", "spacy"):
        raise DialogkitError(f"There is no parser {parser!r}. Choose greedy or spacy.")
    if labels not in (None, "encoder", "wordnet"):
        raise DialogkitError(f"Labels cannot come from {labels!r}. Choose encoder or wordnet.")
    if labels == "encoder" and alpha is not None:
        raise DialogkitError("--alpha shapes WordNet's labels, not the encoder's. Drop it or --labels.")
    workspace = Workspace(workspace)
    given_trees = read_bracketed(Path(trees)) if trees else {}
    source = _read_both_classes(Path(train)) if train else Corpus(workspace)
    stored, pretrained = stored_vectors(workspace, vectors, encoder), cache(partial(_load_encoder, encoder))

    @cache  # the labels and the word vectors learn from the same lines
    def line_vectors(*texts: str) -> Floats:
        return pretrained().embed(texts, progress)

    with workspace.write(RAE) as draft:
        if isinstance(source, Corpus):
            sample = sample_pairs(source, "train", pairs, seed)
            TrainingRecord.of_pairs(source, sample).save(draft)
            queries = source.text.take(source.query[sample])
            find_pairs: PairFinder
            if labels == "encoder" or not (labels or stored or alpha is not None):
                find_pairs = partial(pairs_by_encoder, lambda texts: line_vectors(*texts))
                draft.settings = {"pairs": pairs, "labels": "encoder"}
            else:
                alpha = defaults.ALPHA if alpha is None else alpha
                find_pairs = partial(pairs_by_wordnet, alpha, progress=progress)
                draft.settings = {"pairs": pairs, "labels": "wordnet", "alpha": alpha}
            labelled = mine_labels(queries, find_pairs, seed)
            draft.inputs = {"pairs": source.artifact.fingerprint}
        else:
            labelled = source
            TrainingRecord.of_paraphrases(labelled.text_pairs()).save(draft)
        if given_trees:
            matched = sum(letters(text) in given_trees for text in labelled.texts)
            level = logging.INFO if matched else logging.WARNING
            log.log(level, "%s has trees for %d of the %d sentences.", trees, matched, len(labelled.texts))

        words = [leaves(text) for text in labelled.texts]
        by_encoder = draft.settings.get("labels") == "encoder"
        needed, tune = list(chain.from_iterable(words)), None
        if isinstance(source, Corpus) and by_encoder and not stored:
            needed += _common_words(source, seed)
            teacher = line_vectors(*labelled.texts)
            tune = partial(
                distil_projection, sentences=words, line_vectors=teacher, seed=seed, progress=progress
            )
        table, vectors_name = stored or (
            encoder_vectors(pretrained(), needed, progress, tune),
            Path(encoder or DEFAULT_ENCODER).name,
        )
        distilled = tune is not None
        network = TrainableAutoencoder(table.width, seed)
        sentences = SentenceEncoder(
            table, word_rarity(table, words), network.weights(), parser, given_trees, stems=distilled
        )
        parsed = sentences.parse(labelled.texts, progress)
        errors = train_autoencoder(
            network, sentences, words, parsed, steps=steps, unfolding=unfolding, seed=seed, progress=progress
        )

        features = Features(pool_size, numbers, coverage)
        bank = sentences.encode(labelled.texts, progress, parsed)
        progress("Training the classifier", 0, None)
        classifier = fit_classifier(features.of_pairs(bank, labelled.pairs), labelled.labels, pool_size)
        if by_encoder:  # at even odds, the best of thousands of lines would always pass for a paraphrase
            classifier.bias += np.log(SIMILAR_ODDS)
        ParaphraseModel(sentences, features, classifier).save(draft)

        draft.settings |= {"vectors": vectors_name, "distilled": distilled, "parser": parser}
        draft.settings |= {"unfolding": unfolding, "steps": steps, "seed": seed, **asdict(features)}
        draft.counts = {
            "sentences": len(labelled.texts),
            "similar": int(labelled.labels.sum()),
            "dissimilar": int((~labelled.labels).sum()),
            "known_words": float(np.mean([word in table.rows for word in chain.from_iterable(words)])),
            "first_error": errors[0] if errors else None,
            "last_error": errors[-1] if errors else None,
        }
    return workspace.open(RAE, verify=False)


def _common_words(corpus: Corpus, seed: int) -> list[str]:
    queries = corpus.text.take(corpus.query[sample_pairs(corpus, "train", _COUNTED_QUERIES, seed)])
    return list(islice(count_words(map(leaves, queries)), _COMMON_WORDS))


def _load_encoder(name: str | Path | None) -> Encoder:
    try:
        return Encoder.load(name or DEFAULT_ENCODER).frozen()
    except EncoderUnavailableError as error:
        raise EncoderUnavailableError(f"{error} Or do without it: {VECTORS.command}") from error


def _read_both_classes(path: Path) -> Labelled:
    labelled = read_labelled(path)
    if len(set(labelled.labels)) < 2:
        raise DialogkitError(
            f"Every pair in {path} is labelled {int(labelled.labels[0])}. Give pairs of both kinds."
        )
    return labelled
