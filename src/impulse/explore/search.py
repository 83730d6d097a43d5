"""A search of the fleet, which can be read while it runs."""

import os
import pickle
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DefinitionError
from impulse.explore.hits import NO_TIME, Hits, HitsCell, VerdictCell
from impulse.explore.reading import SilverReading
from impulse.explore.times import DATETIME, SECOND, Nanoseconds, extent_of
from impulse.export.files import write_table
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label
from impulse.expr.nodes import walk
from impulse.expr.numbers import is_truth
from impulse.expr.selectors import is_source
from impulse.series import Intervals, PointsInTime

MAX_HITS = 1_000_000
_SUFFIXES = (".csv", ".xlsx", ".parquet")


class _Totals(NamedTuple):
    hits: int
    total_s: float | None
    longest_s: float | None
    is_lacking: bool


class Search:
    """The hits of a condition, as `db.search` returns them. `run` finds them, and other threads may read meanwhile.

    `kind` says what a hit is: "intervals", "instants" or whole "recordings". `condition` is the expression, `channels`
    are those that it reads, and `size` is the number of recordings to search. Only the first `limit` hits are listed,
    by `container_id` and time, but all are counted. On Spark, they all come at the end.
    """

    def __init__(self, reading: SilverReading, condition: TimeSeriesExpression, limit: int | None) -> None:
        if limit is not None and (type(limit) is not int or limit < 0):
            raise DefinitionError(f"limit takes a number of hits, or None for all, not {limit!r}.")
        self.condition, self.kind, self.limit = condition, _kind(condition), limit
        self.channels: list[TimeSeriesExpression] = list(filter(is_source, walk([condition])))
        self.size = len(rows := reading.containers)
        self._reading, unit = reading, reading.time_unit
        self._cell = (VerdictCell if self.kind == "recordings" else HitsCell)(condition, unit, self._take)
        name = pl.col("file_name") if "file_name" in rows else pl.lit(None)
        self._names = rows.with_columns(file_name=name.cast(pl.String)).select("container_id", "file_name")
        bounds = rows.select(pl.selectors.by_name("container_id", "start_ts", "stop_ts", require_all=False))
        self._extents = [extent_of(row, unit, reading.settings) for row in bounds.iter_rows(named=True)]
        self._places = {one: at for at, one in enumerate(rows["container_id"])}
        self._lock = threading.Lock()
        self._totals: dict[int, _Totals] = {}  # By place, as is the next.
        self._listed: dict[int, Hits] = {}
        self._held = 0

    @property
    def searched(self) -> int:
        """The number of recordings that are done."""
        return len(self._totals)

    def run(self) -> Self:
        """Search the recordings as they were at `db.search`. If a `Watch` stops it, what was found stays."""
        if self.searched < self.size or not self.size:
            for container_id, sent in self._reading.solve([self._cell]).drop_nulls().rows():
                self._take(container_id, pickle.loads(sent))
        return self

    def hits(self) -> pl.DataFrame:
        """Return the columns of `find`, and as `offset_s` the seconds from the start of the recording.

        That is null for a hit outside the bounds that container_metrics gives its recording.
        """
        with self._lock:
            self._trim()
            places, listed = np.fromiter(self._listed, np.int64), list(self._listed.values())
        owners = np.repeat(places, [len(one.starts) for one in listed])
        starts, stops = _joined([one.starts for one in listed]), _joined([one.stops for one in listed])
        bounds = pl.DataFrame([one[:2] for one in self._extents], {"first": pl.Int64, "last": pl.Int64}, orient="row")
        first, last = bounds[owners]
        offsets = pl.select(pl.when(pl.lit(starts).is_between(first, last)).then(starts - first)).to_series()
        times = {"start": starts.cast(DATETIME), "duration_s": _seconds(stops - starts), "offset_s": _seconds(offsets)}
        return self._names[owners].with_columns(**times)

    def recordings(self) -> pl.DataFrame:
        """Return a row per recording that is done, with its number of `hits`, their `total_s` and the `longest_s`.

        `is_lacking` says that a channel of the condition is missing in it, or has no valid reading.
        """
        with self._lock:
            places = sorted(self._totals)
            totals = [self._totals[place] for place in places]
        types = dict(zip(_Totals._fields, (pl.Int64, pl.Float64, pl.Float64, pl.Boolean), strict=True))
        return self._names[pl.Series(places, dtype=pl.Int64)].hstack(pl.DataFrame(totals, types, orient="row"))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the listed hits as `.csv`, `.xlsx` or `.parquet`. `start` is in UTC, and names stay text."""
        if Path(path).suffix not in _SUFFIXES:
            raise DefinitionError(f"The name of the file must end in {', '.join(_SUFFIXES)}, unlike {str(path)!r}.")
        write_table(self.hits().lazy().rename({"start": "start_utc"}), Path(path))

    def _take(self, container_id: Id, found: Hits) -> None:
        place = self._places[container_id]
        hits = self._cell.placed(found, self._extents[place])
        lengths = hits.stops - hits.starts
        is_timed = not len(lengths) or NO_TIME not in (hits.starts[0], hits.stops[0])
        total, longest = (int(one) / SECOND if is_timed else None for one in (lengths.sum(), lengths.max(initial=0)))
        with self._lock:
            self._totals[place] = _Totals(len(lengths), total, longest, hits.is_lacking)
            self._listed[place] = hits
            self._held += len(lengths)
            if self.limit is not None and self._held > 2 * self.limit:
                self._trim()

    def _trim(self) -> None:
        """Put the hits in order, and drop those past the limit. No hit that is still to come can bring one back."""
        kept, self._held = {}, 0
        for place, hits in sorted(self._listed.items()):
            if self.limit is not None and len(hits.starts) > (room := self.limit - self._held):
                hits = hits._replace(starts=hits.starts[:room].copy(), stops=hits.stops[:room].copy())
            if len(hits.starts):
                kept[place], self._held = hits, self._held + len(hits.starts)
        self._listed = kept

    def __repr__(self) -> str:
        return f"<Search {label(self.condition)}: {self.searched} of {self.size} recordings>"


def _kind(condition: TimeSeriesExpression) -> Literal["intervals", "instants", "recordings"]:
    if is_truth(condition):
        return "recordings"
    if issubclass(gives := condition.evaluation_type(), Intervals | PointsInTime):
        return "intervals" if issubclass(gives, Intervals) else "instants"
    raise DefinitionError(
        f"A search needs a condition, and {label(condition)} is none. Compare it with something, as in speed > 100, "
        "brake != 0 or speed.max() > 100."
    )


def _joined(parts: Sequence[Nanoseconds]) -> pl.Series:
    return pl.Series(np.concatenate([np.empty(0, np.int64), *parts]).view("datetime64[ns]")).cast(pl.Int64)


def _seconds(nanoseconds: pl.Series) -> pl.Series:
    """Polars multiplies by the reciprocal, which would make 0.3 s into 0.30000000000000004."""
    return pl.Series(nanoseconds.to_numpy() / SECOND, dtype=pl.Float64, nan_to_null=True)
