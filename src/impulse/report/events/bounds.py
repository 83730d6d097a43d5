"""A container's `start_ts` and `stop_ts`."""

from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pyarrow as pa

from impulse.errors import DataError, suggest
from impulse.report.entity import Entity, Setting

BOUNDS = ("start_ts", "stop_ts")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def bound_types(owner: Entity, setting: Setting) -> list[pa.DataType]:
    """Return the types of both columns, each a number or a timestamp."""
    columns = setting.container_columns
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
