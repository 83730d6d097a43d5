"""Giving every job to the evaluator, on a pool of threads."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import takewhile
from typing import TypeAlias

import polars as pl

from impulse.engines.delta.direct import DirectTask
from impulse.engines.embedded.general import GeneralTask, Regrouping
from impulse.engines.embedded.results import Kept, keep
from impulse.engines.embedded.threads import RowBudget, in_parallel
from impulse.engines.protocol import Evaluator, Job, Part, SampleSource
from impulse.engines.spool import Spool
from impulse.engines.tasks import TASK_ROWS, in_shares
from impulse.errors import StoppedError

Made: TypeAlias = list[tuple[str, Kept]]  # Each with the name of its output.


class ContainerMapping:
    """Both ways give their rows in the order of the jobs."""

    def __init__(self, fn: Evaluator, workers: int, advance: Callable[[int], None]) -> None:
        self._fn, self._workers, self._advance = fn, workers, advance
        self._spool, self._stop = Spool(), threading.Event()
        self._budget = RowBudget(2 * TASK_ROWS * pl.thread_pool_size(), least=pl.thread_pool_size())

    def direct(self, tasks: Sequence[DirectTask]) -> Made:
        done = in_parallel(self._run, in_shares(tasks, self._workers), self._workers, self._stop)
        return [rows for made in done for rows in made]

    def general(self, jobs: Sequence[Job], sources: Mapping[str, SampleSource], most: int | None) -> Made:
        done = self._streamed(Regrouping(jobs, sources, self._workers, most, guess=True))
        if void := [at for positions, made in done.items() if made is None for at in positions]:
            self._advance(-len(void))
            void.sort()
            again = self._streamed(Regrouping([jobs[at] for at in void], sources, self._workers, most, guess=False))
            done |= {range(void[at.start], void[at.start] + 1): made for at, made in again.items()}
        return [rows for positions in sorted(done, key=lambda at: at.start) for rows in done[positions] or ()]

    def _streamed(self, regrouping: Regrouping) -> dict[range, Made | None]:
        """Return the rows of each task by the positions of its jobs, or None if it had too few samples."""

        def run(task: GeneralTask) -> tuple[range, Made | Exception]:
            try:
                return task.positions, self._run([task])
            except Exception as error:
                if not task.is_guess or isinstance(error, StoppedError):
                    raise
                regrouping.is_guessing = False
                return task.positions, error  # It may come from the lack of rows, which only the end will tell.

        with closing(regrouping.tasks()) as tasks:
            results = list(in_parallel(run, tasks, self._workers, self._stop))
        done: dict[range, Made | None] = {}
        for positions, made in results:
            if regrouping.is_late[positions.start : positions.stop].any():
                done[positions] = None
            elif isinstance(made, Exception):
                raise made
            else:
                done[positions] = made
        return done

    def _run(self, tasks: Sequence[DirectTask | GeneralTask]) -> Made:
        with closing(self._parts(tasks)) as parts:
            return [(name, keep(rows, self._spool)) for name, rows in self._fn(parts) if rows.num_rows]

    def _parts(self, tasks: Sequence[DirectTask | GeneralTask]) -> Generator[Part, None, None]:
        for task in tasks:
            with self._budget.taking(task.rows):
                if self._stop.is_set():
                    return
                yield _Stoppable(task.jobs, self._stop), task.read()
            self._advance(len(task.jobs))


class _Stoppable(list[Job]):
    """Ends early once the run has failed, so that no one waits for the rest of a task."""

    def __init__(self, jobs: Sequence[Job], stop: threading.Event) -> None:
        super().__init__(jobs)
        self._stop = stop

    def __iter__(self) -> Iterator[Job]:
        return takewhile(lambda _: not self._stop.is_set(), super().__iter__())
