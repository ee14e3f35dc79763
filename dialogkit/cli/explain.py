from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialogkit.chat.reply import Reply
from dialogkit.cli.bot_options import DeviceOption, NameOption, UsingOption
from dialogkit.cli.chat import CharacterOption, KnowledgeOption, pick_character
from dialogkit.cli.common import JsonOption, WorkspaceOption, console, note, progress_bar, say_json
from dialogkit.fire.explanation import Grounding
from dialogkit.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from dialogkit.chat.bot import Bot


def explain(
    turns: Annotated[
        list[str],
        typer.Argument(
            metavar="TURN...", help="The conversation, oldest turn first. With --using rae, two sentences."
        ),
    ],
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Score this reply in place of the corpus's. Repeat it for each."),
    ] = None,
    using: UsingOption = None,
    character: CharacterOption = None,
    knowledge: KnowledgeOption = None,
    name: NameOption = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it too, as PNG, SVG or PDF.")
    ] = None,
    device: DeviceOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show why a reply is chosen: each candidate's score, and which knowledge the gate keeps.

    Example: dialogkit explain "Hi!" "Hello." "What do you do?" --as Chandler --plot why.png
    """
    if using == "rae" and len(turns) == 2 and not candidate:
        from dialogkit.cli.paraphrase_reports import show_matrix

        show_matrix(workspace, turns[0], turns[1], plot, as_json)
        return
    from dialogkit.chat.bot import Bot
    from dialogkit.chat.knowledge import read_knowledge

    entries = read_knowledge(knowledge) if knowledge else []
    with progress_bar() as progress:
        bot = Bot.load(workspace, using=using, name=name, device=device, progress=progress)
    speaker = pick_character(bot, character)
    grounding = bot.grounding(turns, entries, character=speaker)
    reply = None if candidate else bot.reply(turns, entries, character=speaker)
    if reply:
        scores = [
            (option.text, option.score) for option in (reply, *reply.alternatives) if option.pair is not None
        ]
    else:
        scores = [
            (ranked.text, ranked.score)
            for ranked in bot.rank(turns, entries, candidate or [], character=speaker)
        ]

    if as_json:
        candidates = [{"text": text, "score": score} for text, score in scores]
        say_json(
            {"selector": bot.selector, "candidates": candidates, "grounding": grounding and asdict(grounding)}
        )
    else:
        if reply:
            show_source(console(), bot, reply)
        if grounding:
            show_grounding(console(), grounding)
        show_scores(console(), scores)
    if plot:
        from dialogkit.evaluation.fire_plots import plot_explanation

        plot_explanation(plot, grounding, scores)
        note(f"Wrote {plot}.")


def show_source(screen: "Console", bot: "Bot", reply: Reply) -> None:
    if reply.pair is None:
        screen.print(f"That was the fallback: the best line scored {reply.score:.2f}.")
        return
    screen.print(
        printable(f"Chosen by {bot.selector} with a score of {reply.score:.2f}, from {reply.script}:")
    )
    for line in bot.scene(reply):
        screen.print(printable(f"  {line.speaker}: {line.text}"), style="bold" if line.is_reply else "dim")


def show_grounding(screen: "Console", grounding: Grounding) -> None:
    from rich.table import Table
    from rich.text import Text

    first_shown = max(0, len(grounding.utterances) - 6)
    table = Table("Knowledge entry", box=None)
    for number, utterance in enumerate(grounding.utterances[first_shown:], first_shown + 1):
        screen.print(printable(f"U{number} {utterance}"), style="dim", no_wrap=True, overflow="ellipsis")
        table.add_column(f"U{number}", min_width=4)
    table.add_column("Gate", min_width=7)
    for place, (entry, kept) in enumerate(zip(grounding.entries, grounding.kept, strict=True)):
        scores = (row[place] for row in grounding.relevance[first_shown:])
        cells = (Text(f"{score:.2f}", "bold green" if score > 0.5 else "dim") for score in scores)
        table.add_row(Text(printable(entry)), *cells, "kept" if kept else "dropped")
    screen.print(table)


def show_scores(screen: "Console", scores: Sequence[tuple[str, float]]) -> None:
    if not scores:
        screen.print("There are no other candidates.")
    for text, score in scores:
        screen.print(printable(f"{score:.2f}  {text}"))
