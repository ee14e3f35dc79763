"""How often each selector finds a reworded line, and the paper's evaluation on the real scripts."""

import tempfile
from pathlib import Path

import numpy as np

from dialogkit import Corpus, ParaphraseModel, open_index, paraphrase_protocol, train_rae
from dialogkit.evaluation.paraphrase import MEASURES
from dialogkit.paraphrase.cascade import Cascade
from dialogkit.paraphrase.defaults import TEST_PAIRS, TRAINING_PAIRS
from dialogkit.paraphrase.trees import leaves
from dialogkit.text import words
from tests.benchmarks.common import dialogkit, print_table
from tests.benchmarks.paraphrase_setup import imported, own_workspace, reworded_lines, stored_among_queries

MIN_SIMILARITY = 0.2  # the paper gives no threshold
MEAN_WORDS = "mean words alone"
# Options of `train rae`, and what searches with that model. The default is last, and stays in the workspace.
TRAININGS = {
    "--labels wordnet": ["rae"],
    "--no-coverage": ["rae"],
    "--pool-size 1": ["rae"],
    "": ["rae", MEAN_WORDS, "cascade", "tfidf", "dense"],
}


def first_ten(corpus, name):
    """A function from a line to the pairs that are found for it."""
    if name == MEAN_WORDS:
        means = ParaphraseModel.load(corpus.workspace).sentences.means
        stored = means([leaves(query) for query in corpus.text.take(corpus.query)])
        return lambda line: np.argsort(-stored @ means([leaves(line)])[0], kind="stable")[:10].tolist()
    index = Cascade.open(corpus) if name == "cascade" else open_index(corpus, name)
    return lambda line: [match.pair for match in index.search(line, 10)]


def rewordings(workspace, folder):
    reworded, rows = reworded_lines(), []
    for number, (options, names) in enumerate(TRAININGS.items()):
        cost = dialogkit("train", "rae", *options.split(), "-w", workspace)
        print(f"train rae {options}: {cost.cpu_seconds:.0f} CPU seconds, {cost.megabytes:.0f} MB\n")
        corpus = stored_among_queries(workspace, TRAINING_PAIRS, folder / str(number))
        for name in names:
            find, hits = first_ten(corpus, name), np.zeros((len(reworded), 10), bool)
            for row, (original, paraphrase) in zip(hits, reworded, strict=True):
                for rank, pair in enumerate(find(paraphrase)):
                    row[rank] = words(corpus.pair(pair).query) == words(original)
            rows.append((name, options, f"{hits[:, 0].mean():.1%}", f"{hits.any(1).mean():.1%}"))
    print_table(("Selector", "Trained with", "Original first", "Among the first 10"), rows)


def papers_protocol(workspace, folder):
    """As the paper has it: pairs that pass the WordNet filter, split at random."""
    corpus = Corpus(workspace)
    filtered = np.flatnonzero(corpus.similarity >= np.float32(MIN_SIMILARITY))
    pairs = map(
        corpus.pair, np.random.default_rng(0).choice(filtered, TRAINING_PAIRS + TEST_PAIRS, replace=False)
    )
    table = [
        (pair.query, pair.response, "test" if n < TEST_PAIRS else "train") for n, pair in enumerate(pairs)
    ]
    imported([("query", "response", "split"), *table], folder)
    rows = []
    for labels in ("wordnet", "encoder"):
        train_rae(folder, labels=labels)
        for case in paraphrase_protocol(folder).cases:
            cells = (
                f"{case.scores[by]['tfidf']:.3f} / {case.scores[by]['rae']:.3f} ±{case.margins[by]:.3f}"
                for by in MEASURES
            )
            rows.append((labels, case.case, case.examples, *cells))
    print_table(("Labels", "Case", "Queries", *(f"tfidf / rae, by {measure}" for measure in MEASURES)), rows)


if __name__ == "__main__":
    shared = own_workspace()
    with tempfile.TemporaryDirectory() as scratch:
        rewordings(shared, Path(scratch))
        papers_protocol(shared, Path(scratch) / "paper")
