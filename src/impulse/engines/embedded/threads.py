"""Work on a pool of threads, which Ctrl-C and errors stop."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from impulse.engines.streams import POLL_SECONDS

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(fn: Callable[[T], R], items: Iterable[T], workers: int, stop: threading.Event) -> Iterator[R]:
    """Yield results in order. An item is taken only when it is next. After an error or Ctrl-C, nothing new starts."""
    pool, futures, running = ThreadPoolExecutor(workers, thread_name_prefix="impulse"), deque[Future[R]](), set()
    try:
        for item in items:
            futures.append(pool.submit(fn, item))
            running.add(futures[-1])
            while len(running) > workers:
                running = wait(running, POLL_SECONDS, FIRST_COMPLETED).not_done
            while futures and futures[0].done():
                yield futures.popleft().result()
        while futures:
            if wait([futures[0]], POLL_SECONDS).done:
                yield futures.popleft().result()
    except BaseException:
        stop.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


class RowBudget:
    """Lets work on so many rows run at once. The `least` number of pieces run whatever their size."""

    def __init__(self, rows: int, least: int) -> None:
        self._rows, self._least, self._changed = rows, least, threading.Condition()
        self._running: list[int] = []

    @contextmanager
    def taking(self, rows: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._running) < self._least or sum(self._running) + rows <= self._rows)
            self._running.append(rows)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(rows)
                self._changed.notify_all()
