"""How `explain`, /why and /alternatives show a reply's source, knowledge and rivals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dialogkit.chat.reply import Reply, SceneLine
from dialogkit.fire.explanation import Grounding
from dialogkit.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from dialogkit.chat.bot import Bot


def show_source(screen: Console, bot: Bot, reply: Reply) -> None:
    chosen = f"Chosen by {reply.selector} with a score of {reply.score:.2f}"
    if reply.pair is None:
        sourceless = {
            "fallback": f"That was the fallback: the best line scored {reply.score:.2f}.",
            "fact": f"{chosen}, from your knowledge.",
        }
        screen.print(printable(sourceless.get(reply.kind, "That was a built-in polite line.")))
        return
    corpus, row = bot.corpus, int(bot.corpus.response[reply.pair])
    title = bot.unless_blocked(corpus.script_title[int(corpus.script[row])])
    screen.print(printable(f"{chosen}, from {reply.script}" + (f" ({title}):" if title else ":")))
    if heading := bot.unless_blocked(corpus.heading[row]):
        screen.print(printable(f"  [{heading}]"), style="dim")
    for line in bot.scene(reply):
        directions = bot.unless_blocked(corpus.directions[row]) if line.is_reply else ""
        cue = f"  {line.speaker}{f' ({directions})' if directions else ''}: "
        screen.print(printable(cue + _marked(line)), style="bold" if line.is_reply else "dim")


def _marked(line: SceneLine) -> str:
    """With «guillemets» around what was said, which show where colour does not."""
    text = line.text
    for start, end in reversed(line.said):
        text = f"{text[:start]}«{text[start:end]}»{text[end:]}"
    return text.replace("» «", " ")


def show_grounding(screen: Console, grounding: Grounding) -> None:
    from rich.table import Table
    from rich.text import Text

    first_shown = max(0, len(grounding.utterances) - 6)
    table = Table("Knowledge entry", box=None)
    for number, utterance in enumerate(grounding.utterances[first_shown:], first_shown + 1):
        screen.print(printable(f"U{number} {utterance}"), style="dim", no_wrap=True, overflow="ellipsis")
        table.add_column(f"U{number}", min_width=4)
    table.add_column("Use", min_width=7)
    for place, (entry, verdict) in enumerate(zip(grounding.entries, grounding.verdicts, strict=True)):
        scores = (row[place] for row in grounding.relevance[first_shown:])
        cells = (Text(f"{score:.2f}", "bold green" if score > 0.5 else "dim") for score in scores)
        table.add_row(Text(printable(entry)), *cells, verdict)
    screen.print(table)


def show_scores(screen: Console, scores: Sequence[tuple[str, float]]) -> None:
    if not scores:
        screen.print("There are no other candidates.")
    for text, score in scores:
        screen.print(printable(f"{score:.2f}  {text}"))
