"""From stored rows, in any order, to the series of one channel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.engines.protocol import Id
from impulse.errors import DataError
from impulse.kernels.encode import first_disorder, hold_readings, is_increasing
from impulse.series import PointsInTimeSeries, SampleSeries, SeriesValueType
from impulse.series.ticks import Tick

Array = NDArray[Any]
_TIMES = ("tstart", "tend", "timestamp")
_ALL = np.empty(0, np.bool_)


@dataclass(frozen=True)
class Encoding:
    """How the rows of `channels` are to be understood."""

    float_axis: bool
    raw: bool = False
    join_equal: bool = True
    drop_implausible: bool = False


class Rows:
    """A source's rows for some containers, as arrays, indexed by container and channel."""

    def __init__(self, frame: pl.DataFrame, only: Id, float_axis: bool) -> None:
        if "timestamp" in frame.columns:
            frame = frame.drop_nulls("timestamp")
        keys = [name for name in ("container_id", "channel_id") if name in frame.columns]
        heads = _heads(frame, keys)
        if heads.select(keys).is_duplicated().any():
            heads = _heads(frame := frame.sort(keys, maintain_order=True), keys)
        containers = heads["container_id"].to_list() if "container_id" in keys else [only] * len(heads)
        bounds = [*heads["at"], len(frame)]
        self._slices = dict(
            zip(zip(containers, heads["channel_id"], strict=True), map(slice, bounds, bounds[1:]), strict=True)
        )
        self._arrays: dict[str, Array] = {}
        for column in frame.drop(keys):
            if column.name in _TIMES and column.has_nulls():
                self._arrays[f"null {column.name}"] = column.is_null().to_numpy()
            self._arrays[column.name] = _array(column, float_axis)

    def of(self, container: Id, channel: Id | None) -> dict[str, Array]:
        rows = self._slices.get((container, channel), slice(0))
        return {name: array[rows] for name, array in self._arrays.items()}


def _heads(frame: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Return the position and the key of each row that starts a new run of keys."""
    starts = pl.Series(dtype=pl.UInt32)
    if len(frame):
        changes = [(frame[key][1:] != frame[key][:-1]).arg_true() + 1 for key in keys]
        starts = pl.concat([pl.Series([0], dtype=changes[0].dtype), *changes]).unique().sort()
    return pl.DataFrame([*(frame[key].gather(starts) for key in keys), starts.alias("at")])


def _array(column: pl.Series, float_axis: bool) -> Array:
    if column.name in _TIMES:
        return column.fill_null(0).cast(pl.Float64 if float_axis or column.dtype.is_float() else pl.Int64).to_numpy()
    if column.name == "is_plausible":
        return column.cast(pl.Boolean).fill_null(False).to_numpy()
    return column.cast(pl.String if column.name == "value_string" else pl.Float64).to_numpy()


def samples(rows: Mapping[str, Array], encoding: Encoding, tick: Tick, where: str) -> SampleSeries:
    arrays = _encoded(rows, encoding) if encoding.raw else _checked(rows, where)
    return SampleSeries.trusted(*arrays, tick)


def _checked(rows: Mapping[str, Array], where: str) -> tuple[Array, Array, Array]:
    starts, ends, values = rows["tstart"], rows["tend"], rows["value"]
    for bound, other in (("tstart", ends), ("tend", starts)):
        if f"null {bound}" in rows and (nulls := rows[f"null {bound}"]).any():
            raise DataError(f"{where} has a sample with a null {bound}, at {other[nulls].min()}. Correct or delete it.")
    if first_disorder(starts, ends) < 0:
        return starts, ends, values
    order = np.argsort(starts, kind="stable")
    if (starts[order[1:]] == starts[order[:-1]]).any():
        order = np.lexsort((*_falling(values), ends, starts))
        order = order[_differs(starts[order], ends[order], values[order])]
    starts, ends, values = starts[order], ends[order], values[order]
    if (broken := np.flatnonzero(~(starts <= ends))).size:
        span = f"[{starts[broken[0]]}, {ends[broken[0]]})"
        raise DataError(f"{where} has the sample {span}, which is reversed or has a NaN bound. Correct or delete it.")
    if (late := np.flatnonzero(starts[1:] < ends[:-1])).size:
        spans = " and ".join(f"[{starts[at]}, {ends[at]})" for at in (late[0], late[0] + 1))
        raise DataError(f"{where} has samples that overlap: {spans}. Correct or delete one of them.")
    return starts, ends, values


def _encoded(rows: Mapping[str, Array], encoding: Encoding) -> tuple[Array, Array, Array]:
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
    return hold_readings(times, values, kept, encoding.join_equal)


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
    order = pl.DataFrame(
        [pl.Series("t", times), pl.Series("v", values.tolist(), pl.String) if wants_text else pl.Series("v", values)]
    )
    rank = order.select(pl.arg_sort_by("t", "v", nulls_last=True)).to_series().to_numpy()
    rank = rank[~np.isnan(times[rank])]
    times, values = times[rank], values[rank]
    if times.dtype.kind == "f" and not encoding.float_axis:
        if (times % 1 != 0).any():
            raise DataError(f"{where} has a point at {times[times % 1 != 0][0]}, but the sample times are integers.")
        times = times.astype(np.int64)
    return PointsInTimeSeries.trusted(times, values, tick)
