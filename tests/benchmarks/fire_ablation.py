"""What FIRE's parts add on PERSONA-CHAT, in one epoch. Name rows by number to run only those."""

import json
import sys
import tempfile

import numpy as np

from dialogkit.encoders.usage import DEFAULT_ENCODER
from tests.benchmarks.common import dialogkit, print_table, real_data

STEPS, SEEDS = 492, (0, 1, 2)
NO_FILTERS = ["iterations=1", "context_filter=false", "knowledge_filter=false"]
ROWS = [
    ("Three iterations", ["iterations=3"]),
    ("Two iterations, the default", []),
    ("One iteration", ["iterations=1"]),
    ("One iteration, no filters", NO_FILTERS),
    ("The same, context alone", [*NO_FILTERS, "knowledge_branch=false"]),
]


def recalls(settings, seed):
    """Of the first stage, and with FIRE's layers."""
    data = real_data() / "selection" / "personachat"
    options = ["--train", data / "train_partial_self_original_no_cands.txt", "--encoder", DEFAULT_ENCODER]
    options += [part for setting in [*settings, "validations=1"] for part in ("--set", setting)]
    with tempfile.TemporaryDirectory() as workspace:
        dialogkit("train", "fire", *options, "--steps", STEPS, "--seed", seed, "-w", workspace)
        scored = dialogkit(
            "evaluate", "fire", "--test", data / "valid_self_original.txt", "--json", "-w", workspace
        )
    result = json.loads(scored.output)
    return [100 * figures["recall@1"] for figures in (result["first_stage"], result)]


def measure_row(label, settings):
    first, full = np.array([recalls(settings, seed) for seed in SEEDS]).T
    return (
        label,
        f"{first.mean():.1f}",
        f"{full.mean():.1f}",
        ", ".join(f"{gain:+.1f}" for gain in full - first),
    )


if __name__ == "__main__":
    chosen = [ROWS[int(number) - 1] for number in sys.argv[1:]] or ROWS
    rows = [measure_row(*row) for row in chosen]
    print_table(["Model", "First stage", "With FIRE's layers", "Gain, by seed"], rows)
