"""Load spectra: cycles by range, or by range and mean."""

from collections.abc import Mapping, Sequence

import numpy as np

from impulse.entities.aggregations.binned.base import BinAxis, Binned
from impulse.entities.entity import RunContext
from impulse.entities.events import Event
from impulse.entities.parameters import Bins, RangeBins
from impulse.entities.views import ViewValue
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label
from impulse.kernels._jit import Floats
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, SampleSeries, cycles
from impulse.series.histograms import Closed, bin_series

# The few largest cycles do most of the damage, and a linear scale would hide them.
CYCLES = ViewValue("hist_value", "Cycles", holds="count", log=True)


class RainflowHistogram(Binned):
    """A load spectrum, which counts a signal's rainflow cycles by their range.

    With `mean_bins`, they are counted per cell of range (x) and mean (y).
    The readings of all the event's instances are counted as one load history.

    It writes the histogram tables, or with two axes the `histogram2d` tables. The run warns if a range is above the
    last edge, so end the edges with `math.inf`.
    """

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        bins: RangeBins,
        event: Event | None = None,
        desc: str | None = None,
        *,
        mean_bins: Bins | None = None,
        gate: float = 0.0,
        channel_name: str | None = None,
        bins_unit: str | None = None,
        closed: Closed = "left",
    ) -> None:
        axes = [BinAxis(base_expr, bins, f"{channel_name or ''} range".strip(), bins_unit)]
        if mean_bins is not None:
            axes.append(BinAxis(base_expr, mean_bins, f"{channel_name or ''} mean".strip(), bins_unit))
        super().__init__(name, axes, event, desc, "rainflow", "cycles", closed)
        self.gate = cycles.fixed_gate(gate)

    def counting_rules(self) -> str:
        return f"{cycles.rules(self.gate)} So is the time between instances. {super().counting_rules() or ''}".rstrip()

    def shown_value(self, context: RunContext) -> ViewValue:
        return CYCLES

    def shown_name(self, axis: BinAxis) -> str | None:
        unnamed = axis.channel_name in ("range", "mean")
        return f"{label(axis.expression)} {axis.channel_name}" if unnamed else axis.channel_name

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {**super().parameters(context), "gate": self.gate}

    def totals(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        load = signals[0] if within is None else signals[0].where(within)
        ranges, means, counts = cycles.rainflow(load.values, self.gate)
        if (ranges > self.edges[0][-1]).any():  # Those are the ones that break parts.
            container.warn(f"{self!r} leaves out cycles whose range is above its last edge. Add a bin up to math.inf.")
        steps = np.arange(len(counts) + 1)  # One sample per cycle, to be binned as every histogram is.
        weights, *axes = (SampleSeries.trusted(steps[:-1], steps[1:], v, load.tick) for v in (counts, ranges, means))
        return bin_series(axes[: len(self.edges)], self.counting_edges(), weights=weights)
