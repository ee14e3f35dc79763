"""The whole of `scrape` on one core, beside BeautifulSoup with lxml only extracting the text."""

import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.common import dialogkit, measure, print_table, real_data

PEER = """
import pathlib, sys, warnings
from bs4 import BeautifulSoup
warnings.simplefilter("ignore")
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    BeautifulSoup(path.read_bytes(), "lxml", from_encoding=sys.argv[2] or None).get_text()
"""


def main():
    folder = real_data() / "scripts" / "imsdb-bodies"
    cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as scratch:
        os.sched_setaffinity(0, {min(cores)})
        costs = {
            "BeautifulSoup with lxml, text only, one core": measure(sys.executable, "-c", PEER, folder, ""),
            "The same, told that every page is UTF-8": measure(sys.executable, "-c", PEER, folder, "utf-8"),
            "`scrape`, one core": dialogkit("scrape", folder, "-w", Path(scratch, "one")),
            "`scrape --limit 200`, one core": dialogkit(
                "scrape", folder, "--limit", 200, "-w", Path(scratch, "few")
            ),
        }
        os.sched_setaffinity(0, cores)
        costs[f"`scrape`, {len(cores)} cores"] = dialogkit("scrape", folder, "-w", Path(scratch, "all"))
        costs["`scrape` again, nothing changed"] = dialogkit("scrape", folder, "-w", Path(scratch, "all"))
    print_table(
        [f"{len(list(folder.iterdir()))} IMSDb scripts", "Seconds", "CPU seconds", "Peak MB"],
        [
            [name, f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.megabytes:.0f}"]
            for name, cost in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
