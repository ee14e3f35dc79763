"""The paraphrase model one node, one window and one pair at a time: the oracle for tests and benchmarks."""

import math

import numpy as np
from scipy.spatial.distance import cdist


def row(vectors, word):
    """Of the word, else of its longest known beginning of four letters or more, else -1."""
    stems = [known for known in vectors.words if len(known) >= 4 and word.startswith(known)]
    if word in vectors.rows or any(map(str.isdigit, word)) or not stems:
        return vectors.rows.get(word, -1)
    return vectors.rows[max(stems, key=len)]


def parent(weights, left, right):
    vector = np.tanh(np.concatenate([left, right]) @ weights.encoder + weights.encoder_bias)
    return vector / np.linalg.norm(vector)


def children(weights, vector):
    return np.split(np.tanh(vector @ weights.decoder + weights.decoder_bias), 2)


def error(weights, left, right):
    decoded = children(weights, parent(weights, left, right))
    return np.sum((left - decoded[0]) ** 2) + np.sum((right - decoded[1]) ** 2)


def nodes(weights, words, tree):
    """The vector of each span: the words, then the phrases."""
    found = {(place, place + 1): word for place, word in enumerate(words)}
    for start, split, end in tree:
        found[start, end] = parent(weights, found[start, split], found[split, end])
    return found


def tree_error(weights, words, tree, unfolding):
    found = nodes(weights, words, tree)
    splits = {(start, end): split for start, split, end in tree}

    def unfold(vector, start, end):
        if end - start == 1:
            return np.sum((vector - words[start]) ** 2)
        left, right = children(weights, vector)
        return unfold(left, start, splits[start, end]) + unfold(right, splits[start, end], end)

    if unfolding:
        return sum(unfold(found[start, end], start, end) for start, _, end in tree)
    return sum(error(weights, found[start, split], found[split, end]) for start, split, end in tree)


def greedy_tree(weights, words):
    phrases = [(place, place + 1, word) for place, word in enumerate(words)]
    tree = []
    while len(phrases) > 1:
        best = min(range(len(phrases) - 1), key=lambda at: error(weights, phrases[at][2], phrases[at + 1][2]))
        (start, split, left), (_, end, right) = phrases[best : best + 2]
        phrases[best : best + 2] = [(start, end, parent(weights, left, right))]
        tree.append((start, split, end))
    return sorted(tree, key=lambda phrase: (phrase[2], -phrase[0]))


def pool(matrix, size):
    for axis in (0, 1):
        matrix = matrix.repeat(math.ceil(size / matrix.shape[axis]), axis)
    # array_split gives the remainder to the first windows, and Socher et al. to the last.
    bands = np.array_split(matrix[::-1, ::-1], size)
    return np.array([np.minimum.reduceat(band.min(0), _starts(band.shape[1], size)) for band in bands])[
        ::-1, ::-1
    ]


def _starts(length, size):
    return [window * (length // size) + min(window, length % size) for window in range(size)]


def number_features(first, second):
    return [first == second, bool(first & second), first < second or second < first]


def coverage(cosines):
    """How well the rows' sentence is covered by the columns'."""
    rows, columns = cosines.shape
    best = cosines.max(1)
    found = np.clip((best - 0.9) / 0.1, 0, 1).sum()
    measures = [np.maximum(best, floor).mean() for floor in (0, 0.25, 0.4, 0.6)]
    measures += [math.log(1 + found), math.log(1 + rows - found)]
    for width in (min(3, rows), min(5, rows)):
        measures.append(np.convolve(best, np.ones(width) / width, "valid").min())
    moved = np.abs((np.arange(rows)[:, None] + 0.5) / rows - (np.arange(columns) + 0.5) / columns)
    measures.append((cosines - moved).max(1).mean())
    for run in (min(length, rows, columns) for length in (2, 3, 4)):
        shifted = [cosines[at : rows - run + 1 + at, at : columns - run + 1 + at] for at in range(run)]
        measures.append(np.min(shifted, 0).max(1).mean())
    return measures


def probability(model, first_bank, first_row, second_bank, second_row):
    """Of two sentences that are already encoded."""
    if first_bank.wordings[first_row] == second_bank.wordings[second_row]:
        return 1.0
    first, second = first_bank.nodes_of(first_row), second_bank.nodes_of(second_row)
    others = []
    if model.features.numbers:
        others += number_features(first_bank.numbers[first_row], second_bank.numbers[second_row])
    if model.features.coverage:
        cosines = first[: first_bank.lengths[first_row]] @ second[: second_bank.lengths[second_row]].T
        others += np.sort([coverage(cosines), coverage(cosines.T)], 0).ravel().tolist()
        others.append(first_bank.means[first_row] @ second_bank.means[second_row])
    classifier = model.classifier
    pooled = pool(cdist(first, second), model.features.pool_size)
    paraphrase = (
        np.sum(classifier.pooled_weights * pooled) + classifier.other_weights @ others + classifier.bias[0]
    )
    return math.exp(paraphrase) / (math.exp(paraphrase) + math.exp(0))
