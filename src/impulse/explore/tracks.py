"""One recording's signals and conditions in a common form, for a table or a plot."""

import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from impulse.errors import DefinitionError
from impulse.explore.reading import SilverReading
from impulse.explore.times import in_nanoseconds
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label
from impulse.expr.selectors import Leaf
from impulse.ingestion.normalize.dropouts import find_pauses
from impulse.query.adhoc.cells import Cell
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries
from impulse.series.base import Series, Spans
from impulse.series.sets import ONE_SIGNAL, SeriesSet
from impulse.series.ticks import Tick

_TICK = Tick("ns")


class Track(NamedTuple):
    """An expression's result, with times in nanoseconds after 1970."""

    series: SampleSeries | PointsInTimeSeries  # Of a condition, its true time. Of states, places in `texts`.
    is_condition: bool = False
    false: SampleSeries | None = None  # Where a condition is known, unless true. None is all time.
    texts: pl.Series | None = None
    is_lacking: bool = False  # It is empty, because a channel is missing or has no valid reading.

    def edges(self) -> list[Any]:
        """Return the times at which it may change, as sorted arrays."""
        return [times for part in self._parts() for times in part._arrays()[:-1]]

    def span(self) -> tuple[int, int] | None:
        """Return its first time, and the first that lies after all of it."""
        if not (parts := self._parts()):
            return None
        ends = (max(part.end_time(), int(part.tstarts[-1]) + 1) for part in parts)
        return min(part.start_time() for part in parts), max(ends)

    def _parts(self) -> list[Any]:
        return [part for part in (self.series, self.false) if part is not None and len(part)]


class Cut(NamedTuple):
    """The part `[start, end)` of a recording that began at `zero`."""

    zero: int
    start: int
    end: int


class _TrackCell(Cell):
    """Carries a track from the engine to the caller: as it is within one process, else as bytes of this one call."""

    type = pa.binary()

    def __init__(self, name: str, expression: TimeSeriesExpression, unit: str, origin: int) -> None:
        self.name, self._expression, self._unit, self._origin = name, expression, unit, origin
        self._made_here: list[Track] | None = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_made_here": None}

    def track(self, solved: pl.DataFrame) -> Track:
        return self._made_here.pop() if self._made_here else pickle.loads(solved[self.name][0])

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self._expression]

    def needs_readings(self) -> bool:
        return False

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        [series] = values
        track = self._track(series._closed() if isinstance(series, Spans) else series)
        track = track._replace(is_lacking=series._origin.lacking)
        if self._made_here is None:
            return pa.array([pickle.dumps(track)], self.type)
        self._made_here.append(track)
        return pa.nulls(1, self.type)

    def _track(self, series: Any) -> Track:
        if isinstance(series, Intervals | PointsInTime):
            false = series._false if isinstance(series, Intervals) else series._known()
            return Track(self._converted(series), True, None if false is None else self._converted(false))
        if shown := series._shown_states():
            return Track(self._converted(series, shown[0]), texts=pl.Series(shown[1], dtype=pl.String))
        if series.values.dtype != object:
            return Track(self._converted(series))
        texts = pl.Series(series.values.tolist(), dtype=pl.String)
        distinct, places = texts.drop_nulls().unique().sort(), (texts.rank("dense").cast(pl.Float64) - 1).to_numpy()
        points = self._converted(series, places)
        return Track(_as_states(points) if isinstance(self._expression, Leaf) else points, texts=distinct)

    def _converted(self, series: Series, values: NDArray[Any] | None = None) -> Any:
        *bounds, own = series._drawn()
        times = [self._since_1970(ticks) for ticks in bounds if ticks is not None]
        kind = SampleSeries if len(times) == 2 else PointsInTimeSeries
        return kind.trusted(*times, own if values is None else values, _TICK)

    def _since_1970(self, ticks: NDArray[Any]) -> NDArray[Any]:
        if self._unit == "ns" and ticks.dtype == np.int64 and not self._origin:
            return ticks
        return in_nanoseconds(ticks, self._unit) + self._origin


def _as_states(points: PointsInTimeSeries) -> SampleSeries:
    """Hold each text until the next, but not through a dropout, as ingest holds a number."""
    times, places = np.asarray(points.tstarts), points.values
    ends = np.append(times[1:], times[-1:])
    if len(times) > 1:
        dropouts = find_pauses(times, None).dropouts(places)
        ends[dropouts.after] = times[dropouts.after] + dropouts.held
    return SampleSeries.trusted(times, ends, places, _TICK)


def read_tracks(reading: SilverReading, expressions: Sequence[TimeSeriesExpression], origin: int) -> list[Track]:
    """Evaluate on the whole of one container."""
    for one in expressions:
        if one.evaluation_type() is SeriesSet:
            raise DefinitionError(f"{label(one)} is a set of channels. {ONE_SIGNAL}")
        if not issubclass(one.evaluation_type(), Series):
            raise DefinitionError(
                f"{label(one)} has no time axis, so it cannot be shown over time. For a number or a histogram per "
                "recording, use query.select(...).solve()."
            )
    cells = [_TrackCell(f"track{at}", one, reading.time_unit, origin) for at, one in enumerate(expressions)]
    solved = reading.solve(cells)
    return [cell.track(solved) for cell in cells]
