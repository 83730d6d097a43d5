"""Finding one channel's rows in a frame that holds many, and handing them over as arrays or by their addresses."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import accumulate, count
from operator import or_
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.engines.protocol import Id
from impulse.kernels._jit import Indices
from impulse.kernels._pointers import address_of

Array = NDArray[Any]
_KEYS = ("container_id", "channel_id")
_TIMES = ("tstart", "tend", "timestamp")
_MANY_ROWS, _ROWS_AT_ONCE = 4_000_000, 1_000_000
_SHORT_CHUNK = 32_000  # Below this, joining the chunks of a column costs less than keeping track of them.
_SHORT_RUN, _MANY_RUNS = 100, 1000  # With shorter ones, and more, so does sorting the rows.


class SourceRows:
    """A *run* is a range of rows of one channel that lie together in memory.

    Without a `container_id` column, all rows are of the container `only`.
    """

    def __init__(self, frame: pl.DataFrame, only: Id, float_axis: bool) -> None:
        if "timestamp" in frame.columns and frame["timestamp"].has_nulls():
            frame = frame.drop_nulls("timestamp")
        names, columns = [name for name in _KEYS if name in frame.columns], frame.to_dict()
        starts = _changes([columns[name] for name in names])
        if len(starts) > max(_MANY_RUNS, len(frame) // _SHORT_RUN) and len(starts) > frame.n_unique(names):
            columns = frame.sort(names, maintain_order=True).to_dict()
            starts = _changes([columns[name] for name in names])
        self._steps = _flatten_steps(columns) if "repeat_steps" in columns else None
        self._columns: dict[str, _Chunks] = {}
        for name, column in columns.items():
            if name in _TIMES and column.has_nulls():
                self._columns[f"null {name}"] = _Chunks(column.is_null())
            if name not in _KEYS:
                self._columns[name] = _Chunks(_typed(column, float_axis))
        self._borders = sorted(set(starts.tolist()).union(*(column.offsets for column in self._columns.values())))
        firsts = self._borders[:-1]
        keys = [[only] * len(firsts), *(_values_at(columns[name], firsts) for name in names)][-2:]
        # Mostly a channel is one run. A list for each of very many would keep the garbage collector busy.
        self._runs: Mapping[tuple[Id, Id], Sequence[int]] = dict(
            zip(zip(*keys, strict=True), map(range, count(), count(1)), strict=False)
        )
        if len(self._runs) < len(firsts):
            self._runs = self._gathered_runs(zip(*keys, strict=True))

    def _gathered_runs(self, keys: Iterable[tuple[Id, Id]]) -> dict[tuple[Id, Id], list[int]]:
        """Return each channel's runs by their time, since files come in any order."""
        found: dict[tuple[Id, Id], list[int]] = {}
        for run, key in enumerate(keys):
            found.setdefault(key, []).append(run)
        if times := self._columns.get("tstart") or self._columns.get("timestamp"):
            for runs in (own for own in found.values() if len(own) > 1):
                runs.sort(key=lambda run: times.between(*self._borders[run : run + 2])[0])
        return found

    def runs(self, container: Id, channel: Id) -> Sequence[int]:
        return self._runs.get((container, channel), ())

    def of(self, container: Id, channel: Id) -> dict[str, Array]:
        """Return each column, and for a time column with nulls also a mask named like "null tstart"."""
        ranges = [self._borders[run : run + 2] for run in self.runs(container, channel)] or [[0, 0]]
        rows = {name: _joined([column.between(*one) for one in ranges]) for name, column in self._columns.items()}
        if self._steps is not None and len(firsts := rows["first_steps"]):
            first, stop = firsts.min(), (firsts + rows["step_counts"]).max()
            rows["steps"], rows["first_steps"] = self._steps[first:stop], firsts - first
        return rows

    def pieces(self) -> Indices | None:
        """Return each run as a piece for `kernels.bundles`, if every row has a start and an end."""
        if "tstart" not in self._columns or "null tstart" in self._columns or "null tend" in self._columns:
            return None
        borders = np.array(self._borders)
        addresses = [self._columns[name].addresses(borders[:-1]) for name in ("tstart", "tend", "value")]
        return np.array([*addresses, borders[1:] - borders[:-1]]).T


