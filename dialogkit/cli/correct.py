"""`dialogkit correct`."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialogkit.cli.common import JsonOption, WorkspaceOption, note, progress_bar, say, say_json, say_next

if TYPE_CHECKING:
    from dialogkit.corpus.correcting import Listed

correct = typer.Typer(
    help="Correct speakers and turns, in a way that outlives a new scrape or import.", no_args_is_help=True
)

TurnArgument = Annotated[str, typer.Argument(metavar="TURN", help="SCRIPT:NUMBER, as search shows it.")]
PairsOption = Annotated[bool, typer.Option(help="Rebuild the pairs afterwards, if there are any.")]


@correct.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help='A name, or "Name (collection)".')],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    script: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this script.")] = None,
    pairs: PairsOption = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename a speaker. If the new name is in use, the two are merged.

    Example: dialogkit correct rename Barm Bram
    """
    from dialogkit.corpus.correcting import rename_speaker

    _show(rename_speaker(old, new, workspace, script=script), as_json)
    _take_up(workspace, pairs)


@correct.command()
def speaker(
    turn: TurnArgument,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    pairs: PairsOption = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a turn to another speaker.

    Example: dialogkit correct speaker fog:12 Odile
    """
    _correct_turn(turn, workspace, pairs, as_json, speaker=name)


@correct.command()
def text(
    turn: TurnArgument,
    new: Annotated[str, typer.Argument(metavar="TEXT")],
    pairs: PairsOption = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a turn's text.

    Example: dialogkit correct text fog:12 "The ferry is late."
    """
    _correct_turn(turn, workspace, pairs, as_json, text=new)


@correct.command()
def drop(
    turn: TurnArgument,
    pairs: PairsOption = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Leave a turn out.

    Example: dialogkit correct drop fog:12
    """
    _correct_turn(turn, workspace, pairs, as_json, drop=True)


@correct.command("list")
def list_(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the corrections, and how many turns each applies to.

    Example: dialogkit correct list
    """
    from dialogkit.corpus.correcting import list_corrections

    listed = list_corrections(workspace)
    _show(listed, as_json)
    if not listed:
        note("There are no corrections.")


@correct.command()
def undo(
    numbers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NUMBER]...", help="As listed, or a range such as 3-9. By default, the last."
        ),
    ] = None,
    pairs: PairsOption = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take corrections back. Those after them are numbered anew.

    Example: dialogkit correct undo 2
    """
    from dialogkit.corpus.correcting import undo_corrections

    undone = undo_corrections(_expanded(numbers or []), workspace)
    if as_json:
        say_json({"undone": [asdict(correction) for correction in undone]})
    else:
        for correction in undone:
            say(f"Undid: {correction}")
    _take_up(workspace, pairs)


def _expanded(numbers: list[str]) -> Iterator[int]:
    for given in numbers:
        ends = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", given)
        if not ends or int(ends[2] or ends[1]) < int(ends[1]):
            raise typer.BadParameter(f"{given!r} is no number, and no range such as 3-9.")
        yield from range(int(ends[1]), int(ends[2] or ends[1]) + 1)


def _correct_turn(turn: str, workspace: Path | None, pairs: bool, as_json: bool, **change: Any) -> None:
    from dialogkit.corpus.correcting import correct_turn

    _show(correct_turn(turn, workspace, **change), as_json)
    _take_up(workspace, pairs)


def _show(listed: list[Listed], as_json: bool) -> None:
    if as_json:
        rows = [
            {"number": number, **asdict(correction), "turns": turns} for number, correction, turns in listed
        ]
        say_json({"corrections": rows})
        return
    for number, correction, turns in listed:
        count = {0: "no longer matches anything", 1: "1 turn"}.get(turns, f"{turns:,} turns")
        say(f"{number}. {correction} ({count})", None if turns else "yellow")


def _take_up(workspace: Path | None, pairs: bool) -> None:
    from dialogkit.storage.workspace import PAIRS, Workspace

    count = None
    if pairs and Workspace(workspace).has(PAIRS):
        from dialogkit.corpus.pairs import rebuild_pairs  # brings in scipy

        with progress_bar() as progress:
            count = rebuild_pairs(Workspace(workspace), progress)
    if count:
        note(f"The workspace now has {count:,} pairs.")
    else:
        say_next("build-pairs", workspace)
