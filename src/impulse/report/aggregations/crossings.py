"""How often a signal passes each of some levels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats
from impulse.query.rows import Container
from impulse.report.aggregations.binned import Axis, Binned
from impulse.report.entity import Setting
from impulse.report.events import Event
from impulse.report.ids import double_texts
from impulse.series import Intervals, SampleSeries, cycles
from impulse.series.histograms import check_edges


class LevelCrossings(Binned):
    """Per level, how often the signal goes from below it to at or above it ("rising"), back ("falling"), or "both".

    It writes the histogram tables, with a bin per level whose two bounds are that level.
    """

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        levels: ArrayLike,
        event: Event | None = None,
        desc: str | None = None,
        *,
        direction: str = "rising",
        channel_name: str | None = None,
        bins_unit: str | None = None,
    ) -> None:
        axis = Axis(base_expr, levels, channel_name, bins_unit)
        super().__init__(name, [axis], event, desc, "level_crossings", "crossings")
        if direction not in cycles.DIRECTIONS:
            raise DefinitionError(
                f"{self!r}: direction must be one of {listing(cycles.DIRECTIONS)}, not {direction!r}."
            )
        self.direction = direction
        self.state_rules(f"Direction: {direction}. NaN, gaps and the time between instances are skipped.")

    def checked_bins(self, bins: Any) -> Floats:
        if not hasattr(bins, "__len__") or not len(bins):
            raise DefinitionError(f"levels must be a list of at least one number, not {bins!r}.")
        return check_edges(bins) if len(bins) > 1 else check_edges(np.repeat(bins, 2))[:1]

    def bounds(self, edges: Floats) -> tuple[Floats, Floats]:
        return edges, edges

    def bin_names(self, edges: Floats) -> list[str]:
        return list(double_texts(edges).to_pylist())

    def parameters(self, setting: Setting) -> Mapping[str, object]:
        return {**super().parameters(setting), "direction": self.direction}

    def totals(
        self, setting: Setting, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        load = signals[0] if within is None else signals[0].where(within)
        return cycles.level_crossings(load.values, self.edges[0], self.direction)
