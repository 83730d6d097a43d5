"""Mistakes in a report that must stop it before anything is computed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from impulse.entities.entity import Entity, RunContext
from impulse.entities.views import ExposureView
from impulse.errors import DefinitionError, listing, suggest
from impulse.gold.record import STATE_TABLE
from impulse.gold.store import LOCK_TABLE
from impulse.gold.tables import MEASUREMENTS, RESOLUTIONS, key_of
from impulse.report.config import FullRecalculation

MAX_EXPOSURES = 8  # Each is a position of the page's switch.


def check_entities(groups: Mapping[str, Sequence[Any]], recalculation: FullRecalculation | None) -> None:
    """Raise one error that names every fault. `groups` has the keys of `FullRecalculation`."""
    added, faults = {id(event) for event in groups["events"]}, []
    for aggregation in groups["aggregations"]:
        if (event := aggregation.get_event()) is not None and id(event) not in added:
            faults.append(f"{aggregation!r} uses {event!r}; give that very object to add_event().")
    for group, names in recalculation or ():
        known = [entity.name for entity in groups[group]]
        faults += [
            f"full_recalculation.{group} lists {name!r}. {suggest(name, known)}" for name in names if name not in known
        ]
    for group, entities in groups.items():
        faults += _clashes(entities, Entity.get_name if group != "calculated_channels" else None)
    if faults:
        raise DefinitionError("\n".join(faults))


def _clashes(entities: Sequence[Any], name: Callable[[Entity], str] | None) -> Iterator[str]:
    def meaning(entity: Any) -> Hashable:
        return name(entity).casefold() if name else tuple(sorted(entity.identity.items()))

    for alike in _repeats(entities, meaning):
        shared = "one name (case is ignored)" if name else f"the identity {alike[0].canonical_identity()}"
        yield f"{listing(alike)} have {shared}. Each needs its own."
    for alike in _repeats(entities, key_of):
        if len(set(map(meaning, alike))) > 1:
            named = listing(alike) if name else listing(entity.canonical_identity() for entity in alike)
            yield f"{named} get the same id, {alike[0].get_id()}, so their rows would mix. Change one of them."


def _repeats(entities: Sequence[Entity], key: Callable[[Entity], Hashable]) -> list[list[Any]]:
    groups = defaultdict(list)
    for entity in entities:
        groups[key(entity)].append(entity)
    return [group for group in groups.values() if len(group) > 1]


def exposures(entities: Sequence[Entity], context: RunContext) -> list[Entity]:
    """Return the entities that scale others, unless they are too many."""
    found = [one for one in entities if isinstance(one.view(context), ExposureView)]
    if len(found) > MAX_EXPOSURES:
        raise DefinitionError(f"A report can have {MAX_EXPOSURES} exposures, not {len(found)}: {listing(found)}.")
    return found


def tables_differ(names: Sequence[str]) -> None:
    """Users' own kinds of entity name their tables."""
    counts = Counter(map(str.casefold, [*names, MEASUREMENTS, RESOLUTIONS, STATE_TABLE, LOCK_TABLE]))
    if taken := [name for name in dict.fromkeys(names) if counts[name.casefold()] > 1]:
        raise DefinitionError(f"The table name {listing(taken)} is used for two purposes. Choose another for one.")
