import math
from collections import Counter
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

import dialogkit
from dialogkit import DialogkitError, ParaphraseModel
from dialogkit.corpus import wordnet
from dialogkit.paraphrase import encoder_labels, labels
from dialogkit.paraphrase.autoencoder import unit
from dialogkit.paraphrase.model import RAE
from dialogkit.text import words


@pytest.mark.parametrize(
    "options", [(), ("--no-numbers", "--no-unfolding"), ("--no-coverage", "--pool-size", 4)]
)
def test_a_labelled_file_is_all_that_training_needs(run, train, toy, options):
    trained = train(*options).json
    assert trained["last_error"] < trained["first_error"]
    report = run("evaluate", "rae", "--test", toy / "test.txt", "--json").json
    assert report["examples"] == 80
    assert "was trained on" in run("evaluate", "rae", "--test", toy / "train.txt", status=1).err
    assert report["accuracy"] > 0.85


def test_accuracy_and_f1_are_scikit_learns(run, train, toy):
    train()
    lines = (toy / "test.txt").read_text("utf-8-sig").splitlines()[1:]
    rows = [(number % 3 > 0, *line.split("\t")[3:]) for number, line in enumerate(lines)]
    (toy / "noisy.txt").write_text("".join(f"{label:d}\t1\t2\t{a}\t{b}\n" for label, a, b in rows))
    model = ParaphraseModel.load()
    truth, said = [row[0] for row in rows], [model.score(a, [b])[0] > 0.5 for _, a, b in rows]
    report = run("evaluate", "rae", "--test", toy / "noisy.txt", "--json").json
    assert (report["accuracy"], report["f1"]) == pytest.approx(
        (accuracy_score(truth, said), f1_score(truth, said))
    )


def test_a_seed_fixes_the_model(train):
    fingerprints = []
    for seed in (0, 0, 1):
        train("--seed", seed)
        fingerprints.append(ParaphraseModel.load().fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no labelled pairs"),
        ("1,1,2,a goat,the goat\n", "five columns between tabs"),
        ("1\t1\t2\ta\tb\n\n0\t1\t2\tonly one\n", "line 3: it has 4 filled columns"),
        ("yes\t1\t2\ta\tb\n", "line 1: the label is 'yes'"),
        ("1\t1\t2\ta\tb\n", "is labelled 1"),
    ],
)
def test_a_bad_file_is_named_and_the_last_model_stays(train, toy, content, message):
    train()
    before = ParaphraseModel.load().fingerprint
    (toy / "train.txt").write_text(content)
    error = train(status=1).err
    assert "train.txt" in error
    assert message in error
    assert ParaphraseModel.load().fingerprint == before


def test_one_word_sentences_alone_can_be_trained_on(train, toy):
    (toy / "train.txt").write_text("1\t1\t2\ta\tb\n0\t1\t2\ta\tbx\n")
    train()
    assert ParaphraseModel.load().score("ax", ["bxx", "bx"]).argmax() == 1


def test_a_title_and_windows_habits_change_nothing(toy):
    clean = (toy / "train.txt").read_text("utf-8-sig")
    (toy / "saved.txt").write_bytes(f"My pairs\n\n{clean}\t\t\t\t\n".replace("\n", "\r\n").encode("utf-16"))
    expected = labels.read_labelled(toy / "train.txt").text_pairs()
    assert labels.read_labelled(toy / "saved.txt").text_pairs() == expected
    assert expected[0][0].startswith('"')


def test_each_missing_step_names_its_command(run, toy):
    assert "dialogkit scrape" in run("train", "rae", status=1).err
    assert "dialogkit train rae" in run("evaluate", "rae", "--test", toy / "test.txt", status=1).err


