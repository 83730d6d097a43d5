"""Aggregations that write the histogram tables: a number per container and bin."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats, read_only
from impulse.query.rows import Columns, Container
from impulse.report.aggregations.aggregation import Aggregation
from impulse.report.aggregations.tables import ONE_AXIS, TWO_AXES
from impulse.report.entity import Setting, label
from impulse.report.events import Event, Instances
from impulse.report.ids import double_texts
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import check_edges

MAX_CELLS = 1_000_000  # Each is a row per container.


class Axis(NamedTuple):
    expression: TimeSeriesExpression
    bins: Any
    channel_name: str | None = None
    unit: str | None = None


class Binned(Aggregation):
    """Has one axis or two. A kind gives `totals`."""

    def __init__(
        self,
        name: str,
        axes: Sequence[Axis],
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
        self.axes, self.agg_type, self.values_unit = axes, label(agg_type), label(values_unit)
        with self.named_in_errors():
            self.edges = [read_only(self.checked_bins(axis.bins)) for axis in axes]
            if (cells := math.prod(len(self.bounds(edges)[0]) for edges in self.edges)) > MAX_CELLS:
                raise DefinitionError(f"There are {cells:,} bins, and the limit is {MAX_CELLS:,}. Use wider ones.")

    @abstractmethod
    def totals(
        self, setting: Setting, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        """Return a number per bin, as `[x][y]` if there are two axes. `within` is None for the whole of each signal."""

    def checked_bins(self, bins: Any) -> Floats:
        return check_edges(bins)

    def bounds(self, edges: Floats) -> tuple[Floats, Floats]:
        return edges[:-1], edges[1:]

    def bin_names(self, edges: Floats) -> list[str]:
        return [f"{lower}-{upper}" for lower, upper in pairwise(double_texts(edges).to_pylist())]

    def parameters(self, setting: Setting) -> Mapping[str, object]:
        return {"bins": [edges.tobytes() for edges in self.edges]}

    def describe(self, setting: Setting) -> Mapping[str, Any]:
        row: dict[str, Any] = {"agg_type": self.agg_type, "values_unit": self.values_unit}
        for prefix, axis, edges in zip(self._prefixes, self.axes, self.edges, strict=True):
            row[f"{prefix}bins"], row[f"{prefix}bins_unit"] = edges.tolist(), label(axis.unit)
            row[f"{prefix}channel_name"] = label(axis.channel_name)
            row[f"{prefix}signal_expression"] = str(axis.expression)
        return row

    def aggregate(
        self, setting: Setting, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        within = None if instances is None else Intervals.trusted(instances.starts, instances.ends, setting.tick)
        return {"hist_value": self.totals(setting, container, signals, within).ravel(), **self._bin_columns}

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
