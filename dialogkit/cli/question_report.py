"""What `evaluate` prints for a question sheet."""

from pathlib import Path
from typing import TYPE_CHECKING

from dialogkit.cli.common import console, note, progress_bar, say, say_json

if TYPE_CHECKING:
    from dialogkit.evaluation.question_outcomes import QuestionReport

_MOST_LISTED = 20
_WIDTH = 90
_FEWEST_HELD_OUT = 50


def show_questions(
    workspace: Path | None, questions: Path | None, limit: int, plot: Path | None, as_json: bool
) -> None:
    from dialogkit.evaluation.questions import evaluate_questions

    with progress_bar() as progress:
        report = evaluate_questions(workspace, questions, limit=limit, plot=plot, progress=progress)
    if as_json:
        say_json(report.as_dict())
    else:
        _show_totals(report)
        _show_mistakes(report)
        _show_conflicts(report)
    if plot:
        note(f"Wrote {plot}.")


def applies(workspace: Path | None, selectors: list[str]) -> bool:
    """Whether `evaluate`, given no file, should cross-validate a sheet."""
    from dialogkit.selectors.selector import Resources
    from dialogkit.selectors.sheet import question_flags
    from dialogkit.storage.workspace import PAIRS, Workspace

    resources = Resources(Workspace(workspace))
    if not resources.workspace.has(PAIRS):
        return False
    if selectors in ([], ["sheet"]):
        return bool(question_flags(resources).any())
    if not resources.corpus.single_turn.all():
        return False
    if {"bot", "sheet"} & set(selectors):
        note("A sheet's bot knows its held-out rows, so it is cross-validated instead.")
    elif resources.corpus.in_split("test").sum() < _FEWEST_HELD_OUT:
        note("This sheet holds out too few rows to compare selectors, so its own bot is cross-validated.")
    else:
        return False
    return True


def _show_totals(report: QuestionReport) -> None:
    from rich.table import Table

    total, covered = report.tally(), sum(bool(outcome.wanted) for outcome in report.outcomes)
    if not report.outcomes:
        say("The sheet has one row, so nothing can be left out. Test it with: --questions FILE")
        return
    if report.cross_validated:
        uncovered = len(report.outcomes) - covered
        say(f"Left out in turn: {covered:,} phrasings, which should still be answered.")
        say(f"Asked with their whole answer left out: {uncovered:,}, which should be declined.")
        if not covered:
            note(
                "No answer has a second phrasing, so only declining is tested. Use: --questions FILE",
                "yellow",
            )
    say(
        f"{len(report.outcomes):,} questions: {total.right:,} right, {total.wrong:,} wrong, "
        f"{total.declined:,} declined ({total.missed:,} of them missed, as the sheet has their answer).\n"
    )
    table = Table(box=None)
    for heading in ("--min-confidence", "right", "wrong", "declined", "missed", "accuracy", "precision"):
        table.add_column(heading, justify="right")
    for tally in report.tallies:
        table.add_row(
            f"{'default ' if tally == total else ''}{tally.bar:.2f}",
            *(f"{count:,}" for count in (tally.right, tally.wrong, tally.declined, tally.missed)),
            *("-" if share is None else f"{share:.1%}" for share in (tally.accuracy, tally.precision)),
            style="bold" if tally == total else None,
        )
    console().print(table)


def _show_mistakes(report: QuestionReport) -> None:
    for verdict in ("wrong", "missed"):
        mistakes = [outcome for outcome in report.mistakes if outcome.verdict(report.bar) == verdict]
        _heading(verdict.capitalize(), len(mistakes))
        for outcome in mistakes[:_MOST_LISTED]:
            say(f"  {outcome.score:.2f}  {_short(outcome.question)}")
            if verdict == "wrong":
                say(f"        matched: {_short(outcome.matched)}", "dim")
                say(f"        got:     {_short(outcome.best)}", "dim")
            say(f"        wanted:  {_short(outcome.wanted) or '(the fallback)'}", "dim")


def _show_conflicts(report: QuestionReport) -> None:
    _heading("Questions with conflicting answers", len(report.conflicts))
    for conflict in report.conflicts[:_MOST_LISTED]:
        say(f"  {' / '.join(map(_short, conflict.questions))}")
        for answer in conflict.answers[:_MOST_LISTED]:
            say(f"        {_short(answer)}", "dim")


def _heading(title: str, count: int) -> None:
    if count:
        rest = f", the first {_MOST_LISTED} of {count:,} (--json has all)" if count > _MOST_LISTED else ""
        say(f"\n{title}{rest}:", "bold")


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "..."
