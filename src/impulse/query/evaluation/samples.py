"""From stored rows, in any order, to the series of one channel."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import DataError
from impulse.kernels.encode import first_disorder, hold_readings, is_increasing
from impulse.query.evaluation.source_rows import Array
from impulse.query.planning.encoding import Encoding
from impulse.series import PointsInTimeSeries, SampleSeries, SeriesValueType
from impulse.series.clocks import Clock, LostClock, RawClock, StoredClock, UnreadClock
from impulse.series.origin import Origin
from impulse.series.ticks import Tick
from impulse.series.valued import lacks_values

_ALL = np.empty(0, np.bool_)
_STEP_COLUMNS = ("repeats", "first_steps", "step_counts", "steps")


class ReadingCounts(NamedTuple):
    """A channel's `sample_count` and `original_sample_count` in channel_metrics, which tell its step."""

    samples: int | None = None
    original: int | None = None


_NO_COUNTS = ReadingCounts()


def samples(
    rows: Mapping[str, Array], encoding: Encoding, tick: Tick, where: str, counts: ReadingCounts = _NO_COUNTS
) -> SampleSeries:
    if encoding.raw:
        return _from_readings(rows, encoding, tick)
    rows = _in_order(rows, where)
    starts, ends, values = rows["tstart"], rows["tend"], rows["value"]
    return _series(starts, ends, values, tick, _clock(rows, encoding, counts), encoding.ingested)


def _series(starts: Array, ends: Array, values: Array, tick: Tick, clock: Clock, ends_at_reading: bool) -> SampleSeries:
    joined = ends[-1:].tolist() if ends_at_reading and len(starts) and starts[-1] < ends[-1] else ()
    origin = Origin(lacks_values(values), {clock: None}, frozenset(joined))
    return SampleSeries.trusted(starts, ends, values, tick)._from(origin)


def _clock(rows: Mapping[str, Array], encoding: Encoding, counts: ReadingCounts) -> Clock:
    starts, ends, values = rows["tstart"], rows["tend"], rows["value"]
    if not len(starts):
        return Clock(starts)
    if encoding.has_repeats and "repeats" not in rows:
        return UnreadClock(starts)
    if encoding.has_repeats and rows["repeats"][0] >= 0:
        return StoredClock(starts, ends, values, *(rows[name] for name in _STEP_COLUMNS))
    # Other people's `sample_count` may count rows, so it shows only that there were more readings.
    certain = counts.original or (counts.samples if encoding.ingested else None)
    if certain == len(starts) + (encoding.ingested and starts[-1] < ends[-1]):
        return RawClock(starts, values)
    return LostClock(starts, ends, certain or counts.samples or 0)


def _in_order(rows: Mapping[str, Array], where: str) -> Mapping[str, Array]:
    starts, ends, values = rows["tstart"], rows["tend"], rows["value"]
    for bound, other in (("tstart", ends), ("tend", starts)):
        if f"null {bound}" in rows and (nulls := rows[f"null {bound}"]).any():
            raise DataError(f"{where} has a sample with a null {bound}, at {other[nulls].min()}. Correct or delete it.")
    if first_disorder(starts, ends) < 0:
        return rows
    order = np.argsort(starts, kind="stable")
    if (starts[order[1:]] == starts[order[:-1]]).any():
        order = np.lexsort((*_falling(values), ends, starts))
        order = order[_differs(starts[order], ends[order], values[order])]
    rows = {name: column if name == "steps" else column[order] for name, column in rows.items()}
    starts, ends = rows["tstart"], rows["tend"]
    if (broken := np.flatnonzero(~(starts <= ends))).size:
        span = f"[{starts[broken[0]]}, {ends[broken[0]]})"
        raise DataError(f"{where} has the sample {span}, which is reversed or has a NaN bound. Correct or delete it.")
    if (late := np.flatnonzero(starts[1:] < ends[:-1])).size:
        spans = " and ".join(f"[{starts[at]}, {ends[at]})" for at in (late[0], late[0] + 1))
        raise DataError(f"{where} has samples that overlap: {spans}. Correct or delete one of them.")
    return rows


def _from_readings(rows: Mapping[str, Array], encoding: Encoding, tick: Tick) -> SampleSeries:
    times, values = rows["timestamp"], rows["value"]
    kept = rows["is_plausible"] if encoding.drop_implausible else _ALL
    if not is_increasing(times):
        kept = kept if encoding.drop_implausible else np.ones(len(times), np.bool_)
        order = np.argsort(times, kind="stable")
        if not is_increasing(times[order]):
            order = np.lexsort((~kept, *_falling(values), times))  # Of equal readings, a plausible one comes first.
            order = order[_differs(times[order], values[order]) & ~np.isnan(times[order])]
            order = order[np.lexsort((kept[order], times[order]))]
        times, values, kept = times[order], values[order], kept[order]
    starts, ends, held = hold_readings(times, values, kept, encoding.join_equal)
    clock = RawClock(times[kept], values[kept]) if len(kept) else RawClock(times, values)
    return _series(starts, ends, held, tick, clock, ends_at_reading=not len(kept) or kept[-1])


def _falling(values: Array) -> tuple[Array, Array]:
    """Return sort keys that put NaN first, and then the values from high to low."""
    return -values, ~np.isnan(values)


def _differs(*columns: Array) -> NDArray[np.bool_]:
    """Mark the rows that are not a repeat of the row before. NaN repeats NaN."""
    differs = np.zeros(len(columns[0]), np.bool_)
    differs[:1] = True
    for column in columns:
        differs[1:] |= (column[1:] != column[:-1]) & ~(np.isnan(column[1:]) & np.isnan(column[:-1]))
    return differs


def points(
    rows: Mapping[str, Array], kind: SeriesValueType, encoding: Encoding, tick: Tick, where: str
) -> PointsInTimeSeries:
    wants_text = kind == SeriesValueType.STRING
    times, values = rows["timestamp"], rows["value_string" if wants_text else "value_double"]
    filled = {
        "double": "value_double" in rows and not np.isnan(rows["value_double"]).all(),
        "string": "value_string" in rows and any(text is not None for text in rows["value_string"]),
    }
    if not filled.pop(kind.value) and (other := filled.popitem())[1]:
        raise DataError(f'{where} has its values in value_{other[0]}. Select it with dtype="{other[0]}".')
    by_value = pl.Series(values.tolist(), dtype=pl.String) if wants_text else pl.Series(values)
    rank = by_value.arg_sort(nulls_last=True).to_numpy()
    rank = rank[np.argsort(times[rank], kind="stable")]
    rank = rank[~np.isnan(times[rank])]
    times, values = times[rank], values[rank]
    if times.dtype.kind == "f" and not encoding.float_axis:
        if (times % 1 != 0).any():
            raise DataError(f"{where} has a point at {times[times % 1 != 0][0]}, but the sample times are integers.")
        times = times.astype(np.int64)
    return PointsInTimeSeries.trusted(times, values, tick)
