"""One function over many items: on this machine's cores, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from functools import partial
from itertools import chain

from dialogkit.errors import DialogkitError, import_extra

SOLO_SECONDS = 0.4  # about what starting workers costs, so shorter jobs never start any
ITEMS_AHEAD_PER_WORKER = 4
CONNECT_SECONDS = 10


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], scheduler: str | None = None
) -> Iterator[Result]:
    """Like `map`, with a few items per worker in flight. `scheduler` is the address of a Dask scheduler."""
    return _on_cluster(function, items, scheduler) if scheduler else _on_cores(function, iter(items))


def _on_cores[Item, Result](function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    spent = 0.0
    for item in items:
        if spent > SOLO_SECONDS:
            break
        started = time.perf_counter()
        result = function(item)
        spent += time.perf_counter() - started
        yield result
    else:
        return

    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    cores, rest = cpu_count(), chain([item], items)
    if cores == 1:
        yield from map(function, rest)
        return
    # Not joblib.Parallel, which runs ahead of a slow consumer without limit.
    with _interrupt_deferred():
        executor = get_reusable_executor(cores, initializer=_end_with, initargs=(os.getpid(),))

    def submit(item: Item) -> Future[Result]:
        with _interrupt_deferred():  # any submission may start a worker
            future: Future[Result] = executor.submit(function, item)
        return future

    try:
        yield from _in_order(submit, cores, rest)
    except BrokenExecutor as error:
        raise DialogkitError(
            "A worker process died, most likely for lack of memory. Free some and run the command again."
        ) from error


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Ctrl-C takes effect after the block, and never reaches a process that the block starts."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it unblocks the signal
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)


def _end_with(parent: int) -> None:
    """A worker of a killed command would otherwise wait forever to hand in its result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command answers Ctrl-C for all
    if os.name == "posix":  # elsewhere a launcher may stand between the two processes
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], scheduler: str
) -> Iterator[Result]:
    distributed = import_extra("distributed", "dask")
    try:
        distributed.comm.get_address_host_port(scheduler)  # a client hangs on a malformed address
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DialogkitError(
            f"No Dask scheduler answers at {scheduler}. Check the address, or start one with: dask scheduler"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise DialogkitError(
                f"The Dask scheduler at {scheduler} has no workers. Start one with: dask worker {scheduler}"
            ) from error
        try:
            threads = sum(client.nthreads().values())
            yield from _in_order(partial(client.get_executor(pure=False).submit, function), threads, items)
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise DialogkitError(
                f"The Dask scheduler at {scheduler} went away. Start it and run the command again."
            ) from error
        except distributed.KilledWorker as error:
            raise DialogkitError(
                f"Several Dask workers at {scheduler} died on one task. Give them more memory and run again."
            ) from error


def _in_order[Item, Result](
    submit: Callable[[Item], Future[Result]], workers: int, items: Iterable[Item]
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(submit(item))
            if len(running) >= workers * ITEMS_AHEAD_PER_WORKER:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()
