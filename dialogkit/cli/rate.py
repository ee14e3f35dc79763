"""`dialogkit rate`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialogkit.cli.common import (
    JsonOption,
    WorkspaceOption,
    console,
    note,
    progress_bar,
    say,
    say_json,
    say_next,
)
from dialogkit.progress import Progress
from dialogkit.text import printable

if TYPE_CHECKING:
    from dialogkit.evaluation.rating import Sheet


def rate(
    rater: Annotated[str | None, typer.Option(metavar="NAME", help="Who is rating.")] = None,
    using: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A selector to rate. Repeat it for each.",
            show_default="tfidf, and each other that is trained or indexed",
        ),
    ] = None,
    queries: Annotated[int, typer.Option(min=1, max=1000, help="Test queries in a new round.")] = 25,
    summary: Annotated[bool, typer.Option("--summary", help="Sum up all ratings, and ask for none.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rate replies from 1 to 5 without seeing which selector chose them. Run it again to go on.

    Example: dialogkit rate --rater ada --using tfidf --using rae
    """
    if summary or (as_json and rater is None):
        _show_summary(workspace, as_json)
        return
    if rater is None:
        raise typer.BadParameter("Say who is rating, or give --summary.", param_hint="--rater")
    from dialogkit.evaluation.rating import Sheet, ready_selectors

    sheet = Sheet(rater, workspace)
    if sheet.waiting:
        note(f"Going on with the last round of {sheet.rater}, with the selectors that it began with.")
    else:
        with progress_bar() as progress:
            names = using or ready_selectors(sheet.workspace)
            sheet.add({name: _selector(workspace, name, progress) for name in names}, queries, progress)
    with suppress(KeyboardInterrupt):
        _ask(sheet)
    note("")
    # No means here: between two ratings, they would give away who chose the last reply.
    waiting = len(sheet.waiting)
    if as_json:
        say_json({"rater": sheet.rater, "rated": len(sheet.items) - waiting, "waiting": waiting})
        return
    folder = sheet.workspace.root / sheet.place.folder
    say(f"Saved {len(sheet.items) - waiting:,} ratings in {folder}, with {waiting:,} left to give.")
    say_next(sheet.place.command.removeprefix("dialogkit ") if waiting else "rate --summary", workspace)


def _selector(workspace: Path | None, name: str, progress: Progress) -> Callable[[str], str]:
    from dialogkit.chat.bot import Bot
    from dialogkit.chat.limits import MAX_LINE_CHARACTERS

    bot = Bot.load(workspace, using=name, split="train", progress=progress)
    return lambda query: bot.reply([query[:MAX_LINE_CHARACTERS]]).text


def _ask(sheet: Sheet) -> None:
    from dialogkit.evaluation.rating import SCALE

    note("How natural and relevant is each reply? 1 is not at all, 5 is fully. Type q to stop.")
    while waiting := sheet.waiting:
        note(f"\n{len(sheet.items) - len(waiting) + 1} of {len(sheet.items)}")
        note(f"Line:  {waiting[0].query}", None)
        note(f"Reply: {waiting[0].reply}", "bold")
        console(stderr=True).print("1-5: ", end="")
        typed = sys.stdin.readline()
        if not typed or typed.strip().lower() == "q":
            return
        if typed.strip() in map(str, SCALE):
            sheet.rate(int(typed))
        else:
            note("Type a whole number from 1 to 5, or q.", "yellow")


def _show_summary(workspace: Path | None, as_json: bool) -> None:
    from rich.table import Table

    from dialogkit.evaluation.rating import summarise_ratings

    rows = summarise_ratings(workspace)
    if as_json:
        say_json({"summary": [asdict(row) for row in rows]})
    elif not rows:
        say("Nobody has rated a reply yet.")
        say_next("rate --rater NAME", workspace)
    else:
        table = Table("Case", "Selector", "Mean", "Ratings", "Raters", box=None)
        for row in rows:
            table.add_row(
                row.case, printable(row.selector), f"{row.mean:.2f}", f"{row.ratings:,}", str(row.raters)
            )
        console().print(table)
