from dialogkit.chat.reply import DEFAULT_FALLBACK
from dialogkit.cli.block_options import BlockOption, CleanOption
from dialogkit.cli.bot_options import (
    CharacterOption,
    DeviceOption,
    FallbackOption,
    JudgeOption,
    KnowledgeOption,
    LogOption,
    MinConfidenceOption,
    NameOption,
    UsingOption,
    pick_character,
)
from dialogkit.cli.common import JsonOption, WorkspaceOption, note, progress_bar


def chat(
    using: UsingOption = None,
    character: CharacterOption = None,
    knowledge: KnowledgeOption = None,
    name: NameOption = None,
    judge: JudgeOption = None,
    min_confidence: MinConfidenceOption = None,
    fallback: FallbackOption = DEFAULT_FALLBACK,
    block: BlockOption = None,
    clean: CleanOption = False,
    log: LogOption = None,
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
    chat_log = None
    if log:
        from dialogkit.chat.log import ChatLog

        chat_log = ChatLog(log)
    with progress_bar() as progress:
        bot = Bot.load(
            workspace,
            using=using,
            name=name,
            judge=judge,
            min_confidence=min_confidence,
            fallback=fallback,
            blocklist=Blocklist.load(block, clean),
            device=device,
            progress=progress,
        )
    if entries and not bot.reads_knowledge:
        note(f"{bot.selector} reads no knowledge, so {knowledge} is not used.", "yellow")
    Terminal(bot, pick_character(bot, character), entries, as_json, chat_log).run()
