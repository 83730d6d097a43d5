"""Containers that gold holds and a run would not compute: which are kept, and when deleting them is refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw

from impulse.errors import listing
from impulse.expr.formula import label
from impulse.gold.kept_rows import id_column_of
from impulse.gold.record import KeptGroup, RunState
from impulse.gold.store import Gold
from impulse.query.planning.filter_hints import filter_hints
from impulse.query.silver.table import find_column
from impulse.report.run.resolve import ResolvedReport


@dataclass(frozen=True)
class MissingContainers:
    kept: Sequence[KeptGroup] = ()
    refusal: str | None = None  # Why the run may not write.
    notes: Sequence[str] = ()


def find_missing(
    resolved: ResolvedReport, gold: Gold, stored: RunState | None, tables: Collection[str]
) -> MissingContainers:
    """Apply `missing_containers` to gold, given its record and the tables that exist."""
    if not tables:
        return MissingContainers()
    choice = resolved.report.config.missing_containers
    held = {*stored.containers, *stored.kept_ids} if stored else _containers_in(gold, tables)
    outside = held - resolved.ids.keys()
    in_silver = _containers_in_silver(resolved) if outside else set()
    lacking = outside - in_silver
    if choice == "delete":
        deleted = f"missing_containers deletes the rows of {_some(lacking)}"
        return MissingContainers(notes=[deleted] if lacking and not stored else [])

    groups = [
        KeptGroup([one for one in group.containers if one in lacking], group.definitions)
        for group in (stored.kept if stored else ())
    ]
    if choice == "keep" and stored:
        groups += _recorded_groups(stored, lacking)
    elif choice == "keep" and lacking:
        groups.append(KeptGroup(_in_order(lacking), _unrecorded_definitions(resolved, gold, tables)))
    kept = {one for group in groups for one in group.containers}

    def refusals() -> Iterator[str]:
        if lacking and not (stored or choice):
            yield (
                f"{gold.config}_* have no run record and hold {_some(lacking)} that silver lacks, whose results cannot "
                'be computed again. In the config, set missing_containers to "keep" or to "delete".'
            )
        if (lost := outside - kept) and not resolved.ids and (in_silver or resolved.report.filters):
            hints = filter_hints(resolved.query_plan.silver, resolved.report.filters)
            yield (
                f"The filters match no container, so the run would delete the results of {_some(lost)} from "
                f'{gold.config}_*. {hints} To empty gold, set missing_containers to "delete".'
            )
        if stored and (dropped := outside - lacking) and (new := _new_statements(resolved, stored)):
            yield (
                f"The statement report.query.where({new[0]}) would delete the results of {_some(dropped)}. If it is "
                "meant to, write report.query = report.query.where(...). If it was for a query, make the report anew."
            )
        if kept and not find_column("container_id", resolved.report.config.measurement_dimensions):
            yield f"To keep {_some(kept)} that silver lacks, measurement_dimensions must list container_id."

    notes = [f"gold keeps the rows of {_some(kept)} that silver lacks"] if kept else []
    return MissingContainers([group for group in groups if group.containers], next(refusals(), None), notes)


def _in_order(containers: Collection[str]) -> list[str]:
    return sorted(containers, key=lambda key: (len(key), key))


def _some(containers: Collection[str]) -> str:
    return f"{len(containers):,} container{'s' * (len(containers) > 1)} ({listing(_in_order(containers), 5)})"


def _containers_in(gold: Gold, tables: Collection[str]) -> set[str]:
    found: set[str] = set()
    for frame in map(gold.scan, tables):
        if column := find_column("container_id", gold.engine.schema(frame).names):
            ids = nw.from_native(frame).select(column).drop_nulls().unique()
            found.update(map(str, gold.engine.to_arrow(ids.to_native())[0].to_pylist()))
    return found


def _containers_in_silver(resolved: ResolvedReport) -> set[str]:
    silver = resolved.query_plan.silver
    return set(map(str, silver.rows(silver.unscoped("container_metrics").select("container_id")).to_series()))


def _new_statements(resolved: ResolvedReport, stored: RunState) -> list[str]:
    """A statement may be the first half of an ad-hoc query, so one that the last run did not have deletes nothing."""
    return [text for text in map(label, resolved.report.stated) if text not in stored.description["filters"]]


def _recorded_groups(stored: RunState, lacking: Collection[str]) -> list[KeptGroup]:
    leaving = [one for one in stored.containers if one in lacking]
    return [
        KeptGroup([one for one in leaving if stored.containers[one].fingerprint is not None], stored.definitions),
        # A crash may have left these with a part of their rows.
        KeptGroup(
            [one for one in leaving if stored.containers[one].fingerprint is None], dict.fromkeys(stored.entities)
        ),
    ]


def _unrecorded_definitions(resolved: ResolvedReport, gold: Gold, tables: Collection[str]) -> dict[str, str | None]:
    """Take the rows of an entity for those of the report's entity with its name, unless they cannot be added up."""
    state, found = resolved.state, {}
    definitions = state.definitions
    # Where silver declares its tick we store seconds, and Databricks' Impulse stores ticks.
    in_seconds = {
        one["key"] for one in state.description["entities"] if one["holds_time"] and resolved.query_plan.tick.declared
    }
    for table in tables:
        frame = gold.scan(table)
        if not (column := id_column_of(gold.engine.schema(frame).names, state)):
            continue
        ours = (
            {row[column]: row for row in resolved.dimensions[table].to_pylist()} if table in resolved.dimensions else {}
        )
        for row in gold.engine.to_arrow(frame).to_pylist():
            key = f"{column}:{row[column]}"
            fits = row[column] in ours and _adds_up(row, ours[row[column]], key in in_seconds)
            found[key] = definitions[key] if fits else None
    return found


def _adds_up(old: Mapping[str, Any], new: Mapping[str, Any], in_seconds: bool) -> bool:
    same_bins = all(old.get(name) == new.get(name) for name in ("bins", "x_bins", "y_bins"))
    return old.get("definition_hash") == new["definition_hash"] or (same_bins and not in_seconds)
