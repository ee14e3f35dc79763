"""`dialogkit import`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from dialogkit.cli.common import JsonOption, WorkspaceOption, progress_bar, say, say_json, say_next
from dialogkit.scraping.memory import loading_libraries


def import_(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Files and folders, or: personachat|cmu-dog [LOCAL COPY]",
        ),
    ],
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD=NAME,...",
            help="Columns by name or number: query and response, or text, speaker and more. FIELD= is none.",
        ),
    ] = None,
    collection: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The series or group within which one name is one character."),
    ] = None,
    pairs: Annotated[
        bool, typer.Option(help="Rebuild the pairs afterwards, so that chat works at once.")
    ] = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add dialog that you already have, or fetch a benchmark.

    Reads sheets (CSV, TSV, Excel), JSON, YAML and Parquet, chats from WhatsApp, Telegram and Discord, chat
    messages, intents, Rasa, ChatterBot, ParlAI, ConvoKit and the Cornell, Ubuntu and DailyDialog corpora.
    Importing a file again replaces what it gave before.

    Example: dialogkit import faq.csv --columns query=Topic,response=Text
    """
    with loading_libraries():
        from dialogkit.formats.datasets import DATASETS
        from dialogkit.formats.importing import import_corpus
        from dialogkit.storage.workspace import Workspace

    if sources[0] in DATASETS:
        _import_dataset(sources[0], sources[1:], workspace, as_json)
        return
    with progress_bar() as progress:
        report = import_corpus(
            sources,
            workspace,
            columns=_parse_columns(columns),
            collection=collection,
            pairs=pairs,
            progress=progress,
        )
    if as_json:
        say_json(asdict(report))
        return
    files = "1 file" if report.files == 1 else f"{report.files:,} files"
    given = f", with {report.given_pairs:,} given pairs," if report.given_pairs else ""
    if report.corrections is not None:
        say(f"Corrections made from the export: {report.corrections:,}. See: dialogkit correct list")
    if report.files:
        say(f"Imported {report.turns:,} turns{given} from {files} into {Workspace(workspace).root}.")
    if report.skipped_rows:
        say(f"Rows skipped: {report.skipped_rows:,}.")
    if report.pairs:
        say(f"The workspace now has {report.pairs:,} pairs.")
    say_next("chat" if report.pairs else "build-pairs", workspace)


def _import_dataset(name: str, copies: list[str], workspace: Path | None, as_json: bool) -> None:
    from dialogkit.formats.datasets import import_dataset

    if len(copies) > 1:
        raise typer.BadParameter(f"After {name}, give one folder or archive at most.")
    with progress_bar() as progress:
        written = import_dataset(name, copies[0] if copies else None, workspace, progress=progress)
    if as_json:
        say_json({dataset: {"folder": str(made.folder), **made.counts} for dataset, made in written.items()})
        return
    for dataset, made in written.items():
        say(f"Wrote {dataset} to {made.folder}:")
        for split, counts in made.counts.items():
            say(f"  {split:6}{counts['dialogues']:7,} dialogues{counts['examples']:9,} examples")
    say_next(f"train fire --dataset {next(iter(written))}", workspace)


def _parse_columns(text: str | None) -> dict[str, str]:
    """Two bare names are the query and the response."""
    parts = [part.strip() for part in text.split(",")] if text else []
    if len(parts) == 2 and "=" not in "".join(parts):
        return {"query": parts[0], "response": parts[1]}
    if not all("=" in part for part in parts):
        raise typer.BadParameter("Write it as query=NAME,response=NAME.", param_hint="--columns")
    synonyms = {"question": "query", "answer": "response"}
    chosen = (
        (field.strip().lower(), name.strip()) for field, _, name in (part.partition("=") for part in parts)
    )
    return {synonyms.get(field, field): name for field, name in chosen}
