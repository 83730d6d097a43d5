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
from impulse.expr.formula import selector_call
from impulse.expr.selectors import Leaf
from impulse.query.evaluation import samples
from impulse.query.evaluation.rows import Columns, Container, Gatherer
from impulse.query.evaluation.source_rows import SourceRows
from impulse.query.planning.containers import container_tag_columns
from impulse.query.planning.encoding import Encoding
from impulse.query.planning.members import in_natural_order, warn_of_fewer_members
from impulse.query.planning.plan import QueryPlan, source_name
from impulse.query.planning.texts import StoredTexts, require_known_texts, stored_texts
from impulse.query.silver.table import find_column
from impulse.query.silver.tables import CHANNEL_KEY
from impulse.series import SampleSeries, SeriesSet
from impulse.series.text_series import as_text
from impulse.series.ticks import Tick
from impulse.series.value_texts import texts_from_json
from impulse.series.valued import Valued
from impulse.units.scaling import scaled

_SILENT_SHARE = 0.1  # What a limit lets be unknown by default. Channels at different rates never end together.
_WARNINGS = "_warnings"
_WARNING_COLUMNS = pa.schema({"container": pa.string(), "message": pa.string()})


class Consumer(Protocol):
    """Something that wants expressions evaluated per container, and makes rows of their values."""

    def expressions(self) -> Sequence[TimeSeriesExpression]: ...

    def container_columns(self) -> Sequence[str]: ...

    def needs_readings(self) -> bool:
        """Tell whether it, or whoever gets its rows, may look at the readings that a signal's samples join."""

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]: ...


class _Payload(NamedTuple):
    # By input and member of a set, or else None: the channel, a scale, an offset and any `ReadingCounts`.
    bindings: Mapping[int, Mapping[Any, Sequence[Any]]]
    texts: Mapping[Id, StoredTexts]  # By channel.
    bounds: tuple[Any, Any] | None  # Of the container, in ticks.
    metrics: Mapping[str, Any]
    tags: Mapping[str, str | None]


def program_for(consumers: Sequence[Consumer]) -> Program:
    return Program([expression for consumer in consumers for expression in consumer.expressions()])


@dataclass(frozen=True)
class _Evaluator:
    program: Program
    consumers: Sequence[tuple[Consumer, int]]  # Each with the number of its expressions.
    encoding: Encoding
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
        found = {name: self._channel(job, selector, one, rows) for name, one in job.payload.bindings[index].items()}
        return SeriesSet(found) if selector.is_set else found[None]

    def _channel(self, job: Job, selector: Leaf, binding: Sequence[Any], rows: Mapping[str, SourceRows]) -> Any:
        channel, scale, offset, *counts = binding
        stored = rows[source_name(selector)].of(job.container_id, channel)
        where = f"Channel {channel!r} of container {job.container_id!r}"
        if selector.value_type is not None:
            points = samples.points(stored, selector.value_type, self.encoding, self.tick, where)
            return self._converted(points, scale, offset) if selector.target_unit else points
        series = samples.samples(stored, self.encoding, self.tick, where, samples.ReadingCounts(*counts))
        if _falls_silent(series, job.payload.bounds):
            series._from(series._origin._replace(falls_silent=True))
        if texts := job.payload.texts.get(channel):
            series = series._with_texts(texts_from_json(texts.table))
            series = as_text(series, selector_call(selector)) if texts.is_text else series
        if selector.target_unit:
            return self._converted(series, scale, offset)
        return series if scale is None else series._frozen(self.tick)._with_values(series.values * scale + offset)

    def _converted(self, series: Valued, scale: float | None, offset: float) -> Valued:
        """Also with no scale, this drops a value table and refuses text."""
        values = series.values if scale is None else scaled(series.values, scale, offset)
        return series._frozen(self.tick)._with_values(values)


