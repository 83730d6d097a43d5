"""A container's `start_ts` and `stop_ts` on the time axis of its channels."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any, Protocol

from impulse.series.operators import is_number
from impulse.series.ticks import NANOSECONDS, Tick

BOUNDS = ("start_ts", "stop_ts")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class TimeAxes(Protocol):
    """How the times of containers relate to those of channels."""

    @property
    def tick(self) -> Tick: ...

    @property
    def container_time_unit(self) -> str | None: ...

    @property
    def channel_time_origin(self) -> str: ...


def stored_bounds(context: TimeAxes, metrics: Mapping[str, Any]) -> tuple[Any, Any] | None:
    """Return a container's `start_ts` and `stop_ts` in ticks, or None if they cannot be told in those."""
    bounds = [metrics.get(name) for name in BOUNDS]
    are_stamps = context.tick.unit and all(isinstance(bound, datetime) and bound.tzinfo for bound in bounds)
    return recording_in_ticks(metrics, context) if are_stamps or all(map(is_number, bounds)) else None


def epoch_seconds(moment: datetime) -> Fraction:
    return Fraction((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1), 10**6)


def recording_in_ticks(metrics: Mapping[str, Any], context: TimeAxes) -> tuple[int | Fraction, int | Fraction] | None:
    """Return the bounds as the config puts them on the channels' axis, or None if they enclose no time."""
    start, stop = (_in_ticks(metrics[name], context) for name in BOUNDS)
    if start is None or stop is None or stop <= start:
        return None
    return (0, stop - start) if context.channel_time_origin == "container_start" else (start, stop)


def _in_ticks(bound: Any, context: TimeAxes) -> int | Fraction | None:
    is_stamp = isinstance(bound, datetime)
    number, unit = (epoch_seconds(bound), "s") if is_stamp else (_finite(bound), context.container_time_unit)
    if number is None or unit is None:
        return number
    return number * Fraction(NANOSECONDS[unit], NANOSECONDS[str(context.tick.unit)])


def _finite(number: Any) -> int | Fraction | None:
    return as_written(number) if number is not None and math.isfinite(number) else None


def as_written(number: Any) -> int | Fraction:
    """Go by a float's shortest digits, so that 0.1 s is 100 ms and no more."""
    return int(number) if number == int(number) else Fraction(str(number))
