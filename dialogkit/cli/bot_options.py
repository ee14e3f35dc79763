"""The options that pick and shape a bot, and those that say where a model runs."""

from typing import Annotated

import typer

from dialogkit.chat.reply import SELECTORS

UsingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help=f"The selector: {', '.join(SELECTORS)}.", show_default="fire, once trained"
    ),
]
NameOption = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Which of several FIRE models to use.")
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
