"""Whether what a run read or wrote is still current. Runs, pages and exports all ask here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from impulse.engines.protocol import Changes, Engine, Snapshot
from impulse.gold.record import ContainerState, RunState
from impulse.query.planning.plan import QueryPlan


def is_same_table(then: Snapshot, now: Snapshot | None) -> bool:
    """Tell whether `now` is that version or a later one, and not a table that was made anew."""
    return now is not None and now.table_id == then.table_id and now.version >= then.version


def has_same_rows(engine: Engine, table: str, then: Snapshot, now: Snapshot | None) -> bool:
    """Tell whether no row was added or removed in between. Compaction changes none."""
    return now is not None and is_same_table(then, now) and (then == now or not engine.changes(table, then, now, None))


def version_to_read(engine: Engine, table: str, then: Snapshot, now: Snapshot) -> int:
    """Return a version that has the rows of `then`: the latest if it can be, since old files get deleted."""
    return now.version if has_same_rows(engine, table, then, now) else then.version


class SampleChanges(NamedTuple):
    """What has happened to one stored table of samples or points."""

    table: str
    then: Snapshot | None
    now: Snapshot | None
    changes: Changes | None  # None unless both versions are known.
    has_container_ids: bool  # False if a custom DB reshapes it.


def sample_changes(
    plan: QueryPlan, then: Mapping[str, Snapshot | None], now: Mapping[str, Snapshot | None]
) -> Iterator[SampleChanges]:
    """Compare two versions of each stored table that the plan's samples come from."""
    for name, source in plan.sources.items():
        column = source.stored.columns["container_id"] if source.stored else None
        for uri in sorted(map(str, plan.silver.origins(name))) or [name]:
            since, until, changes = then.get(uri), now.get(uri), None
            if since and until:
                changes = Changes() if since == until else plan.silver.engine.changes(uri, since, until, column)
            yield SampleChanges(uri, since, until, changes, column is not None)


def channel_comparison(then: Sequence[int], now: Sequence[int]) -> Callable[[ContainerState, ContainerState], bool]:
    """Given the inputs of two runs, return a test of whether a container has the same channels for those they share."""
    _, old, new = np.intersect1d(np.array(then, np.int64), np.array(now, np.int64), return_indices=True)
    same_inputs = list(then) == list(now)

    def same_channels(was: ContainerState, state: ContainerState) -> bool:
        if same_inputs and was.bindings == state.bindings:
            return True
        return bool((np.frombuffer(was.bindings, "<u8")[old] == np.frombuffer(state.bindings, "<u8")[new]).all())

    return same_channels


def outdated_kept(state: RunState) -> tuple[list[str], set[str]]:
    """Return the kept containers that lack results for some entity as it is now defined, and those entities' names."""
    containers, names, definitions = list[str](), set[str](), state.definitions
    for group in state.kept:
        if changed := [key for key in definitions if group.definitions.get(key) != definitions[key]]:
            containers += group.containers
            names.update(state.entities[key].name for key in changed)
    return containers, names
