"""The paraphrase model on MSRP, with each of its options."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

import dialogkit
from dialogkit.paraphrase.classifier import fit_classifier
from dialogkit.paraphrase.labels import read_labelled
from dialogkit.paraphrase.trees import SPACY_MODEL
from tests.benchmarks.common import print_table, real_data
from tests.benchmarks.paraphrase_setup import own_workspace


def cross_validated(workspace, path):
    """Five folds of the classifier. The autoencoder sees no labels, so it is trained once."""
    model, labelled = dialogkit.ParaphraseModel.load(workspace), read_labelled(path)
    bank, features = model.sentences.encode(labelled.texts), model.features
    right = 0
    for kept, held in StratifiedKFold(5, shuffle=True, random_state=0).split(labelled.pairs, labelled.labels):
        fitted = fit_classifier(
            features.of_pairs(bank, labelled.pairs[kept]), labelled.labels[kept], features.pool_size
        )
        said = fitted.probabilities(features.of_pairs(bank, labelled.pairs[held]), np.zeros(len(held), bool))
        right += np.sum((said > 0.5) == labelled.labels[held])
    return right / len(labelled.labels)


def main():
    train, test = (real_data() / f"paraphrase/msrp/msr_paraphrase_{part}.txt" for part in ("train", "test"))

    def row(name, workspace, **options):
        known = dialogkit.train_rae(workspace, train=train, **options).counts["known_words"]
        report = dialogkit.evaluate_paraphrases(test, workspace)
        figures = (cross_validated(workspace, train), report.accuracy, report.f1)
        return name, f"{known:.0%}", *(f"{100 * figure:.1f}" for figure in figures)

    def rows(folder):
        yield row("default", folder)
        yield row("`--no-numbers`", folder, numbers=False)
        yield row("`--no-coverage`", folder, coverage=False)
        yield row("`--no-coverage --no-numbers`", folder, coverage=False, numbers=False)
        yield row("`--no-unfolding`", folder, unfolding=False)
        if find_spec(SPACY_MODEL):
            yield row("`--parser spacy`", folder, parser="spacy")
        yield row(
            "`--vectors`, GloVe 50",
            folder,
            vectors=real_data() / "formats/glove/glove.6B.50d-relativized.txt",
        )
        (folder / "turns").symlink_to(own_workspace() / "turns")
        for method in ("word2vec", "ranking"):
            dialogkit.train_vectors(folder, method=method, epochs=1)
            yield row(f"`train vectors --method {method} --epochs 1`", folder)

    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ("Model", "Words with a vector", "Training file, 5 folds", "Test accuracy", "Test F1"),
            list(rows(Path(folder))),
        )


if __name__ == "__main__":
    main()
