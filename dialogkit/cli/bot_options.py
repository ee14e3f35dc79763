"""The options that pick and shape a bot, and those that say where a model runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialogkit.chat.reply import Character
from dialogkit.cli.common import note
from dialogkit.selectors.registry import SELECTORS

if TYPE_CHECKING:
    from dialogkit.chat.bot import Bot

UsingOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"The selector: {', '.join(SELECTORS)}.", show_default="bot"),
]
NameOption = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Which of several FIRE models to use.")
]
JudgeOption = Annotated[
    str | None,
    typer.Option(
        envvar="DIALOGKIT_JUDGE",
        metavar="NAME",
        help="The language model that chooses the bot's replies: a Hugging Face name, a folder, or none.",
        show_default="SmolLM2-360M-Instruct",
    ),
]
MinConfidenceOption = Annotated[
    float | None,
    typer.Option(metavar="X", min=0, max=1, help="Give the fallback in place of a reply that scores less."),
]
FallbackOption = Annotated[
    str, typer.Option(metavar="TEXT", help="What to say when no reply is good enough.")
]
DeviceOption = Annotated[
    str | None,
    typer.Option("--device", metavar="NAME", help="cpu, cuda or mps.", show_default="the best there is"),
]
LogOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Add each line and its reply to this JSON Lines file.")
]
CharacterOption = Annotated[
    str | None, typer.Option("--as", metavar="CHARACTER", help="Reply only with this character's lines.")
]
KnowledgeOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Ground replies in this text: a line or a sentence an entry."),
]


def pick_character(bot: Bot, name: str | None) -> Character | None:
    if name is None:
        return None
    first, *others = bot.namesakes(name)
    if others:
        note(
            f"{len(others) + 1} collections have a {first.name}. This is the one with most lines, from "
            f'{first.collection}. For the next: --as "{others[0].name} ({others[0].collection})"'
        )
    return first
