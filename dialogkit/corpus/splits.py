"""Which pairs are for training, validation and testing.

A film, with all its drafts, is split whole, or else scene by scene. Either kind of unit keeps the split that
its content had in earlier builds, and where content of two splits has come together, training wins.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialogkit.corpus.split_history import BY_SCENE, SplitHistory
from dialogkit.corpus.tokens import Hashes, scramble, word_hashes
from dialogkit.corpus.triturns import NO_SPLIT
from dialogkit.errors import DialogkitError
from dialogkit.storage.arrays import Flags, Integers, run_starts

TRAIN, VALID, TEST = range(3)  # places in SPLITS
MIN_FILMS = 5  # with fewer, scenes are split
DEFAULT_SHARES = (0.8, 0.1, 0.1)
ENOUGH_HELD_OUT_PAIRS = 50
# Unrelated films share short pairs, and now and then a longer one.
TELLING_PAIR_WORDS = 10
MIN_TELLING_PAIRS = 3
MIN_TELLING_SHARE = 0.02


@dataclass(frozen=True)
class Unsplit:
    """The pairs whose source fixes no split, in the corpus's order."""

    script: Integers
    scene: Integers
    hashes: Hashes
    words: Integers  # in the query and the response together


def as_shares(parts: Sequence[float]) -> tuple[float, ...]:
    """Train, valid and test as fractions, from percentages or fractions."""
    if (
        len(parts) != len(DEFAULT_SHARES)
        or min(parts) < 0
        or not parts[TRAIN] > 0
        or not (np.isclose(sum(parts), [1, 100], rtol=0.02).any())
    ):
        raise DialogkitError(
            "Give three shares, for train, valid and test, that add up to 100, with some for train. "
            "For example: --shares 90,5,5"
        )
    return tuple(round(part / sum(parts), 6) for part in parts)


def assign_splits(
    names: Sequence[str], originals: Integers, pairs: Unsplit, history: SplitHistory, shares: Sequence[float]
) -> tuple[Integers, Integers]:
    """A split for each pair, and one for each script, which is NO_SPLIT if its scenes have their own."""
    film, marks = originals[pairs.script], history.marks_of(pairs.hashes)
    film_split, by_scene = _earlier_films(names, originals, pairs, marks, history)
    has_pairs = np.bincount(film, minlength=len(names)) > 0
    has_drafts = np.bincount(originals[pairs.script[run_starts(pairs.script)]], minlength=len(names)) > 1
    scene_starts = run_starts(pairs.script, pairs.scene)
    if has_pairs.sum() < MIN_FILMS:
        new = has_pairs & ~by_scene & (film_split == NO_SPLIT)
        # Drafts word a scene differently, so their film stays whole if enough else is left to split.
        units_left = (scene_starts & ~has_drafts[film]).sum() + has_drafts.sum()
        by_scene |= new & ~(has_drafts & (units_left >= MIN_FILMS))

    # Scenes are known by their content, so that equal ones, such as a sheet's repeated row, are one unit.
    among = by_scene[film]
    starts = np.flatnonzero(scene_starts[among])
    scene_keys, scene = np.unique(np.add.reduceat(scramble(pairs.hashes[among]), starts), return_inverse=True)
    scene = scene[np.cumsum(scene_starts[among]) - 1]
    scene_split = _inherited(scene, len(scene_keys), marks[among], np.ones(len(scene), bool), 1)

    unit = film.astype(np.int64)
    unit[among] = len(names) + scene
    keys = np.concatenate([word_hashes(names), scene_keys])
    settled = np.concatenate([film_split, scene_split])
    split = _assign(keys, np.bincount(unit, minlength=len(keys)), settled, shares)
    return split[unit], np.where(by_scene | ~has_pairs, NO_SPLIT, split[: len(names)])[originals]


