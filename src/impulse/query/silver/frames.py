"""Moving tables between users' code, the engine and the planner, which works on Polars DataFrames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Engine, Frame
from impulse.errors import OperandError


@dataclass(frozen=True)
class FrameConverter:
    engine: Engine
    spark: Any

    def native(self, frame: Any) -> Frame:
        """Return a user's frame as the engine's own."""
        frame = nw.to_native(frame, pass_through=True)
        if isinstance(frame, pl.LazyFrame):
            if self.spark is None:
                return frame
            frame = frame.collect()
        wrapped = nw.from_native(frame, pass_through=True)
        if isinstance(wrapped, nw.DataFrame):
            return self.engine.from_arrow(pa.table(frame))
        if not isinstance(wrapped, nw.LazyFrame):
            raise OperandError(f"Expected a frame, but got {type(frame).__name__}. Did an override forget to return?")
        if self.spark is None:
            raise OperandError(f"A {type(frame).__module__} frame needs its session. Pass that as `spark`.")
        return frame

    def collect(self, frame: Any) -> pl.DataFrame:
        """Bring a small frame here. It may be the engine's own, or whatever an override returned."""
        return pl.DataFrame(self.engine.to_arrow(self.native(frame)))

    def of(self, rows: pl.DataFrame) -> Frame:
        return self.engine.from_arrow(rows.to_arrow())


def with_names(frame: Frame, names: Sequence[str]) -> Frame:
    """Rename all columns by position. Narwhals cannot, on Spark, if a name has a dot in it."""
    if isinstance(frame, pl.LazyFrame):
        return frame.select(pl.nth(at).alias(name) for at, name in enumerate(names))
    return frame.toDF(*names)
