"""Aggregations that write the histogram tables: a number per container and bin."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.aggregations.binned.tables import ONE_AXIS, OUTSIDE_COLUMNS, OUTSIDE_TABLE, TWO_AXES
from impulse.entities.entity import Facts, RunContext, label
from impulse.entities.events import Event, Instances
from impulse.entities.ids import double_texts
from impulse.entities.views import BarsView, HeatMapView, View, ViewAxis, ViewValue
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats, read_only
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import check_edges, inside

MAX_CELLS = 1_000_000  # Each is a row per container.


class BinAxis(NamedTuple):
    expression: TimeSeriesExpression
    bins: Any
    channel_name: str | None = None
    unit: str | None = None


class Binned(Aggregation):
    """Has one axis or two. A kind gives `totals` and `shown_value`."""

    has_outside: ClassVar[bool] = True  # Whether `totals` has a further bin beyond either end of each axis.
    has_levels: ClassVar[bool] = False  # Whether each edge is a bin of its own.

    def __init__(
        self,
        name: str,
        axes: Sequence[BinAxis],
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str | None = None,
        values_unit: str | None = None,
    ) -> None:
        super().__init__(name, [axis.expression for axis in axes], event, desc)
        layout = ONE_AXIS if len(axes) == 1 else TWO_AXES
        self.kind, self._prefixes = layout.kind, layout.prefixes
        self.dimension_table, self.dimension_columns = layout.dimension_table, layout.dimension_columns
        self.fact_table, self.fact_columns = layout.fact_table, layout.fact_columns
        self.agg_type, self.values_unit = label(agg_type), label(values_unit)
        with self.named_in_errors():
            self.edges = [read_only(self.checked_bins(axis.bins)) for axis in axes]
            if (cells := math.prod(len(self.bounds(edges)[0]) for edges in self.edges)) > MAX_CELLS:
                raise DefinitionError(f"There are {cells:,} bins, and the limit is {MAX_CELLS:,}. Use wider ones.")
        self.axes = [axis._replace(bins=edges) for axis, edges in zip(axes, self.edges, strict=True)]

    @abstractmethod
    def totals(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        """Return a number per bin, as `[x][y]` if there are two axes. `within` is None for the whole of each signal."""

    @abstractmethod
    def shown_value(self, context: RunContext) -> ViewValue:
        """Say what the bins hold."""

    def shown_name(self, axis: BinAxis) -> str | None:
        """Return the name of an axis on the page, or None for that of its signal."""
        return label(axis.channel_name)

    def view(self, context: RunContext) -> View:
        x, *others = (
            ViewAxis(f"{prefix}bin_id", axis.bins, self.shown_name(axis), label(axis.unit), at, self.has_levels)
            for at, (prefix, axis) in enumerate(zip(self._prefixes, self.axes, strict=True))
        )
        value, outside = self.shown_value(context), OUTSIDE_TABLE if self.has_outside else None
        return HeatMapView(x, others[0], value, outside) if others else BarsView(x, value, outside)

    def checked_bins(self, bins: Any) -> Floats:
        """Return the edges as an array, unless they make no bins."""
        return check_edges(bins)

    def bounds(self, edges: Floats) -> tuple[Floats, Floats]:
        """Return the lower and the upper bound of each bin."""
        return (edges, edges) if self.has_levels else (edges[:-1], edges[1:])

    def bin_names(self, edges: Floats) -> list[str]:
        """Return the `bin_name` of each bin."""
        return [f"{lower}-{upper}" for lower, upper in pairwise(double_texts(edges).to_pylist())]

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"bins": [edges.tobytes() for edges in self.edges]}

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
        totals = self.totals(context, container, signals, within)
        if not self.has_outside:
            return {"hist_value": totals.ravel(), **self._bin_columns}
        return {"hist_value": inside(totals).ravel(), **self._bin_columns, **_outside(totals)}

    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        outside = {OUTSIDE_TABLE: self._facts(context, OUTSIDE_COLUMNS)} if self.has_outside else {}
        return {**super().fact_tables(context), **outside}

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        rows = super().rows(context, container, values)
        if not (rows and self.has_outside):
            return rows
        columns = dict(rows[self.fact_table])
        outside: Columns = {name: columns.pop(name) for name in ("below", "above", "outside") if name in columns}
        return {self.fact_table: columns, OUTSIDE_TABLE: {"event_id": columns.get("event_id"), **outside}}

    @cached_property
    def _bin_columns(self) -> Columns:
        """The columns that are the same for every container."""
        bounds = [self.bounds(edges) for edges in self.edges]
        cells = np.indices([len(lower) for lower, _ in bounds], np.int32).reshape(len(bounds), -1)
        columns: dict[str, Any] = {}
        for prefix, edges, (lower, upper), ids in zip(self._prefixes, self.edges, bounds, cells, strict=True):
            columns[f"{prefix}bin_id"] = ids
            columns[f"{prefix}lower_bound"], columns[f"{prefix}upper_bound"] = lower[ids], upper[ids]
            columns[f"{prefix}bin_name"] = pa.array(self.bin_names(edges)).take(ids)
        return columns


def _outside(totals: Floats) -> Columns:
    if totals.ndim == 1:
        below, above = totals.item(0), totals.item(-1)
        return {"below": below, "above": above, "outside": below + above}
    return {"outside": float(totals[:: len(totals) - 1].sum() + totals[1:-1, :: totals.shape[1] - 1].sum())}
