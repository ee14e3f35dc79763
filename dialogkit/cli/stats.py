"""`dialogkit stats`."""

from dataclasses import asdict
from typing import Annotated

import typer

from dialogkit.cli.common import JsonOption, WorkspaceOption, console, say, say_json
from dialogkit.cli.script_view import show_script

_STAGES = {
    "read": "Read",
    "joined": "One speaker's turns joined",
    "paired": "In pairs",
    "filtered": "After the filter",
    "stored": "Without duplicates",
}
_COLUMNS = ("scripts", "turns", "speakers", "pairs")
_BAR_WIDTH = 40
_MOST_LISTED = 20


def stats(
    script: Annotated[
        str | None,
        typer.Argument(
            metavar="[SCRIPT]",
            help="Show this script's text, with each line coloured by what it was taken for.",
        ),
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what the corpus holds, or how one script was read.

    Example: dialogkit stats
    """
    if script is not None:
        show_script(workspace, script, as_json)
        return
    from dialogkit.corpus.stats import corpus_stats

    report = corpus_stats(workspace)
    if as_json:
        say_json(asdict(report))
        return
    _show_stages(report.stages)
    if report.pairs:
        say(f"Split by {report.split_by}.")
        say(f"\nWordNet similarity of all pairs; the filter keeps {report.min_similarity:g} and up", "bold")
        _show_histogram(report.similarity_histogram)
    _show_list("Copies or drafts of one film", [" = ".join(names) for names in report.duplicates])
    _show_list(
        "Doubtful readings; to see one, run: dialogkit stats SCRIPT",
        [f"{name}: {doubt}" for name, doubt in report.doubtful.items()],
    )


def _show_stages(stages: dict[str, dict[str, int]]) -> None:
    from rich.table import Column, Table

    table = Table(
        "Stage", *(Column(name.title(), justify="right") for name in _COLUMNS), box=None, pad_edge=False
    )
    for stage, counts in stages.items():
        cells = (f"{counts[name]:,}" if name in counts else "" for name in _COLUMNS)
        table.add_row(_STAGES.get(stage, f"  {stage}"), *cells)
    console().print(table)


def _show_histogram(counts: list[int]) -> None:
    for place, count in enumerate(counts):
        bar = "#" * round(_BAR_WIDTH * count / max(counts))
        say(f"  {place / len(counts):.2f}-{(place + 1) / len(counts):.2f} {count:>10,} {bar}".rstrip())


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        say(f"\n{title}", "bold")
    for line in lines[:_MOST_LISTED]:
        say(f"  {line}")
    if len(lines) > _MOST_LISTED:
        say(f"  and {len(lines) - _MOST_LISTED:,} more, which --json lists", "dim")
