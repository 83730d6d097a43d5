"""Looks in silver's logs and in gold for changes that the run record cannot show."""

from collections.abc import Collection
from dataclasses import replace

import narwhals as nw
import polars as pl

from impulse.errors import warn
from impulse.query.literals import INSTANT
from impulse.query.table import find_column
from impulse.report.config import IncrementalConfig
from impulse.report.gold import MEASUREMENTS, Found, Gold
from impulse.report.plan import Evidence
from impulse.report.state import RunState
from impulse.report.survey import Survey


def gather(survey: Survey, gold: Gold, found: Found, evidence: Evidence) -> Evidence:
    config = survey.report.config.incremental or IncrementalConfig()
    entities = [(entity.name, entity.parts) for entity in survey.state.entities.values()]
    for name, parts in [("the report", survey.state.settings), *entities]:
        if opaque := [part for part, value in parts.items() if value is None]:
            warn(f"The {', '.join(opaque)} of {name} cannot be fingerprinted, so every run recomputes it.")
    if not found.state.containers:
        return evidence
    absent, stamped = compare_stamps(survey, gold, found.state.containers)
    return _sample_changes(survey, found.state, config, replace(evidence, absent=absent, stamped=stamped))


def compare_stamps(
    survey: Survey, gold: Gold, expected: Collection[str], quiet: bool = False
) -> tuple[set[str], set[str]]:
    """Return the expected containers that measurement_dimension lacks, and those that silver stamps later."""
    config, population = survey.report.config.incremental or IncrementalConfig(), survey.plan.population
    frame = gold.scan(MEASUREMENTS)
    names = gold.engine.schema(frame).names
    key, written = (find_column(name, names) for name in ("container_id", config.gold_last_modified_column))
    modified = find_column(config.silver_last_modified_column, population.columns)
    absent: set[str] = set()
    stamped: set[str] = set()
    problem = None
    if key:
        wanted = nw.from_native(frame).select(key=key, written=written or key)
        rows = pl.DataFrame(gold.engine.to_arrow(wanted.to_native())).cast({"key": pl.String})
        absent = set(expected) - set(rows["key"])
    if not modified:
        problem = f"container_metrics has no column {config.silver_last_modified_column!r}"
    elif not (key and written):
        problem = f"measurement_dimension has no column {config.gold_last_modified_column if key else 'container_id'!r}"
    else:
        rows = rows.join(population.select(key=pl.col("container_id").cast(pl.String), modified=modified), on="key")
        left, right = (_comparable(rows[name]) for name in ("modified", "written"))
        if left.dtype == right.dtype or (left.dtype.is_numeric() and right.dtype.is_numeric()):
            stamped = set(rows["key"].filter(left > right))
        else:
            problem = f"{modified} is of type {left.dtype} and {written} of type {right.dtype}"
    if problem and not quiet:
        warn(f"Last-modified values are not compared, because {problem}. Changes are found by other means.")
    return absent, stamped


def _comparable(stamps: pl.Series) -> pl.Series:
    return stamps.cast(INSTANT) if isinstance(stamps.dtype, pl.Datetime | pl.Date) else stamps


def _sample_changes(survey: Survey, before: RunState, config: IncrementalConfig, evidence: Evidence) -> Evidence:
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
    stamp = config.silver_last_modified_column
    if untraced and not find_column(stamp, survey.plan.population.columns):
        warn(f"Every container is recomputed, because {untraced[0]} and container_metrics has no column {stamp!r}.")
        return replace(evidence, all_rewritten=f"because {untraced[0]}")
    notes = [f"{reason}, so container_metrics.{stamp} stands in for changes to samples" for reason in untraced]
    return replace(evidence, rewritten=rewritten, notes=notes)
