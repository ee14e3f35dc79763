from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dialogkit.cli.bot_options import DeviceOption, NameOption
from dialogkit.cli.common import JsonOption, WorkspaceOption, console, note, progress_bar, say, say_json
from dialogkit.cli.train_fire import DatasetOption
from dialogkit.evaluation.defaults import DEFAULT_LIMIT
from dialogkit.selectors.registry import SELECTORS
from dialogkit.text import printable

if TYPE_CHECKING:
    from dialogkit.evaluation.results import Evaluation


def evaluate(
    selectors: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help=f"The selectors: {', '.join(SELECTORS)}.", show_default=False
        ),
    ] = None,
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A ParlAI, Ubuntu or DailyDialog file; for rae, MSRP too."),
    ] = None,
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Another such file, for TF-IDF's weights.")
    ] = None,
    dataset: DatasetOption = None,
    questions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Try a sheet's bot on question,answer rows. No answer means decline."
        ),
    ] = None,
    split: Annotated[Literal["valid", "test"], typer.Option(help="Which held-out examples.")] = "test",
    candidates: Annotated[
        str | None,
        typer.Option(
            metavar="N|all", help="How many responses to choose among.", show_default="the file's, else 20"
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=2, help="Score at most this many examples.")
    ] = DEFAULT_LIMIT,
    seed: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", help="Draws the candidates. Repeat it for a mean and spread.", show_default="0"
        ),
    ] = None,
    name: NameOption = None,
    protocol: Annotated[
        Literal["selection", "paraphrase"], typer.Option(help="That of Gu et al., or that of Nio et al.")
    ] = "selection",
    rankings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each example's ranking as JSON Lines.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the table too: .md for Markdown, .tex for LaTeX."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the curves and sweeps, as PNG, SVG or PDF.")
    ] = None,
    device: DeviceOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how often selectors pick the true response. With --json, a line for each.

    With no NAME, cross-validate a question sheet.

    Example: dialogkit evaluate tfidf fire
    """
    from dialogkit.cli import paraphrase_reports, question_report
    from dialogkit.evaluation import selection
    from dialogkit.paraphrase.labels import is_labelled

    if protocol == "paraphrase":
        paraphrase_reports.show_protocol(workspace, plot, as_json)
        return
    if questions and (test or dataset or set(selectors or ()) - {"bot", "sheet"}):
        raise typer.BadParameter("It tries the sheet's own bot, so give it alone.", param_hint="--questions")
    if questions or (not (test or dataset or name) and question_report.applies(workspace, selectors or [])):
        if rankings or table:
            raise typer.BadParameter("A sheet's report has no --rankings or --table. Use --json.")
        question_report.show_questions(workspace, questions, limit, plot, as_json)
        return
    if not selectors:
        raise typer.BadParameter("Name a selector, as in: dialogkit evaluate tfidf", param_hint="NAME")
    if selectors == ["rae"] and test and is_labelled(test):
        paraphrase_reports.show_msrp(workspace, test, as_json)
        return
    with progress_bar() as progress:
        results = selection.evaluate(
            [f"fire:{name}" if name and selector == "fire" else selector for selector in selectors],
            workspace,
            test=test,
            train=train,
            dataset=dataset,
            split=split,
            candidates=_parse_candidates(candidates),
            limit=limit,
            seed=seed or 0,
            name=name,
            table=table,
            rankings=rankings,
            plot=plot,
            device=device,
            progress=progress,
        )
    if as_json:
        for result in results:
            say_json(result.as_dict())
    else:
        _show(results)
    for path in filter(None, (rankings, table, plot)):
        note(f"Wrote {path}.")


def _parse_candidates(text: str | None) -> int | Literal["all"] | None:
    if text is None:
        return None
    if text.lower() == "all":
        return "all"
    if not text.isdecimal() or int(text) < 2:
        raise typer.BadParameter("Give a whole number from 2 up, or all.", param_hint="--candidates")
    return int(text)


def _show(results: list[Evaluation]) -> None:
    from rich.table import Column, Table

    from dialogkit.evaluation.results import table_notes, table_rows

    heading, *rows = table_rows(results)
    table = Table(*(Column(name, overflow="fold") for name in heading), box=None)
    for row in rows:
        table.add_row(*map(printable, row), style="dim" if row[0].startswith(" ") else None)
    if not console().is_terminal:  # a file has room for whole rows
        table.width = sum(max(map(len, column)) + 2 for column in zip(heading, *rows, strict=True))
    console().print(table, crop=False)
    for line in table_notes(results):
        say(line)
