"""What a query hands to the solver's stages unseen, because their signatures are fixed."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from impulse import arrow
from impulse.engines.protocol import Staging
from impulse.query.config import SolverConfig
from impulse.query.silver.tables import Silver

if TYPE_CHECKING:
    from impulse.query.db import MeasurementDB


@dataclass(frozen=True)
class QueryOptions:
    """How one query, or one pass of a report, is planned and evaluated."""

    max_containers: int | None = None  # To evaluate at once.
    staging: Staging | None = None
    for_pandas: bool = False  # Whether the result is on its way to `toPandas`.
    check_selectors: bool = True  # For typos, mixed units and the wrong kind of channel.


@dataclass(frozen=True)
class StageContext:
    """Belongs to one call into a solver, on one thread."""

    silver: Silver
    options: QueryOptions = QueryOptions()
    population: pl.DataFrame | None = None  # Known in the last stage.
    # The stages' second result, for which their frames have no room: the rows of channel_metrics that they matched.
    matched: list[pl.DataFrame] = field(default_factory=list)

    @classmethod
    def of(cls, db: "MeasurementDB", spark: Any, config: SolverConfig) -> "StageContext":
        """Return the context of the query that is calling, or a new one if a stage is called by hand."""
        current = _active.get()
        if current and current.silver.db is db and current.silver.config is config:
            return current
        return cls(Silver(db, spark, config))

    @contextmanager
    def active(self) -> Iterator["StageContext"]:
        token = _active.set(self)
        try:
            yield self
        finally:
            _active.reset(token)

    def channel_details(self) -> pl.DataFrame:
        """Return the distinct rows of channel_metrics that the stages have matched."""
        if not (parts := [part for part in self.matched if len(part)]):
            return pl.DataFrame(arrow.no_rows(self.silver.unscoped("channel_metrics").arrow_schema))
        return parts[0] if len(parts) == 1 else pl.concat(parts, how="vertical_relaxed").unique()


_active: ContextVar[StageContext | None] = ContextVar("stage_context", default=None)
