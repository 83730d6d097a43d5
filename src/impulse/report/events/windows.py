"""A container's time, cut into windows of one length."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from impulse.errors import DataError, DefinitionError
from impulse.expr import TimeSeriesExpression, udf
from impulse.kernels._jit import Times
from impulse.query.rows import Container
from impulse.report.entity import Setting
from impulse.report.events.bounds import BOUNDS, bound_types, epoch_seconds
from impulse.report.events.event import Event, Instances
from impulse.series import Intervals, SampleSeries
from impulse.series.ticks import ANY_TICK, NANOSECONDS, Duration


class TimeWindowEvent(Event):
    """Consecutive windows from each container's `start_ts`. The last one ends at its `stop_ts` and may be shorter."""

    kind = "TIME_WINDOW_EVENT"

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

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return []

    def container_columns(self) -> Sequence[str]:
        return BOUNDS

    def get_expression(self) -> TimeSeriesExpression:
        """Return the windows as an expression, under the time settings of the report's last pass."""

        def time_windows(container_metrics: Mapping[str, Any]) -> Intervals:
            return Intervals(*self.spans(self.setting, Container("", container_metrics), []))

        windows: TimeSeriesExpression = udf(time_windows, container_metrics=BOUNDS)()
        return windows

    def get_expression_str(self) -> str:
        return f"TimeWindow<window_length={self.window_length}>"

    def check(self, setting: Setting) -> None:
        with self.named_in_errors():
            setting.tick.ticks(self.window_length)
        stamps = [kind for kind in bound_types(self, setting) if pa.types.is_timestamp(kind)]
        if not stamps:
            return
        problems = {
            "one is a timestamp and the other a number": len(stamps) == 1,
            "they are timestamps without a time zone": any(kind.tz is None for kind in stamps),
            "they are timestamps, so solver_config.container_time_unit must not be set": setting.container_time_unit,
            "they are timestamps, so solver_config.channel_time_unit must be set": not setting.tick.unit,
        }
        if found := [problem for problem, applies in problems.items() if applies]:
            raise DataError(f"{self!r} cannot use start_ts and stop_ts of container_metrics: {found[0]}.")

    def definition(self, setting: Setting) -> Mapping[str, object]:
        settings = setting.channel_time_unit, setting.container_time_unit, setting.channel_time_origin
        return {"window_length": self.window_length, "time settings": settings}

    def dimension_row(self, setting: Setting) -> dict[str, Any]:
        row = super().dimension_row(setting)
        if "window_length" not in self.attributes:  # It has a unit, so its ticks are known only in a run.
            length = float(setting.tick.ticks(self.window_length)) if setting.tick.unit else self.window_length
            row["attributes"] = {"window_length": str(length)} | self.attributes
        return row

    def spans(self, setting: Setting, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        start, stop = (_in_ticks(container.metrics[name], setting) for name in BOUNDS)
        if start is None or stop is None or stop <= start:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        length = _as_written(setting.tick.ticks(self.window_length))
        if setting.channel_time_origin == "container_start":
            start, stop = 0, stop - start
        count = -((start - stop) // length)
        if count > self.max_windows_per_container:
            raise DataError(
                f"{self!r} would cut container {container.id!r} into {count:,} windows, but max_windows_per_container "
                f"is {self.max_windows_per_container}. Check that window_length and the container's start_ts and "
                "stop_ts are in the unit of the channels' times, or raise the limit."
            )
        edges = _edges(start, stop, min(length, stop - start), count, pa.types.is_integer(setting.time_type))
        return edges[:-1], edges[1:]

    def review(self, container: Container, instances: Instances, signals: Sequence[SampleSeries]) -> None:
        filled = [signal for signal in signals if len(signal)]
        starts, ends, _ = instances
        reached = len(starts) and any(s.tstarts[0] < ends[-1] and s.tends[-1] > starts[0] for s in filled)
        if filled and not reached:
            container.warn(
                f"No sample lies in any window of {self!r}. If start_ts and stop_ts are not on the channels' time "
                "axis, set channel_time_unit, container_time_unit or channel_time_origin in solver_config."
            )


def _in_ticks(bound: Any, setting: Setting) -> int | Fraction | None:
    is_stamp = isinstance(bound, datetime)
    number, unit = (epoch_seconds(bound), "s") if is_stamp else (_finite(bound), setting.container_time_unit)
    if number is None or unit is None:
        return number
    return number * Fraction(NANOSECONDS[unit], NANOSECONDS[str(setting.tick.unit)])


def _finite(number: Any) -> int | Fraction | None:
    return _as_written(number) if number is not None and math.isfinite(number) else None


def _as_written(number: Any) -> int | Fraction:
    """Go by a float's shortest digits, so that 0.1 s is 100 ms and no more."""
    return int(number) if number == int(number) else Fraction(str(number))


def _edges(start: int | Fraction, stop: int | Fraction, length: int | Fraction, count: int, integers: bool) -> Times:
    numbers: tuple[int | Fraction, ...] = start, stop, length
    whole = all(number.denominator == 1 and -(2**63) < number < 2**63 for number in numbers)
    convert = int if whole and integers else float
    edges = convert(start) + np.arange(count + 1) * convert(length)
    edges[-1] = convert(stop)
    return np.asarray(edges)
