"""Running a plan: one function, the same on both engines, turns each container's samples into rows."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from itertools import islice, starmap
from typing import Any, Protocol

import polars as pl
import pyarrow as pa

from impulse.engines.crossed import CrossedRows
from impulse.engines.protocol import Frame, Job, Part
from impulse.errors import listing, warn
from impulse.expr import Program, TimeSeriesExpression
from impulse.expr.flat_program import are_simple
from impulse.garbage import keep_freed_memory
from impulse.query.evaluation.bundle import Bundle, BundleMaker, BundleRequest
from impulse.query.evaluation.bundled import Bundled, BundleGatherer
from impulse.query.evaluation.inputs import InputReader
from impulse.query.evaluation.jobs import make_jobs
from impulse.query.evaluation.rows import WARNING_COLUMNS, WARNINGS, Columns, Container, Gatherer
from impulse.query.evaluation.source_rows import SourceRows
from impulse.query.planning.members import warn_of_fewer_members
from impulse.query.planning.plan import QueryPlan
from impulse.query.planning.texts import require_known_texts

_BUNDLE_BYTES = 1 << 20  # Rows are made of this much at once, since Python's share is the same for less.
_MANY_JOBS = 32
_TINY_ROWS = 10_000


class Consumer(Protocol):
    """Something that wants expressions evaluated per container, and makes rows of their values."""

    def expressions(self) -> Sequence[TimeSeriesExpression]: ...

    def container_columns(self) -> Sequence[str]: ...

    def needs_readings(self) -> bool:
        """Tell whether it, or whoever gets its rows, may look at the readings that a signal's samples join."""

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]: ...

    def bundled(self, request: BundleRequest) -> tuple[Bundled, Columns] | None:
        """Return what gives the same rows from bundles, and its constant columns. Its expressions are all simple."""
        return None


def program_for(consumers: Sequence[Consumer]) -> Program:
    return Program([expression for consumer in consumers for expression in consumer.expressions()])


def columns_for(consumers: Sequence[Consumer]) -> set[str]:
    return {name for consumer in consumers for name in consumer.container_columns()}


class _Evaluator:
    """Takes containers in bundles for the consumers that can have them so, and one by one for the rest."""

    def __init__(
        self,
        plan: QueryPlan,
        consumers: Sequence[Consumer],
        probed: Program,
        jobs: Sequence[Job],
        outputs: Mapping[str, pa.Schema],
    ) -> None:
        self._encoding, self._tick, self._outputs = plan.encoding, plan.tick, outputs
        texts, request = _inputs_with_text(jobs), BundleRequest()
        bundled = [None if plan.encoding.float_axis else _bundled(one, texts, request) for one in consumers]
        self._bundle = BundleMaker(request) if any(bundled) else None
        self._bundle_rows = BundleGatherer(list(filter(None, bundled)), outputs)
        plain = [consumer for consumer, quicker in zip(consumers, bundled, strict=True) if not quicker]
        self._plain = [(consumer, len(consumer.expressions())) for consumer in plain]
        self._program = probed
        if self._bundle:
            self._program = program_for(plain)
            self._program.probe(plan.tick, plan.encoding.float_axis)

    def __call__(self, parts: Iterable[Part]) -> Iterator[tuple[str, pa.Table | CrossedRows]]:
        if self._plain:
            keep_freed_memory()
        waiting, size = [], 0
        for tables, bundle in starmap(self._of_part, parts):  # So no part's samples are held while the next is read.
            yield from tables.items()
            if bundle:
                waiting.append(bundle)
                size += bundle.nbytes
            if size > _BUNDLE_BYTES:
                yield from self._bundle_rows(Bundle.joined(waiting))
                waiting, size = [], 0
        if waiting:
            yield from self._bundle_rows(Bundle.joined(waiting))

    def _of_part(
        self, jobs: Sequence[Job], frames: Mapping[str, pl.DataFrame]
    ) -> tuple[dict[str, pa.Table], Bundle | None]:
        only, float_axis = jobs[0].container_id, self._encoding.float_axis
        rows = {name: SourceRows(frame, only, float_axis) for name, frame in frames.items()}
        reader = InputReader(rows, self._encoding, self._tick)
        bundle = self._bundle(jobs[:], reader) if self._bundle else None
        if not self._plain:
            return {}, bundle
        gatherers = {name: Gatherer(schema) for name, schema in self._outputs.items()}
        with self._one_at_a_time if _is_mostly_python(jobs, frames) else nullcontext():
            for job in jobs:
                self._evaluate(job, reader, gatherers)
            return {name: gatherer.table() for name, gatherer in gatherers.items()}, bundle

    @cached_property
    def _one_at_a_time(self) -> threading.Lock:
        """Made where it is used, since a lock cannot be pickled."""
        return threading.Lock()

    def _evaluate(self, job: Job, reader: InputReader, gatherers: Mapping[str, Gatherer]) -> None:
        container = Container(job.container_id, job.payload.metrics, job.payload.tags)
        values = self._program.evaluate(
            lambda index: reader.series(job, self._program.inputs[index]),
            tick=self._tick,
            container_id=container.id,
            tags=container.tags,
            metrics=container.metrics,
        )
        for consumer, count in self._plain:
            for name, columns in consumer.rows(container, list(islice(values, count))).items():
                gatherers[name].add(columns, container.id)
        for message in container.warnings:
            gatherers[WARNINGS].add({"container": str(container.id), "message": message}, container.id)


