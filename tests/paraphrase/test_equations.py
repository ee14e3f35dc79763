"""The batched model against the plain one."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from dialogkit.paraphrase import classifier, features
from dialogkit.paraphrase.autoencoder import Forest, unit
from dialogkit.paraphrase.autoencoder_training import TrainableAutoencoder
from dialogkit.paraphrase.ranking_vectors import GRAM, GramScorer
from dialogkit.paraphrase.sentences import numbers
from dialogkit.paraphrase.trees import leaves, split_by_depth
from tests.paraphrase import plain

lengths = st.lists(st.integers(1, 9), min_size=1, max_size=5)
seeds = st.integers(0, 1000)
AWKWARD = [
    "Goat.",
    "...",
    "It costs 1,200 or 3.5.",
    "1200",
    "Zyxxq 3.5 and 7",
    "no no no no no",
    "word " * 90,
]


def network(seed):
    made = TrainableAutoencoder(6, seed)
    generator = torch.Generator().manual_seed(seed)
    for parameter in made.parameters():
        parameter.data.normal_(0, 0.5, generator=generator)
    return made


def sentences(lengths, seed, width=6):
    generator = np.random.default_rng(seed)
    words = [unit(generator.normal(size=(length, width)).astype(np.float32)) for length in lengths]
    return words, [split_by_depth(generator.random(length - 1)) for length in lengths]


@given(lengths, seeds)
def test_a_forest_is_encoded_as_each_tree_would_be(lengths, seed):
    weights, (words, trees) = network(seed).weights(), sentences(lengths, seed)
    expected = [
        node for pair in zip(words, trees, strict=True) for node in plain.nodes(weights, *pair).values()
    ]
    assert len(expected) == sum(2 * length - 1 for length in lengths)
    np.testing.assert_allclose(weights.encode(np.vstack(words), Forest(trees)), expected, atol=1e-4)


@given(lengths, seeds, st.booleans())
def test_the_training_error_is_the_sum_over_trees(lengths, seed, unfolding):
    trainable, (words, trees) = network(seed), sentences(lengths, seed)
    expected = sum(
        plain.tree_error(trainable.weights(), *pair, unfolding) for pair in zip(words, trees, strict=True)
    )
    error = trainable.error(torch.from_numpy(np.vstack(words)), Forest(trees), unfolding=unfolding)
    assert error.item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("unfolding", [False, True])
def test_the_gradient_reaches_through_whole_trees(unfolding):
    trainable, (words, trees) = network(0).double(), sentences([1, 4, 7], 0)
    trainable.error(
        torch.from_numpy(np.vstack(words)).double(), Forest(trees), unfolding=unfolding
    ).backward()
    weights, errors = trainable.weights(), []
    for change in (1e-6, -2e-6):
        weights.encoder[2, 3] += change
        errors.append(
            sum(plain.tree_error(weights, *pair, unfolding) for pair in zip(words, trees, strict=True))
        )
    assert trainable.encoder.grad[2, 3].item() == pytest.approx((errors[0] - errors[1]) / 2e-6, rel=1e-4)


@given(lengths, seeds)
def test_greedy_trees_join_the_best_reconstructed_neighbours(lengths, seed):
    weights, (words, _) = network(seed).weights(), sentences(lengths, seed)
    expected = [plain.greedy_tree(weights, sentence) for sentence in words]
    assert weights.greedy_trees(np.vstack(words), np.array(lengths)) == expected


@given(st.integers(1, 50), st.integers(1, 50), st.integers(1, 16))
def test_pooling_keeps_the_least_distance_of_each_window(rows, columns, size):
    (first, second), _ = sentences([rows, columns], size)
    pooled = features.pooled_distances(first @ second.T, size)
    np.testing.assert_allclose(pooled, plain.pool(cdist(first, second), size), atol=1e-4)


def test_the_last_windows_take_the_remainder():
    matrix = np.arange(25, 0, -1).reshape(5, 5)
    assert plain.pool(matrix, 2).tolist() == [[19, 16], [4, 1]]
    assert plain.pool(np.array([[7]]), 2).tolist() == [[7, 7], [7, 7]]


def test_numbers_are_read_whole():
    assert numbers("In 1998, it cost $2.5 billion or 1,200.") == {"1998", "2.5", "1200"}


@pytest.mark.parametrize("line", [*AWKWARD, "Has anybody seen the goat this morning?"])
def test_scoring_a_line_against_all_is_a_loop_over_pairs(model, pairs, line):
    texts = AWKWARD + [pair.query for pair in pairs[:40]]
    query, bank = model.sentences.encode([line]), model.sentences.encode(texts)
    expected = [plain.probability(model, query, 0, bank, row) for row in range(len(texts))]
    np.testing.assert_allclose(model.score(line, texts), expected, rtol=5e-3)
    np.testing.assert_allclose(model.score_pairs([(line, text) for text in texts]), expected, rtol=5e-3)
    np.testing.assert_allclose(model.score_pairs([(text, line) for text in texts]), expected, rtol=5e-3)


def test_a_sentence_is_encoded_alike_in_any_company(model):
    together = model.sentences.encode(AWKWARD)
    for row, text in enumerate(AWKWARD):
        np.testing.assert_allclose(
            model.sentences.encode([text]).nodes_of(0), together.nodes_of(row), atol=1e-5
        )
        rarity = [model.sentences.rarity[plain.row(model.sentences.vectors, word)] for word in leaves(text)]
        mean = rarity @ together.nodes_of(row)[: len(rarity)]
        np.testing.assert_allclose(together.means[row], mean / np.linalg.norm(mean), atol=1e-5)


def test_the_folded_weights_are_a_regression_on_standardised_features(model, pairs):
    bank = model.sentences.encode([pair.query for pair in pairs[:14]])
    rows = np.array(list(combinations(range(14), 2)))
    labels = bank.lengths[rows].sum(1) + np.arange(len(rows)) % 5 > np.median(bank.lengths) * 2
    small = replace(model.features, pool_size=3, numbers=False, coverage=False)
    fitted = classifier.fit_classifier(small.of_pairs(bank, rows), labels, 3)

    pooled = [plain.pool(cdist(*map(bank.nodes_of, pair)), 3) for pair in rows]
    scaled = StandardScaler().fit_transform([(cells + cells.T)[np.triu_indices(3)] for cells in pooled])
    scaled *= classifier.POOLED_SCALE
    reference = LogisticRegression(alpha=classifier.PENALTY, tol=1e-9).fit(scaled, labels)
    found = fitted.probabilities(small.of_pairs(bank, rows), np.zeros(len(rows), bool))
    assert np.ptp(found) > 0.005
    np.testing.assert_allclose(found, reference.predict_proba(scaled)[:, 1], atol=2e-4)


def test_the_ranking_loss_is_the_margin_of_section_3_1():
    torch.manual_seed(0)
    scorer = GramScorer(9, 4)
    for parameter in scorer.parameters():
        parameter.data.normal_()
    grams, noise = torch.randint(9, (30, GRAM)), torch.randint(9, (30,))

    def score(gram):
        return scorer.score(torch.cat([scorer.table.weight[word] for word in gram])).item()

    losses = [
        max(0, 1 - score(gram) + score([*gram[:-1], word])) for gram, word in zip(grams, noise, strict=True)
    ]
    assert 0 in losses
    assert scorer(grams, noise).item() == pytest.approx(np.mean(losses), rel=1e-4)
