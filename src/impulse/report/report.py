"""The object that a report script builds and runs."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from impulse.engines import engine_for
from impulse.engines.protocol import Frame
from impulse.errors import DataError, DefinitionError, OperandError, TableNotFoundError, suggest
from impulse.query.calculated import crc31
from impulse.query.config import RawEncoder
from impulse.query.db import MeasurementDB
from impulse.query.registry import resolve_measurement_db, resolve_solver
from impulse.query.solver import QuerySolver, SolverBuildContext
from impulse.report.calculated import CalculatedChannel
from impulse.report.checks import check_entities
from impulse.report.config import DataType, ImpulseConfig
from impulse.report.events import ContainerEvent, Event
from impulse.report.gold import Gold, SinkConfig
from impulse.report.host import Host
from impulse.report.page import Page
from impulse.report.plan import RunPlan
from impulse.report.results import Results, computed_table
from impulse.report.run import Run
from impulse.report.survey import Definition
from impulse.report.tables import key_of

_log = logging.getLogger("impulse")


class Report(Results):
    """Events, pages of aggregations and calculated channels, over the containers that a config chooses.

    With `spark`, it runs there. Table names are then looked up in the session's catalog, unless `warehouse` is given.
    """

    def __init__(
        self,
        name: str,
        spark: Any = None,
        workspace_client: Any = None,
        config: Mapping[str, Any] | ImpulseConfig | None = None,
        config_path: str | os.PathLike[str] | None = None,
        *,
        warehouse: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise DefinitionError("A Report takes its name first, as text that is not empty.")
        if isinstance(spark, Mapping | ImpulseConfig):
            raise OperandError("The second argument of Report is the Spark session. Pass the config as config=.")
        self._host = host = Host.current()
        self.name, self.report_id = name, crc31(name)
        self.spark = host.spark if spark is None else spark
        warehouse = host.warehouse or warehouse or (host.default_warehouse if spark in (None, host.spark) else None)
        self.config = self._load(config, config_path)
        self.db = self._make_db(workspace_client, warehouse)
        self.ws = self.db.ws
        self.solver = self.db.access.solver = self._make_solver()
        self.query = self.db.query.where(*self._filters())
        self.sink = self._make_sink(warehouse)
        self.pages: list[Page] = []
        self.events: list[Event] = []
        self.calculated_channels: list[CalculatedChannel] = []
        host.reports.append(self)

    @staticmethod
    def load_config_from_dict(d: Mapping[str, Any]) -> ImpulseConfig:
        return ImpulseConfig.model_validate(d)

    @staticmethod
    def load_config_from_file(path: str | os.PathLike[str]) -> ImpulseConfig:
        return ImpulseConfig.from_json(path)

    def _load(self, config: Any, path: str | os.PathLike[str] | None) -> ImpulseConfig:
        if config:
            return config if isinstance(config, ImpulseConfig) else self.load_config_from_dict(config)
        if not path:
            raise DefinitionError("A Report needs config (a dict) or config_path (a JSON file).")
        return self.load_config_from_file(path)

    def _make_db(self, ws: Any, warehouse: str | os.PathLike[str] | None) -> MeasurementDB:
        db_config = self.config.db_config()
        if not hasattr(db_config, "pinned_versions"):
            raise OperandError(f"{type(db_config).__name__}.__init__ must call super().__init__(**base_kwargs).")
        db_config.warehouse = db_config.warehouse or warehouse
        return resolve_measurement_db(self.config.query_engine.measurement_db).impl_cls(db_config, ws)  # type: ignore[no-any-return]

    def _make_solver(self) -> QuerySolver:
        engine = self.config.query_engine
        raw, encoder = engine.data_type == DataType.RAW, engine.raw_encoder or RawEncoder.RLE
        context = SolverBuildContext(self.spark, engine.solver_config, raw, engine.drop_implausible_data, encoder)
        return resolve_solver(engine.solver).impl_cls.from_config(context)  # type: ignore[no-any-return]

    def _filters(self) -> list[Any]:
        filters = self.config.container_filters
        if filters and any(filters.tag_filters) and not self.db.config.container_tags_table:
            raise DefinitionError("container_filters.tag_filters need source.container_tags_table.")
        return filters.conditions() if filters else []

    def _make_sink(self, warehouse: str | os.PathLike[str] | None) -> Gold | None:
        # Made now, so that a later change of folder does not move the warehouse.
        source = self.db.access.engine(self.spark)
        if (sink := self.config.unity_sink) is None:
            return None
        engine = source if self.db.config.warehouse == warehouse else engine_for(self.spark, warehouse)
        return Gold(engine, SinkConfig(sink.catalog, sink.schema, sink.table_prefix))

    def add_event(self, event: Event) -> None:
        _require(event, Event, "add_event")
        for other in self.events:
            if other.name.casefold() == event.name.casefold():
                raise DefinitionError(f"The report has {other!r} already. Event names must differ, case ignored.")
            if isinstance(event, ContainerEvent) and isinstance(other, ContainerEvent):
                raise DefinitionError(f"A report can have only one ContainerEvent, and this one has {other!r}.")
        event.report_id = self.report_id
        self.events.append(event)

    def add_page(self, page: Page) -> None:
        _require(page, Page, "add_page")
        page.set_report_id(self.report_id)
        self.pages.append(page)

    def add_calculated_channel(self, channel: CalculatedChannel) -> None:
        _require(channel, CalculatedChannel, "add_calculated_channel")
        channel.report_id = self.report_id
        self.calculated_channels.append(channel)

    def get_id(self) -> int:
        return self.report_id

    def get_db(self) -> MeasurementDB:
        return self.db

    def get_solver(self) -> QuerySolver:
        return self.solver

    def get_events(self) -> list[Event]:
        return self.events

    def get_events_dict(self) -> dict[str, Event]:
        return {event.name: event for event in self.events}

    def get_calculated_channels(self) -> list[CalculatedChannel]:
        return self.calculated_channels

    def get_sink_config(self) -> SinkConfig:
        if self.sink is None:
            raise DefinitionError("This report has no sink. Add unity_sink to its config.")
        return self.sink.config

    def plan(self, is_incremental: bool | None = None) -> RunPlan:
        """Say what a run would recompute, and why. Reads no samples and writes nothing."""
        run = self._begin(is_incremental)
        try:
            if self.sink:
                run.require_own(self._host.take_over_prefix)
        except DataError as refusal:
            return replace(run.plan, notes=[*run.plan.notes, f"A run would be refused. {refusal}"])
        return run.plan

    @property
    def summary(self) -> RunPlan | None:
        """What the last run recomputed, and why. None before the first, and after one that failed."""
        return self._run.summary if self._run else None

    def run(
        self,
        is_incremental: bool | None = None,
        persist_results: bool = True,
        cleanup_temp_tables: bool | None = None,
        *,
        take_over_prefix: bool = False,
    ) -> None:
        """Bring the gold tables up to date. Without a sink, or with `persist_results=False`, compute one pass."""
        if not (persist_results and self.sink):
            self._compute(is_incremental, staged=False)
        elif run := self._start(is_incremental):
            run.drain(take_over_prefix or self._host.take_over_prefix)
            self._show(run)
            self._finish(run, cleanup_temp_tables)

    def determine_report(self, is_incremental: bool | None = None) -> None:
        """Compute one pass, which fills the result attributes."""
        self._compute(is_incremental, staged=True)

    def persist_results(self, cleanup_temp_tables: bool | None = None, *, take_over_prefix: bool = False) -> None:
        """Write the last pass."""
        if self.sink is None or self._host.dry:
            return
        if (run := self._run) is None:
            raise DefinitionError("There is nothing to persist. Call determine_report() first, or run().")
        run.persist(take_over_prefix or self._host.take_over_prefix)
        self._finish(run, cleanup_temp_tables)

    def _compute(self, is_incremental: bool | None, staged: bool) -> None:
        if run := self._start(is_incremental):
            run.compute(staged)
            self._show(run)

    def _start(self, is_incremental: bool | None) -> Run | None:
        """Return None under `impulse plan`."""
        self._show(None)  # If this pass fails, the last one must not be taken for it.
        if self._host.dry:
            self._host.skipped[self] = is_incremental
            return None
        return self._begin(is_incremental)

    def _begin(self, is_incremental: bool | None) -> Run:
        aggregations = [aggregation for page in self.pages for aggregation in page.aggregations]
        groups: dict[str, list[Any]] = {
            "events": self.events,
            "aggregations": aggregations,
            "calculated_channels": self.calculated_channels,
        }
        recalculation = self.config.full_recalculation
        check_entities(groups, recalculation)
        forced = {key_of(one) for group, names in recalculation or () for one in groups[group] if one.name in names}
        entities = [entity for group in groups.values() for entity in group]
        for entity in entities:
            entity.report_id = self.report_id  # Another report may use the same object.
        report = Definition(
            self.name, self.report_id, self.config, self.query, self.solver, self.spark, entities, forced
        )
        return Run(report, self.sink, is_incremental)

    def _finish(self, run: Run, cleanup: bool | None) -> None:
        assert self.config.unity_sink is not None
        if self.config.unity_sink.cleanup_temp_tables if cleanup is None else cleanup:
            run.drop_staging()
        _log.info("%s", run.summary)

    def table(self, name: str) -> pl.DataFrame:
        """Return a gold table, such as `"histogram_fact"`. After a full pass that was not written, its rows."""
        return pl.DataFrame(self.db.access.engine(self.spark).to_arrow(self._frame(name)))

    def _frame(self, name: str) -> Frame:
        run = self._run
        if run and run.plan.full and not run.is_written:
            if (frame := computed_table(run, name)) is None:
                raise TableNotFoundError(f"The report has no table {name!r}. {suggest(name, run.survey.state.tables)}")
            return frame
        if self.sink is None:
            raise DefinitionError("This report has no sink and has not run yet. Call run() first.")
        return self.sink.scan(name)

    def to_html(self, path: str | os.PathLike[str]) -> Path:
        """Write the results as one page that needs nothing else, and return its path."""
        from impulse.html import write_report

        return write_report(self, Path(path))

    def _repr_html_(self) -> str:
        from impulse.html import report_summary

        return report_summary(self)

    def __repr__(self) -> str:
        aggregations = sum(len(page.aggregations) for page in self.pages)
        return (
            f"<Report {self.name!r}: {len(self.events)} events, {aggregations} aggregations, "
            f"{len(self.calculated_channels)} calculated channels, "
            f"{f'written to {self.sink.config}_*' if self.sink else 'no sink'}>"
        )


def _require(value: object, cls: type, method: str) -> None:
    if not isinstance(value, cls):
        raise OperandError(f"{method}() takes a {cls.__name__}, not {type(value).__name__}.")
