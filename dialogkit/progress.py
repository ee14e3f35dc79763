"""How a long step tells its caller where it is. Notices and warnings go through `logging`."""

from collections.abc import Callable, Iterator, Sequence

# Takes what is being done, how much is done, and how much there is if that is known.
Progress = Callable[[str, float, float | None], None]


def silent(task: str, done: float, total: float | None) -> None:
    """The default: report nothing."""


def tracked[Item](items: Sequence[Item], task: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item
