from collections import Counter, defaultdict

import pytest

from dialogkit import Corpus, build_pairs
from tests.made_up import exchanges, film, store

ALL = {"train", "valid", "test"}


def built(workspace, scripts):
    store(workspace, scripts)
    build_pairs(workspace, 0)
    corpus = Corpus(workspace)
    return [corpus.pair(number) for number in range(len(corpus))]


def splits_of(pairs, key=lambda pair: pair.script):
    splits = defaultdict(set)
    for pair in pairs:
        splits[key(pair)].add(pair.split)
    return splits


def films(seeds, **size):
    return {f"film {seed}": film(seed, **size) for seed in seeds}


def redrafted(turns, kept_share):
    """Rewrites all but every so many scenes, numbers the scenes anew and shouts."""
    fresh = film("redraft", scenes=turns[-1].scene + 1)
    step = round(1 / kept_share)
    return [
        (new if old.scene % step else old._replace(text=old.text.upper()))._replace(scene=old.scene + 7)
        for old, new in zip(turns, fresh, strict=True)
    ]


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_every_split_is_filled_and_scripts_keep_theirs_as_the_corpus_grows(workspace, first):
    before = {}
    for seeds in (range(5), range(5, 6), range(6, 12), range(12, 30)):
        splits = splits_of(built(workspace, films((first + seed for seed in seeds), scenes=3)))
        assert all(len(some) == 1 for some in splits.values())
        assert set.union(*splits.values()) == ALL
        assert before.items() <= splits.items()
        before = splits


def test_a_large_corpus_is_split_by_name_alone(tmp_path):
    some, everything = (
        splits_of(built(tmp_path / str(count), films(range(count), scenes=4))) for count in (100, 300)
    )
    assert some.items() <= everything.items()
    shares = Counter(split for (split,) in everything.values())
    assert 15 < shares["valid"] < 45
    assert 15 < shares["test"] < 45


@pytest.mark.parametrize(("scripts", "scenes"), [(1, 3), (1, 40), (4, 2)])
def test_few_scripts_are_split_by_scene(workspace, scripts, scenes):
    pairs = built(workspace, films(range(scripts), scenes=scenes))
    splits = splits_of(pairs, lambda pair: (pair.script, pair.scene))
    assert all(len(some) == 1 for some in splits.values())
    assert set.union(*splits.values()) == ALL


def test_a_single_pair_is_for_training(workspace):
    assert [pair.split for pair in built(workspace, {"faq": exchanges([("Open?", "Yes.")])})] == ["train"]


@pytest.mark.parametrize("others", [2, 20])
@pytest.mark.parametrize("kept_share", [0.5, 0.1])
def test_drafts_share_a_split_and_their_common_pairs_are_stored_once(run, workspace, others, kept_share):
    first = film("first", scenes=60)
    scripts = {"first": first, **films(range(others)), "second": redrafted(first, kept_share), "copy": first}
    pairs = built(workspace, scripts)
    assert run("stats", "--json").json["duplicates"] == [["first", "second", "copy"]]
    assert len(splits_of(pairs)["first"] | splits_of(pairs)["second"]) == 1
    counts = Counter(pair.script for pair in pairs)
    assert (counts["first"], counts["second"], counts["copy"]) == (300, 300 - 300 * kept_share, 0)
    assert len(run("export", "turns").rows) == sum(map(len, scripts.values()))


def test_a_draft_that_arrives_later_takes_the_split_of_its_film(workspace):
    before = splits_of(built(workspace, films(range(20))))
    name = next(name for name, splits in before.items() if splits == {"test"})
    after = splits_of(built(workspace, {"a draft": redrafted(film(int(name.split()[1])), 0.5)}))
    assert after == {**before, "a draft": {"test"}}


def test_a_flashback_does_not_make_two_episodes_one(run, workspace):
    early, late = film(1, scenes=20), film(2, scenes=20)
    late[60:78] = [turn._replace(scene=99) for turn in early[30:48]]
    built(workspace, {"early": early, "late": late})
    assert run("stats", "--json").json["duplicates"] == []


def test_fixed_splits_are_left_alone(workspace):
    rows = [(turn.text, turn.text) for turn in film(1)]
    pairs = built(workspace, {"a": exchanges(rows, "train"), "b": exchanges(rows, "test")})
    assert Counter((pair.script, pair.split) for pair in pairs) == {("a", "train"): 60, ("b", "test"): 60}
