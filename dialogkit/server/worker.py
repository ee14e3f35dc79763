"""One bot for all clients, with a short queue in front of it."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from starlette.exceptions import HTTPException
from starlette.requests import Request

from dialogkit.chat.bot import Bot
from dialogkit.chat.log import ChatLog
from dialogkit.chat.reply import Character
from dialogkit.errors import DialogkitError
from dialogkit.server.live_bot import LiveBot

MAX_WAITING = 64
MAX_WAIT_SECONDS = 300  # enough for a full queue on a busy laptop, where a judged reply takes four seconds
MAX_LISTED_CHARACTERS = 500


class BotWorker:
    def __init__(self, load: Callable[[], Bot], log: ChatLog | None) -> None:
        self.log = log
        self.live = LiveBot(load)
        self._thread = ThreadPoolExecutor(1, "bot")
        self._turn = asyncio.Lock()  # first come, first served
        self._waiting = 0

    async def run[Result](self, client: Request, job: Callable[[Bot], Result]) -> Result:
        (result,) = await self.run_each(client, [job])
        return result

    async def run_each[Result](
        self, client: Request, jobs: Sequence[Callable[[Bot], Result]]
    ) -> list[Result]:
        """Each job goes to the back of the queue. Those not yet begun are dropped if the client leaves."""
        if self._waiting >= MAX_WAITING:
            raise _busy(f"The bot already has {MAX_WAITING} requests waiting.")
        self._waiting += 1
        try:
            async with asyncio.timeout(MAX_WAIT_SECONDS) as deadline:
                watcher = asyncio.create_task(_expire_on_leaving(client, deadline))
                try:
                    return [await self._take_turn(job) for job in jobs]
                finally:
                    watcher.cancel()
        except TimeoutError as error:
            raise _busy(f"The bot was too busy to answer within {MAX_WAIT_SECONDS} seconds.") from error
        finally:
            self._waiting -= 1

    async def peek[Result](self, job: Callable[[Bot], Result]) -> Result:
        """For a job that runs no model, and so need not queue."""
        return await asyncio.to_thread(job, await self.live.current())

    async def characters(self) -> list[Character]:
        return await self.peek(lambda bot: bot.characters(MAX_LISTED_CHARACTERS))

    async def _take_turn[Result](self, job: Callable[[Bot], Result]) -> Result:
        async with self._turn:
            bot = await self.live.current()
            return await asyncio.get_running_loop().run_in_executor(self._thread, job, bot)


async def _expire_on_leaving(client: Request, deadline: asyncio.Timeout) -> None:
    await client.receive()  # the body has been read, so the one message left is that the client has gone
    if not deadline.expired():
        deadline.reschedule(0)


def _busy(cause: str) -> HTTPException:
    return HTTPException(503, f"{cause} Try again in a moment.", {"Retry-After": "1"})


def find_character(bot: Bot, name: str | None) -> Character | None:
    try:
        return bot.character(name) if name else None
    except DialogkitError as error:
        raise HTTPException(404, str(error)) from error


def selector_name(selector: str) -> str:
    """Without what follows the colon, which may be a folder of this machine."""
    return selector.partition(":")[0]
