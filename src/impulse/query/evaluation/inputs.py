"""From a task's rows to what a selector stands for: a series in one container, or pieces of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from impulse.engines.protocol import Job
from impulse.expr.formula import selector_call
from impulse.expr.selectors import Leaf
from impulse.kernels._jit import Indices
from impulse.kernels._pointers import address_of
from impulse.kernels.bundles import first_disorder
from impulse.query.evaluation import samples
from impulse.query.evaluation.source_rows import SourceRows
from impulse.query.planning.encoding import Encoding
from impulse.query.planning.plan import source_name
from impulse.series import SampleSeries, SeriesSet
from impulse.series.text_series import as_text
from impulse.series.ticks import Tick
from impulse.series.value_texts import texts_from_json
from impulse.series.valued import Valued
from impulse.units.scaling import scaled

_SILENT_SHARE = 0.1  # What a limit lets be unknown by default. Channels at different rates never end together.


class SamplePieces(NamedTuple):
    """The samples of some containers, as `kernels.bundles` takes them."""

    table: Indices
    firsts: Indices
    memory: Any  # The addresses are good for as long as this is held.


@dataclass(frozen=True)
class InputReader:
    rows: Mapping[str, SourceRows]  # By source.
    encoding: Encoding
    tick: Tick

    def series(self, job: Job, selector: Leaf) -> Any:
        if (bound := job.payload.bindings.get(selector.selector_id)) is None:
            return selector.empty_series(self.tick, self.encoding.float_axis)
        found = {name: self._channel(job, selector, binding) for name, binding in bound.items()}
        return SeriesSet(found) if selector.is_set else found[None]

    def pieces(self, jobs: Sequence[Job], selectors: Sequence[Leaf]) -> SamplePieces:
        """Samples stay where they are, unless they need sorting or converting. Then they are read as a series."""
        stored = self.rows["channels"].pieces() if "channels" in self.rows else None
        keys = [selector.selector_id for selector in selectors]
        runs = [None if stored is None else self._runs(job, key) for job in jobs for key in keys]
        stored = np.empty((0, 4), np.int64) if stored is None else stored
        (table, firsts), at = _picked(stored, runs), -1
        while len(table) and (at := first_disorder(table, firsts, at + 1)) >= 0:
            runs[at] = None
        if None not in runs:
            return SamplePieces(table, firsts, self.rows)
        rows, held = stored.tolist(), []
        for at in [at for at, own in enumerate(runs) if own is None]:
            if len(series := self.series(jobs[at // len(keys)], selectors[at % len(keys)])):
                runs[at] = [len(rows)]
                held.append([np.ascontiguousarray(column) for column in series._arrays()])
                rows.append([*map(address_of, held[-1]), len(series)])
        return SamplePieces(*_picked(np.array(rows, np.int64).reshape(-1, 4), runs), (self.rows, held))

    def _runs(self, job: Job, selector_id: int) -> Sequence[int] | None:
        if (bound := job.payload.bindings.get(selector_id)) is None:
            return ()
        channel, scale = bound[None][:2]
        return self.rows["channels"].runs(job.container_id, channel) if scale is None else None

    def _channel(self, job: Job, selector: Leaf, binding: Sequence[Any]) -> Any:
        channel, scale, offset, *counts = binding
        stored = self.rows[source_name(selector)].of(job.container_id, channel)
        where = f"Channel {channel!r} of container {job.container_id!r}"
        if selector.value_type is not None:
            points = samples.points(stored, selector.value_type, self.encoding, self.tick, where)
            return self._converted(points, scale, offset) if selector.target_unit else points
        series = samples.samples(stored, self.encoding, self.tick, where, samples.ReadingCounts(*counts))
        if _falls_silent(series, job.payload.bounds):
            series._from(series._origin._replace(falls_silent=True))
        if texts := job.payload.texts.get(channel):
            series = series._with_texts(texts_from_json(texts.table))
            series = as_text(series, selector_call(selector)) if texts.is_text else series
        if selector.target_unit:
            return self._converted(series, scale, offset)
        return series if scale is None else series._frozen(self.tick)._with_values(series.values * scale + offset)

    def _converted(self, series: Valued, scale: float | None, offset: float) -> Valued:
        """Also with no scale, this drops a value table and refuses text."""
        values = series.values if scale is None else scaled(series.values, scale, offset)
        return series._frozen(self.tick)._with_values(values)


def _picked(table: Indices, runs: Sequence[Sequence[int] | None]) -> tuple[Indices, Indices]:
    rows = [run for own in runs if own for run in own]
    return np.ascontiguousarray(table[rows]), np.array([0, *accumulate(len(own) if own else 0 for own in runs)])


def _falls_silent(channel: SampleSeries, bounds: tuple[Any, Any] | None) -> bool:
    """A channel that ends before its container starts is on another axis, so the bounds tell nothing of it."""
    if bounds is None or not len(channel):
        return False
    (start, stop), end = bounds, channel.tends[-1].item()
    return bool(start <= end and stop - end >= _SILENT_SHARE * (stop - start))
