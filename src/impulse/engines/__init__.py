"""Engines move data; they know nothing of expressions or reports."""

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
