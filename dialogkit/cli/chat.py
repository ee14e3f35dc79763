from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialogkit.chat.reply import DEFAULT_FALLBACK, Character
from dialogkit.cli.block_options import BlockOption, CleanOption
from dialogkit.cli.bot_options import (
    DeviceOption,
    FallbackOption,
    MinConfidenceOption,
    NameOption,
    UsingOption,
)
from dialogkit.cli.common import JsonOption, WorkspaceOption, note, progress_bar

if TYPE_CHECKING:
    from dialogkit.chat.bot import Bot

CharacterOption = Annotated[
    str | None, typer.Option("--as", metavar="CHARACTER", help="Reply only with this character's lines.")
]
KnowledgeOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Ground replies in this text: a line or a sentence an entry."),
]


def chat(
    using: UsingOption = None,
    character: CharacterOption = None,
    knowledge: KnowledgeOption = None,
    name: NameOption = None,
    min_confidence: MinConfidenceOption = None,
    fallback: FallbackOption = DEFAULT_FALLBACK,
    block: BlockOption = None,
    clean: CleanOption = False,
    device: DeviceOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Talk with the corpus. With piped input, print one reply for each line.

    Example: dialogkit chat --as Chandler
    """
    from dialogkit.chat.bot import Bot
    from dialogkit.chat.knowledge import read_knowledge
    from dialogkit.cli.terminal import Terminal
    from dialogkit.corpus.blocklist import Blocklist

    entries = read_knowledge(knowledge) if knowledge else []
    with progress_bar() as progress:
        bot = Bot.load(
            workspace,
            using=using,
            name=name,
            min_confidence=min_confidence,
            fallback=fallback,
            blocklist=Blocklist.load(block, clean),
            device=device,
            progress=progress,
        )
    if entries and bot.selector != "fire":
        note(
            f"Only FIRE reads knowledge, so {knowledge} is not used. To train it: dialogkit train fire",
            "yellow",
        )
    Terminal(bot, pick_character(bot, character), entries, as_json).run()


def pick_character(bot: "Bot", name: str | None) -> Character | None:
    if name is None:
        return None
    first, *others = bot.namesakes(name)
    if others:
        note(
            f"{len(others) + 1} collections have a {first.name}. This is the one with most lines, from "
            f'{first.collection}. For the next: --as "{others[0].name} ({others[0].collection})"'
        )
    return first
