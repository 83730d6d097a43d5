"""Running a plan: one function, the same on both engines, turns each container's samples into rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Frame, Id, Job
from impulse.errors import DataError, listing, suggest, warn
from impulse.expr import Program, TimeSeriesExpression
from impulse.query import samples
from impulse.query.containers import container_tag_columns
from impulse.query.plan import Plan, source_name
from impulse.query.rows import Columns, Container, Gatherer
from impulse.query.source_rows import SourceRows
from impulse.query.table import find_column
from impulse.series import SampleSeries
from impulse.series.ticks import Tick

_WARNINGS = "_warnings"
_WARNING_COLUMNS = pa.schema({"container": pa.string(), "message": pa.string()})


class Consumer(Protocol):
    """Something that wants expressions evaluated per container, and makes rows of their values."""

    def expressions(self) -> Sequence[TimeSeriesExpression]: ...

    def container_columns(self) -> Sequence[str]: ...

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]: ...


class _Payload(NamedTuple):
    bindings: Mapping[int, tuple[Id, float | None, float | None]]  # By input: the channel, a scale and an offset.
    metrics: Mapping[str, Any]
    tags: Mapping[str, str | None]


def program_for(consumers: Sequence[Consumer]) -> Program:
    return Program([expression for consumer in consumers for expression in consumer.expressions()])


@dataclass(frozen=True)
class _Evaluator:
    program: Program
    consumers: Sequence[tuple[Consumer, int]]  # Each with the number of its expressions.
    encoding: samples.Encoding
    tick: Tick
    outputs: Mapping[str, pa.Schema]

    def __call__(self, jobs: Sequence[Job], frames: Mapping[str, pl.DataFrame]) -> dict[str, pa.Table]:
        rows = {
            name: SourceRows(frame, jobs[0].container_id, self.encoding.float_axis) for name, frame in frames.items()
        }
        gatherers = {name: Gatherer(schema) for name, schema in self.outputs.items()}
        for job in jobs:
            self._evaluate(job, rows, gatherers)
        return {name: gatherer.table() for name, gatherer in gatherers.items()}

    def _evaluate(self, job: Job, rows: Mapping[str, SourceRows], gatherers: Mapping[str, Gatherer]) -> None:
        container = Container(job.container_id, job.payload.metrics, job.payload.tags)
        values = self.program.evaluate(
            lambda index: self._read(job, index, rows),
            tick=self.tick,
            container_id=container.id,
            tags=container.tags,
            metrics=container.metrics,
        )
        for consumer, count in self.consumers:
            for name, columns in consumer.rows(container, list(islice(values, count))).items():
                gatherers[name].add(columns, container.id)
        for message in container.warnings:
            gatherers[_WARNINGS].add({"container": str(container.id), "message": message}, container.id)

    def _read(self, job: Job, index: int, rows: Mapping[str, SourceRows]) -> Any:
        selector = self.program.inputs[index]
        if index not in job.payload.bindings:
            return selector.empty_series(self.tick, self.encoding.float_axis)
        channel, scale, offset = job.payload.bindings[index]
        stored = rows[source_name(selector)].of(job.container_id, channel)
        where = f"Channel {channel!r} of container {job.container_id!r}"
        if selector.value_type is not None:
            return samples.points(stored, selector.value_type, self.encoding, self.tick, where)
        series = samples.samples(stored, self.encoding, self.tick, where)
        if scale is None:
            return series
        return SampleSeries.trusted(series.tstarts, series.tends, series.values * scale + offset, self.tick)


def execute(plan: Plan, consumers: Sequence[Consumer], outputs: Mapping[str, pa.Schema]) -> dict[str, Frame]:
    """Evaluate every container of the plan, and return the consumers' rows as a frame per output."""
    program, engine = program_for(consumers), plan.silver.engine
    program.probe(plan.tick, plan.encoding.float_axis)
    sources = {name: plan.sources[name] for name in map(source_name, program.inputs) if name in plan.sources}
    outputs = {**outputs, _WARNINGS: _WARNING_COLUMNS}
    counted = [(consumer, len(consumer.expressions())) for consumer in consumers]
    evaluator = _Evaluator(program, counted, plan.encoding, plan.tick, outputs)
    jobs = _jobs(plan, program, consumers)
    frames = engine.map_containers(
        jobs, sources, evaluator, outputs, max_containers=plan.silver.max_containers, staging=plan.silver.staging
    )
    raised = plan.silver.collect(frames.pop(_WARNINGS)).sort("message", "container")
    for (message,), group in raised.group_by("message", maintain_order=True):
        warn(f"{message} (Containers: {listing(group['container'], 5)}.)")
    return frames


def container_metadata(
    plan: Plan, program: Program, consumers: Sequence[Consumer]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return, for each container, the metrics and the tags that were asked for."""
    population, metrics = plan.population, {}
    for name in sorted({*program.container_metrics, *(name for one in consumers for name in one.container_columns())}):
        if (column := find_column(name, population.columns)) is None:
            raise DataError(f"container_metrics has no column {name!r}. {suggest(name, population.columns)}")
        metrics[name] = population[column].to_list()
    keys = sorted(program.container_tags)
    tag = container_tag_columns(plan.silver, population.select("container_id"), keys) if keys else None
    tags = {key: tag(key).to_list() for key in keys} if tag else {}
    everyone = range(len(population))
    return (
        [{name: values[at] for name, values in metrics.items()} for at in everyone],
        [{key: values[at] for key, values in tags.items()} for at in everyone],
    )


def _jobs(plan: Plan, program: Program, consumers: Sequence[Consumer]) -> list[Job]:
    readable = {
        one.selector_id: (index, source_name(one))
        for index, one in enumerate(program.inputs)
        if source_name(one) in plan.sources
    }
    bound: dict[Id, dict[int, Any]] = defaultdict(dict)
    channels: dict[Id, dict[str, list[Id]]] = defaultdict(lambda: defaultdict(list))
    used = plan.bindings.filter(pl.col("input").is_in(list(readable)))
    for container, one, *binding in used.select("container_id", "input", "channel_id", "scale", "offset").iter_rows():
        index, source = readable[one]
        bound[container][index] = binding
        channels[container][source].append(binding[0])
    return [
        Job(
            container,
            {name: sorted(set(ids)) for name, ids in channels[container].items()},
            _Payload(bound[container], *metadata),
        )
        for container, *metadata in zip(
            plan.population["container_id"], *container_metadata(plan, program, consumers), strict=True
        )
    ]
