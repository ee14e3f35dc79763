"""What `evaluate` and `explain` show of the paraphrase model."""

from dataclasses import asdict
from pathlib import Path

from rich.table import Table
from rich.text import Text

import dialogkit
from dialogkit.cli.common import console, note, progress_bar, say, say_json

_SHADES = "█▓▒░ "  # from the same vector to an unrelated one
_SHADE_DISTANCE = 0.3


def show_msrp(workspace: Path | None, test_file: Path, as_json: bool) -> None:
    with progress_bar() as progress:
        report = dialogkit.evaluate_paraphrases(test_file, workspace, progress)
    if as_json:
        say_json(asdict(report))
        return
    say(f"Accuracy {report.accuracy:.1%} and F1 {report.f1:.1%} on {report.examples:,} pairs.")
    say(f"Always giving the commoner label would be right for {report.majority:.1%}.")


def show_protocol(workspace: Path | None, plot: Path | None, as_json: bool) -> None:
    from dialogkit.evaluation.paraphrase import MEASURES, SELECTORS

    with progress_bar() as progress:
        report = dialogkit.paraphrase_protocol(workspace, progress=progress)
    if as_json:
        say_json(asdict(report))
    else:
        say(
            f"{report.test_pairs:,} test queries, answered from {report.training_pairs:,} pairs. "
            f"The mean similarity of the reply to the true response, at threshold {report.threshold}:"
        )
        table = Table("Case", "Queries", "Measured by", *SELECTORS, box=None)
        for row in report.cases:
            for measure in MEASURES:
                means = (f"{row.scores[measure][name]:.3f}" if row.examples else "-" for name in SELECTORS)
                table.add_row(row.case, f"{row.examples:,}", measure, *means)
        console().print(table)
    if plot:
        from dialogkit.evaluation.paraphrase_plots import plot_protocol

        plot_protocol(report, plot)
        note(f"Wrote {plot}.")


def show_matrix(workspace: Path | None, first: str, second: str, plot: Path | None, as_json: bool) -> None:
    comparison = dialogkit.ParaphraseModel.load(workspace).compare(first, second)
    if as_json:
        say_json(
            asdict(comparison)
            | {"distances": comparison.distances.tolist(), "pooled": comparison.pooled.tolist()}
        )
    else:
        say(f"Probability of a paraphrase: {comparison.probability:.3f}")
        table = Table("First sentence", "Nodes of the second (solid is near)", "Nearest", box=None)
        for node, row in zip(comparison.first, comparison.distances, strict=True):
            shades = "".join(
                _SHADES[min(int(distance / _SHADE_DISTANCE), len(_SHADES) - 1)] for distance in row
            )
            table.add_row(
                node, Text(shades, overflow="fold"), f"{row.min():.2f} {comparison.second[row.argmin()]}"
            )
        console().print(table)
    if plot:
        from dialogkit.evaluation.paraphrase_plots import plot_comparison

        plot_comparison(comparison, plot)
        note(f"Wrote {plot}.")
