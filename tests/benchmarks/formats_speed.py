"""Each format out and in again, on all pairs of the real scripts: python -m tests.benchmarks.formats_speed"""

import tempfile
from pathlib import Path

from dialogkit import Corpus
from tests.benchmarks.common import dialogkit, print_table, scripts_workspace

OUTPUTS = {
    "jsonl": "pairs.jsonl",
    "csv": "pairs.csv",
    "parquet": "pairs.parquet",
    "messages": "pairs.jsonl",
    "parlai": "pairs.txt",
    "convokit": "pairs",
}


def round_trip(workspace, format):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / OUTPUTS[format]
        out = dialogkit("export", "pairs", "--format", format, "-o", output, "-w", workspace)
        back = dialogkit("import", output, "--no-pairs", "-w", Path(folder) / "workspace")
    return [format, *(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in (out, back))]


if __name__ == "__main__":
    workspace = scripts_workspace()
    header = [f"Format, {len(Corpus(workspace)):,} pairs", "`export pairs`", "`import --no-pairs`"]
    print_table(header, [round_trip(workspace, format) for format in OUTPUTS])
