"""The whole of `scrape` on one core, beside BeautifulSoup at its best: with lxml, and told the encoding."""

import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path

import dialogkit as package
from tests.benchmarks.common import dialogkit, measure, print_table, real_data

PAGES = 240
ROUNDS = 3
PEER = """
import pathlib, sys, warnings
from bs4 import BeautifulSoup
warnings.simplefilter("ignore")
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    BeautifulSoup(path.read_bytes(), "lxml", from_encoding="utf-8").get_text()
"""


def main():
    compileall.compile_dir(Path(package.__file__).parent, quiet=1)  # as pip does, and has done for the peer
    pages = sorted((real_data() / "scripts" / "imsdb-bodies").iterdir())
    cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "pages")
        folder.mkdir()
        for page in pages[:: len(pages) // PAGES][:PAGES]:
            shutil.copy(page, folder)
        os.sched_setaffinity(0, {max(cores)})
        peer, ours = [], []
        for number in range(ROUNDS):  # by turns, so that a busy spell slows both
            peer.append(measure(sys.executable, "-c", PEER, folder))
            ours.append(dialogkit("scrape", folder, "-w", Path(scratch, str(number))))
        costs = {
            name: min(runs, key=lambda cost: cost.cpu_seconds)
            for name, runs in {"BeautifulSoup, text only": peer, "`scrape`, one core": ours}.items()
        }
        os.sched_setaffinity(0, cores)
        costs[f"`scrape`, {len(cores)} cores"] = dialogkit("scrape", folder, "-w", Path(scratch, "all"))
        costs["`scrape` again, nothing changed"] = dialogkit("scrape", folder, "-w", Path(scratch, "all"))
    best = min(cost.cpu_seconds for cost in peer)
    print_table(
        [f"{PAGES} IMSDb scripts", "Seconds", "CPU seconds", "Share of the peer's", "Peak MB"],
        [
            [
                name,
                f"{c.seconds:.1f}",
                f"{c.cpu_seconds:.1f}",
                f"{c.cpu_seconds / best:.2f}",
                round(c.megabytes),
            ]
            for name, c in costs.items()
        ],
    )


if __name__ == "__main__":
    main()
