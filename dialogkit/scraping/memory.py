"""Spares the readers, which make millions of short-lived objects, work that frees nothing."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_A_COLLECTION = 50_000  # at Python's 700, the rows that are held get walked again and again


@contextmanager
def collector_paused() -> Iterator[None]:
    """For a block whose objects form no cycles or are all in use."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def loading_libraries() -> Iterator[None]:
    """For a command's imports. It changes the whole process, so the library's functions do not use it."""
    # Arrow's own allocator keeps asking the system for fresh pages.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with collector_paused():
        yield
        if not gc.get_freeze_count():
            gc.freeze()  # modules are never garbage
        gc.set_threshold(_OBJECTS_A_COLLECTION)
