import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogkit import DialogkitError, ParaphraseModel
from dialogkit.paraphrase.trees import (
    SPACY_MODEL,
    SpacyParser,
    fit_tree,
    leaves,
    letters,
    read_bracketed,
    split_by_depth,
)

STANFORD = """(ROOT
  (S
    (NP (DT The) (JJ old) (NN goat))
    (VP (VBZ does) (RB n't)
      (VP (VB eat) (-LRB- -LRB-) (NP (JJ half-baked) (NN soup)) (-RRB- -RRB-)))
    (. .)))

( (INTJ (NP (-NONE- *T*-1)) (UH Hello)) )
"""


def phrases(gaps, text):
    words = leaves(text)
    return [" ".join(words[start:end]) for start, _, end in fit_tree(gaps, words)]


@given(st.lists(st.integers(0, 3), max_size=12))
def test_any_depths_give_one_binary_tree_with_children_first(depths):
    tops = {(place, place + 1) for place in range(len(depths) + 1)}
    for start, split, end in split_by_depth(depths):
        tops.remove((start, split))
        tops.remove((split, end))
        tops.add((start, end))
    assert tops == {(0, len(depths) + 1)}


def test_bracketed_trees_are_made_binary_over_whole_words(tmp_path):
    (tmp_path / "trees").write_text(STANFORD)
    trees, text = read_bracketed(tmp_path / "trees"), "The old goat doesn’t eat (half-baked soup)."
    assert phrases(trees[letters(text)], text) == [
        "old goat",
        "the old goat",
        "half baked",
        "half baked soup",
        "eat half baked soup",
        "doesn't eat half baked soup",
        "the old goat doesn't eat half baked soup",
    ]
    assert phrases(trees["hello"], "Hello!") == []


@pytest.mark.parametrize(
    "broken", ["(S (NP a)", "(S a))", "just words", "(S " * 5000 + "a" + ")" * 5000], ids=len
)
def test_a_broken_tree_is_named_by_its_line(tmp_path, broken):
    (tmp_path / "trees").write_text(f"(S a b)\n\n{broken}\n")
    with pytest.raises(DialogkitError, match="line 3: not one whole tree"):
        read_bracketed(tmp_path / "trees")


def test_given_trees_stay_with_the_model(train, toy):
    (toy / "trees").write_text("(S (A (B one two) three) four)\n(S five (A six (B seven eight)))")
    result = train("--trees", toy / "trees")
    assert "has trees for 0 of the" in result.err
    (toy / "trees").unlink()
    compared = ParaphraseModel.load().compare("One two three four", "five six seven eight")
    assert compared.first[4:6] == ["one two", "one two three"]
    assert compared.second[4:6] == ["seven eight", "six seven eight"]


def test_spacy_trees_follow_the_syntax(train):
    pytest.importorskip(SPACY_MODEL)
    train("--parser", "spacy")
    compared = ParaphraseModel.load().compare("The old dog chased a red ball. We laughed.", "")
    assert compared.first[9:-1] == [
        "old dog",
        "the old dog",
        "red ball",
        "a red ball",
        "chased a red ball",
        "the old dog chased a red ball",
        "we laughed",
    ]


def test_without_spacy_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(DialogkitError, match=r'pip install "\.\[parser\]"'):
        SpacyParser()
