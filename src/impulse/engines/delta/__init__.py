"""Delta tables through delta-rs, with no Spark. Both engines use it."""

from impulse.engines.delta.locations import file_system
from impulse.engines.delta.tables import (
    compact,
    is_fragmented,
    open_table,
    scan,
    snapshot,
    vacuum,
    write,
)

__all__ = ["compact", "file_system", "is_fragmented", "open_table", "scan", "snapshot", "vacuum", "write"]
