"""Finds scripts that are one film, from two sites or in two drafts, by the lines that they share."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dialogkit.arrays import Flags, Integers, run_starts
from dialogkit.corpus.tokens import Hashes, scramble

TELLING_WORDS = 6  # unrelated scripts share many lines that are shorter
MIN_SHARED_LINES = 10
MIN_SHARE = 0.05  # of the shorter script's telling lines


def find_originals(lines: Hashes, script: Integers, scripts: int) -> Integers:
    """For each script, the first script of the same film. Takes each telling line and its script."""
    order = np.argsort(lines)
    repeats = ~run_starts(lines[order])
    order = np.sort(order[repeats | np.roll(repeats, -1)])
    sizes = np.bincount(script, minlength=scripts)

    # Comparing each holder of a line only with its first holder keeps the work linear.
    holders, firsts = _holders(lines[order], script[order])
    later = holders != firsts
    shared = coo_array((np.ones(later.sum()), (firsts[later], holders[later])), shape=(scripts, scripts))
    shared.sum_duplicates()
    shorter, longer = np.sort([sizes[shared.row], sizes[shared.col]], axis=0)
    enough = np.minimum(np.maximum(MIN_SHARED_LINES, MIN_SHARE * shorter), np.maximum(0.8 * longer, 2))
    shared.data = shared.data >= enough
    shared.eliminate_zeros()

    _, film = connected_components(shared, directed=False)
    return np.unique(film, return_index=True)[1][film]


def repeated_pairs(pairs: Hashes, script: Integers, originals: Integers) -> Flags:
    """Flags the pairs that an earlier script of the same film holds too."""
    film = originals[script]
    suspects = np.flatnonzero(np.bincount(originals)[film] > 1)
    keys = scramble(pairs[suspects]) + film[suspects].astype(np.uint64)
    _, first, key = np.unique(keys, return_index=True, return_inverse=True)
    repeated = np.zeros(len(pairs), bool)
    repeated[suspects] = script[suspects] != script[suspects[first]][key]
    return repeated


def _holders(lines: Hashes, script: Integers) -> tuple[Integers, Integers]:
    """Each script that holds each line, and beside it the first script to hold that line."""
    order = np.lexsort((script, lines))
    order = order[run_starts(lines[order], script[order])]
    new_line, holders = run_starts(lines[order]), script[order]
    return holders, holders[new_line][np.cumsum(new_line) - 1]
