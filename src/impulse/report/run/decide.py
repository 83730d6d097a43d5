"""What a run recomputes, and why. A pure function of two run records and of what was seen in the tables."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from impulse.fingerprint.hashing import why_unknown
from impulse.gold.freshness import channel_comparison
from impulse.gold.record import EMPTY, EntityState, RunState

NEW = "new"
REMOVED = "removed"
UNFINISHED = "not finished by the last run"
STAMP = "stamped later than their rows in gold"


@dataclass(frozen=True)
class ObservedChanges:
    """Changes that were found in the tables, and that comparing two run records would miss."""

    forced: Collection[str] = ()  # Entities in full_recalculation.
    damaged: Collection[str] = ()  # Gold tables that are missing, or that something else has written.
    absent: Collection[str] = ()  # Containers that measurement_dimension lacks.
    rewritten: Collection[str] = ()  # Containers whose samples were added or removed.
    all_rewritten: str | None = None  # The reason, if that may be true of any container.
    unstamped: Collection[str] = ()  # Containers whose last-modified value is needed, but null.
    stamped: Collection[str] = ()  # Containers whose last-modified value is after gold's.
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class RunPlan:
    """What a run recomputes, and why. `str()` gives a summary. Containers are keyed by their id as text."""

    report: str
    full: str | None  # Why everything is recomputed; None in an incremental run.
    population: int
    names: Mapping[str, str]  # Of all entities, removed ones too, by their key.
    entities: Mapping[str, str]  # The reason for each that differs from gold.
    removed_entities: Sequence[str]
    containers: Mapping[str, str]  # The reason for each that is recomputed, in the order of work.
    removed_containers: Sequence[str]
    tables: Sequence[str]  # Those that are rewritten as a whole, as when their columns or their labels change.
    notes: Sequence[str] = ()
    other_owners: Collection[str] = ()  # The reports whose tables a run would have to take over.
    reading: str | None = field(default=None, compare=False)  # How samples would be read. Only in `Report.plan`.

    @property
    def up_to_date(self) -> bool:
        """Whether the run has nothing to compute or write."""
        work = (self.entities, self.removed_entities, self.containers, self.removed_containers, self.tables)
        return not self.full and not any(work)

    def lines(self) -> list[str]:
        """Return the summary's lines on what changed, without its heading and notes."""
        if self.full:
            entities = len(self.names) - len(self.removed_entities)
            return [f"{_count(entities, 'entity', 'entities')} on {_count(self.population, 'container')}"]
        lines = [f"{self.names[key]}: {reason}" for key, reason in self.entities.items()]
        lines += [f"{self.names[key]}: {REMOVED}" for key in self.removed_entities]
        by_reason = defaultdict(list)
        for key, reason in [*self.containers.items(), *((key, REMOVED) for key in self.removed_containers)]:
            by_reason[reason].append(key)
        lines += [_containers_line(reason, keys) for reason, keys in by_reason.items()]
        return lines or [f"{table}: rewritten, with nothing to recompute" for table in self.tables]

    def __str__(self) -> str:
        if self.up_to_date:
            head = f"up to date, {_count(self.population, 'container')}"
        else:
            head = f"full run, because {self.full}" if self.full else "incremental run"
        reading = [f"samples: {self.reading}"] if self.reading else []
        return "\n  ".join([f"{self.report}: {head}", *self.lines(), *reading, *(f"note: {one}" for one in self.notes)])

    __repr__ = __str__


def _containers_line(reason: str, keys: Sequence[str]) -> str:
    ids = ", ".join(keys[:5]) + (f" and {len(keys) - 5:,} more" if keys[5:] else "")
    if reason in (NEW, REMOVED):
        return f"{_count(len(keys), f'{reason} container')} ({ids})"
    return f"{_count(len(keys), 'container')} {reason} ({ids})"


def _count(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def decide(before: RunState, now: RunState, observed: ObservedChanges, full: str | None = None) -> RunPlan:
    """Compare the record of gold with the one that the run would leave."""
    setting = _difference(before.settings, now.settings)
    entities = {
        key: reason
        for key, entity in now.entities.items()
        if (reason := _entity_reason(before.entities.get(key), entity, key in observed.forced, setting, observed))
    }
    containers = dict.fromkeys(now.containers, "in a full run") if full else _container_reasons(before, now, observed)
    layouts = {name: table.layout for name, table in before.tables.items()}
    if set(before.kept_ids) - set(now.kept_ids):  # They may have rows in any table, and columns of their own.
        layouts = {}
    wanted = dict.fromkeys(before.tables, EMPTY) | {name: table.layout for name, table in now.tables.items()}
    return RunPlan(
        now.report_name,
        full,
        len(now.containers),
        {key: entity.name for key, entity in {**before.entities, **now.entities}.items()},
        entities,
        [key for key in before.entities if key not in now.entities],
        containers,
        sorted(before.containers.keys() - now.containers.keys() - set(now.kept_ids), key=lambda key: (len(key), key)),
        [name for name, layout in wanted.items() if layouts.get(name) != layout or (full and name in now.tables)],
        observed.notes,
    )


def _difference(before: Mapping[str, str | None], now: Mapping[str, str | None]) -> str | None:
    if reason := next(filter(None, map(why_unknown, now.values())), None):
        return f"recomputed on every run, because {reason}"
    changed = [name for name in {**now, **before} if before.get(name) != now.get(name)]
    return f"{'class' if 'class' in changed else ', '.join(changed)} changed" if changed else None


def _entity_reason(
    before: EntityState | None, now: EntityState, forced: bool, setting: str | None, observed: ObservedChanges
) -> str | None:
    if before is None:
        return NEW
    if before.pending:
        return UNFINISHED
    if forced:
        return "listed in full_recalculation"
    damaged = (f"{table} is missing or was changed from outside" for table in now.tables if table in observed.damaged)
    return setting or _difference(before.parts, now.parts) or next(damaged, None)


def _container_reasons(before: RunState, now: RunState, observed: ObservedChanges) -> dict[str, str]:
    # An input that only one side has belongs to an entity that is new, changed or removed anyway.
    same_channels = channel_comparison(before.inputs, now.inputs)
    kept = set(before.kept_ids)

    def reason(key: str) -> str | None:
        was, state = before.containers.get(key), now.containers[key]
        if was is None:
            return NEW
        if was.fingerprint is None:
            return "back in silver" if key in kept else UNFINISHED
        if key in observed.absent:
            return "missing from measurement_dimension"
        if key in observed.rewritten:
            return "with changed samples"
        if was.fingerprint != state.fingerprint:
            return "with changed metrics or tags"
        if not same_channels(was, state):
            return "with changed channels, aliases or units"
        return "without a last-modified value" if key in observed.unstamped else observed.all_rewritten

    reasons = {key: found for key in now.containers if (found := reason(key))}
    # A stamp in the future flags its container on every run, so those go last.
    return reasons | {key: STAMP for key in now.containers if key in observed.stamped and key not in reasons}
