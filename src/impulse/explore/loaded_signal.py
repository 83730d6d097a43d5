"""One signal of one recording in memory, for a viewer: thinned for any zoom, and exact at cursors."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impulse.errors import DefinitionError
from impulse.explore.times import SECOND, Nanoseconds
from impulse.explore.tracks import Track
from impulse.kernels._jit import Floats, read_only
from impulse.kernels.align import locate
from impulse.kernels.pyramid import build_pyramid, extremes, outline
from impulse.series import PointsInTimeSeries, SampleSeries
from impulse.series.intervals import merged
from impulse.series.readings import repeating, runs, touching
from impulse.series.statistics import Segments, integral, mean, std

SignalKind: TypeAlias = Literal["signal", "states", "condition", "points", "instants"]
MAX_COLUMNS = 100_000
_MOST_SECONDS = 2e9  # So that the length of a range fits int64.


class ThinnedSignal(NamedTuple):
    """What to draw of a signal. Times are seconds from the recording's start.

    Each of `values` holds from its time until the next, and NaN ends the line; of points, each stands alone. States
    are places in the signal's `texts`, and a condition is 1 or 0. `gaps` has a row with the start and the end of each
    gap or NaN between two values, however brief. Those that start in the same column are joined.
    """

    times: Floats
    values: Floats
    gaps: Floats


@dataclass(frozen=True)
class RangeStatistics:
    """Figures of the samples between two instants. Those that there are not, or that make no sense, are None.

    `mean`, `std`, `rms` and `integral` (in value times seconds) weigh each sample by its time, and leave out gaps and
    NaN. `duration` is the seconds in which the signal is known. `min_at` and `max_at` are where those values first
    occur. `count` is the number of points or instants, or of the times that a condition is true. `durations` has the
    seconds in each state, or in "true" and "false", with the longest first.
    """

    min: float | None = None
    max: float | None = None
    min_at: float | None = None
    max_at: float | None = None
    mean: float | None = None
    std: float | None = None
    rms: float | None = None
    integral: float | None = None
    duration: float | None = None
    count: int | None = None
    durations: dict[str, float] | None = None


class LoadedSignal:
    """A channel or a formula of one recording, as a `LoadedRecording` returns it. No method reads anything.

    Times are seconds from the recording's start. `kind` is "signal" for numbers that hold, "states" for texts that
    hold, "condition", "points" for values at single instants, or "instants". A channel has a `unit`, also if it is
    converted, cut or filtered; any other formula has none. `missing` names the channels that it needs and the
    recording lacks. `name` is for people, and `formula` can be part of another.
    """

    def __init__(
        self, track: Track, zero: int, stop: int, name: str, formula: str, unit: str | None, missing: Sequence[str]
    ) -> None:
        self.name, self.formula, self.unit, self.missing = name, formula, unit, tuple(missing)
        self.kind: SignalKind = _kind_of(track)
        self.texts: list[str] = [] if track.texts is None else track.texts.to_list()
        self._zero, self._track = zero, track._replace(series=_owned(track.series), false=_owned(track.false))
        series: Any = self._track.series
        if self.kind in ("condition", "states"):
            series = _owned(_joined(_as_flags(track, zero, stop) if track.is_condition else series))
        self._series, self._pyramid = series, build_pyramid(series.values)
        self._holds = isinstance(series, SampleSeries)
        self._ends: Nanoseconds = getattr(series, "tends", series.tstarts)
        self._gaps = _gaps_of(series if self._holds else track.false)

    @property
    def span(self) -> tuple[float, float] | None:
        """Its first and its last time, or None if it is empty."""
        return (self._seconds(self._series.tstarts[0]), self._seconds(self._ends[-1])) if len(self._series) else None

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        parts = [one for one in (self._series, self._track.series, self._track.false) if one is not None]
        arrays = [self._pyramid, self._gaps, *(array for one in parts for array in one._arrays())]
        return int(sum({id(one): one.nbytes for one in arrays}.values())) + sum(2 * len(one) + 64 for one in self.texts)

    def shifted(self, seconds: float) -> Self:
        """Return it later by so many seconds, to lay it over another recording. Nothing is copied."""
        moved = copy.copy(self)
        moved._zero = self._tick(-seconds)
        return moved

    def thinned(self, start: float, end: float, columns: int) -> ThinnedSignal:
        """Return the first, lowest, highest and last sample in each of so many equal columns from `start` to `end`.

        With a column per pixel that draws like all samples, and a spike of one sample shows at every zoom. The cost
        follows the columns, not the samples.
        """
        if not 1 <= columns <= MAX_COLUMNS:
            raise DefinitionError(f"columns must be from 1 to {MAX_COLUMNS:,}, not {columns!r}.")
        low, high = self._range(start, end)
        edges = low + (np.arange(columns) * ((high - low) / columns)).astype(np.int64)
        starts, values = self._series.tstarts, self._series.values
        bounds = np.append(np.searchsorted(starts, edges), np.searchsorted(starts, high, "right"))
        kept = outline(values, self._pyramid, bounds)
        if bounds[0] and self._ends[bounds[0] - 1] > low:
            kept = np.append(bounds[0] - 1, kept)
        times, heights = starts[kept], values[kept]
        if self._holds and len(kept):
            # A gap among the samples that were left out is narrower than a column, and shows in `gaps` alone.
            ends = self._ends[kept]
            last = np.flatnonzero(np.append((np.diff(kept) == 1) & (ends[:-1] < times[1:]), True))
            times, heights = np.insert(times, last + 1, ends[last]), np.insert(heights, last + 1, np.nan)
        gaps = _gaps_in(self._gaps, np.append(edges, high))
        return ThinnedSignal(self._seconds(times.clip(low, high)), heights, self._seconds(gaps.clip(low, high)))

    def at(self, time: float) -> float | str | bool | None:
        """Return the number, text or truth that holds at that time, or None in a gap or at NaN.

        Of points it is the value of the last one up to then, and of instants how many there were up to then.
        """
        tick = self._tick(time)
        count = int(np.searchsorted(self._series.tstarts, tick, "right"))
        if self.kind == "instants":
            return None if self._track.is_lacking else count
        if not count or (self._holds and tick >= self._ends[count - 1] and tick > self._series.tstarts[count - 1]):
            return None
        if math.isnan(value := float(self._series.values[count - 1])):
            return None
        return bool(value) if self.kind == "condition" else self.texts[int(value)] if self.texts else value

    def next_change(self, time: float, backwards: bool = False) -> float | None:
        """Return the start of the next sample, state or point after that time, or before it. None if there is none."""
        starts = self._series.tstarts
        place = int(np.searchsorted(starts, self._tick(time), "left" if backwards else "right")) - backwards
        return self._seconds(starts[place]) if 0 <= place < len(starts) else None

    def statistics(self, start: float, end: float) -> RangeStatistics:
        """Return the figures from `start` up to `end`, which is left out. They come from every sample."""
        low, high = self._range(start, end)
        first = int(np.searchsorted(self._ends, low, "right" if self._holds else "left"))
        stop = max(first, int(np.searchsorted(self._series.tstarts, high))) if high > low else first
        part = self._series._take(slice(first, stop))
        if self.kind in ("states", "condition"):
            return self._time_in_states(part, low, high)
        found = RangeStatistics(count=None if self._holds or self._track.is_lacking else len(part))
        if self.kind == "instants" or self.texts:
            return found
        lowest, highest = extremes(self._series.values, self._pyramid, first, stop)
        if lowest < 0:
            return found
        least, most = self._series.values[[lowest, highest]].tolist()
        min_at, max_at = self._seconds(self._series.tstarts[[lowest, highest]].clip(low)).tolist()
        found = replace(found, min=least, max=most, min_at=min_at, max_at=max_at)
        return replace(found, **_weighted(part, low, high)) if self._holds else found

    def _time_in_states(self, part: SampleSeries, low: int, high: int) -> RangeStatistics:
        known = ~np.isnan(part.values)
        if not known.any():
            return RangeStatistics()
        places, lengths = part.values[known].astype(np.int64), part.tends.clip(max=high) - part.tstarts.clip(low)
        seconds = np.bincount(places, lengths[known]) / SECOND
        names = self.texts or ["false", "true"]
        durations = {names[at]: float(seconds[at]) for at in np.argsort(-seconds, kind="stable") if seconds[at]}
        count = int(places[lengths[known] > 0].sum()) if self.kind == "condition" else None
        return RangeStatistics(duration=float(seconds.sum()), count=count, durations=durations)

    def _values_at(self, times: Floats) -> Floats:
        """Return the numbers that hold at sorted times, or NaN. A point counts until the next."""
        if not len(self._series):
            return np.full(len(times), np.nan)
        ticks = self._zero + np.rint(times * SECOND).astype(np.int64)
        places = np.searchsorted(self._series.tstarts, ticks, "right") - 1
        holds = (ticks < self._ends[places]) | (ticks == self._series.tstarts[places]) | (not self._holds)
        return np.where((places >= 0) & holds, self._series.values[places], np.nan)

    def _tick(self, seconds: float) -> int:
        if not (abs(seconds) <= _MOST_SECONDS and abs(tick := self._zero + round(seconds * SECOND)) < 2**63):
            raise DefinitionError(f"A time is seconds from the recording's start, and cannot be {seconds!r}.")
        return tick

    def _range(self, start: float, end: float) -> tuple[int, int]:
        if end < start:
            raise DefinitionError(f"end must not be before start, but {end!r} is before {start!r}.")
        return self._tick(start), self._tick(end)

    def _seconds(self, ticks: Any) -> Any:
        seconds = (ticks - self._zero) / SECOND
        return seconds if isinstance(ticks, np.ndarray) else float(seconds)

    def __repr__(self) -> str:
        return f"<LoadedSignal {self.name!r}, {self.kind}>"


def _kind_of(track: Track) -> SignalKind:
    if isinstance(track.series, PointsInTimeSeries):
        return "instants" if track.is_condition else "points"
    return "condition" if track.is_condition else "signal" if track.texts is None else "states"


def _owned(series: Any) -> Any:
    """Copy what is a part of a larger block of memory, which would otherwise stay, and not be counted."""

    def owned(array: NDArray[Any]) -> NDArray[Any]:
        block = array if array.base is None else array.base
        is_whole = isinstance(block, np.ndarray) and block.base is None and block.nbytes == array.nbytes
        return read_only(array if is_whole else array.copy())

    return None if series is None else series._map(owned)


def _as_flags(track: Track, zero: int, stop: int) -> SampleSeries:
    """Return a condition as 1 where it is true, 0 where it is false, and NaN between. Its true times may overlap."""
    true: Any = track.series
    all_time = SampleSeries([], [], []) if track.is_lacking else SampleSeries([zero], [stop], [1])
    false = all_time if track.false is None else track.false
    parts = [part for part in (false, true) if len(part)]
    if not parts:
        return true  # type: ignore[no-any-return]
    edges = np.sort(np.concatenate([times for part in parts for times in (part.tstarts, part.tends)]), kind="stable")
    starts = edges[np.append(True, edges[1:] > edges[:-1])]
    flags = np.full(len(starts), np.nan)
    for part in parts:
        lasting = part.tstarts < part.tends
        flags[locate(part.tstarts[lasting], part.tends[lasting], starts) >= 0] = part is true
        if part.tstarts[-1] == starts[-1]:  # A last reading, which has no length.
            flags[-1] = part is true
    return SampleSeries.trusted(starts, np.append(starts[1:], starts[-1]), flags, true.tick)


def _joined(states: Any) -> SampleSeries:
    """Join equal neighbours, so that each sample that is drawn is a change of state. A last reading stays."""
    same = touching(states.tstarts, states.tends) & repeating(states.values) & (states.tstarts < states.tends)
    first, last = runs(same)
    return SampleSeries.trusted(states.tstarts[first], states.tends[last], states.values[first], states.tick)


def _gaps_of(series: Any) -> Nanoseconds:
    """Return the starts and, below them, the ends."""
    if series is None:
        return np.empty((2, 0), np.int64)
    known = merged(series.tstarts, series.tends, series.tick, ~np.isnan(series.values))
    gaps = np.array([known.tends[:-1], known.tstarts[1:]], np.int64)
    return np.ascontiguousarray(gaps[:, gaps[0] < gaps[1]])


def _gaps_in(gaps: Nanoseconds, edges: Nanoseconds) -> Nanoseconds:
    bounds = np.unique(np.append(np.searchsorted(gaps[1], edges[0], "right"), np.searchsorted(gaps[0], edges)))
    return np.column_stack([gaps[0, bounds[:-1]], gaps[1, bounds[1:] - 1]])


def _weighted(part: SampleSeries, low: int, high: int) -> dict[str, Any]:
    cut = Segments(part, np.array([low]), np.array([high]))
    average, spread = float(mean(cut)[0]), float(std(cut)[0])
    figures = {"mean": average, "std": spread, "rms": math.hypot(average, spread), "integral": float(integral(cut)[0])}
    return {name: one for name, one in figures.items() if not math.isnan(one)} | {
        "duration": float(cut.time[0] / SECOND)
    }
