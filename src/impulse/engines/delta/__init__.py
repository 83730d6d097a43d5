"""Delta tables through delta-rs, with no Spark. Both engines use it.

## Tables from other writers

Both engines read partitions, deletion vectors, column mapping by name or id, widened types, V2 checkpoints and shallow
clones. A table with another reader feature, such as `catalogManaged` or `variantShredding`, is left to Spark; without a
session it is refused, with the feature's name.

A column that a data file lacks is null there, and one that it spells in another letter case is the same column. A table
with a VARIANT column, or a struct under column mapping, is read the slower [general way](#how-samples-are-read), and
the embedded engine refuses such a spelling in it.

The log's bounds of text may be cut to 32 characters, so no row is skipped for lying beyond one. Only for a table whose
folder the driver cannot or may not open does Spark trust them, which is right for all that Spark has written.
"""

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
