"""Runs the library off the event loop."""

import asyncio
import logging
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from impulse import ImpulseWarning, Watch
from impulse.errors import message_of

T = TypeVar("T")

_POOL = ThreadPoolExecutor(64, thread_name_prefix="app")  # So many that a short read never waits for long ones.
_running: dict[asyncio.Future[Any], Watch] = {}
_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


async def in_thread(function: Callable[[], T], watch: Watch | None = None, warned: list[str] | None = None) -> T:
    """Return the function's result. The library's warnings go into `warned`, if there is such a list."""
    watch = watch or Watch()

    def run() -> T:
        _warnings.set(warned)
        with watch:
            return function()

    future = asyncio.get_running_loop().run_in_executor(_POOL, copy_context().run, run)
    _running[future] = watch
    try:
        return await future
    except asyncio.CancelledError:
        watch.stop()
        raise
    finally:
        del _running[future]


async def stop_all(patience: float) -> None:
    for watch in _running.values():
        watch.stop()
    if _running:
        await asyncio.wait(_running, timeout=patience)


def explain(error: BaseException) -> str:
    """Return the library's message. Any other error is a fault of ours, whose traceback goes to the terminal."""
    if (message := message_of(error)) is not None:
        return message
    logging.getLogger("impulse").error("Unexpected error", exc_info=error)
    return f"Impulse has a fault: {type(error).__name__}: {error}\nThe terminal has the details."


def install() -> None:
    """Python's own way to collect warnings is for one thread only."""
    in_terminal = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
        if (warned := _warnings.get()) is not None and issubclass(category, ImpulseWarning):
            warned.append(str(message))
        else:
            in_terminal(message, category, *rest, **more)

    warnings.showwarning = show
    warnings.simplefilter("always", ImpulseWarning)