def _changes(keys: Sequence[pl.Series]) -> Indices:
    """Return the rows in which some key is not that of the row before."""
    numbers, found = [key if key.dtype.is_integer() else key.rle_id() for key in keys], [np.empty(0, np.int64)]
    for first in range(0, len(keys[0]), _ROWS_AT_ONCE):
        parts = (key.slice(first, _ROWS_AT_ONCE + 1).to_numpy() for key in numbers)
        found.append(reduce(or_, (part[1:] != part[:-1] for part in parts)).nonzero()[0] + (first + 1))
    return np.concatenate(found)


def _values_at(key: pl.Series, rows: list[int]) -> list[Any]:
    """`gather` runs a query, which takes as long as looking up a hundred rows."""
    return key.gather(rows).to_list() if len(rows) > 100 else list(map(key.item, rows))


def _flatten_steps(columns: dict[str, pl.Series]) -> Array:
    """Take the lists of steps out, and leave where each row's lie. `repeats` is -1 in a row that does not have it."""
    lists = columns.pop("repeat_steps")
    counts = lists.list.len().fill_null(0).cast(pl.Int64)
    columns["repeats"] = columns["repeats"].fill_null(-1)
    columns["step_counts"], columns["first_steps"] = (
        counts.alias("step_counts"),
        (counts.cum_sum() - counts).alias("first_steps"),
    )
    return lists.explode(empty_as_null=False, keep_nulls=False).fill_null(-1).to_numpy()


def _typed(column: pl.Series, float_axis: bool) -> pl.Series:
    name, found = column.name, column.dtype
    kind: type[pl.DataType] = pl.String if name == "value_string" else pl.Float64
    if name in _TIMES:
        kind = pl.Float64 if float_axis or found.is_float() else pl.Int64
    elif name == "is_plausible":
        kind = pl.Boolean
    elif name in ("repeats", "step_counts", "first_steps"):
        kind = pl.Int64
    column = column if found == kind else column.cast(kind)
    return column.fill_null(strategy="zero") if kind in (pl.Int64, pl.Boolean) and column.has_nulls() else column


class _Chunks:
    """A column in the pieces that it was read in. Only the one of an empty column is empty."""

    def __init__(self, column: pl.Series) -> None:
        chunks = column.n_chunks()
        if chunks > 1 and len(column) >= chunks * _SHORT_CHUNK:
            self.arrays = [chunk.to_numpy() for chunk in column.get_chunks() if len(chunk)]
        else:
            self.arrays = [(column if chunks == 1 else column.rechunk()).to_numpy()]
        self.offsets = [0, *accumulate(map(len, self.arrays))]

    def between(self, start: int, stop: int) -> Array:
        """Return rows of one chunk."""
        at = min(bisect_right(self.offsets, start), len(self.arrays)) - 1
        return self.arrays[at][start - self.offsets[at] : stop - self.offsets[at]]

    def addresses(self, rows: Indices) -> Indices:
        bases = [address_of(array) - 8 * offset for array, offset in zip(self.arrays, self.offsets, strict=False)]
        return 8 * rows + (bases[0] if len(bases) == 1 else np.array(bases)[np.digitize(rows, self.offsets) - 1])


def _joined(parts: Sequence[Array]) -> Array:
    """Copying much mostly waits for the system to hand out memory, which it can do on all cores."""
    if len(parts) == 1:
        return parts[0]
    *bounds, size = accumulate(map(len, parts))
    if size < _MANY_ROWS:
        return np.concatenate(parts)
    whole = np.empty(size, parts[0].dtype)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        list(pool.map(np.copyto, np.split(whole, bounds), parts))
    return whole
