"""What the evaluator is told of each container: its channels, and the metadata that was asked for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from impulse.engines.protocol import Id, Job
from impulse.errors import DataError, suggest
from impulse.expr import Program
from impulse.garbage import not_collecting
from impulse.query.planning.containers import container_tag_columns
from impulse.query.planning.members import in_natural_order
from impulse.query.planning.plan import QueryPlan, source_name
from impulse.query.planning.texts import StoredTexts, stored_texts
from impulse.query.silver.table import find_column
from impulse.query.silver.tables import CHANNEL_KEY


class Payload(NamedTuple):
    # By selector_id: for each member of a set, or else for None, the channel, a scale, an offset and any counts.
    bindings: Mapping[int, Mapping[Any, Sequence[Any]]]
    texts: Mapping[Id, StoredTexts]  # By channel.
    bounds: tuple[Any, Any] | None  # Of the container, in ticks.
    metrics: Mapping[str, Any]
    tags: Mapping[str, str | None]


def container_metadata(
    plan: QueryPlan, program: Program, columns: Iterable[str]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return for each container these metrics and those that the program asks for, and the tags that it asks for."""
    population, metrics = plan.population, {}
    for name in sorted({*program.container_metrics, *columns}):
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


@not_collecting()
def make_jobs(plan: QueryPlan, program: Program, columns: Iterable[str], with_counts: bool) -> list[Job]:
    """`with_counts`, each binding ends in the `ReadingCounts` of its channel."""
    sources = {one.selector_id: source_name(one) for one in program.inputs if source_name(one) in plan.sources}
    used = plan.bindings.filter(pl.col("input").is_in(list(sources)))
    used = used.select("container_id", "input", "member", "channel_id", "scale", "offset")
    used = _with_counts(plan, used) if with_counts and len(used) else used
    members = pl.col("member").cast(pl.Enum(in_natural_order(used["member"].drop_nulls().unique())))
    used = used.sort("container_id", "input", members)
    rows = zip(*(column.to_list() for column in used.drop("container_id")), strict=True)
    shared = cache(partial(_arranged, sources))  # Containers are mostly alike, and may be very many.
    found = {one["value"]: shared(tuple(islice(rows, one["len"]))) for one in used["container_id"].rle().to_list()}
    texts, jobs = stored_texts(plan.channel_details, used), []
    for container, bounds, *metadata in zip(
        plan.population["container_id"].to_list(),
        plan.container_bounds(),
        *container_metadata(plan, program, columns),
        strict=True,
    ):
        bindings, channels = found.get(container) or shared(())
        jobs.append(Job(container, channels, Payload(bindings, texts.get(container, {}), bounds, *metadata)))
    return jobs


def _arranged(
    sources: Mapping[int, str], rows: Sequence[Sequence[Any]]
) -> tuple[dict[int, dict[Any, Any]], dict[str, list[Id]]]:
    """Return one container's bindings, and its channels by source."""
    bindings: dict[int, dict[Any, Any]] = {}
    channels: dict[str, set[Id]] = {}
    for selector, member, *binding in rows:
        bindings.setdefault(selector, {})[member] = binding
        channels.setdefault(sources[selector], set()).add(binding[0])
    return bindings, {name: sorted(ids) for name, ids in channels.items()}


def _with_counts(plan: QueryPlan, bindings: pl.DataFrame) -> pl.DataFrame:
    details = plan.channel_details
    counts = {
        name: (pl.col(column) if column and details[column].dtype.is_numeric() else pl.lit(None))
        for name in ("sample_count", "original_sample_count")
        for column in [find_column(name, details.columns)]
    }
    known = details.select(*CHANNEL_KEY, **counts).cast(dict.fromkeys(counts, pl.Int64), strict=False)
    return bindings.join(known.group_by(CHANNEL_KEY).max(), on=CHANNEL_KEY, how="left")
