"""What an event that comes from a container's `start_ts` and `stop_ts` needs of them."""

import pyarrow as pa

from impulse.entities.entity import Entity, RunContext
from impulse.errors import DataError, suggest
from impulse.query.planning.bounds import BOUNDS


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
