"""What is measured on many containers at once, in one call of a kernel: how long things hold, when, and extremes.

A long container is cut into slices of time for all threads. Ticks are integers, so adding those up changes nothing.
A sum of floats depends on its order, and is never split.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from impulse.engines.protocol import Id, Job
from impulse.expr import TimeSeriesExpression
from impulse.expr.flat_program import ALL_TIME, FlatProgramBuilder
from impulse.kernels import bundles
from impulse.kernels._jit import Floats, Indices
from impulse.kernels._pointers import ints_at
from impulse.query.evaluation.inputs import InputReader, SamplePieces

BLOCK_ROWS = 4096  # Of one input. A large program takes fewer, so that its registers have about so many in all:
_REGISTER_ROWS = 1_000_000
LONG_ROWS = 2_000_000  # Of all inputs. A container with more is cut into slices.
_SLICES_PER_THREAD = 4

T = TypeVar("T")
R = TypeVar("R")


class Summary(NamedTuple):
    spans: Indices  # Rows of container, start and end. A whole signal without samples ends before it starts.
    totals: Floats  # For each span: min, max, value times length and length of what is not NaN.


@dataclass
class Bundle:
    """What was found in some containers, at the places that a `BundleRequest` has named."""

    ids: list[Id]
    totals: Indices  # By container.
    spans: list[Indices]  # Rows of container, start and end, in that order.
    summaries: list[Summary]
    memo: dict[Any, Any] = field(default_factory=dict)  # For work that entities share, such as an event's instances.
    warnings: dict[tuple[int, str], None] = field(default_factory=dict)

    def warn(self, containers: Indices, message: str) -> None:
        """As `Container.warn`, for those at these positions."""
        self.warnings |= dict.fromkeys((at, message) for at in containers.tolist())

    @property
    def nbytes(self) -> int:
        return self.totals.nbytes + sum(map(len, self.spans)) * 24 * (1 + len(self.summaries))

    @staticmethod
    def joined(parts: Sequence["Bundle"]) -> "Bundle":
        firsts = [0, *accumulate(len(part.ids) for part in parts)][:-1]

        def spans(lists: Sequence[Indices]) -> Indices:
            rows = np.concatenate(lists)
            rows[:, 0] += np.repeat(firsts, list(map(len, lists)))
            return rows

        summaries = (zip(*own, strict=True) for own in zip(*(part.summaries for part in parts), strict=True))
        return Bundle(
            [one for part in parts for one in part.ids],
            np.concatenate([part.totals for part in parts]),
            list(map(spans, zip(*(part.spans for part in parts), strict=True))),
            [Summary(spans(rows), np.concatenate(totals)) for rows, totals in summaries],
        )


class BundleRequest(FlatProgramBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.summaries: dict[tuple[int, int | None], int] = {}

    def summary(self, channel: TimeSeriesExpression, spans: int | None) -> int:
        """Return the place of a channel's `Summary` for a list of spans, or for the whole of it."""
        return self.summaries.setdefault((self.input(channel), spans), len(self.summaries))


class BundleMaker:
    """It can be pickled until it is used, and shared between threads."""

    def __init__(self, request: BundleRequest) -> None:
        self._program, self._summaries = request.build(), list(request.summaries)
        self._block = min(BLOCK_ROWS, max(_REGISTER_ROWS // (self._program.made * self._program.widest + 1), 16))
        self._free: list[tuple[Indices, Any]] = []  # Registers are used again: new memory is slow.
        self._room = 1024  # For the spans of one list. It grows as needed.

    def __call__(self, jobs: Sequence[Job], reader: InputReader) -> Bundle:
        pieces = reader.pieces(jobs, self._program.inputs)
        if len(jobs) == 1 and pieces.table[:, 3].sum() > LONG_ROWS:
            totals, spans = _put_together(_on_all_threads(partial(self._run, pieces, 1), _slices(pieces)))
            summaries = _on_all_threads(partial(self._summary, pieces, 1, spans), self._summaries)
        else:
            totals, spans = self._run(pieces, len(jobs), ALL_TIME)
            summaries = [self._summary(pieces, len(jobs), spans, wanted) for wanted in self._summaries]
        return Bundle([job.container_id for job in jobs], totals, spans, summaries)

    def _run(self, pieces: SamplePieces, count: int, time: tuple[int, int]) -> tuple[Indices, list[Indices]]:
        program, held = self._program, None
        with suppress(IndexError):
            held = self._free.pop()
        held = held or program.registers(self._block)
        code, places = (
            (program.instructions, program.numbers, program.labels),
            np.empty((len(program.inputs), 2), np.int64),
        )
        while True:
            totals, lengths = np.zeros((count, program.totals), np.int64), np.zeros(program.lists, np.int64)
            spans = np.empty((program.lists, self._room, 3), np.int64)
            bundles.run(
                *code, pieces.table, pieces.firsts, self._block, *time, (held[0], places, totals, spans, lengths)
            )
            if (most := max(counts := lengths.tolist(), default=0)) <= spans.shape[1]:
                self._free.append(held)
                return totals, [rows[:length].copy() for rows, length in zip(spans, counts, strict=True)]
            self._room = 2 * most

    def _summary(
        self, pieces: SamplePieces, count: int, lists: Sequence[Indices], wanted: tuple[int, int | None]
    ) -> Summary:
        channel, which = wanted
        spans = np.array([(at, *ALL_TIME[::-1]) for at in range(count)]) if which is None else lists[which]
        found = Summary(np.ascontiguousarray(spans), np.empty((len(spans), 4)))
        bundles.summarize(pieces.table, pieces.firsts, len(self._program.inputs), channel, which is None, (*found,))
        return found


def _slices(pieces: SamplePieces) -> list[tuple[int, int]]:
    """Cut time where that shares out the longest input's samples evenly."""
    own = max(np.split(pieces.table, pieces.firsts[1:-1]), key=lambda rows: rows[:, 3].sum())
    before = np.append(0, own[:, 3].cumsum())
    rows = np.linspace(0, before[-1], _SLICES_PER_THREAD * pl.thread_pool_size(), endpoint=False, dtype=np.int64)[1:]
    places = zip(np.digitize(rows, before) - 1, rows, strict=True)
    return list(pairwise(sorted({*ALL_TIME, *(ints_at(own[at, 0])[int(row - before[at])] for at, row in places)})))


def _put_together(slices: Sequence[tuple[Indices, list[Indices]]]) -> tuple[Indices, list[Indices]]:
    lists = []
    for parts in zip(*(spans for _, spans in slices), strict=True):
        rows = np.concatenate(parts)
        cut = np.flatnonzero(rows[:-1, 2] == rows[1:, 1])
        lists.append(np.column_stack([np.delete(rows[:, :2], cut + 1, axis=0), np.delete(rows[:, 2], cut)]))
    return np.sum([totals for totals, _ in slices], axis=0), lists


def _on_all_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(pl.thread_pool_size(), thread_name_prefix="impulse") as pool:
        return list(pool.map(work, items))
