"""How long work says how far it is: to a `Watch`, which can also stop it, or else as a bar on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Self

from impulse.errors import StoppedError


class Watch:
    """Lets another thread follow and stop an ingest, a search or a run that is started in its `with` block.

    `label` names the current stage, which has done `done` of `total` steps. `total` is None if it is not known. The
    embedded engine counts containers; on Spark, a job is neither counted nor stopped once it has started.

    >>> with Watch() as watch, progress("Counting", 3) as advance:
    ...     advance(2)
    >>> watch.label, watch.done, watch.total
    ('Counting', 2, 3)
    """

    def __init__(self) -> None:
        self.label, self.done = "", 0
        self.total: int | None = None
        self.is_stopped = False
        self._is_counting = False
        self._lock = threading.Lock()

    def stop(self) -> None:
        """Make the work raise `StoppedError` at its next step. Tables stay whole, as they do after Ctrl-C."""
        self.is_stopped = True

    def __enter__(self) -> Self:
        self._token = _watch.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watch.reset(self._token)

    @contextmanager
    def _stage(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        self._advance(0)
        if self._is_counting:  # The stage around this one knows the whole.
            yield lambda steps: self._advance(0)
            return
        self.label, self.done, self.total, self._is_counting = label, 0, total, True
        try:
            yield self._advance
        finally:
            self._is_counting = False

    def _advance(self, steps: int) -> None:
        with self._lock:
            self.done += steps
        if self.is_stopped:
            raise StoppedError("Stopped. Start it again to finish the job.")


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


def progress(label: str, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
    """Yield a function that counts so many steps as done. Any thread may call it, and it may raise `StoppedError`."""
    return watch._stage(label, total) if (watch := _watch.get()) else _bar(label, total)


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda steps: bar.advance(task, steps)