def _earlier_films(
    names: Sequence[str], originals: Integers, pairs: Unsplit, marks: Integers, history: SplitHistory
) -> tuple[Integers, Flags]:
    """Each film's split in earlier builds, and whether it was split by scene. Content counts before names."""
    film, films = originals[pairs.script], len(names)
    # Each draft is judged alone, since a long new one would hide what is known of a short old one.
    sizes = np.bincount(pairs.script, minlength=films)
    enough = np.maximum(MIN_TELLING_PAIRS, np.ceil(MIN_TELLING_SHARE * sizes).astype(np.int64))
    split = _inherited(pairs.script, films, marks, pairs.words >= TELLING_PAIR_WORDS, enough)
    known = np.bincount(pairs.script[marks > 0], minlength=films)
    known_by_scene = np.bincount(pairs.script[(marks & BY_SCENE) > 0], minlength=films)
    by_scene = (2 * known >= sizes) & (2 * known_by_scene > known)
    for script, name in enumerate(names):
        if name not in history.by_name:
            continue
        if history.by_name[name] == NO_SPLIT:
            by_scene[script] |= split[script] == NO_SPLIT or 2 * known_by_scene[script] > known[script]
        elif split[script] == NO_SPLIT:
            split[script] = history.by_name[name]

    film_split = np.full(films, TEST + 1)
    np.minimum.at(film_split, originals[split != NO_SPLIT], split[split != NO_SPLIT])
    film_split[film_split > TEST] = NO_SPLIT
    return film_split, np.isin(np.arange(films), film[by_scene[pairs.script]])


def _inherited(
    unit: Integers, units: int, marks: Integers, telling: Flags, enough: int | Integers
) -> Integers:
    """The split that each unit's content had, given each pair's unit and marks.

    That is the first split which alone held `enough` of its `telling` pairs, or which held most of its pairs.
    """

    def count(among: Flags) -> Integers:
        return np.bincount(unit[among], minlength=units)

    held = np.array([count((marks >> split & 1) > 0) for split in (TRAIN, VALID, TEST)])
    known = count(marks > 0)
    mostly_known = (known > 0) & (2 * known >= np.bincount(unit, minlength=units))
    inherited = np.full(units, NO_SPLIT)
    for split in (TEST, VALID, TRAIN):
        held_alone = count(telling & (marks % BY_SCENE == 1 << split)) >= enough
        inherited[held_alone | (mostly_known & (held.argmax(axis=0) == split))] = split
    return inherited


def _assign(keys: Hashes, sizes: Integers, settled: Integers, shares: Sequence[float]) -> Integers:
    """Split new units by their hashes, and overrule chance only where it starves a split."""
    draw, total, new = keys / 2.0**64, sizes.sum(), settled == NO_SPLIT
    if (
        new.all() and tuple(shares) != DEFAULT_SHARES
    ):  # shares that were asked for are met as nearly as can be
        order = keys.argsort()
        draw[order] = (sizes[order].cumsum() - sizes[order] / 2) / total
    split = np.select([draw < shares[TEST], draw < shares[TEST] + shares[VALID]], [TEST, VALID], TRAIN)
    large = sizes > total * max(1 / 3, shares[VALID], shares[TEST])
    split[large] = TRAIN
    split[~new] = settled[~new]

    enough = [min(ENOUGH_HELD_OUT_PAIRS, total * share / 2) for share in shares]
    enough[TRAIN] = total * min(0.5, shares[TRAIN] * 0.75)
    held = np.bincount(split, sizes, len(shares))
    for needy in (TRAIN, TEST, VALID):
        if held[needy] >= enough[needy]:
            continue
        for unit in np.lexsort((draw, large, ~new)):
            # Only an empty split may take a large unit, or one that an earlier build has held out.
            if held[needy] >= enough[needy] or (held[needy] and (large[unit] or not new[unit])):
                break
            left = held[split[unit]] - sizes[unit]
            can_spare = left > 0 and (held[needy] == 0 or left >= max(enough[VALID], enough[TEST]))
            if sizes[unit] and split[unit] != needy and can_spare and settled[unit] != TRAIN:
                held[split[unit]] -= sizes[unit]
                held[needy] += sizes[unit]
                split[unit] = needy
    return split
