"""Work on a pool of threads, which Ctrl-C and errors stop."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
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