def plain_similarity(texts, pairs, alpha):
    holders = Counter(word for text in texts for word in set(words(text)))
    vectors = [
        {word: count * math.log(len(texts) / holders[word]) for word, count in Counter(words(text)).items()}
        for text in texts
    ]
    cosines = [
        sum(weight * vectors[b].get(word, 0) for word, weight in vectors[a].items())
        / (math.hypot(*vectors[a].values()) * math.hypot(*vectors[b].values()))
        for a, b in pairs
    ]
    semantic = wordnet.similarity([texts[a] for a, _ in pairs], [texts[b] for _, b in pairs])
    return alpha * semantic + (1 - alpha) * np.array(cosines)


@pytest.mark.parametrize("alpha", [0.2, 0.5])
def test_mined_pairs_are_balanced_and_in_their_bands(pairs, alpha):
    mined = labels.mine_labels(
        [pair.query for pair in pairs[:300]], partial(labels.pairs_by_wordnet, alpha), 0
    )
    similarity = plain_similarity(mined.texts, mined.pairs, alpha)
    similar, dissimilar = similarity[mined.labels], similarity[~mined.labels]
    assert len(similar) == len(dissimilar) > 50
    assert 0.7 < similar.min() <= similar.max() < 0.9
    assert 0.2 < dissimilar.min() <= dissimilar.max() < 0.4
    sizes = np.array([len(words(text)) for text in mined.texts])[mined.pairs].min(1)
    assert sizes[mined.labels].mean() == pytest.approx(sizes[~mined.labels].mean(), rel=0.05)


def test_mining_in_blocks_finds_what_the_whole_product_holds(pairs, monkeypatch):
    texts = list(dict.fromkeys(pair.query for pair in pairs[:120]))
    every = np.transpose(np.triu_indices(len(texts), 1))
    similarity = plain_similarity(texts, every, 0.5)
    expected = set(map(tuple, every[(similarity > 0.2) & (similarity < 0.4)]))
    monkeypatch.setattr(labels, "_BLOCK_CELLS", 1000)
    for limit in (10**6, 20):
        monkeypatch.setattr(labels, "MAX_DISSIMILAR", limit)
        _, found = labels.pairs_by_wordnet(0.5, texts, np.random.default_rng(0))
        assert set(map(tuple, found)) <= expected
        assert len(set(map(tuple, found))) == min(limit, len(expected)) >= 20


def test_the_encoders_labels_go_by_meaning_and_include_pairs_that_only_share_words(monkeypatch):
    generator = np.random.default_rng(0)
    # Lines 2n and 2n + 1 mean the same, and lines 50 apart share a word.
    vectors = unit(generator.normal(size=(100, 64)).repeat(2, 0) + generator.normal(0, 0.1, (200, 64)))
    texts = [f"word{number % 50} line{number}" for number in range(200)]
    monkeypatch.setattr(encoder_labels, "_BLOCK_CELLS", 3000)
    similar, dissimilar = encoder_labels.pairs_by_encoder(lambda _: vectors, texts, generator)
    assert len(similar) == 80
    assert (similar[:, 0] ^ 1 == similar[:, 1]).all()
    assert np.not_equal(*(dissimilar // 2).T).all()
    assert np.equal(*(dissimilar % 50).T).mean() == pytest.approx(0.5, abs=0.05)


def test_wordnet_mines_the_labels_when_asked_or_given_a_share(run, rae, tiny_encoder):
    assert dialogkit.Workspace(rae).open(RAE).settings["labels"] == "encoder"
    trained = run("train", "rae", "--encoder", tiny_encoder, "--alpha", 0.2, "--steps", 1, "--json").json
    assert (trained["labels"], trained["alpha"]) == ("wordnet", 0.2)
    assert "Drop it" in run("train", "rae", "--labels", "encoder", "--alpha", 0.2, status=1).err


def test_too_few_lines_to_mine_is_explained():
    with pytest.raises(DialogkitError, match="--train FILE"):
        labels.mine_labels(["Hello there, goat.", "Soup."], partial(labels.pairs_by_wordnet, 0.5), 0)


def test_real_msrp_is_read_whole(real_data):
    read = labels.read_labelled(real_data / "paraphrase" / "msrp" / "msr_paraphrase_test.txt")
    assert (len(read.labels), read.labels.sum()) == (1725, 1147)
