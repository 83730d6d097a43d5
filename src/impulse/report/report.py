"""The object that a report script builds and runs."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from impulse.engines import engine_for
from impulse.engines.protocol import Frame
from impulse.engines.warehouse import Warehouse
from impulse.entities.calculated import CalculatedChannel
from impulse.entities.events import Event
from impulse.entities.page import Page, copies_for_run
from impulse.errors import DataError, DefinitionError, OperandError, TableNotFoundError, suggest
from impulse.expr import TimeSeriesExpression
from impulse.gold.kpis import find_kpis
from impulse.gold.scaled_tables import ScaledTables
from impulse.gold.store import Gold, SinkConfig
from impulse.gold.tables import key_of
from impulse.query.adhoc.calculated import crc31
from impulse.query.builder import QueryBuilder
from impulse.query.db import MeasurementDB
from impulse.query.planning.typos import UnknownChannelError
from impulse.query.solver import QuerySolver
from impulse.report import definition
from impulse.report.command_context import CommandContext
from impulse.report.config import ImpulseConfig
from impulse.report.filters import ReportFilters, ReportQuery
from impulse.report.last_results import results_of
from impulse.report.result_frames import ResultFrames, computed_table
from impulse.report.run.checks import check_entities
from impulse.report.run.commit import Run
from impulse.report.run.decide import RunPlan
from impulse.report.run.resolve import ReportDefinition
from impulse.report.short_form import configure
from impulse.report.source import ConfiguredSource

_log = logging.getLogger("impulse")


class Report(ConfiguredSource, ResultFrames):
    """Events, pages of aggregations and calculated channels, computed for each recording of a fleet.

    - `name` gives the `report_id`, by which the gold tables are known to be this report's.
    - `source="fleet.silver"` reads whichever of the usual tables that schema has.
    - `sink="fleet.gold.cruising"` writes tables named `fleet.gold.cruising_*`, incrementally. With no `sink` and no
      `unity_sink`, the results stay on the report, and every run is a full one.
    - `config` holds further keys, or all of them, as a dict or an `ImpulseConfig`. `config_path` names a JSON file
      instead.
    - `warehouse` is the folder or URL of the tables.
    - With `spark`, it runs there. Table names are then looked up in the session's catalog, unless `warehouse` is given.
    - `workspace_client` is handed to a custom DB as `ws`. Impulse does not use it.

    The attributes that end in `_df` or `_dfs` hold the last pass as Polars DataFrames, or Spark DataFrames on Spark,
    with the gold columns but for `_created_at`. After an incremental pass, they have only the facts and containers that
    it recomputed.
    """

    def __init__(
        self,
        name: str,
        spark: Any = None,
        workspace_client: Any = None,
        config: Mapping[str, Any] | ImpulseConfig | None = None,
        config_path: str | os.PathLike[str] | None = None,
        *,
        source: str | None = None,
        sink: str | None = None,
        warehouse: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise DefinitionError("A Report takes its name first, as text that is not empty.")
        if isinstance(spark, str | Mapping | ImpulseConfig):
            advice = "a schema as source=" if isinstance(spark, str) else "the config as config="
            raise OperandError(f"The second argument of Report is the Spark session. Pass {advice}.")
        self._command = command = CommandContext.current()
        self.name, self.report_id = name, crc31(name)
        self._warehouse = Warehouse.at(warehouse).root if warehouse else None  # The one that `save` writes.
        spark, warehouse = command.place(spark, warehouse)
        self._open(spark, workspace_client, warehouse, *configure(source, sink, config, config_path))
        self.ws = self.db.ws
        self._filters = ReportFilters(self._configured_filters())
        self.sink = self._make_sink(warehouse)
        self.pages: list[Page] = []
        self.events: list[Event] = []
        self.calculated_channels: list[CalculatedChannel] = []
        self.signals: dict[str, TimeSeriesExpression] = {}  # Named formulas, as in a report file's [signals].
        self._file: definition.ReportFile | None = None  # As it was last loaded or saved.
        command.reports.append(self)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        spark: Any = None,
        workspace_client: Any = None,
        *,
        warehouse: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Read a report file. Nothing that it names is imported or executed. A mistake raises `ReportFileError`.

        `warehouse` wins over the file's, and is not saved.
        """
        return cls._of(definition.ReportFile.read(Path(path).expanduser()), spark, workspace_client, warehouse)

    @classmethod
    def _of(
        cls, file: definition.ReportFile, spark: Any, workspace_client: Any, warehouse: str | os.PathLike[str] | None
    ) -> Self:
        content = file.content
        places = {"source": content.source, "sink": content.sink, "warehouse": warehouse or content.warehouse}
        with file.document.blaming(("config",), DefinitionError):
            report = cls(content.name, spark, workspace_client, file.config, **places)  # type: ignore[arg-type]
        report._file, report._warehouse, report.signals = file, content.warehouse, dict(content.signals)
        report._filters = ReportFilters([*report._filters.fixed, *content.where])
        for event in content.events:
            report.add_event(event)
        for channel in content.calculated_channels:
            report.add_calculated_channel(channel)
        for page in content.pages:
            report.add_page(page)
        return report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as a `.toml` file. One that was loaded keeps its comments, order and spelling.

        What a file cannot hold, such as a function of your own, raises `ValueError` and leaves the old file.
        """
        self._file = definition.save(self._content(), Path(path).expanduser(), self._file)

    def to_script(self) -> str:
        """Return a Python script that makes the same report. It has the limits of `save`."""
        return definition.to_script(self._content(), self._file)

    def _content(self) -> definition.ReportContent:
        configured, filters = self._configured_filters(), [*self._filters.fixed, *self._filters.stated]
        if [one.digest for one in configured] != [one.digest for one in filters[: len(configured)]]:
            raise DefinitionError("The report cannot be written down: its query lacks the config's container_filters.")
        if self.solver is not self.db.access.solver:
            raise DefinitionError("The report cannot be written down with a db or a solver that its config lacks.")
        return definition.ReportContent(
            self.name,
            self._short_form.source,
            self._short_form.sink,
            self._warehouse,
            definition.settings_of(self.config, self._short_form),
            filters[len(configured) :],
            self.signals,
            self.events,
            self.calculated_channels,
            self.pages,
        )

    @staticmethod
    def load_config_from_dict(d: Mapping[str, Any]) -> ImpulseConfig:
        """Check a config and return it as an object."""
        return ImpulseConfig.model_validate(d)

    @staticmethod
    def load_config_from_file(path: str | os.PathLike[str]) -> ImpulseConfig:
        """Read and check a config in a JSON file."""
        return ImpulseConfig.from_json(path)

    def _make_sink(self, warehouse: str | os.PathLike[str] | None) -> Gold | None:
        # Made now, so that a later change of folder does not move the warehouse.
        source = self.db.access.engine(self.spark)
        if (sink := self.config.unity_sink) is None:
            return None
        if self.db.config.warehouse != warehouse:
            source = engine_for(self.spark, warehouse, direct_reads=self.db.config.direct_reads)
        return Gold(source, SinkConfig(sink.catalog, sink.schema, sink.table_prefix))

    @property
    def query(self) -> QueryBuilder:
        """A new query with the report's filters, which reads the latest silver. Use it to select channels.

        No query, plan, page or export changes what a later run does. To narrow the report itself, set
        `container_filters`, or assign a query: `report.query = report.query.where(...)`.

        `report.query.where(...)` as a statement of its own narrows it too, as in Databricks' Impulse, unless that same
        query is then given a `select`. Since it could be the first half of an ad-hoc query, a run refuses to delete
        results for such a statement that the last run did not have. A query that was given conditions, held in a
        variable and never used narrows nothing, and the run warns of it.
        """
        self._find_tables_if_awaited()
        return ReportQuery(self.db, self._filters)

    @query.setter
    def query(self, query: QueryBuilder) -> None:
        _require(query, QueryBuilder, "report.query")
        self._filters = ReportFilters(query.filters)

    def add_event(self, event: Event) -> None:
        """Add an event. Its name must be new to the report, case ignored."""
        _require(event, Event, "add_event()")
        event.require_fit(self.events)
        event.join(self.report_id, self._last_context)
        self.events.append(event)

    def add_page(self, page: Page) -> None:
        """Add a page of aggregations, which may also be filled later."""
        _require(page, Page, "add_page()")
        page.join(self.report_id, self._last_context)
        self.pages.append(page)

    def add_calculated_channel(self, channel: CalculatedChannel) -> None:
        """Add a channel to compute and store."""
        _require(channel, CalculatedChannel, "add_calculated_channel()")
        channel.join(self.report_id, self._last_context)
        self.calculated_channels.append(channel)

    def get_id(self) -> int:
        """Return the `report_id`, which follows from the name."""
        return self.report_id

    def get_db(self) -> MeasurementDB:
        """Return the DB through which it reads silver."""
        return self.db

    def get_solver(self) -> QuerySolver:
        """Return the solver that matches its selectors to channels."""
        return self.solver

    def get_events(self) -> list[Event]:
        """Return its events, in the order in which they were added."""
        return self.events

    def get_events_dict(self) -> dict[str, Event]:
        """Return its events by name."""
        return {event.name: event for event in self.events}

    def get_calculated_channels(self) -> list[CalculatedChannel]:
        """Return its calculated channels."""
        return self.calculated_channels

    def get_sink_config(self) -> SinkConfig:
        """Return the catalog, schema and prefix of its gold tables. Without a sink, raise `ValueError`."""
        if self.sink is None:
            raise DefinitionError("This report has no sink. Pass sink=, or add unity_sink to its config.")
        return self.sink.config

    def plan(self, is_incremental: bool | None = None) -> RunPlan:
        """Say what a run would recompute and how it would read, and why. Reads no samples and writes nothing."""
        run = self._begin(is_incremental)
        plan = replace(run.plan, reading=run.way_of_reading())
        try:
            if self.sink:
                run.require_writable(self._command.take_over_prefix)
        except DataError as refusal:
            notes = [*plan.notes, f"A run would be refused. {refusal}"]
            return replace(plan, notes=notes, other_owners=run.found.other_owners)
        return plan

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
        """Bring the gold tables up to date. Without a sink, or with `persist_results=False`, compute one pass.

        Before it reads anything, it raises one `ValueError` that lists all of these:

        - An aggregation that uses an event, or a copy of one, which `add_event` never got.
        - Two aggregations with one name, case ignored, or two calculated channels with one identity.
        - Two names or identities that give the same id.
        - A name in `full_recalculation` that the report lacks.

        A pass first pins every source table to one version, for itself alone, so an ingest at the same time cannot mix
        old and new rows. It computes before it writes: a missing table, a misspelt channel, overlapping samples or a
        function that raises leave gold as it was, apart from batches that were already finished.

        A table prefix belongs to one report. If another report wrote the tables, this raises `ValueError` and changes
        nothing. `take_over_prefix=True` replaces them; use it once after renaming a report.

        On Spark, a pass keeps its rows in tables named `__impulse_temp_*` beside gold. The report's next pass that has
        work to do drops them. `cleanup_temp_tables=True` does so right after writing, after which the result attributes
        cannot be read.
        """
        if not (persist_results and self.sink):
            self._compute(is_incremental, staged=False)
        elif run := self._start(is_incremental):
            run.drain(take_over_prefix or self._command.take_over_prefix)
            self._show(run)
            self._finish(run, cleanup_temp_tables)

    def determine_report(self, is_incremental: bool | None = None) -> None:
        """Compute one pass, which fills the result attributes, such as `event_dfs`. `persist_results` writes it.

        With `max_containers_per_batch`, a pass is one batch.
        """
        self._compute(is_incremental, staged=True)

    def persist_results(self, cleanup_temp_tables: bool | None = None, *, take_over_prefix: bool = False) -> None:
        """Write the last pass of `determine_report`. The arguments are those of `run`."""
        if self.sink is None or self._command.dry:
            return
        if (run := self._run) is None:
            raise DefinitionError("There is nothing to persist. Call determine_report() first, or run().")
        run.persist(take_over_prefix or self._command.take_over_prefix)
        self._finish(run, cleanup_temp_tables)

    def _compute(self, is_incremental: bool | None, staged: bool) -> None:
        if run := self._start(is_incremental):
            run.compute(staged)
            self._show(run)

    def _start(self, is_incremental: bool | None) -> Run | None:
        """Return None under `impulse plan`."""
        self._show(None)  # If this pass fails, the last one must not be taken for it.
        if self._command.dry:
            self._command.skipped[self] = is_incremental
            return None
        return self._begin(is_incremental)

    def _begin(self, is_incremental: bool | None) -> Run:
        self._find_tables()
        aggregations = [aggregation for page in self.pages for aggregation in page.aggregations]
        groups: dict[str, list[Any]] = {
            "events": self.events,
            "aggregations": aggregations,
            "calculated_channels": self.calculated_channels,
        }
        recalculation = self.config.full_recalculation
        check_entities(groups, recalculation)
        forced = {key_of(one) for group, names in recalculation or () for one in groups[group] if one.name in names}
        entities = copies_for_run(self.report_id, self.events, self.pages, self.calculated_channels)
        filters = self._filters.for_run(), self._filters.stated
        report = ReportDefinition(
            self.name, self.report_id, self.config, self.db, *filters, self.solver, self.spark, entities, forced
        )
        try:
            return Run(report, self.sink, is_incremental)
        except UnknownChannelError as error:
            if self._file:
                self._file.add_position(error)
            raise

    def _finish(self, run: Run, cleanup: bool | None) -> None:
        assert self.config.unity_sink is not None
        if self.config.unity_sink.cleanup_temp_tables if cleanup is None else cleanup:
            run.drop_staging()
        _log.info("%s", run.summary)

    def table(self, name: str) -> pl.DataFrame:
        """Return a gold table, such as `"histogram_fact"`. After a full pass that was not written, its rows."""
        return pl.DataFrame(self.db.access.engine(self.spark).to_arrow(self._frame(name)))

    def kpis(self, name: str) -> pl.DataFrame:
        """Return the `KpiTable` of that name, with a row per container or instance and a column per formula.

        In front are the measurement dimensions and the row's times, and behind are the two parts of each ratio.
        """
        return find_kpis(results_of(self), name)

    def scaled(self, name: str, exposure: str | None = None, by: str | Sequence[str] = ()) -> pl.DataFrame:
        """Return a histogram, an event's count or a damage, scaled to the target of an `Exposure`.

        `exposure` names one of several. `by` names measurement dimensions, and each group is scaled on its own. A row
        has `measured`, which is the sum over `containers`, their `exposure`, the `scaled` figure, and the number of
        containers that are `left_out`. `scaled` is null for a group with no exposure. Of an event and an aggregation
        with one name, the aggregation is meant.
        """
        tables = ScaledTables(results_of(self), exposure, by)
        return tables.table(tables.find(name)[-1])

    def _frame(self, name: str) -> Frame:
        run = self._run
        if run and run.replaces_gold:
            if (frame := computed_table(run, name)) is None:
                raise TableNotFoundError(
                    f"The report has no table {name!r}. {suggest(name, run.resolved.state.tables)}"
                )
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
        raise OperandError(f"{method} takes a {cls.__name__}, not {type(value).__name__}.")
