"""Looks in silver's logs and in gold for changes that the run record cannot show."""

from dataclasses import replace
from typing import NamedTuple

import narwhals as nw
import polars as pl

from impulse.errors import warn
from impulse.query.literals import INSTANT
from impulse.query.silver import TABLE_SETTINGS
from impulse.query.table import find_column
from impulse.report.config import IncrementalConfig
from impulse.report.gold import MEASUREMENTS, Gold
from impulse.report.overrides import solves_itself
from impulse.report.plan import Evidence
from impulse.report.state import RunState
from impulse.report.survey import Survey


class Stamps(NamedTuple):
    listed: set[str] | None  # The containers in measurement_dimension, if it has their ids.
    later: set[str]  # Those that silver stamps later than gold.
    problem: str | None = None  # Why the stamps cannot be compared.


def gather(survey: Survey, gold: Gold, before: RunState, evidence: Evidence) -> Evidence:
    entities = [(entity.name, entity.parts) for entity in survey.state.entities.values()]
    for name, parts in [("the report", survey.state.settings), *entities]:
        if opaque := [part for part, value in parts.items() if value is None]:
            warn(f"The {', '.join(opaque)} of {name} cannot be fingerprinted, so every run recomputes it.")
    if not before.containers:
        return evidence
    listed, later, problem = compare_stamps(survey, gold)
    if problem:
        warn(f"Last-modified values are not compared, because {problem}. Changes are found by other means.")
    evidence = replace(evidence, absent=() if listed is None else before.containers.keys() - listed, stamped=later)
    if uri := _changed_side_table(survey, before):
        return replace(evidence, all_rewritten=f"because the solver may read {uri}, which changed")
    return _sample_changes(survey, before, evidence)


def _config(survey: Survey) -> IncrementalConfig:
    return survey.report.config.incremental or IncrementalConfig()


def compare_stamps(survey: Survey, gold: Gold) -> Stamps:
    config, population, frame = _config(survey), survey.plan.population, gold.scan(MEASUREMENTS)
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


def _changed_side_table(survey: Survey, before: RunState) -> str | None:
    """A solver's own `solve` may draw on the extra tables of a custom DB, and nothing tells for which containers."""
    silver = survey.plan.silver
    usual = {str(silver.uri(name)) for name in TABLE_SETTINGS}
    for uri, until in survey.state.sources.items() if solves_itself(survey.report.solver) else ():
        if uri in usual or (since := before.sources.get(uri)) == until:
            continue
        if not (since and until) or silver.engine.changes(uri, since, until, None):
            return uri
    return None


def _sample_changes(survey: Survey, before: RunState, evidence: Evidence) -> Evidence:
    silver, rewritten, untraced = survey.plan.silver, set[str](), []
    for name, source in survey.plan.sources.items():
        column = source.stored.columns["container_id"] if source.stored else None
        for uri in sorted(map(str, silver.origins[name])) or [name]:
            since, until = before.sources.get(uri), survey.state.sources.get(uri)
            if since is None and until is None:
                untraced.append(f"{uri} has no pinned version")
            elif since is None or until is None:
                return replace(evidence, all_rewritten=f"because {uri} is not the table that was read before")
            elif changes := since != until and silver.engine.changes(uri, since, until, column):
                if changes.containers is not None:
                    rewritten.update(map(str, changes.containers))
                elif changes.appends_only and column is None:
                    untraced.append(f"the rows appended to {uri} cannot be traced to containers")
                else:
                    return replace(
                        evidence, all_rewritten=f"because the changes to {uri} cannot be traced to containers"
                    )
    return _by_stamps(survey, replace(evidence, rewritten=rewritten), untraced)


def _by_stamps(survey: Survey, evidence: Evidence, untraced: list[str]) -> Evidence:
    """Let the last-modified value, which is part of a container's fingerprint, stand in for what no log tells."""
    if not untraced:
        return evidence
    name, population = _config(survey).silver_last_modified_column, survey.plan.population
    if not (stamp := find_column(name, population.columns)):
        warn(f"Every container is recomputed, because {untraced[0]} and container_metrics has no column {name!r}.")
        return replace(evidence, all_rewritten=f"because {untraced[0]}")
    unstamped = set(map(str, population["container_id"].filter(population[stamp].is_null())))
    notes = [f"{reason}, so container_metrics.{stamp} stands in for changes to samples" for reason in untraced]
    return replace(evidence, unstamped=unstamped, notes=notes)
