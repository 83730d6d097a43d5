"""Instants."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from impulse.series.arrays import as_times, distinct
from impulse.series.base import Series, on_one_axis, spark_types
from impulse.series.matching import match
from impulse.series.ticks import Duration, tick_for

if TYPE_CHECKING:
    from impulse.series.intervals import Intervals


class PointsInTime(Series):
    """Instants, sorted. Repeats stay, except through `&` and `|`.

    >>> (PointsInTime([3, 1, 3]) | PointsInTime([2])).get_data()
    [1, 2, 3]
    """

    _columns = ("tstarts",)

    def __init__(self, tstarts: ArrayLike, *, time_unit: str | None = None) -> None:
        self.tstarts = np.sort(as_times(tstarts)[0], kind="stable")
        self.tick = tick_for(time_unit)

    def get_data(self) -> list[Any]:
        """Return the instants as plain Python numbers."""
        return list(self.tstarts.tolist())

    def dtype(self) -> Any:
        """Return the Spark type of its column in `solve`."""
        return spark_types().ArrayType(self._spark_time_type())

    def expand(self, width: Duration) -> "Intervals":
        """Return `[t - width, t + width)` around each instant, merged."""
        return self._as_intervals().expand(width)

    def expand_left(self, width: Duration) -> "Intervals":
        """Return `[t - width, t)` before each instant, merged."""
        return self._as_intervals().expand_left(width)

    def expand_right(self, width: Duration) -> "Intervals":
        """Return `[t, t + width)` after each instant, merged."""
        return self._as_intervals().expand_right(width)

    def _as_intervals(self) -> "Intervals":
        from impulse.series.intervals import Intervals

        return Intervals.trusted(self.tstarts, self.tstarts, self.tick)

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if name not in ("and_", "or_") or not isinstance(other, PointsInTime):
            return NotImplemented
        a, b, tick = on_one_axis(self, other)
        times = match(a, b).starts if name == "and_" else np.concatenate([a.tstarts, b.tstarts])
        return PointsInTime.trusted(distinct(times), tick)
