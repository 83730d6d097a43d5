"""How often a signal passes each of some levels."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from impulse.entities.aggregations.binned.base import BinAxis, Binned
from impulse.entities.entity import RunContext
from impulse.entities.events import Event
from impulse.entities.ids import double_text
from impulse.entities.parameters import Bins
from impulse.entities.views import ViewValue
from impulse.errors import DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, SampleSeries, cycles
from impulse.series.histograms import check_edges

CROSSINGS = ViewValue("hist_value", "Crossings", holds="count")


class LevelCrossings(Binned):
    """How often a signal crosses each of several levels.

    `direction` is from below a level to at or above it ("rising"), back ("falling"), or "both".
    It writes the histogram tables, with a bin per level whose two bounds are that level.

    NaN, gaps and the time between an event's instances are skipped.
    """

    has_outside = False
    has_levels = True

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        levels: Bins,
        event: Event | None = None,
        desc: str | None = None,
        *,
        direction: Literal["rising", "falling", "both"] = "rising",
        channel_name: str | None = None,
        bins_unit: str | None = None,
    ) -> None:
        axis = BinAxis(base_expr, levels, channel_name, bins_unit)
        super().__init__(name, [axis], event, desc, "level_crossings", "crossings")
        if direction not in cycles.DIRECTIONS:
            raise DefinitionError(
                f"{self!r}: direction must be one of {listing(cycles.DIRECTIONS)}, not {direction!r}."
            )
        self.direction = direction

    def counting_rules(self) -> str:
        return f"Direction: {self.direction}. NaN, gaps and the time between instances are skipped."

    def shown_value(self, context: RunContext) -> ViewValue:
        return CROSSINGS

    def checked_bins(self, bins: Any) -> Floats:
        if not hasattr(bins, "__len__") or not len(bins):
            raise DefinitionError(f"levels must be a list of at least one number, not {bins!r}.")
        return check_edges(bins) if len(bins) > 1 else check_edges(np.repeat(bins, 2))[:1]

    def bin_names(self, edges: Floats) -> list[str]:
        return list(map(double_text, edges.tolist()))

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {**super().parameters(context), "direction": self.direction}

    def totals(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        load = signals[0] if within is None else signals[0].where(within)
        return cycles.level_crossings(load.values, self.edges[0], self.direction)
