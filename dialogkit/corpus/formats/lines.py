"""Text files as numbered lines, in bounded memory."""

from collections.abc import Iterator
from pathlib import Path

from dialogkit.errors import DialogkitError


class BadLineError(DialogkitError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield number, line.rstrip("\n")
