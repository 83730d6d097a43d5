"""Long work, with its progress and a way to stop it."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from nicegui import ui

from impulse import StoppedError, Watch
from impulse.app.common.controls import button
from impulse.app.common.notes import ErrorNote
from impulse.app.common.screen import Screen

P = ParamSpec("P")
T = TypeVar("T")

_TICK_SECONDS = 0.2


class _WorkProgress(ui.element, component="work_progress.js"):
    def show(self, *state: object) -> None:
        self.run_method("show", *state)


class Work(ui.element):
    """The place of one job at a time. It shows progress and Stop meanwhile, and then the error or the warnings.

    `on_tick` is called five times a second while a job runs, to show what it has found so far.
    """

    def __init__(self, screen: Screen, on_tick: Callable[[], object] = lambda: None) -> None:
        super().__init__("div")
        self._screen, self._on_tick = screen, on_tick
        self._watch: Watch | None = None
        self._title, self.has_failed = "", False
        with self.classes("work"):
            with ui.element("div").classes("work-progress").props('role="status"') as self._progress:
                self._state = _WorkProgress()
                self._stop = button("Stop", self.stop, icon="stop")
            self.note = ErrorNote()
            self._timer = ui.timer(_TICK_SECONDS, self._tick, active=False)
        self._progress.visible = False

    @property
    def is_running(self) -> bool:
        return self._watch is not None

    async def run(self, title: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return the function's result, from a thread. A job that is still running here is stopped.

        The caller ends here, by `CancelledError`, if the job fails, is stopped or replaced, or the screen closes. So
        what follows the call never sees a stale result, and `finally` is the place to tidy up.
        """
        self.discard()
        watch, warned = Watch(), list[str]()
        self._set(watch, title)
        try:
            result = await self._screen.run_watched(partial(function, *args, **kwargs), watch, warned)
        except Exception as error:
            if watch is self._watch and not isinstance(error, StoppedError):
                self.has_failed = True
                self.note.show(error)
            raise asyncio.CancelledError from None
        finally:
            if is_latest := watch is self._watch:
                self._set(None, "")
        if not is_latest:
            raise asyncio.CancelledError
        self.note.warn(warned)
        return result

    def stop(self) -> None:
        """Ask the job to end. One that was just finishing still gives its result."""
        if self._watch:
            self._watch.stop()
            self._set(self._watch, self._title)

    def discard(self) -> None:
        """Stop the job without waiting for it, and forget its outcome."""
        self.stop()
        self._set(None, "")
        self.has_failed = False
        self.note.hide()

    def _set(self, watch: Watch | None, title: str) -> None:
        self._watch, self._title = watch, title
        if not self.is_deleted:
            self._timer.active = self._progress.visible = watch is not None
            if watch:
                self._show(watch)

    def _tick(self) -> None:
        if self._watch:
            self._show(self._watch)
            self._on_tick()

    def _show(self, watch: Watch) -> None:
        done, total = watch.done, watch.total
        count, percent = (f"{done:,} of {total:,}", 100 * done // total) if total else (watch.label, None)
        self._state.show("Stopping" if watch.is_stopped else self._title, count, percent)
        self._stop.enabled = not watch.is_stopped
