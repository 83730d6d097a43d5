"""Searching the fleet for the times at which a condition holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from impulse.errors import DefinitionError
from impulse.explore.reading import SilverReading
from impulse.explore.times import DATETIME, SECOND, extent_of, in_nanoseconds
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label
from impulse.expr.nodes import walk
from impulse.expr.numbers import Truth, is_truth
from impulse.expr.selectors import is_source
from impulse.query.adhoc.cells import Cell
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, PointsInTime


class _Hits(Cell):
    """A container's hits, in nanoseconds on its samples' axis."""

    name, type = "hits", pa.list_(pa.struct({"start": pa.int64(), "stop": pa.int64()}))

    def __init__(self, condition: TimeSeriesExpression, unit: str) -> None:
        self._condition, self._unit = condition, unit

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self._condition]

    def needs_readings(self) -> bool:
        return False

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        """Return the instances that an event would have: each once, and no interval without length."""
        [found] = values
        starts, stops = found.tstarts, getattr(found, "tends", found.tstarts)
        kept = starts < stops if isinstance(found, Intervals) else np.ones(len(found), bool)
        kept[1:] &= (starts[1:] != starts[:-1]) | (stops[1:] != stops[:-1])
        bounds = [in_nanoseconds(times[kept], self._unit) for times in (starts, stops)]
        return pa.ListArray.from_arrays([0, len(bounds[0])], pa.StructArray.from_arrays(bounds, ["start", "stop"]))


class _Verdict(_Hits):
    """The time of its channels, if a condition on numbers holds. It does not where one is unknown."""

    def __init__(self, condition: TimeSeriesExpression, unit: str) -> None:
        super().__init__(condition, unit)
        self._truth = Truth(condition)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [*self._truth.numbers, *filter(is_source, walk([self._condition]))]

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        channels = [one for one in values[len(self._truth.numbers) :] if len(one)]
        span = {"start": None, "stop": None}
        if channels:
            ticks = min(one.start_time() for one in channels), max(one.end_time() for one in channels)
            span = dict(zip(span, in_nanoseconds(ticks, self._unit).tolist(), strict=True))
        return pa.array([[span] if self._truth.of(values) else []], self.type)


def find_hits(reading: SilverReading, condition: TimeSeriesExpression) -> pl.DataFrame:
    if not (is_truth(condition) or issubclass(condition.evaluation_type(), Intervals | PointsInTime)):
        raise DefinitionError(
            f"find needs a condition, and {label(condition)} is none. Compare it with something, as in speed > 100, "
            "brake != 0 or speed.max() > 100."
        )
    solved = reading.solve([(_Verdict if is_truth(condition) else _Hits)(condition, reading.time_unit)])
    hits = solved.filter(pl.col("hits").list.len() > 0).explode("hits").unnest("hits")
    hits = hits.join(_recordings(reading), on="container_id").with_columns(pl.col("start", "stop") + pl.col("origin"))
    if is_truth(condition):
        # The hit is the whole recording, unless its bounds are missing or on another axis than its samples.
        fit = pl.col("start").is_null() | ((pl.col("start") <= pl.col("last")) & (pl.col("first") <= pl.col("stop")))
        hits = hits.with_columns(
            start=pl.when(fit).then("first").otherwise("start"), stop=pl.when(fit).then("last").otherwise("stop")
        )
    hits = hits.sort("container_id", "start", "stop")
    # Polars multiplies by the reciprocal, which would make 0.3 s into 0.30000000000000004.
    seconds = pl.Series((hits["stop"] - hits["start"]).to_numpy() / SECOND, nan_to_null=True)
    return hits.select("container_id", "file_name", pl.col("start").cast(DATETIME), duration_s=seconds)


def _recordings(reading: SilverReading) -> pl.DataFrame:
    rows, unit = reading.containers, reading.time_unit
    bounds = rows.select(pl.selectors.by_name("container_id", "start_ts", "stop_ts", require_all=False))
    extents = [extent_of(row, unit, reading.settings) for row in bounds.iter_rows(named=True)]
    name = pl.col("file_name") if "file_name" in rows else pl.lit(None)
    named = rows.select("container_id", file_name=name.cast(pl.String))
    return named.hstack(pl.DataFrame(extents, dict.fromkeys(["first", "last", "origin"], pl.Int64), orient="row"))
