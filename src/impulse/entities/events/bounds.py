"""A container's `start_ts` and `stop_ts`."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any

import pyarrow as pa

from impulse.entities.entity import Entity, RunContext
from impulse.errors import DataError, suggest
from impulse.series.ticks import NANOSECONDS

BOUNDS = ("start_ts", "stop_ts")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def bound_types(owner: Entity, context: RunContext) -> list[pa.DataType]:
    """Return the types of both columns, each a number or a timestamp."""
    columns = context.container_columns
    for name in BOUNDS:
        if name not in columns.names:
            raise DataError(
                f"{owner!r} needs the column {name!r} in container_metrics. {suggest(name, columns.names)} "
                "Rename one with solver_config.container_metrics.column_name_mapping."
            )
        kind = columns.field(name).type
        usable = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_timestamp, pa.types.is_null
        if not any(test(kind) for test in usable):
            raise DataError(f"{owner!r} needs container_metrics.{name} to be a number or a timestamp, not {kind}.")
    return [columns.field(name).type for name in BOUNDS]


def epoch_seconds(moment: datetime) -> Fraction:
    return Fraction((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1), 10**6)


def recording_in_ticks(metrics: Mapping[str, Any], context: RunContext) -> tuple[int | Fraction, int | Fraction] | None:
    """Return the bounds as the config puts them on the channels' axis, or None if they enclose no time."""
    start, stop = (_in_ticks(metrics[name], context) for name in BOUNDS)
    if start is None or stop is None or stop <= start:
        return None
    return (0, stop - start) if context.channel_time_origin == "container_start" else (start, stop)


def _in_ticks(bound: Any, context: RunContext) -> int | Fraction | None:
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
