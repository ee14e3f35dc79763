"""Set up dialogkit in .venv, if that is not done yet, and run it.

python3 start.py demo    runs any dialogkit command
python3 start.py test    runs ruff, mypy and pytest
"""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "constraints.txt"
VERSION = (ROOT / ".python-version").read_text().strip()
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
OLDEST_MACOS = 14  # that the pinned torch is built for
CHECKS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", "--numprocesses=auto"]]


def pip_install(*arguments: str, quietly: bool = False) -> bool:
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    output = subprocess.DEVNULL if quietly else sys.stderr
    return subprocess.run(command, cwd=ROOT, stdout=output, stderr=output).returncode == 0


def install_cpu_torch() -> None:
    """PyPI's torch for Linux brings several GB of CUDA, which is no use without a GPU."""
    pin = next(line for line in CONSTRAINTS.read_text().splitlines() if line.startswith("torch=="))
    wanted = ["--no-deps", "--retries=1", f"{pin}+cpu"]
    if not (pip_install(*wanted, quietly=True) or pip_install(*wanted, "--index-url", CPU_TORCH_INDEX)):
        print(f"{CPU_TORCH_INDEX} is out of reach, so PyTorch comes with CUDA: 7 GB.", file=sys.stderr)


def has_version(*python: str) -> bool:
    if not shutil.which(python[0]):
        return False
    answer = subprocess.run([*python, "--version"], cwd=ROOT, capture_output=True, text=True)
    return answer.stdout.startswith(f"Python {VERSION}.")


def create_environment() -> None:
    """With the Python of .python-version, whichever runs this script. One of another version is replaced."""
    commands = [sys.executable], [f"python{VERSION}"], ["py", f"-{VERSION}"]
    python = next((command for command in commands if has_version(*command)), None)
    if not python:
        sys.exit(f"dialogkit needs Python {VERSION}, which was not found. Install it and run this again.")
    clear = [] if has_version(str(PYTHON)) else ["--clear"]
    if subprocess.run([*python, "-m", "venv", *clear, str(ENVIRONMENT)], cwd=ROOT).returncode:
        sys.exit(f"{ENVIRONMENT} could not be made, for the reason above. Mend that and run this again.")


def check_mac() -> None:
    """Else pip would say only that it finds no torch."""
    release, _, processor = platform.mac_ver()
    if processor != "arm64":
        sys.exit("PyTorch has no build for Intel Macs. On Apple silicon, use an arm64 Python, not Rosetta.")
    if int(release.partition(".")[0]) < OLDEST_MACOS:
        sys.exit(f"PyTorch needs macOS {OLDEST_MACOS} or later, and this is {release}. Update macOS.")


def set_up(target: str) -> None:
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + os.fsencode(ROOT / target)
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(recipe).hexdigest()[:16]}"
    if stamp.exists():
        return
    if sys.platform == "darwin":
        check_mac()
    print(f"Installing into {ENVIRONMENT}. This takes a few minutes, once.", file=sys.stderr)
    create_environment()
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        install_cpu_torch()
    if not pip_install("--constraint", CONSTRAINTS.name, "--editable", target):
        sys.exit("The installation failed, for the reason above. Mend that and run this again.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        set_up(".[dev]")
        commands = [*CHECKS[:-1], CHECKS[-1] + arguments[1:]]
        runs = [subprocess.run([str(PYTHON), "-m", *command], cwd=ROOT) for command in commands]
        return int(any(run.returncode for run in runs))  # that of a killed one is negative
    set_up(".")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for dialogkit to handle
    return subprocess.run([str(PYTHON), "-m", "dialogkit", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
