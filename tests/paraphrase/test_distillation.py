import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dialogkit
from dialogkit import ParaphraseModel
from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.paraphrase.autoencoder import unit
from dialogkit.paraphrase.distillation import distil_projection
from dialogkit.progress import silent
from dialogkit.text import words


def test_synonyms_that_no_training_line_holds_are_brought_together():
    generator = np.random.default_rng(0)
    # Words 2n and 2n + 1 mean the same. Half of a vector is meaning, and half is noise that hides it.
    meanings = unit(generator.normal(size=(200, 8))).repeat(2, 0)
    table = np.hstack([meanings, 1.5 * unit(generator.normal(size=(400, 8)))]).astype(np.float32)
    lines = generator.integers(300, size=(2000, 3))
    start = np.eye(16, dtype=np.float32)
    tuned = distil_projection(
        WordVectors(list(map(str, range(400))), table),
        start / 4,
        [[*map(str, line), "unknown"] for line in lines],
        unit(meanings[lines].sum(1)).astype(np.float32),
        seed=0,
        progress=silent,
    )

    def synonyms_found(projection):
        unseen = unit(table[300:] @ projection)
        return np.mean((unseen @ unseen.T - 2 * np.eye(100)).argmax(1) == np.arange(100) ^ 1)

    assert synonyms_found(start) < 0.3
    assert synonyms_found(tuned) > 0.9


def test_a_word_with_no_vector_takes_that_of_its_longest_known_beginning(model):
    known = ["goat", "goatherd", "the", "1234"]
    sentences = replace(model.sentences, vectors=WordVectors(known, model.sentences.vectors.table[-4:]))
    asked = ["goats", "goatherd's", "theory", "12345"]
    assert (sentences.embed([asked]) == sentences.embed([known])).all(1).tolist() == [
        True,
        True,
        False,
        False,
    ]


def test_an_earlier_model_takes_no_beginnings(workspace):
    shutil.copytree(Path(__file__).parents[1] / "faults" / "workspace-format-1", workspace)
    sentences = ParaphraseModel.load().sentences
    known = max(filter(str.isalpha, sentences.vectors.words), key=len)
    assert not np.array_equal(*sentences.embed([[known, known + "zz"]]))


def test_mined_pairs_are_judged_at_the_odds_at_which_they_were_found(rae, tiny_encoder, monkeypatch):
    def odds():
        dialogkit.train_rae(encoder=tiny_encoder, pairs=200, steps=1)
        (chance,) = ParaphraseModel.load().score("Is the soup ready?", ["The goat is missing."])
        return chance / (1 - chance)

    corrected = odds()
    monkeypatch.setattr("dialogkit.paraphrase.training.SIMILAR_ODDS", 1)
    assert odds() / corrected == pytest.approx(15, rel=1e-3)


def test_only_the_encoders_own_labels_change_its_vectors(run, rae, tiny_encoder, pairs):
    corpus = dialogkit.Corpus(rae)
    everything = {
        word for row in np.flatnonzero(corpus.in_split("train")) for word in words(pairs[row].query)
    }
    for labels, distilled in (("encoder", True), ("wordnet", False)):
        options = ("--encoder", tiny_encoder, "--labels", labels, "--pairs", 200, "--steps", 1, "--json")
        assert run("train", "rae", *options).json["distilled"] is distilled
        sentences = ParaphraseModel.load().sentences
        assert sentences.stems is distilled
        assert (everything <= set(sentences.vectors.words)) is distilled
