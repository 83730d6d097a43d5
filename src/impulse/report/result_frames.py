"""The frames of a report's last pass, under the attribute names that scripts use."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import pyarrow as pa

from impulse.engines.protocol import Frame
from impulse.entities.aggregations import Aggregation
from impulse.entities.calculated import METRICS_TABLE, CalculatedChannel
from impulse.entities.entity import Entity, RunContext
from impulse.entities.events import Event
from impulse.gold.tables import MEASUREMENTS, RESOLUTIONS, key_of
from impulse.query.solver import QuerySolver
from impulse.report.run.commit import Run


class ResultFrames:
    """Each is a Polars or a Spark DataFrame with the gold columns, made when it is first asked for."""

    solver: QuerySolver
    _run: Run | None = None
    _frames: dict[object, Any]

    def _show(self, run: Run | None) -> None:
        self._run, self._frames = run, {}

    def _last_context(self) -> RunContext:
        """Return that of the last pass, or before one, what the config says of time. `as_dict()` of entities asks."""
        if self._run:
            return self._run.resolved.context
        config = self.solver.config
        return RunContext(
            channel_time_unit=config.channel_time_unit,
            container_time_unit=config.container_time_unit,
            channel_time_origin=config.channel_time_origin,
        )

    @property
    def event_dfs(self) -> dict[str, dict[str, Any]]:
        """The last pass's instances, as `{KIND: {"changed": frame, "unchanged": frame}}`; a frame may be None.

        A kind is a type such as `BASIC_EVENT`, and only those in use are there. Unchanged entities are those that gold
        has with the same definition. A part with no entity is None.
        """
        return self._facts(Event)

    @property
    def aggregation_dfs(self) -> dict[str, dict[str, Any]]:
        """The last pass's rows of the aggregations, laid out like `event_dfs`.

        The kinds are `HISTOGRAM`, `HISTOGRAM2D`, `STATS_AGGREGATOR`, `POINT_VALUE_AGGREGATOR` and so on.
        """
        return self._facts(Aggregation)

    @property
    def calculated_channel_dfs(self) -> dict[str, dict[str, Any]]:
        """The last pass's samples of the calculated channels, laid out like `event_dfs`."""
        return self._facts(CalculatedChannel)

    @property
    def calculated_channel_metrics_dfs(self) -> dict[str, dict[str, Any]]:
        """The last pass's metrics of the calculated channels, if the config asks for them; like `event_dfs`."""
        return self._facts(CalculatedChannel, METRICS_TABLE) if self._run and METRICS_TABLE in self._run.facts else {}

    @property
    def event_metadata_dfs(self) -> dict[str, Any]:
        """The events' dimension rows, as `{KIND: frame}`. Empty before a pass."""
        return self._dimensions(Event)

    @property
    def aggregation_metadata_dfs(self) -> dict[str, Any]:
        """The aggregations' dimension rows, as `{KIND: frame}`. Empty before a pass."""
        return self._dimensions(Aggregation)

    @property
    def calculated_channel_metadata_dfs(self) -> dict[str, Any]:
        """The calculated channels' dimension rows, as `{KIND: frame}`. Empty before a pass."""
        return self._dimensions(CalculatedChannel)

    @property
    def container_dimension_df(self) -> Any:
        """The last pass's rows of `measurement_dimension`, or None before a pass."""
        return self._by_container(MEASUREMENTS)

    @property
    def channel_mapping_resolution_dimension_df(self) -> Any:
        """The channel that each alias meant in each container of the last pass, or None if no alias is used."""
        return self._by_container(RESOLUTIONS)

    def _kinds(self, group: type) -> dict[str, list[Entity]]:
        kinds: dict[str, list[Entity]] = defaultdict(list)
        for entity in self._run.resolved.report.entities if self._run else ():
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
            rows = self._run.resolved.dimensions[entities[0].dimension_table]
            ids = {one.get_id() for one in entities}
            own = [one in ids for one in rows[entities[0].id_column].to_pylist()]
            frames[kind] = _result(self._run, rows.filter(own))
        return frames

    def _by_container(self, name: str) -> Any:
        run = self._run
        if not (run and name in run.resolved.container_tables):
            return None
        return _result(run, run.resolved.container_tables[name].of(run.batch.ids))


def computed_table(run: Run, name: str) -> Frame | None:
    """Return one table's rows from a full pass."""
    resolved, engine = run.resolved, run.resolved.query_plan.silver.engine
    if name in resolved.facts:
        return resolved.facts[name].labelled(engine, run.facts[name])
    if name in resolved.container_tables:
        return engine.from_arrow(resolved.container_tables[name].rows.to_arrow())
    return engine.from_arrow(resolved.dimensions[name]) if name in resolved.dimensions else None


def _rows_of(run: Run, entities: Sequence[Entity], table: str | None) -> Any:
    if not entities:
        return None
    name = table or next(iter(entities[0].fact_tables(run.resolved.context)))
    rows = nw.from_native(run.resolved.facts[name].labelled(run.resolved.query_plan.silver.engine, run.facts[name]))
    return _result(
        run, rows.filter(nw.col(entities[0].id_column).is_in([one.get_id() for one in entities])).to_native()
    )


def _result(run: Run, rows: Frame | pa.Table) -> Any:
    engine = run.resolved.query_plan.silver.engine
    return engine.result(engine.from_arrow(rows) if isinstance(rows, pa.Table) else rows)
