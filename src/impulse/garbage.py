"""Sparing Python's garbage collector searches that find nothing, and the system the handing out of memory."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np


@contextmanager
def not_collecting() -> Iterator[None]:
    """For a short step that makes very many objects and keeps them. Searching them can double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def loading_a_library() -> Iterator[None]:
    """Like `not_collecting`, for objects that stay for good. They go to the oldest generation without a search."""
    with not_collecting():
        yield
        if not gc.get_freeze_count():  # What the program has frozen must stay so.
            gc.freeze()
            gc.unfreeze()


@cache
def keep_freed_memory() -> None:
    """glibc keeps freed blocks for reuse up to the size of the largest so far, or 32 MiB. Fresh memory is slow."""
    np.empty(31 << 20, np.uint8)
