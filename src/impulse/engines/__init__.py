"""Engines move data; they know nothing of expressions or reports.

## Memory, threads and scratch space

Without a Spark session, the *embedded* engine runs. For each of Polars' threads, it holds containers of about two
million rows in all, or one that is larger; `max_containers_per_batch` lowers that. Results, and samples that have to be
regrouped, go to an unnamed file in `TMPDIR` once they pass about 30 MB.

Kernels are compiled when they are first used. They are cached beside the package, else in the user's cache folder, else
not at all; `NUMBA_CACHE_DIR` chooses another place. A cache file that is empty or cut short is compiled again.

## Faults

A full disk, a missing or damaged data file and Ctrl-C each end a run with a one-line message, which names such a file.
Remove the cause and run it again; nothing needs cleaning up.

## Upkeep

Every few commits, a run merges a gold table's small files if there are many. The embedded engine also deletes unused
files that are past the table's retention time, a week by default. Runs in a Spark catalog call `OPTIMIZE`, and on Spark
`VACUUM` is left to you or to the platform.
"""

import os
from typing import Any

from impulse.engines.embedded.engine import EmbeddedEngine
from impulse.engines.protocol import Engine
from impulse.engines.warehouse import Warehouse
from impulse.errors import OperandError


def engine_for(
    spark: Any = None,
    warehouse: str | os.PathLike[str] | None = None,
    by_path: bool = False,
    direct_reads: bool | None = None,
) -> Engine:
    """Return the engine for a session, or the embedded one. With `by_path`, a table's name is its path.

    `direct_reads` says whether the files of a catalog's tables may be opened. With None, those of `spark_catalog` may.
    """
    if spark is None:
        return EmbeddedEngine(None if by_path else Warehouse.at(warehouse))
    if not hasattr(spark, "sql"):
        raise OperandError(f"`spark` must be a SparkSession or None, not {type(spark).__name__}.")
    from impulse.engines.spark import SparkEngine

    return SparkEngine(spark, Warehouse.at(warehouse) if warehouse else None, by_path, direct_reads)
