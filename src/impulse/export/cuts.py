"""The samples around the instances of an event, a file for each."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.engines.protocol import Id
from impulse.entities.views import EventView
from impulse.errors import DataError, DefinitionError, StorageError, listing, suggest
from impulse.export.files import write_table
from impulse.export.tables import named
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.instances import exact_bounds
from impulse.gold.pinned_silver import Window, can_be_read, selector_of
from impulse.gold.results import Results
from impulse.series import SampleSeries, TextSeries
from impulse.series.origin import BUILT
from impulse.series.ticks import Tick

MAX_FILES = 10_000
_AT_ONCE = 4  # Containers whose cuts are in memory together.
_OWN_COLUMNS = ("tstart", "tend", "seconds", "in_event")


def export_cuts(
    results: Results,
    event: str,
    folder: Path,
    form: str,
    *,
    margin: str | float = 0,
    channels: Sequence[str] = (),
    longest: int | None = None,
) -> tuple[list[Path], list[Id]]:
    """Write a file per instance into an empty folder, and `instances`, which lists them.

    Returns the files of instances, and the containers that have none because their samples are gone.
    """
    entities = stored_entities(results)
    stored, tick = _event(results, entities, event), Tick(results.tick, declared=bool(results.tick))
    if (width := tick.ticks(margin)) < 0 or (longest is not None and longest < 1):
        raise DefinitionError("--margin cannot be negative, and --longest must be at least 1.")
    if results.pinned_silver is None:
        cause = "reads silver with code of its own" if results.entities else "has no run record that names its silver"
        raise DataError(f"Cannot cut samples, because the report {cause}. Use query.series() in its script.")
    wanted = _channels(stored.channels, channels, event)
    if folder.exists() and any(folder.iterdir()):
        raise StorageError(f"{folder} is not empty. Name a new folder, so that old and new files do not mix.")
    listed, gone = _instances(named(results, entities, stored.fact_table), stored, longest, form), []
    groups = listed.partition_by("container_id")
    for at in range(0, len(groups), _AT_ONCE):
        asked = {rows["container_id"][0]: rows.to_dicts() for rows in groups[at : at + _AT_ONCE]}
        windows = {one: [widened(exact_bounds(row), width) for row in rows] for one, rows in asked.items()}
        found = results.pinned_silver.cut(list(wanted.values()), windows, _clipped_all)
        gone += [one for one in asked if one not in found]
        for one, cuts in found.items():
            for instance, cut in zip(asked[one], cuts, strict=True):
                table = _side_by_side(dict(zip(wanted, cut, strict=True)), exact_bounds(instance), tick)
                write_table(table.lazy(), folder / instance["file"])
    if groups and len(gone) == len(groups):
        raise DataError(f"There is nothing to cut. {gone_note(gone)}")
    listed = listed.with_columns(pl.when(~pl.col("container_id").is_in(gone)).then("file"))
    write_table(listed.lazy(), folder / f"instances.{form}")
    return [folder / name for name in listed["file"].drop_nulls()], gone


def gone_note(containers: Sequence[Id]) -> str:
    return (
        f"Silver no longer has the samples that the run read of container{'s' * (len(containers) > 1)} "
        f"{listing(containers, 10)}."
    )


def _event(results: Results, entities: Sequence[StoredEntity], name: str) -> StoredEntity:
    events = {one.name: one for one in entities if isinstance(one.view, EventView)}
    if name not in events:
        raise DefinitionError(f"{results.name} has no event {name!r}. {suggest(name, events)}")
    if events[name].view == EventView(tiles="container"):
        raise DefinitionError(f"{name!r} stands for whole containers, so there is nothing to cut. Name another event.")
    return events[name]


def _channels(own: Sequence[Mapping[str, Any]], names: Sequence[str], event: str) -> dict[str, Any]:
    """Return selectors by the names of their columns."""
    known = {one["text"] for one in own}
    more = [
        {
            "text": name,
            "unit": None,
            "selectors": [{"keywords": [("channel_name", name)], "alias": False, "points": None}],
        }
        for name in dict.fromkeys(names)
        if name not in known
    ]
    if not (channels := [*own, *more]):
        raise DefinitionError(f"{event!r} reads no channel. Name the ones to cut with --channel.")
    columns: dict[str, Any] = {}
    for one in channels:
        if not can_be_read(one):
            raise DataError(f"{one['text']} cannot be read without the script. Use query.series() there.")
        name = f"{one['text']} [{one['unit']}]" if one["unit"] else one["text"]
        while name in columns or name in _OWN_COLUMNS:
            name += "_"
        columns[name] = selector_of(one)
    return columns


def _instances(rows: pl.LazyFrame, event: StoredEntity, longest: int | None, form: str) -> pl.DataFrame:
    rows = rows.filter(event_id=event.id)
    order = ["container_id", "start_ts", "start_ts_exact", "end_ts"]
    if longest is not None:
        length = pl.coalesce(pl.col("end_ts_exact") - pl.col("start_ts_exact"), pl.col("end_ts") - pl.col("start_ts"))
        rows = rows.sort(-length, *order).head(longest)
    if (count := rows.select(pl.len()).collect().item()) > MAX_FILES:
        raise DataError(f"That would be {count:,} files, and the limit is {MAX_FILES:,}. Choose some with --longest.")
    listed = rows.sort(order).collect()
    names = [
        f"{_safe(event.name)}_{at:0{len(str(count))}}_container_{_safe(one)}.{form}"
        for at, one in enumerate(listed["container_id"], 1)
    ]
    return listed.insert_column(0, pl.Series("file", names, pl.String))


def _safe(name: object) -> str:
    return re.sub(r"[^\w-]+", "_", str(name))[:25].strip("_-") or "x"


def widened(bounds: Window, width: int | float) -> Window:
    start, end = bounds
    width = math.ceil(width) if abs(start) > 2**52 else width  # A fraction would round such times to doubles.
    return start - width, end + width


def clipped(series: Any, window: Window) -> Any:
    """Return the part of a signal or of a point series in `[start, end)`; of an empty window, what holds there."""
    starts = series.tstarts
    low, high = window if starts.dtype.kind == "f" else (math.floor(window[0]), math.ceil(window[1]))
    last = np.searchsorted(starts, high, "left" if high > low else "right")
    if not isinstance(series, SampleSeries):
        return series._take(slice(np.searchsorted(starts, low), last))
    part = slice(min(np.searchsorted(series.tends, low, "right"), np.searchsorted(starts, low)), last)
    return series._take(part)._map_times(lambda times: np.clip(times, low, high))._from(BUILT)  # Clocks are large.


def _clipped_all(channels: Sequence[Any], window: Window) -> list[Any]:
    return [clipped(series, window) for series in channels]


def _side_by_side(channels: Mapping[str, Any], bounds: Window, tick: Tick) -> pl.DataFrame:
    """Return a row for each stretch in which no channel changes."""
    times = [getattr(series, name) for series in channels.values() for name in series._columns if name != "values"]
    edges = np.unique(np.concatenate([*times, np.array(bounds)]))
    rows = pl.DataFrame({"tstart": edges, "tend": np.r_[edges[1:], edges[-1:]]})
    if tick.unit:
        rows = rows.with_columns(seconds=pl.Series((edges - bounds[0]) / tick.per("s")))
    rows = rows.with_columns(in_event=pl.Series((edges == bounds[0]) | ((edges > bounds[0]) & (edges < bounds[1]))))
    values = pl.DataFrame([_at(series, edges).alias(name) for name, series in channels.items()])
    # The last edge only closes the row before it, unless a reading lies on it.
    return rows.hstack(values).head(len(edges) - all(cell is None for cell in values.row(-1)))


def _at(series: Any, times: NDArray[Any]) -> pl.Series:
    held = series._labels() if isinstance(series, TextSeries) else series.values
    values = pl.Series(held.tolist(), dtype=pl.String) if held.dtype == object else pl.Series(held)
    at = np.searchsorted(series.tstarts, times, "right") - 1
    found = at >= 0
    ends = getattr(series, "tends", series.tstarts)
    found[found] = (series.tstarts[at[found]] == times[found]) | (times[found] < ends[at[found]])
    return values.gather(pl.Series(at).set(pl.Series(~found), None))
