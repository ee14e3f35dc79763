from dataclasses import asdict
from typing import Annotated

import typer

from dialogkit.cli.common import JsonOption, WorkspaceOption, note, progress_bar, say, say_json, say_next
from dialogkit.scraping.memory import loading_libraries


def scrape(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Files, folders, addresses, recipe files or known sites. With none, list the known sites.",
            show_default=False,
        ),
    ] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="The series or film that these scripts belong to.")
    ] = None,
    match: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Take only titles that contain this, in any letter case."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Take only the first N titles.")
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Fetch again the pages that were fetched in the last day.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read the scripts on this Dask cluster.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read scripts into turns: screenplays, plays, podcasts and subtitles.

    Example: dialogkit scrape ~/scripts
    """
    if not sources:
        _list_sites(as_json)
        return
    with loading_libraries():
        from dialogkit.corpus.corrected_turns import CorrectedTurns
        from dialogkit.scraping import step

    with progress_bar() as progress:
        report = step.scrape(
            sources,
            workspace=workspace,
            collection=collection,
            match=match,
            limit=limit,
            refresh=refresh,
            scheduler=scheduler,
            progress=progress,
        )
    CorrectedTurns(workspace).warn_of_unmatched()
    if as_json:
        say_json(asdict(report))
        return
    say(
        f"Scripts: {report.added:,} added, {report.replaced:,} replaced, {report.unchanged:,} unchanged, "
        f"{len(report.skipped):,} skipped."
    )
    scripts = f"{report.total_scripts:,} script{'s' * (report.total_scripts != 1)}"
    say(f"The workspace holds {report.total_turns:,} turns from {scripts}.")
    if report.doubtful:
        note(f"The reading of {len(report.doubtful):,} looks doubtful. To see which, run: dialogkit stats")
    say_next("build-pairs", workspace)


def _list_sites(as_json: bool) -> None:
    from dialogkit.scraping.recipes import builtin_recipes

    recipes = [recipe for recipe in builtin_recipes().values() if recipe.site]
    if as_json:
        say_json([asdict(recipe) for recipe in recipes])
        return
    for recipe in recipes:
        say(f"{recipe.name:<13}{recipe.description}")
    note(f"Next: dialogkit scrape {recipes[0].name} --limit 5, or dialogkit scrape FOLDER")
