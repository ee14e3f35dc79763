"""What the benchmark scripts share: the real data, timers and Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak resident size of the largest process
    output: str


def real_data() -> Path:
    folder = os.environ.get("DIALOGKIT_TEST_DATA")
    if not folder:
        sys.exit("Set DIALOGKIT_TEST_DATA to the folder of real scripts and benchmarks.")
    return Path(folder)


def measure(*command: object, stdin: str = "") -> Cost:
    """Run a program to its end, start-up included."""
    with tempfile.TemporaryFile() as typed, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        typed.write(stdin.encode())
        typed.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdin=typed, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{err.read().decode()}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, out.read().decode())


def dialogkit(*arguments: object, stdin: str = "") -> Cost:
    return measure(sys.executable, "-m", "dialogkit", *arguments, stdin=stdin)


def scripts_workspace() -> Path:
    """All the real scripts, with unfiltered pairs. It is kept between runs, in the ignored `build/`."""
    workspace = Path(__file__).parents[2] / "build" / "benchmark-workspace"
    dialogkit("scrape", real_data() / "scripts", "-w", workspace)
    dialogkit("build-pairs", "--min-similarity", 0, "-w", workspace)
    return workspace


def seconds_each(function: Callable[..., object], items: Iterable[object]) -> list[float]:
    """The time of each call, in this process."""
    times = []
    for item in items:
        started = time.perf_counter()
        function(item)
        times.append(time.perf_counter() - started)
    return times


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
