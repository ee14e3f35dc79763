"""What the commands share: options, consoles and progress bars."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialogkit.progress import Progress, silent
from dialogkit.text import printable

if TYPE_CHECKING:
    from rich.console import Console

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        "-w",
        envvar="DIALOGKIT_WORKSPACE",
        metavar="FOLDER",
        help="The folder that every step reads and writes.",
        show_default="./dialogkit-workspace",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


@cache
def console(*, stderr: bool = False) -> Console:
    """Markup is off, so that a script's `[brackets]` stay text. Pass users' text through `printable`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str | None = None) -> None:
    """A result, on standard output."""
    console().print(printable(text), style=style, soft_wrap=True)


def note(text: str, style: str | None = "dim") -> None:
    """A notice or a warning, on standard error."""
    console(stderr=True).print(printable(text), style=style, soft_wrap=True)


def say_json(value: Any) -> None:
    typer.echo(json.dumps(value))


def say_next(command: str, workspace: Path | None) -> None:
    note(f"Next: dialogkit {command}" + (f" -w {quoted(workspace)}" if workspace else ""))


def quoted(argument: str | Path) -> str:
    """As this system's shells need it. On Windows, cmd and PowerShell both take double quotes."""
    text = str(argument)
    if sys.platform != "win32":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w.:/\\-]+", text) else f'"{text}"'


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar for the task in hand, shown only on a terminal."""
    if not console(stderr=True).is_terminal:
        yield silent
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        bar_id = bar.add_task("", total=None)

        def report(task: str, done: float, total: float | None) -> None:
            if done < bar.tasks[0].completed:
                bar.reset(bar_id)
            bar.update(bar_id, description=printable(task), completed=done, total=total)

        yield report
