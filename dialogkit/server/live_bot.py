"""A bot that follows its workspace: removed scripts fall silent, and a rebuild brings a new bot."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dialogkit.chat.bot import Bot
from dialogkit.errors import DialogkitError
from dialogkit.storage.turns import Turns
from dialogkit.storage.workspace import MANIFEST, PAIRS, TURNS

RELOAD_PATIENCE_SECONDS = 2  # requests wait this long for a new bot; after that the old one answers
WALK_INTERVAL_SECONDS = 0.25  # to look at every index and model costs as much as a TF-IDF reply

log = logging.getLogger(__name__)


class LiveBot:
    def __init__(self, load: Callable[[], Bot]) -> None:
        self._load = load
        self._adopt(load())
        self._looking = asyncio.Lock()
        self._reloading: asyncio.Task[None] | None = None
        self._reload_started = self._next_walk = 0.0
        self._last_problem = ""

    async def current(self) -> Bot:
        """The newest bot that is ready, without the scripts that have been removed by now."""
        await self._look()
        patience = self._reload_started + RELOAD_PATIENCE_SECONDS - time.monotonic()
        if self._reloading and patience > 0:
            await asyncio.wait([self._reloading], timeout=patience)
            await self._look()  # a script may have gone meanwhile
        return self.bot

    def _adopt(self, bot: Bot) -> None:
        self.bot = bot
        self._manifests = [bot.corpus.workspace.root / kind.folder / MANIFEST for kind in (TURNS, PAIRS)]
        self._stamps: list[tuple[int, int] | None] = []
        self._has_withdrawn = False

    async def _look(self) -> None:
        async with self._looking:
            stamps, now = list(map(_stamp, self._manifests)), time.monotonic()
            rewritten = stamps != self._stamps
            if rewritten:
                self._has_withdrawn |= await asyncio.to_thread(_withdraw_removed, self.bot)
                self._stamps = stamps
            if not self._reloading and (rewritten or now >= self._next_walk):
                self._next_walk = now + WALK_INTERVAL_SECONDS
                # Scripts that come back give the same pairs as before, and only a new bot says them again.
                if _is_stale(self.bot) or (rewritten and self._has_withdrawn):
                    self._reloading, self._reload_started = asyncio.create_task(self._reload()), now

    async def _reload(self) -> None:
        try:
            bot = await asyncio.to_thread(self._load)
            async with self._looking:
                self._adopt(bot)
            self._last_problem = ""
            log.info("The workspace changed. Now serving the new one, with %s.", bot.selector)
        except Exception as error:  # whatever went wrong, the old bot still works
            now = time.monotonic()
            self._next_walk = now + max(WALK_INTERVAL_SECONDS, 4 * (now - self._reload_started))
            if str(error) != self._last_problem:
                less = ", less the removed scripts" if self._has_withdrawn else ""
                log.warning("Still serving the earlier bot%s. %s", less, error)
            self._last_problem = str(error)
        finally:
            self._reloading = None


def _stamp(manifest: Path) -> tuple[int, int] | None:
    """A manifest is replaced and never edited, so this changes with it."""
    with suppress(OSError):
        status = manifest.stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _is_stale(bot: Bot) -> bool:
    try:
        return not bot.is_current()
    except DialogkitError, OSError:  # the reload will say what is wrong
        return True


def _withdraw_removed(bot: Bot) -> bool:
    try:
        stored = Turns(bot.corpus.workspace).scripts
    except DialogkitError, OSError:  # damage is no removal
        return False
    if removed := [name for name in bot.corpus.script_name.tolist() if name not in stored]:
        bot.withdraw(removed)
    return bool(removed)
