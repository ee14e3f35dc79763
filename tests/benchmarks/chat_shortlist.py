"""How many lines FIRE must read word by word, when it chooses among all. Takes a workspace with a model."""

import sys
from unittest import mock

import dialogkit
from dialogkit.fire import scoring
from tests.benchmarks.common import print_table

EXAMPLES = 3000


def measure_row(workspace, size):
    with mock.patch.object(scoring, "SHORTLIST", size):
        (result,) = dialogkit.evaluate("fire", workspace, split="valid", candidates="all", limit=EXAMPLES)
    recalls = (f"{100 * result.metrics[name]:.1f}" for name in ("recall@1", "recall@5"))
    return size, result.candidates, *recalls


if __name__ == "__main__":
    rows = [measure_row(sys.argv[1], size) for size in (1, 6, 12, 24, 48, 96)]
    print_table(["Shortlist", "Candidates", "Recall@1", "Recall@5"], rows)
