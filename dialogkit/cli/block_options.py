"""The options that chat, serve and export pass to `Blocklist.load`."""

from pathlib import Path
from typing import Annotated

import typer

BlockOption = Annotated[
    Path | None,
    typer.Option(
        "--block", metavar="FILE", help="Leave out lines with a word or phrase listed in this file."
    ),
]
CleanOption = Annotated[bool, typer.Option("--clean", help="Leave out lines with English obscenity.")]
