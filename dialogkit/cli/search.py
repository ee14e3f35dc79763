"""`dialogkit search`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from dialogkit.cli.common import JsonOption, WorkspaceOption, note, progress_bar, say, say_json

if TYPE_CHECKING:
    from dialogkit.retrieval.turn_search import Hit

ScriptsOption = Annotated[
    list[str] | None,
    typer.Option("--script", metavar="NAME", help="Only this script, title or collection; repeat for more."),
]


def search(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Whole words, in any case.")],
    regex: Annotated[bool, typer.Option("--regex", help="TEXT is a regular expression.")] = False,
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Find the closest lines. The first use encodes every line.")
    ] = False,
    speaker: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this speaker's lines; repeat for more.")
    ] = None,
    script: ScriptsOption = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Show this many hits.")] = 20,
    context: Annotated[
        int, typer.Option(min=0, metavar="N", help="Show this many turns on either side.")
    ] = 1,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --meaning: a sentence encoder. It is remembered.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find lines by phrase, regular expression or meaning, and show them in their scene.

    Example: dialogkit search "the goat" --speaker Bram
    """
    from dialogkit.retrieval import turn_search

    if regex and meaning:
        raise typer.BadParameter("Give --regex or --meaning, not both.")
    if encoder and not meaning:
        raise typer.BadParameter("Only a search by meaning has an encoder. Add: --meaning")
    with progress_bar() as progress:
        found = turn_search.search(
            text,
            workspace,
            by="regex" if regex else "meaning" if meaning else "phrase",
            speakers=speaker or (),
            scripts=script or (),
            limit=limit,
            context=context,
            encoder=encoder,
            progress=progress,
        )
    if as_json:
        say_json(asdict(found))
        return
    for hit in found.hits:
        _show(hit)
    if not found.hits:
        note("No line matches." + " For part of a word, add --regex." * (not regex and not meaning))
    elif found.total > len(found.hits):
        note(f"These are the first {len(found.hits):,} of {found.total:,} lines. For more, raise --limit.")


def _show(hit: Hit) -> None:
    place = [hit.script, hit.title, f"scene {hit.scene}", hit.heading]
    say(" | ".join(filter(None, place)) + ("" if hit.score is None else f" | {hit.score:.2f}"), "cyan")
    for line in (*hit.before, hit, *hit.after):
        cue = f"{line.speaker} ({line.directions})" if line.directions else line.speaker
        shown = " ".join(f"{cue}: {line.text}".split())
        say(f"{'>' if line is hit else ' '} {line.turn}  {shown}", "bold" if line is hit else "dim")
    say()
