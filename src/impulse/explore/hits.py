"""The times at which a condition holds in one container."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.engines.protocol import Id
from impulse.explore.times import Extent, Nanoseconds, in_nanoseconds
from impulse.expr import TimeSeriesExpression
from impulse.expr.nodes import walk
from impulse.expr.numbers import Truth
from impulse.expr.selectors import is_source
from impulse.query.adhoc.cells import Cell
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals

NO_TIME = np.iinfo(np.int64).min  # NumPy's NaT.


class Hits(NamedTuple):
    starts: Nanoseconds
    stops: Nanoseconds
    is_lacking: bool  # A channel is missing or has no valid reading.


class HitsCell(Cell):
    """Gives a container's hits to `take` at once. A copy in another process cannot, and returns them as bytes."""

    name, type = "hits", pa.binary()

    def __init__(self, condition: TimeSeriesExpression, unit: str, take: Callable[[Id, Hits], None]) -> None:
        self._condition, self._unit = condition, unit
        self._take: Callable[[Id, Hits], None] | None = take

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_take": None}

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self._condition]

    def needs_readings(self) -> bool:
        return False

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        if self._take is None:
            return pa.array([pickle.dumps(self._hits(values))], self.type)
        self._take(container.id, self._hits(values))
        return pa.nulls(1, self.type)

    def _hits(self, values: Sequence[Any]) -> Hits:
        """Return the instances that an event would have: each once, and no interval without length."""
        [found] = values
        starts, stops = found.tstarts, getattr(found, "tends", found.tstarts)
        kept = starts < stops if isinstance(found, Intervals) else np.ones(len(found), bool)
        kept[1:] &= (starts[1:] != starts[:-1]) | (stops[1:] != stops[:-1])
        starts, stops = (in_nanoseconds(times[kept], self._unit) for times in (starts, stops))
        return Hits(starts, stops, found._origin.lacking)

    def placed(self, hits: Hits, extent: Extent) -> Hits:
        """Move hits from their samples' axis to nanoseconds after 1970."""
        return hits._replace(starts=hits.starts + extent.origin, stops=hits.stops + extent.origin)


class VerdictCell(HitsCell):
    """The time of its channels, if a condition on numbers holds. It does not where one is unknown."""

    def __init__(self, condition: TimeSeriesExpression, unit: str, take: Callable[[Id, Hits], None]) -> None:
        super().__init__(condition, unit, take)
        self._truth = Truth(condition)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [*self._truth.numbers, *filter(is_source, walk([self._condition]))]

    def _hits(self, values: Sequence[Any]) -> Hits:
        channels, span = values[len(self._truth.numbers) :], np.full(2, NO_TIME)
        if filled := [one for one in channels if len(one)]:
            ticks = min(one.start_time() for one in filled), max(one.end_time() for one in filled)
            span = in_nanoseconds(ticks, self._unit)
        count = int(bool(self._truth.of(values)))
        return Hits(span[:count], span[1 : 1 + count], any(one._origin.lacking for one in channels))

    def placed(self, hits: Hits, extent: Extent) -> Hits:
        """The hit is the whole recording, unless its bounds are missing or on another axis than its samples."""
        if not len(hits.starts):
            return hits
        first, last, _ = extent
        if hits.starts[0] != NO_TIME:
            hits = super().placed(hits, extent)
            if first is None or last is None or hits.starts[0] > last or hits.stops[0] < first:
                return hits
        starts, stops = (np.array([NO_TIME if bound is None else bound]) for bound in (first, last))
        return hits._replace(starts=starts, stops=stops)
