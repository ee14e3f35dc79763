"""Input far past a limit is refused by name, under a cap on memory and on processor time."""

import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

MEMORY_BYTES, SECONDS = 1_500_000_000, 20
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


def huge(start):
    """10 GB that take no disk."""

    def write(path):
        with path.open("wb") as file:
            file.write(start)
            file.truncate(10**10)

    return write


def holding(text):
    return lambda path: path.write_text(text)


def bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("train_self_original.txt", b" " * 30_000_000)


def capped(*arguments, stdin=subprocess.DEVNULL):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    command = [sys.executable, "-m", "dialogkit", *map(str, arguments)]
    ended = subprocess.run(command, stdin=stdin, capture_output=True, text=True, preexec_fn=cap)
    assert ended.returncode == 1, ended.stderr
    return ended.stderr.splitlines()[-1]


CASES = [
    ("scrape", "huge.html", huge(b"<pre>"), "larger than 20 MB"),
    ("scrape", "deep.html", holding("<div>" * 2_000_000), "nest too deeply"),
    (
        "scrape",
        "entities.fdx",
        holding(f'<!DOCTYPE FinalDraft [<!ENTITY e0 "ha">{ENTITIES}]><FinalDraft>&e10;</FinalDraft>'),
        "Nothing was read",
    ),
    ("import", "huge.csv", huge(b"question,answer\n"), "over 4,000,000 characters"),
    ("import", "huge.json", huge(b"["), "over 256,000,000 bytes"),
    ("import", "huge.yml", huge(b"conversations:"), "over 32,000,000 bytes"),
    ("import", "deep.jsonl", holding('{"question":' * 200_000), "not valid JSON"),
    ("import", "deep.yml", holding("conversations: " + "[" * 2_000_000), "nest"),
    ("import", "bomb.xlsx", bomb, "over 100 times its size"),
    ("import personachat", "bomb.zip", bomb, "over 100 times its size"),
    ("chat --knowledge", "huge.txt", huge(b"A fact."), "2,000,000 bytes"),
    ("train vectors --vectors", "huge.vec", huge(b"the 0.1"), "100,000 characters"),
]


@pytest.mark.parametrize(("command", "name", "write", "cause"), CASES, ids=[case[1] for case in CASES])
def test_a_file(workspace, tmp_path, command, name, write, cause):
    write(tmp_path / name)
    error = capped(*command.split(), tmp_path / name)
    assert name in error
    assert cause in error


def test_an_endless_line_in_a_chat(sample_workspace):
    with Path("/dev/zero").open("rb") as endless:
        assert "the limit is 20,000" in capped("chat", "-w", sample_workspace, stdin=endless)
