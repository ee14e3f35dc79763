"""What FIRE's parts add on PERSONA-CHAT, on a short budget. Name rows by number to run only those."""

import json
import sys
import tempfile

from dialogkit.encoders.usage import DEFAULT_ENCODER
from tests.benchmarks.common import dialogkit, print_table, real_data

STEPS = 250
ROWS = [
    ("Three iterations", ["iterations=3"]),
    ("Two iterations, the default", []),
    ("One iteration", ["iterations=1"]),
    ("One iteration, no filters", ["iterations=1", "context_filter=false", "knowledge_filter=false"]),
    (
        "The same, context alone",
        ["iterations=1", "context_filter=false", "knowledge_filter=false", "knowledge_branch=false"],
    ),
]


def measure_row(label, settings):
    data = real_data() / "selection" / "personachat"
    options = [part for setting in [*settings, "validations=1"] for part in ("--set", setting)]
    with tempfile.TemporaryDirectory() as workspace:
        training = [
            "--train",
            data / "train_partial_self_original_no_cands.txt",
            "--encoder",
            DEFAULT_ENCODER,
        ]
        dialogkit("train", "fire", *training, "--steps", STEPS, *options, "-w", workspace)
        scored = dialogkit(
            "evaluate", "fire", "--test", data / "valid_self_original.txt", "--json", "-w", workspace
        )
    result = json.loads(scored.output)
    return label, *(f"{100 * figures['recall@1']:.1f}" for figures in (result["first_stage"], result))


if __name__ == "__main__":
    chosen = [ROWS[int(number) - 1] for number in sys.argv[1:]] or ROWS
    print_table(["Model", "First stage", "With FIRE"], [measure_row(*row) for row in chosen])
