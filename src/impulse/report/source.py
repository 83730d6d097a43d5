"""Silver as a config describes it."""

import os
from contextlib import suppress
from typing import Any

from impulse.errors import DefinitionError, OperandError, TableNotFoundError
from impulse.query.config import RawEncoder
from impulse.query.db import MeasurementDB
from impulse.query.registry import resolve_measurement_db, resolve_solver
from impulse.query.silver.discovery import find_tables
from impulse.query.solver import QuerySolver, SolverBuildContext
from impulse.report.config import DataType, ImpulseConfig, Source
from impulse.report.short_form import ShortForm


class ConfiguredSource:
    """The base of a report and of what `impulse.open` reads through, so that a setting means the same to both."""

    def _open(
        self, spark: Any, ws: Any, warehouse: str | os.PathLike[str] | None, config: ImpulseConfig, short: ShortForm
    ) -> None:
        self.spark, self.config, self._short_form = spark, config, short
        self.db = self._make_db(ws, warehouse)
        self.solver = self._make_solver()
        self.db.access = self.db.access.with_solver(self.solver)
        self._awaits_schema = short.source is not None
        self._find_tables_if_awaited()

    def _make_db(self, ws: Any, warehouse: str | os.PathLike[str] | None) -> MeasurementDB:
        db_config = self.config.db_config()
        if not hasattr(db_config, "pinned_versions"):
            raise OperandError(f"{type(db_config).__name__}.__init__ must call super().__init__(**base_kwargs).")
        db_config.warehouse = db_config.warehouse or warehouse
        if self.config.query_engine.direct_reads is not None:
            db_config.direct_reads = self.config.query_engine.direct_reads
        db: MeasurementDB = resolve_measurement_db(self.config.query_engine.measurement_db).impl_cls(db_config, ws)
        _ = db.ws  # It names a missing call of super().__init__.
        return db

    def _find_tables(self) -> None:
        """Make the config name the tables that the schema has now, as if it had been written out."""
        if (schema := self._short_form.source) is None:
            return
        found = find_tables(self.db.access.engine(self.spark), schema, skip=self._short_form.named)
        for key in Source.model_fields.keys() - self._short_form.named.keys():
            setattr(self.config.source, key, found.get(key))
            setattr(self.db.config, key, found.get(key))
        self._awaits_schema = False

    def _find_tables_if_awaited(self) -> None:
        if self._awaits_schema:
            with suppress(TableNotFoundError):  # A report can be defined before the first ingest.
                self._find_tables()

    def _make_solver(self) -> QuerySolver:
        engine = self.config.query_engine
        raw, encoder = engine.data_type == DataType.RAW, engine.raw_encoder or RawEncoder.RLE
        context = SolverBuildContext(self.spark, engine.solver_config, raw, engine.drop_implausible_data, encoder)
        return resolve_solver(engine.solver).impl_cls.from_config(context)  # type: ignore[no-any-return]

    def _configured_filters(self) -> list[Any]:
        filters = self.config.container_filters
        if filters and any(filters.tag_filters) and not (self.db.config.container_tags_table or self._awaits_schema):
            raise DefinitionError("container_filters.tag_filters need source.container_tags_table.")
        return filters.conditions() if filters else []
