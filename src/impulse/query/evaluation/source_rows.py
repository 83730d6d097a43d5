"""Finding one channel's rows in a frame that holds many, and handing them over as arrays."""

from bisect import bisect_left, bisect_right
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.engines.protocol import Id

Array = NDArray[Any]
_TIMES = ("tstart", "tend", "timestamp")
_MANY_ROWS = 4_000_000


class SourceRows:
    """Without a `container_id` column, all rows are of the container `only`."""

    def __init__(self, frame: pl.DataFrame, only: Id, float_axis: bool) -> None:
        if "timestamp" in frame and frame["timestamp"].has_nulls():
            frame = frame.drop_nulls("timestamp")
        keys = [name for name in frame.columns if name in ("container_id", "channel_id")]
        self._spans = _spans(frame, only)
        if len(frame) and not self._spans:
            frame = frame.sort(keys, maintain_order=True)
            self._spans = _spans(frame, only)
        self._columns: dict[str, _Chunks] = {}
        self._steps: Array | None = None
        if "repeat_steps" in frame:
            frame, self._steps = _flattened(frame)
        for column in frame:
            if column.name in _TIMES and column.has_nulls():
                self._columns[f"null {column.name}"] = _Chunks(column.is_null())
            if column.name not in keys:
                self._columns[column.name] = _Chunks(_typed(column, float_axis))

    def of(self, container: Id, channel: Id) -> dict[str, Array]:
        """Return each column, and for a time column with nulls also a mask named like "null tstart"."""
        start, stop = self._spans.get((container, channel), (0, 0))
        rows = {name: column.between(start, stop) for name, column in self._columns.items()}
        if self._steps is not None and stop > start:
            firsts = rows["first_steps"]
            rows["steps"] = self._steps[firsts[0] : firsts[-1] + rows["step_counts"][-1]]
            rows["first_steps"] = firsts - firsts[0]
        return rows


def _flattened(frame: pl.DataFrame) -> tuple[pl.DataFrame, Array]:
    """Take the lists of steps out, and leave where each row's lie. `repeats` is -1 in a row that does not have it."""
    lists = frame["repeat_steps"]
    counts = lists.list.len().fill_null(0).cast(pl.Int64)
    steps = lists.explode(empty_as_null=False, keep_nulls=False).fill_null(-1).to_numpy()
    places = {"step_counts": counts, "first_steps": counts.cum_sum() - counts}
    return frame.drop("repeat_steps").with_columns(pl.col("repeats").fill_null(-1), **places), steps


def _spans(frame: pl.DataFrame, only: Id) -> dict[tuple[Id, Id], tuple[int, int]]:
    """Return where each channel's rows lie, or nothing if some channel's are not all in one place."""
    if frame.is_empty():
        return {}
    keys = [frame[name] for name in ("container_id", "channel_id") if name in frame]
    changes = (_Chunks(key if key.dtype.is_integer() else key.rle_id()).changes() for key in keys)
    starts = [0, *reduce(np.union1d, changes).tolist()]
    heads = [[only] * len(starts), *(key.gather(starts).to_list() for key in keys)][-2:]
    spans = dict(zip(zip(*heads, strict=True), pairwise([*starts, len(frame)]), strict=True))
    return spans if len(spans) == len(starts) else {}


def _typed(column: pl.Series, float_axis: bool) -> pl.Series:
    kind: type[pl.DataType] = pl.String if column.name == "value_string" else pl.Float64
    if column.name in _TIMES:
        kind = pl.Float64 if float_axis or column.dtype.is_float() else pl.Int64
    elif column.name == "is_plausible":
        kind = pl.Boolean
    elif column.name in ("repeats", "step_counts", "first_steps"):
        kind = pl.Int64
    column = column if column.dtype == kind else column.cast(kind)
    return column.fill_null(strategy="zero") if kind in (pl.Int64, pl.Boolean) and column.has_nulls() else column


class _Chunks:
    """A column in the pieces that it was read in. Only a channel that spans several is copied."""

    def __init__(self, column: pl.Series) -> None:
        self._arrays = [chunk.to_numpy() for chunk in column.get_chunks()]
        self._offsets = [0, *accumulate(map(len, self._arrays))]

    def changes(self) -> Array:
        """Return the rows that differ from the row before."""
        found, before = [], self._arrays[0][:0]
        for array, offset in zip(self._arrays, self._offsets, strict=False):
            if len(before) and len(array) and array[0] != before[-1]:
                found.append(np.array([offset]))
            found.append(np.flatnonzero(array[1:] != array[:-1]) + (offset + 1))
            before = array if len(array) else before
        return np.concatenate(found)

    def between(self, start: int, stop: int) -> Array:
        if start == stop:
            return self._arrays[0][:0]
        first, last = bisect_right(self._offsets, start) - 1, bisect_left(self._offsets, stop) - 1
        if first == last:
            return self._arrays[first][start - self._offsets[first] : stop - self._offsets[first]]
        head, tail = (
            self._arrays[first][start - self._offsets[first] :],
            self._arrays[last][: stop - self._offsets[last]],
        )
        return _joined([head, *self._arrays[first + 1 : last], tail])


def _joined(parts: list[Array]) -> Array:
    """Copying much mostly waits for the system to hand out memory, which it can do on all cores."""
    *bounds, size = accumulate(map(len, parts))
    if size < _MANY_ROWS:
        return np.concatenate(parts)
    whole = np.empty(size, parts[0].dtype)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        list(pool.map(np.copyto, np.split(whole, bounds), parts))
    return whole
