"""The frames of a report's last pass, under the attribute names that scripts use."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import pyarrow as pa
import pyarrow.compute as pc

from impulse.engines.protocol import Frame
from impulse.report.aggregations import Aggregation
from impulse.report.calculated import METRICS_TABLE, CalculatedChannel
from impulse.report.entity import Entity
from impulse.report.events import Event
from impulse.report.gold import MEASUREMENTS, RESOLUTIONS
from impulse.report.run import Run
from impulse.report.tables import key_of


class Results:
    """Each is a Polars or a Spark DataFrame with the gold columns, made when it is first asked for."""

    _run: Run | None = None
    _frames: dict[object, Any]

    def _show(self, run: Run | None) -> None:
        self._run, self._frames = run, {}

    @property
    def event_dfs(self) -> dict[str, dict[str, Any]]:
        return self._facts(Event)

    @property
    def aggregation_dfs(self) -> dict[str, dict[str, Any]]:
        return self._facts(Aggregation)

    @property
    def calculated_channel_dfs(self) -> dict[str, dict[str, Any]]:
        return self._facts(CalculatedChannel)

    @property
    def calculated_channel_metrics_dfs(self) -> dict[str, dict[str, Any]]:
        return self._facts(CalculatedChannel, METRICS_TABLE) if self._run and METRICS_TABLE in self._run.facts else {}

    @property
    def event_metadata_dfs(self) -> dict[str, Any]:
        return self._dimensions(Event)

    @property
    def aggregation_metadata_dfs(self) -> dict[str, Any]:
        return self._dimensions(Aggregation)

    @property
    def calculated_channel_metadata_dfs(self) -> dict[str, Any]:
        return self._dimensions(CalculatedChannel)

    @property
    def container_dimension_df(self) -> Any:
        return self._by_container(MEASUREMENTS)

    @property
    def channel_mapping_resolution_dimension_df(self) -> Any:
        return self._by_container(RESOLUTIONS)

    def _kinds(self, group: type) -> dict[str, list[Entity]]:
        kinds: dict[str, list[Entity]] = defaultdict(list)
        for entity in self._run.survey.report.entities if self._run else ():
            if issubclass(type(entity), group):
                kinds[entity.kind].append(entity)
        return kinds

    def _facts(self, group: type, table: str | None = None) -> dict[str, dict[str, Any]]:
        if (run := self._run) is None:
            return {}
        if (group, table) not in self._frames:
            self._frames[group, table] = {
                kind: {
                    part: _rows_of(
                        run, [one for one in entities if (key_of(one) in run.batch.plan.entities) == changed], table
                    )
                    for part, changed in (("changed", True), ("unchanged", False))
                }
                for kind, entities in self._kinds(group).items()
            }
        return self._frames[group, table]  # type: ignore[no-any-return]

    def _dimensions(self, group: type) -> dict[str, Any]:
        frames = {}
        for kind, entities in self._kinds(group).items():
            assert self._run is not None
            rows = self._run.survey.dimensions[entities[0].dimension_table]
            frames[kind] = _result(
                self._run, rows.filter(pc.field(entities[0].id_column).isin([one.get_id() for one in entities]))
            )
        return frames

    def _by_container(self, name: str) -> Any:
        run = self._run
        if not (run and name in run.survey.container_tables):
            return None
        return _result(run, run.survey.container_tables[name].of(run.batch.ids))


def computed_table(run: Run, name: str) -> Frame | None:
    """Return one table's rows from a full pass."""
    survey, engine = run.survey, run.survey.plan.silver.engine
    if name in survey.facts:
        return survey.facts[name].labelled(engine, run.facts[name])
    if name in survey.container_tables:
        return engine.from_arrow(survey.container_tables[name].rows.to_arrow())
    return engine.from_arrow(survey.dimensions[name]) if name in survey.dimensions else None


def _rows_of(run: Run, entities: Sequence[Entity], table: str | None) -> Any:
    if not entities:
        return None
    name = table or next(iter(entities[0].fact_tables(run.survey.setting)))
    rows = nw.from_native(run.survey.facts[name].labelled(run.survey.plan.silver.engine, run.facts[name]))
    return _result(
        run, rows.filter(nw.col(entities[0].id_column).is_in([one.get_id() for one in entities])).to_native()
    )


def _result(run: Run, rows: Frame | pa.Table) -> Any:
    engine = run.survey.plan.silver.engine
    return engine.result(engine.from_arrow(rows) if isinstance(rows, pa.Table) else rows)
