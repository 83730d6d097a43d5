"""Several loaded signals at once: as a track on a map, and as a table."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from impulse.errors import DataError, DefinitionError
from impulse.explore import names
from impulse.explore.loaded_signal import MAX_COLUMNS, LoadedSignal
from impulse.explore.table import TIME_COLUMNS, side_by_side
from impulse.explore.times import Length, step_of
from impulse.explore.tracks import Cut, Track
from impulse.export.cuts import clipped
from impulse.export.files import SHEET_ROWS, write_table

_SUFFIXES = (".csv", ".parquet", ".xlsx")


def position_track(
    latitude: LoadedSignal, longitude: LoadedSignal, start: float, end: float, points: int = 2000
) -> pl.DataFrame:
    """Return the `seconds`, `latitude` and `longitude` at so many even steps from `start` to `end`.

    Both are null where there is no position: in a gap, at NaN, beyond the range of degrees, and at exactly 0, 0, which
    receivers give before their first fix.
    """
    for signal in (latitude, longitude):
        if signal.kind not in ("signal", "points") or signal.texts:
            raise DefinitionError(f"A position takes degrees, and {signal.name} has no numbers.")
    if not 2 <= points <= MAX_COLUMNS:
        raise DefinitionError(f"points must be from 2 to {MAX_COLUMNS:,}, not {points!r}.")
    latitude._range(start, end)
    times = np.linspace(start, end, points)
    north, east = latitude._values_at(times), longitude._values_at(times)
    is_fix = (np.abs(north) <= 90) & (np.abs(east) <= 360) & ((north != 0) | (east != 0))
    degrees = {"latitude": np.where(is_fix, north, np.nan), "longitude": np.where(is_fix, east, np.nan)}
    return pl.DataFrame({"seconds": times, **degrees}, nan_to_null=True)


def signals_frame(
    signals: Mapping[str, LoadedSignal], start: float, end: float, step: Length | None = None
) -> pl.DataFrame:
    """Return what `RecordingView.frame` does, with a column for each of these names.

    The signals may be of several recordings, and shifted. They are then set side by side by their seconds, and `time`
    is that of the first.

    ```python
    import impulse

    cache = impulse.SignalCache(impulse.open("demo.silver"))
    [speed] = cache[1].signals("vehicle_speed")
    print(impulse.signals_frame({"now": speed, "5 s before": speed.shifted(5)}, 300, 310, step="1s"))
    ```
    """
    if not signals:
        raise DefinitionError("A table needs at least one signal.")
    first = next(iter(signals.values()))
    cut = Cut(first._zero, *first._range(start, end))
    tracks = [_moved(one._track, cut, first._zero - one._zero) for one in signals.values()]
    named = dict(zip(names.distinct_names(signals, TIME_COLUMNS), tracks, strict=True))
    return side_by_side(named, cut, step_of(step))


def export_signals(
    path: str | os.PathLike[str],
    signals: Mapping[str, LoadedSignal],
    start: float,
    end: float,
    step: Length | None = None,
) -> Path:
    """Write `signals_frame` to a .csv, .parquet or .xlsx file. No name or text becomes a spreadsheet's formula."""
    if (path := Path(path)).suffix not in _SUFFIXES:
        raise DefinitionError(f"The file's name must end in {', '.join(_SUFFIXES)}, unlike {path.name!r}.")
    rows = signals_frame(signals, start, end, step)
    if path.suffix == ".xlsx" and len(rows) > SHEET_ROWS:
        raise DataError(
            f"The table has {len(rows):,} rows, and a sheet holds {SHEET_ROWS:,}. Give a step or a shorter range, or "
            "write CSV or Parquet."
        )
    write_table(rows.lazy(), path)
    return path


def _moved(track: Track, cut: Cut, by: int) -> Track:
    if not by:
        return track
    # A condition's intervals may overlap, so they cannot be cut by bisection.
    series = track.series if track.is_condition else clipped(track.series, (cut.start - by - 1, cut.end - by + 1))
    return track._replace(series=series._shifted(by), false=None if track.false is None else track.false._shifted(by))