def _falls_silent(channel: SampleSeries, bounds: tuple[Any, Any] | None) -> bool:
    """A channel that ends before its container starts is on another axis, so the bounds tell nothing of it."""
    if bounds is None or not len(channel):
        return False
    (start, stop), end = bounds, channel.tends[-1].item()
    return bool(start <= end and stop - end >= _SILENT_SHARE * (stop - start))


def execute(plan: QueryPlan, consumers: Sequence[Consumer], outputs: Mapping[str, pa.Schema]) -> dict[str, Frame]:
    """Evaluate every container of the plan, and return the consumers' rows as a frame per output."""
    program, engine = program_for(consumers), plan.silver.engine
    program.probe(plan.tick, plan.encoding.float_axis)
    if plan.options.check_selectors:
        require_known_texts(plan, program)
    sources = {name: plan.sources[name] for name in map(source_name, program.inputs) if name in plan.sources}
    needs_readings = program.needs_readings or any(consumer.needs_readings() for consumer in consumers)
    if needs_readings and "channels" in sources:
        sources["channels"] = plan.with_readings()
    if any(one.is_set for one in program.inputs):
        expressions = [expression for consumer in consumers for expression in consumer.expressions()]
        warn_of_fewer_members(plan.candidates, plan.population["container_id"], expressions)
    outputs = {**outputs, _WARNINGS: _WARNING_COLUMNS}
    counted = [(consumer, len(consumer.expressions())) for consumer in consumers]
    evaluator = _Evaluator(program, counted, plan.encoding, plan.tick, outputs)
    jobs = _jobs(plan, program, consumers, needs_readings)
    frames = engine.map_containers(
        jobs, sources, evaluator, outputs, max_containers=plan.options.max_containers, staging=plan.options.staging
    )
    raised = plan.silver.collect(frames.pop(_WARNINGS)).sort("message", "container")
    for (message,), group in raised.group_by("message", maintain_order=True):
        warn(f"{message} (Containers: {listing(group['container'], 5)}.)")
    return frames


def container_metadata(
    plan: QueryPlan, program: Program, consumers: Sequence[Consumer]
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


def _with_counts(plan: QueryPlan, bindings: pl.DataFrame) -> pl.DataFrame:
    details = plan.channel_details
    counts = {
        name: (pl.col(column) if column and details[column].dtype.is_numeric() else pl.lit(None))
        for name in ("sample_count", "original_sample_count")
        for column in [find_column(name, details.columns)]
    }
    known = details.select(*CHANNEL_KEY, **counts).cast(dict.fromkeys(counts, pl.Int64), strict=False)
    return bindings.join(known.group_by(CHANNEL_KEY).max(), on=CHANNEL_KEY, how="left")


def _jobs(plan: QueryPlan, program: Program, consumers: Sequence[Consumer], with_counts: bool) -> list[Job]:
    readable = {
        one.selector_id: (index, source_name(one))
        for index, one in enumerate(program.inputs)
        if source_name(one) in plan.sources
    }
    bound: dict[Id, dict[int, dict[Any, Any]]] = defaultdict(dict)
    channels: dict[Id, dict[str, list[Id]]] = defaultdict(lambda: defaultdict(list))
    used = plan.bindings.filter(pl.col("input").is_in(list(readable)))
    used = used.select("container_id", "input", "member", "channel_id", "scale", "offset")
    used = _with_counts(plan, used) if with_counts and len(used) else used
    used = used.sort(pl.col("member").cast(pl.Enum(in_natural_order(used["member"].drop_nulls().unique()))))
    for container, one, member, *binding in used.iter_rows():
        index, source = readable[one]
        bound[container].setdefault(index, {})[member] = binding
        channels[container][source].append(binding[0])
    texts = stored_texts(plan.channel_details, used)
    return [
        Job(
            container,
            {name: sorted(set(ids)) for name, ids in channels[container].items()},
            _Payload(bound[container], texts.get(container, {}), bounds, *metadata),
        )
        for container, bounds, *metadata in zip(
            plan.population["container_id"],
            plan.container_bounds(),
            *container_metadata(plan, program, consumers),
            strict=True,
        )
    ]