def _inputs_with_text(jobs: Sequence[Job]) -> set[int]:
    """Only a series refuses to compute with the codes of a text channel."""
    return {
        selector
        for payload in (job.payload for job in jobs if job.payload.texts)
        for selector, bound in payload.bindings.items()
        for channel, *_ in bound.values()
        if channel in payload.texts and payload.texts[channel].is_text
    }


def _bundled(consumer: Consumer, texts: set[int], request: BundleRequest) -> tuple[Bundled, Columns] | None:
    if not are_simple(consumer.expressions()):
        return None
    has_text = texts and any(one.selector_id in texts for one in program_for([consumer]).inputs)
    return None if has_text else consumer.bundled(request)


def _is_mostly_python(jobs: Sequence[Job], frames: Mapping[str, pl.DataFrame]) -> bool:
    """On many tiny containers, threads lose more by passing the GIL at every kernel than they gain."""
    return len(jobs) >= _MANY_JOBS and sum(map(len, frames.values())) < _TINY_ROWS * len(jobs)


def execute(plan: QueryPlan, consumers: Sequence[Consumer], outputs: Mapping[str, pa.Schema]) -> dict[str, Frame]:
    """Evaluate every container of the plan, and return the consumers' rows as a frame per output."""
    program, engine = program_for(consumers), plan.silver.engine
    program.probe(plan.tick, plan.encoding.float_axis)
    if plan.options.check_selectors:
        require_known_texts(plan, program)
    sources = plan.sources_of(program.inputs)
    needs_readings = program.needs_readings or any(consumer.needs_readings() for consumer in consumers)
    if needs_readings and "channels" in sources:
        sources["channels"] = plan.with_readings()
    if any(one.is_set for one in program.inputs):
        expressions = [expression for consumer in consumers for expression in consumer.expressions()]
        warn_of_fewer_members(plan.candidates, plan.population["container_id"], expressions)
    outputs = {**outputs, WARNINGS: WARNING_COLUMNS}
    jobs = make_jobs(plan, program, columns_for(consumers), needs_readings)
    evaluator = _Evaluator(plan, consumers, program, jobs, outputs)
    frames = engine.map_containers(
        jobs, sources, evaluator, outputs, max_containers=plan.options.max_containers, staging=plan.options.staging
    )
    raised = plan.silver.collect(frames.pop(WARNINGS)).sort("message", "container")
    for (message,), group in raised.group_by("message", maintain_order=True):
        warn(f"{message} (Containers: {listing(group['container'], 5)}.)")
    return frames
