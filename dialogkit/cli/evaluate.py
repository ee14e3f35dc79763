from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dialogkit.cli.bot_options import DeviceOption, NameOption
from dialogkit.cli.common import JsonOption, WorkspaceOption, console, note, progress_bar, say, say_json
from dialogkit.cli.train_fire import DatasetOption

if TYPE_CHECKING:
    from dialogkit.evaluation.selection import Evaluation


def evaluate(
    selectors: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="tfidf, dense, rae, fire or fire:MODEL.", show_default=False
        ),
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A ParlAI file, or for rae one in MSRP's format.")
    ] = None,
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A ParlAI file for TF-IDF's weights.")
    ] = None,
    dataset: DatasetOption = None,
    split: Annotated[Literal["valid", "test"], typer.Option(help="Which held-out examples.")] = "test",
    candidates: Annotated[
        str | None,
        typer.Option(
            metavar="N|all", help="How many responses to choose among.", show_default="the file's, else 20"
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=2, help="Score at most this many examples.")
    ] = 10_000,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed that draws the candidates.")] = 0,
    name: NameOption = None,
    protocol: Annotated[
        Literal["selection", "paraphrase"], typer.Option(help="That of Gu et al., or that of Nio et al.")
    ] = "selection",
    rankings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each example's ranking as JSON Lines.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the curves and sweeps, as PNG, SVG or PDF.")
    ] = None,
    device: DeviceOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how often selectors pick the true response. With --json, a line for each.

    Example: dialogkit evaluate tfidf fire
    """
    from dialogkit.cli import paraphrase_reports
    from dialogkit.evaluation import selection

    if protocol == "paraphrase":
        paraphrase_reports.show_protocol(workspace, plot, as_json)
        return
    if not selectors:
        raise typer.BadParameter("Name a selector, as in: dialogkit evaluate tfidf", param_hint="NAME")
    if selectors == ["rae"] and test:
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
            seed=seed,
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
    for path in filter(None, (rankings, plot)):
        note(f"Wrote {path}.")


def _parse_candidates(text: str | None) -> int | Literal["all"] | None:
    if text is None:
        return None
    if text.lower() == "all":
        return "all"
    if not text.isdecimal() or int(text) < 2:
        raise typer.BadParameter("Give a whole number from 2 up, or all.", param_hint="--candidates")
    return int(text)


def _show(results: list["Evaluation"]) -> None:
    from rich.table import Table

    table = Table("selector", *results[0].metrics, box=None)
    for result in results:
        margins = {name: (high - low) / 2 for name, (low, high) in result.intervals.items()}
        table.add_row(
            result.selector, *(f"{value:.3f} ±{margins[name]:.3f}" for name, value in result.metrics.items())
        )
        if first_stage := result.details.get("first_stage"):
            table.add_row("  first stage", *(f"{value:.3f}" for value in first_stage.values()), style="dim")
    console().print(table)
    say(
        f"{results[0].examples:,} examples, {results[0].candidates:,} candidates each. ± is the 95% interval."
    )
