"""A container's time, cut into windows of one length."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from impulse.entities.entity import RunContext
from impulse.entities.events.bounds import bound_types
from impulse.entities.events.event import Event, Instances
from impulse.entities.views import EventView, View
from impulse.errors import DataError, DefinitionError
from impulse.expr import TimeSeriesExpression, udf
from impulse.kernels._jit import Times
from impulse.query.evaluation.rows import Container
from impulse.query.planning.bounds import BOUNDS, as_written, recording_in_ticks
from impulse.series import Intervals, SampleSeries
from impulse.series.ticks import ANY_TICK, Duration, tick_for


class TimeWindowEvent(Event):
    """Time windows: each recording, cut into pieces of one length.

    They count from the container's `start_ts`. The last one ends at its `stop_ts` and may be shorter.

    A container whose bounds are missing or reversed has no windows. One with more than `max_windows_per_container`
    fails the run.

    Ingested data needs no settings. Where the bounds are not on the channels' time axis, set these in
    `query_engine.solver_config`; the run warns if no sample lies in any window.

    - `channel_time_unit`: the unit of the channels' times. It is needed if the bounds are timestamp columns.
    - `container_time_unit`: the unit of numeric bounds, if that is another.
    - `channel_time_origin`: "container_start" if each container's channel times count from 0, and not from the "epoch".
    """

    kind = "TIME_WINDOW_EVENT"
    _bounds_settings: Mapping[str, Any] = {}  # Those of the report that it was last added to.

    def __init__(
        self,
        name: str,
        window_length: Duration,
        desc: str | None = None,
        required_channels: Sequence[str] | None = None,
        attributes: Mapping[Any, Any] | None = None,
        max_windows_per_container: int = 1_000_000,
    ) -> None:
        super().__init__(name, desc, required_channels, attributes)
        limit: Any = max_windows_per_container
        if isinstance(limit, bool) or not isinstance(limit, Integral) or int(limit) < 1:
            raise DefinitionError(f"{self!r}: max_windows_per_container must be a positive integer, not {limit!r}.")
        with self.named_in_errors():
            if window_length is None or not 0 < ANY_TICK.ticks(window_length) < math.inf:
                raise DefinitionError(f"window_length must be finite and positive, not {window_length!r}.")
        self.window_length: Duration = window_length
        self.max_windows_per_container: int = int(limit)
        if isinstance(window_length, Real):
            self.attributes.setdefault("window_length", str(float(window_length)))

    def join(self, report_id: int, last_context: Callable[[], RunContext]) -> None:
        super().join(report_id, last_context)
        names = "container_time_unit", "channel_time_origin"
        self._bounds_settings = {name: getattr(last_context(), name) for name in names}

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return []

    def container_columns(self) -> Sequence[str]:
        return BOUNDS

    def get_expression(self) -> TimeSeriesExpression:
        """Return the windows as an expression, under the time settings of the report that it was last added to."""

        def time_windows(container_metrics: Mapping[str, Any]) -> Intervals:
            context = RunContext(tick_for(None), **self._bounds_settings)
            return Intervals(*self.spans(context, Container("", container_metrics), []))

        windows: TimeSeriesExpression = udf(time_windows, container_metrics=BOUNDS)()
        return windows

    def get_expression_str(self) -> str:
        return f"TimeWindow<window_length={self.window_length}>"

    def view(self, context: RunContext) -> View:
        return EventView(tiles="window")

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.ticks(self.window_length)
        stamps = [kind for kind in bound_types(self, context) if pa.types.is_timestamp(kind)]
        if not stamps:
            return
        problems = {
            "one is a timestamp and the other a number": len(stamps) == 1,
            "they are timestamps without a time zone": any(kind.tz is None for kind in stamps),
            "they are timestamps, so solver_config.container_time_unit must not be set": context.container_time_unit,
            "they are timestamps, so solver_config.channel_time_unit must be set": not context.tick.unit,
        }
        if found := [problem for problem, applies in problems.items() if applies]:
            raise DataError(f"{self!r} cannot use start_ts and stop_ts of container_metrics: {found[0]}.")

    def definition(self, context: RunContext) -> Mapping[str, object]:
        settings = context.channel_time_unit, context.container_time_unit, context.channel_time_origin
        return {"window_length": self.window_length, "time settings": settings}

    def dimension_row(self, context: RunContext) -> dict[str, Any]:
        row = super().dimension_row(context)
        if "window_length" not in self.attributes:  # It has a unit, so its ticks are known only in a run.
            length = float(context.tick.ticks(self.window_length)) if context.tick.unit else self.window_length
            row["attributes"] = {"window_length": str(length)} | self.attributes
        return row

    def spans(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        if (bounds := recording_in_ticks(container.metrics, context)) is None:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        start, stop = bounds
        length = as_written(context.tick.ticks(self.window_length))
        count = -((start - stop) // length)
        if count > self.max_windows_per_container:
            raise DataError(
                f"{self!r} would cut container {container.id!r} into {count:,} windows, but max_windows_per_container "
                f"is {self.max_windows_per_container}. Check that window_length and the container's start_ts and "
                "stop_ts are in the unit of the channels' times, or raise the limit."
            )
        edges = _edges(start, stop, min(length, stop - start), count, pa.types.is_integer(context.time_type))
        return edges[:-1], edges[1:]

    def review(self, container: Container, instances: Instances, signals: Sequence[SampleSeries]) -> None:
        filled = [signal for signal in signals if isinstance(signal, SampleSeries) and len(signal)]
        starts, ends, _ = instances
        reached = len(starts) and any(s.tstarts[0] < ends[-1] and s.tends[-1] > starts[0] for s in filled)
        if filled and not reached:
            container.warn(
                f"No sample lies in any window of {self!r}. If start_ts and stop_ts are not on the channels' time "
                "axis, set channel_time_unit, container_time_unit or channel_time_origin in solver_config."
            )


def _edges(start: int | Fraction, stop: int | Fraction, length: int | Fraction, count: int, integers: bool) -> Times:
    numbers: tuple[int | Fraction, ...] = start, stop, length
    whole = all(number.denominator == 1 and -(2**63) < number < 2**63 for number in numbers)
    convert = int if whole and integers else float
    edges = convert(start) + np.arange(count + 1) * convert(length)
    edges[-1] = convert(stop)
    return np.asarray(edges)
