"""Time histograms in bundles of containers."""

from collections.abc import Mapping

import numpy as np

from impulse.entities.aggregations.binned.base import Binned, around
from impulse.kernels._jit import Floats
from impulse.query.evaluation.bundle import Bundle, BundleRequest
from impulse.query.evaluation.bundled import Bundled
from impulse.query.evaluation.rows import Columns


class BundledDurations(Bundled):
    def __init__(
        self, histogram: Binned, request: BundleRequest, ticks_per_unit: float, too_late: tuple[int, str] | None
    ) -> None:
        """`too_late` is a time, and the warning for a container whose first signal goes on past it."""
        self._histogram, self._ticks_per_unit = histogram, float(ticks_per_unit)
        within = histogram.event._condition() if histogram.event else None
        self._ticks = request.durations(histogram.signals, histogram.counting_edges(), within)
        self._too_late = too_late and (request.ends_after(histogram.signals[0], too_late[0]), too_late[1])

    def fixed_rows(self) -> Mapping[str, Columns]:
        histogram = self._histogram
        event = {"event_id": histogram.event and histogram.event.get_id()}
        return {histogram.fact_table: {**event, **histogram._bin_columns}, histogram.outside_table: event}

    def cells(self, bundle: Bundle) -> Mapping[str, Mapping[str, Floats]]:
        sizes = [len(edges) + 2 for edges in self._histogram.edges]
        ticks = bundle.totals[:, self._ticks].reshape(-1, *sizes)[:, *(slice(-1) for _ in sizes)]
        totals = ticks / self._ticks_per_unit
        if self._too_late:
            bundle.warn(np.flatnonzero(bundle.totals[:, self._too_late[0]]), self._too_late[1])
        if totals.ndim == 2:
            inside, below, above = totals[:, 1:-1], totals[:, :1], totals[:, -1:]
            outside = below + above
        else:
            inside, outside = totals[:, 1:-1, 1:-1].reshape(len(totals), -1), around(totals)[:, None]
            below = above = np.full_like(outside, np.nan)
        return {
            self._histogram.fact_table: {"hist_value": inside},
            self._histogram.outside_table: {"below": below, "above": above, "outside": outside},
        }
