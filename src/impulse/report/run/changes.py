"""Looks in silver's logs and in gold for changes that the run record cannot show."""

from dataclasses import replace
from typing import NamedTuple

import narwhals as nw
import polars as pl

from impulse.errors import warn
from impulse.fingerprint.hashing import why_unknown
from impulse.gold.freshness import has_same_rows, sample_changes
from impulse.gold.record import RunState
from impulse.gold.store import Gold
from impulse.gold.tables import MEASUREMENTS
from impulse.query.silver.literals import INSTANT
from impulse.query.silver.table import find_column
from impulse.query.silver.tables import TABLE_SETTINGS
from impulse.report.config import IncrementalConfig
from impulse.report.run.decide import ObservedChanges
from impulse.report.run.overrides import solves_itself
from impulse.report.run.resolve import ResolvedReport


class Stamps(NamedTuple):
    listed: set[str] | None  # The containers in measurement_dimension, if it has their ids.
    later: set[str]  # Those that silver stamps later than gold.
    problem: str | None = None  # Why the stamps cannot be compared.


def gather(resolved: ResolvedReport, gold: Gold, before: RunState, observed: ObservedChanges) -> ObservedChanges:
    entities = [(entity.name, entity.parts) for entity in resolved.state.entities.values()]
    for name, parts in [("the report", resolved.state.settings), *entities]:
        if reason := next(filter(None, map(why_unknown, parts.values())), None):
            warn(
                f"Every run recomputes {name}, because {reason}. To vouch for a function, pass `version=` along with "
                "it. For a class, set `code_version` in its body."
            )
    if not before.containers:
        return observed
    listed, later, problem = compare_stamps(resolved, gold)
    if problem:
        warn(f"Last-modified values are not compared, because {problem}. Changes are found by other means.")
    observed = replace(observed, absent=() if listed is None else before.containers.keys() - listed, stamped=later)
    if uri := _changed_side_table(resolved, before):
        return replace(observed, all_rewritten=f"because the solver may read {uri}, which changed")
    return _sample_changes(resolved, before, observed)


def _config(resolved: ResolvedReport) -> IncrementalConfig:
    return resolved.report.config.incremental or IncrementalConfig()


def compare_stamps(resolved: ResolvedReport, gold: Gold) -> Stamps:
    config, population, frame = _config(resolved), resolved.query_plan.population, gold.scan(MEASUREMENTS)
    names = gold.engine.schema(frame).names
    key, written = (find_column(name, names) for name in ("container_id", config.gold_last_modified_column))
    if not key:
        return Stamps(None, set(), "measurement_dimension has no column 'container_id'")
    wanted = nw.from_native(frame).select(key=key, written=written or key)
    rows = pl.DataFrame(gold.engine.to_arrow(wanted.to_native())).cast({"key": pl.String})
    listed = set(rows["key"])
    if not (modified := find_column(config.silver_last_modified_column, population.columns)):
        return Stamps(listed, set(), f"container_metrics has no column {config.silver_last_modified_column!r}")
    if not written:
        return Stamps(listed, set(), f"measurement_dimension has no column {config.gold_last_modified_column!r}")
    rows = rows.join(population.select(key=pl.col("container_id").cast(pl.String), modified=modified), on="key")
    left, right = (_comparable(rows[name]) for name in ("modified", "written"))
    if left.dtype == right.dtype or (left.dtype.is_numeric() and right.dtype.is_numeric()):
        return Stamps(listed, set(rows["key"].filter(left > right)))
    return Stamps(listed, set(), f"{modified} is of type {left.dtype} and {written} of type {right.dtype}")


def _comparable(stamps: pl.Series) -> pl.Series:
    return stamps.cast(INSTANT) if isinstance(stamps.dtype, pl.Datetime | pl.Date) else stamps


def _changed_side_table(resolved: ResolvedReport, before: RunState) -> str | None:
    """A solver's own `solve` may draw on the extra tables of a custom DB, and nothing tells for which containers."""
    silver = resolved.query_plan.silver
    usual = {str(silver.uri(name)) for name in TABLE_SETTINGS}
    for uri, until in resolved.state.sources.items() if solves_itself(resolved.report.solver) else ():
        if uri in usual or (since := before.sources.get(uri)) == until:
            continue
        if not (since and has_same_rows(silver.engine, uri, since, until)):
            return uri
    return None


def _sample_changes(resolved: ResolvedReport, before: RunState, observed: ObservedChanges) -> ObservedChanges:
    rewritten, untraced = set[str](), []
    for uri, then, now, changes, has_ids in sample_changes(resolved.query_plan, before.sources, resolved.state.sources):
        if then is None and now is None:
            untraced.append(f"{uri} has no pinned version")
        elif changes is None:
            return replace(observed, all_rewritten=f"because {uri} is not the table that was read before")
        elif changes.containers is not None:
            rewritten.update(map(str, changes.containers))
        elif changes.appends_only and not has_ids:
            untraced.append(f"the rows appended to {uri} cannot be traced to containers")
        else:
            return replace(observed, all_rewritten=f"because the changes to {uri} cannot be traced to containers")
    return _by_stamps(resolved, replace(observed, rewritten=rewritten), untraced)


def _by_stamps(resolved: ResolvedReport, observed: ObservedChanges, untraced: list[str]) -> ObservedChanges:
    """Where no log tells whose samples changed, rely on the last-modified value in each container's fingerprint."""
    if not untraced:
        return observed
    name, population = _config(resolved).silver_last_modified_column, resolved.query_plan.population
    if not (stamp := find_column(name, population.columns)):
        warn(f"Every container is recomputed, because {untraced[0]} and container_metrics has no column {name!r}.")
        return replace(observed, all_rewritten=f"because {untraced[0]}")
    unstamped = set(map(str, population["container_id"].filter(population[stamp].is_null())))
    notes = [f"{reason}, so container_metrics.{stamp} stands in for changes to samples" for reason in untraced]
    return replace(observed, unstamped=unstamped, notes=notes)
