"""Aggregations with a row per container and bin."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from impulse import arrow
from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.aggregations.binned.tables import ONE_AXIS, OUTSIDE_COLUMNS, TWO_AXES, BinTables
from impulse.entities.entity import Facts, RunContext, label
from impulse.entities.events import Event, Instances
from impulse.entities.ids import double_text
from impulse.entities.views import BarsView, HeatMapView, View, ViewAxis, ViewValue
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats, read_only
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import Closed, check_closed, check_edges, counting_edges, inside

MAX_CELLS = 1_000_000  # Each is a row per container.


class BinAxis(NamedTuple):
    expression: TimeSeriesExpression
    bins: Any
    channel_name: str | None = None
    unit: str | None = None


class Gridded(Aggregation):
    """Has one axis of bins or two. A kind gives `per_bin`."""

    layouts: ClassVar[Sequence[BinTables]]  # For one axis, and for two.
    has_outside: ClassVar[bool] = True  # Whether `per_bin` has a further bin beyond either end of each axis.
    has_levels: ClassVar[bool] = False  # Whether each edge is a bin of its own.

    def __init__(
        self,
        name: str,
        axes: Sequence[BinAxis],
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str | None = None,
        values_unit: str | None = None,
        closed: Closed = "left",
    ) -> None:
        super().__init__(name, [axis.expression for axis in axes], event, desc)
        layout = self.layouts[len(axes) - 1]
        self.kind, self._prefixes = layout.kind, layout.prefixes
        self.dimension_table, self.dimension_columns = layout.dimension_table, layout.dimension_columns
        self.fact_table, self.fact_columns = layout.fact_table, layout.fact_columns
        self.outside_table = layout.outside_table
        self.agg_type, self.values_unit = label(agg_type), label(values_unit)
        with self.named_in_errors():
            self.closed = check_closed(closed)
            self.edges = [read_only(self.checked_bins(axis.bins)) for axis in axes]
            if (cells := math.prod(len(self.bounds(edges)[0]) for edges in self.edges)) > MAX_CELLS:
                raise DefinitionError(f"There are {cells:,} bins, and the limit is {MAX_CELLS:,}. Use wider ones.")
        self.axes = [axis._replace(bins=edges) for axis, edges in zip(axes, self.edges, strict=True)]

    @abstractmethod
    def per_bin(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Mapping[str, Floats]:
        """Return its own columns, each as `[x][y]` if there are two axes. The first is the weight of the bins.

        `within` is None for the whole of each signal.
        """

    def shown_name(self, axis: BinAxis) -> str | None:
        """Return the name of an axis on the page, or None for that of its signal."""
        return label(axis.channel_name)

    def shown_axes(self) -> list[ViewAxis]:
        """Return the axes of its view."""
        shared: dict[str, Any] = {"levels": self.has_levels, "closed": self.closed}
        return [
            ViewAxis(f"{prefix}bin_id", axis.bins, self.shown_name(axis), label(axis.unit), at, **shared)
            for at, (prefix, axis) in enumerate(zip(self._prefixes, self.axes, strict=True))
        ]

    def counting_rules(self) -> str | None:
        return "A value on an edge counts in the bin below it." if self.closed == "right" else None

    def counting_edges(self) -> list[Floats]:
        """Return edges for counting in bins `[lower, upper)`, whichever side is `closed`."""
        return [counting_edges(edges, self.closed) for edges in self.edges]

    def checked_bins(self, bins: Any) -> Floats:
        """Return the edges as an array, unless they make no bins."""
        return check_edges(bins)

    def bounds(self, edges: Floats) -> tuple[Floats, Floats]:
        """Return the lower and the upper bound of each bin."""
        return (edges, edges) if self.has_levels else (edges[:-1], edges[1:])

    def bin_names(self, edges: Floats) -> list[str]:
        """Return the `bin_name` of each bin."""
        pairs = pairwise(map(double_text, edges.tolist()))
        if self.closed == "left":
            return [f"{lower}-{upper}" for lower, upper in pairs]
        return [f"{'(' if at else '['}{lower}, {upper}]" for at, (lower, upper) in enumerate(pairs)]

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        closed = {} if self.closed == "left" else {"closed": self.closed}
        return {"bins": [edges.tobytes() for edges in self.edges], **closed}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        row: dict[str, Any] = {"agg_type": self.agg_type, "values_unit": self.values_unit}
        for prefix, axis, edges in zip(self._prefixes, self.axes, self.edges, strict=True):
            row[f"{prefix}bins"], row[f"{prefix}bins_unit"] = edges.tolist(), label(axis.unit)
            row[f"{prefix}channel_name"] = label(axis.channel_name)
            row[f"{prefix}signal_expression"] = str(axis.expression)
        return row

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        within = None if instances is None else Intervals.trusted(instances.starts, instances.ends, context.tick)
        found = self.per_bin(context, container, signals, within)
        if not self.has_outside:
            return {name: values.ravel() for name, values in found.items()} | {**self._bin_columns}
        own = {name: inside(values).ravel() for name, values in found.items()}
        return {**own, **self._bin_columns, **_outside(next(iter(found.values())))}

    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        outside = {self.outside_table: self._facts(context, OUTSIDE_COLUMNS)} if self.has_outside else {}
        return {**super().fact_tables(context), **outside}

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        rows = super().rows(context, container, values)
        if not (rows and self.has_outside):
            return rows
        columns = dict(rows[self.fact_table])
        outside: Columns = {name: columns.pop(name) for name in ("below", "above", "outside") if name in columns}
        return {self.fact_table: columns, self.outside_table: {"event_id": columns.get("event_id"), **outside}}

    @cached_property
    def _bin_columns(self) -> Columns:
        """The columns that are the same for every container."""
        bounds = [self.bounds(edges) for edges in self.edges]
        cells = np.indices([len(lower) for lower, _ in bounds], np.int32).reshape(len(bounds), -1)
        columns: dict[str, Any] = {}
        for prefix, edges, (lower, upper), ids in zip(self._prefixes, self.edges, bounds, cells, strict=True):
            columns[f"{prefix}bin_id"] = ids
            columns[f"{prefix}lower_bound"], columns[f"{prefix}upper_bound"] = lower[ids], upper[ids]
            names = self.bin_names(edges)
            columns[f"{prefix}bin_name"] = arrow.from_list((names[at] for at in ids.tolist()), pa.string())
        return columns


class Binned(Gridded):
    """Writes the histogram tables. A kind gives `totals` and `shown_value`."""

    layouts = (ONE_AXIS, TWO_AXES)

    @abstractmethod
    def totals(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        """Return a number per bin, as `per_bin` does for each column."""

    @abstractmethod
    def shown_value(self, context: RunContext) -> ViewValue:
        """Say what the bins hold."""

    def view(self, context: RunContext) -> View:
        x, *others = self.shown_axes()
        value, outside = self.shown_value(context), self.outside_table if self.has_outside else None
        return HeatMapView(x, others[0], value, outside) if others else BarsView(x, value, outside)

    def per_bin(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Mapping[str, Floats]:
        return {"hist_value": self.totals(context, container, signals, within)}


def _outside(totals: Floats) -> Columns:
    if totals.ndim == 1:
        below, above = totals.item(0), totals.item(-1)
        return {"below": below, "above": above, "outside": below + above}
    return {"outside": around(totals[None]).item()}


def around(totals: Floats) -> Floats:
    """Add up the outermost cells of each of several maps."""
    count, height, width = totals.shape
    sides = totals[:, :: height - 1], totals[:, 1:-1, :: width - 1]
    across, along = (np.ascontiguousarray(side).reshape(count, -1).sum(axis=1) for side in sides)
    return np.asarray(across + along)
