"""Trying parts of a draft on a few recordings. Nothing is written."""

import operator
from collections.abc import Collection, Sequence
from functools import reduce

import numpy as np
import polars as pl

from impulse.engines.protocol import Id
from impulse.entities.aggregations import Aggregation
from impulse.entities.calculated import CalculatedChannel
from impulse.entities.entity import Entity
from impulse.entities.events import Event
from impulse.entities.page import Page
from impulse.errors import DataError
from impulse.expr import MetricSelector, Program, TimeSeriesExpression
from impulse.query.builder import QueryBuilder
from impulse.query.planning.plan import ChannelMatches, run_stages
from impulse.query.planning.typos import require_known
from impulse.query.silver.tables import Silver
from impulse.report.definition import ReportFile
from impulse.report.report import Report

FEW = 5
_ABOUT_GOLD = ("unity_sink", "incremental", "full_recalculation", "missing_containers")


class Trial:
    """Silver as a file's settings and filters have it read, and the channels that some expressions find in it."""

    def __init__(self, file: ReportFile, warehouse: str | None, expressions: Sequence[TimeSeriesExpression]) -> None:
        content, config = file.content, {key: one for key, one in file.config.items() if key not in _ABOUT_GOLD}
        self._report = report = Report(content.name, config=config, source=content.source, warehouse=warehouse)
        report.query = report.query.where(*content.where)
        db = report.db.access.copy_db()
        db.pin_versions(None)
        silver, query = Silver(db, None, report.solver.config), db.query.where(*report.query.filters)
        self._silver, self._inputs = silver, Program(expressions).inputs
        self.matches: ChannelMatches = run_stages(silver, report.solver, query, self._inputs)
        found = silver.collect(self.matches.channels)
        self._found = found.select("container_id", selector_id="selector_ids").explode("selector_id")

    def require_channels(self) -> None:
        """Raise `UnknownChannelError` as a run would."""
        require_known(self._silver, self._found, self._inputs)

    def few(self, among: Collection[Id] | None, count: int) -> pl.DataFrame:
        """Return recordings that have the most of the channels, spread evenly from the first to the last."""
        rows = self.matches.population
        rows = rows if among is None else rows.filter(pl.col("container_id").is_in(list(among)))
        if rows.is_empty():
            raise DataError(f"No {'recording' if among is None else 'chosen recording'} passes the report's filters.")
        if len(self._found):
            have = self._found.group_by("container_id").agg(n=pl.n_unique("selector_id"))
            counts = rows.select("container_id").join(have, on="container_id", how="left", maintain_order="left")["n"]
            rows = rows.filter(counts.fill_null(0) == counts.fill_null(0).max())
        return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)]

    def query(self, recordings: pl.DataFrame) -> QueryBuilder:
        ids = (MetricSelector("container_id") == one for one in recordings["container_id"])
        return self._report.db.query.where(*self._report.query.filters, reduce(operator.or_, ids))

    def run(
        self,
        recordings: pl.DataFrame,
        events: Sequence[Event] = (),
        aggregations: Sequence[Aggregation] = (),
        channels: Sequence[CalculatedChannel] = (),
    ) -> Report:
        """Return the report that has computed them. This ends the trial."""
        report, page = self._report, Page(1)
        report.query = self.query(recordings)
        naming = [name for name in ("container_id", "file_name") if name in recordings]
        report.config.measurement_dimensions = list(dict.fromkeys([*naming, *report.config.measurement_dimensions]))
        used: list[Entity | None] = [*events, *(one.event for one in aggregations)]
        for event in {id(one): one for one in used if one}.values():
            report.add_event(event)  # type: ignore[arg-type]
        for channel in channels:
            report.add_calculated_channel(channel)
        for aggregation in aggregations:
            page.add_aggregation(aggregation)
        report.add_page(page)
        report.run()
        return report
