"""When a signal's readings were taken. Storage joins equal neighbours, so its samples alone do not tell.

## Readings and samples

A logger takes *readings*. Storage joins equal neighbours into one *sample*, and results do not depend on that: a signal
at 1 Hz that holds 100 for a minute and then reads 60 has the slope -40 for one second.

Only `sample_count`, `sample_rate`, `durations`, `unique_times`, the arrays that your function gets, and weights that
count once per piece go by samples. Call `readings()` first to have them go by readings.

A result of two channels has the readings of both, and one of `choose` also those of its condition. Unless they were
taken at the same times, its steps belong to no clock, so `derivative` asks for `over`. The samples are the readings in
a result of `resample`, `rolling_average` or `sparse`. So they are in a series that you build, unless your function
builds it on the samples of one of its arguments.

- Ingested data has its exact readings: `channels` keeps their times in `repeats` and `repeat_steps`, which are read
  only when needed. In RAW tables, the readings are the rows.
- In other RLE tables, and in containers stored in format 1, readings are taken to be one usual step apart. The step
  follows from `original_sample_count` or `sample_count` in `channel_metrics` if that exceeds the samples, and else from
  the shortest samples.
- So they are in a channel that was logged on change, which shows in coarse values that never repeat, with many lone
  long steps.

In the last two cases, a change takes place within the one step before it. If that would make up over 10,000,000
readings, and over 1,000 per sample, only those at either end of each constant stretch are made up.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from impulse.errors import DataError
from impulse.kernels._jit import Floats, Indices, Mask, Times
from impulse.kernels.readings import long_steps, unjoin
from impulse.series.arrays import distinct, is_float, later
from impulse.series.once import once

# Past both, only the readings at either end of a constant stretch are made up. Slopes and sums need no others.
_MANY_READINGS, _MANY_PER_SAMPLE = 10_000_000, 1_000
_TIMES = ("starts", "ends", "jumps")


class Beats(NamedTuple):
    """The times of the readings, sorted."""

    times: Times
    certain: Times | None = None  # If some are made up: those that are not.
    step: float = 0.0  # Then, the usual step.


class Unjoined(NamedTuple):
    """Samples taken apart into their readings."""

    bounds: Times  # The time of each, and one more: where the last ends.
    values: Floats
    breaks: Indices  # The last reading, and any that is not finite or that no finite one follows after one step.
    break_ends: Times


@dataclass(frozen=True, eq=False)
class Clock:
    """A reading at the start of each sample, and no others: the clock of a series that a user builds."""

    starts: Times

    @once
    def beats(self) -> Beats:
        return self._beats()

    def shifted(self, by: int | float) -> "Clock":
        return replace(self, **{name: later(times, by) for name, times in vars(self).items() if name in _TIMES})

    def unjoined(self, starts: Times, ends: Times, values: Floats) -> Unjoined | None:
        """Take these samples apart in one pass, if the clock has listed the readings of each."""
        return None

    def _beats(self) -> Beats:
        return Beats(self.starts)


@dataclass(frozen=True, eq=False)
class RawClock(Clock):
    """A row for each reading. If the logger wrote only changes, the readings between them are made up."""

    values: Floats

    def _beats(self) -> Beats:
        enough = max(3, (len(self.starts) - 1) / 50)
        if len(self.starts) <= 8 or long_steps(self.starts) < enough:
            return Beats(self.starts)
        values, steps = self.values[:-1], np.diff(self.starts)  # A logger may repeat the value when it stops.
        if (values[1:] == values[:-1]).any() or not (usual := float(np.median(steps))):
            return Beats(self.starts)
        alike = _alike(steps[1:], steps[:-1])
        held = (steps > 2 * usual) & ~np.append(alike, False) & ~np.append(False, alike)
        # Only a coarse signal can stay unchanged, and a missed beat or two shows nothing.
        if held.sum() < enough or 2 * len(np.unique(values)) > len(values):
            return Beats(self.starts)
        step = usual_length(steps)
        ends = np.append(self.starts[1:], self.starts[-1])
        return Beats(made_up(self.starts, ends, step), self.starts, step)


@dataclass(frozen=True, eq=False)
class LostClock(Clock):
    """Samples that do not say which readings they join. Those are taken to be one usual step apart."""

    ends: Times
    count: int = 0  # Of the readings, if the metadata gives it.

    def _beats(self) -> Beats:
        lengths = self.ends - self.starts
        if not lengths.any():
            return Beats(self.starts)
        step = float(lengths.sum()) / (self.count - 1) if self.count > len(lengths) else usual_length(lengths)
        times = made_up(self.starts, self.ends, step)
        if len(lengths) == 1 or times[-1] > self.starts[-1]:  # The encoder ended the last stretch at its last reading.
            times = np.append(times, self.ends[-1])
        return Beats(times, self.starts, step)


@dataclass(frozen=True, eq=False)
class StoredClock(Clock):
    """Samples as ingest writes them: each with the steps to its `repeats`, or with one step for all."""

    ends: Times
    values: Floats
    repeats: Indices
    first_steps: Indices
    step_counts: Indices
    steps: Times

    def shifted(self, by: int | float) -> Clock:
        if isinstance(by, float) or is_float(self.starts):  # Steps that are added after the shift round otherwise.
            return Clock(later(self.beats.times, by))
        return super().shifted(by)

    def unjoined(self, starts: Times, ends: Times, values: Floats) -> Unjoined | None:
        if not (self._added > self.repeats[-1] and same(starts, self.starts) and same(ends, self.ends)):
            return None
        return self._unjoined(values) if (self.steps > 0).all() else None

    def _beats(self) -> Beats:
        if not self._added and not self.repeats.any():
            return RawClock(self.starts, self.values).beats
        if not (self.steps >= 0).all() or (found := self._unjoined(np.empty(0))) is None:
            return LostClock(self.starts, self.ends).beats  # Someone has edited the rows, or rescaled their times.
        if self._added > min(self.repeats[-1], 1):
            return Beats(found.bounds[:-1])
        return RawClock(found.bounds[:-1], np.append(self.values, self.values[-1])).beats

    @once
    def _added(self) -> int:
        return int(self.repeats.sum())

    def _unjoined(self, values: Floats) -> Unjoined | None:
        count = len(self.starts) + max(self._added, 0)
        bounds, held = np.empty(count + 1, self.starts.dtype), np.empty(count if len(values) else 0)
        bounds[-1] = self.ends[-1]
        listed = self.repeats, self.first_steps, self.step_counts, self.steps.astype(bounds.dtype, copy=False)
        breaks, break_ends = unjoin(self.starts, self.ends, values, *listed, (bounds[:-1], held))
        return Unjoined(bounds, held, breaks, break_ends) if len(breaks) else None


class UnreadClock(Clock):
    """The steps are stored, but were not read, because nothing asked for them."""

    def _beats(self) -> Beats:
        raise DataError("The readings of this signal were not loaded. Let the entity's needs_readings() return True.")


@dataclass(frozen=True, eq=False)
class Switches(Clock):
    """The instants at which `choose` may change its branch, or a filled cut ends. They are readings too."""

    jumps: Times  # Those between two known values. Off the channels' clock, they leave the signal without one.


def usual_length(lengths: Times) -> float:
    """Return the step of a clock, given spans that each last one or more of its steps."""
    lengths = lengths[lengths > 0].astype(np.float64)
    step = np.quantile(lengths, 0.01, method="lower")
    for _ in range(2):  # Jitter makes the shortest ones too short.
        near = lengths[(lengths > step / 1.5) & (lengths < step * 1.5)]
        step = np.quantile(near, 0.5, method="lower")
    return float(near.mean())


def beats_between(clocks: Collection[Clock], start: float, end: float) -> tuple[Beats, bool]:
    """Return the readings of signals that were aligned over that time, and whether they are those of one clock."""
    beats, on_one_clock = _joint_beats([one.beats for one in clocks if not isinstance(one, Switches)], start, end)
    if switches := [one for one in clocks if isinstance(one, Switches)]:
        jumps = distinct(
            np.concatenate([beats.times, *(one.jumps[_within(one.jumps, start, end)] for one in switches)])
        )
        on_one_clock &= len(jumps) == len(distinct(beats.times))
        beats = beats._replace(times=distinct(np.concatenate([beats.times, *(one.starts for one in switches)])))
    return beats, on_one_clock


def _joint_beats(every: list[Beats], start: float, end: float) -> tuple[Beats, bool]:
    # A signal with no reading in that time is a constant there.
    active = [one for one in every if len(one.times[_within(one.times, start, end)])] or every[:1]
    if len(active) == 1 or all(np.array_equal(one.times, active[0].times) for one in active[1:]):
        return active[0], True
    times = distinct(np.concatenate([one.times for one in active]))
    counts = [len(one.times[_within(one.times, start, end)]) for one in active]
    if all(one.certain is None for one in active):
        inside = len(times[_within(times, start, end)])
        return Beats(times), inside == max(counts) and min(counts) >= 0.9 * inside
    # Made-up readings need not coincide, so it is the changes that must keep to one clock.
    changes = [one.times if one.certain is None else one.certain for one in active]
    certain, step = distinct(np.concatenate(changes)), min(one.step for one in active if one.step)
    gaps = np.diff(certain[_within(certain, start, end)])
    shortest = min(np.diff(one).astype(np.float64).min(initial=step / 4) for one in changes)
    if min(counts) < 0.75 * max(counts) or (gaps < shortest).any() or (gaps < 0.6 * step).sum() > len(gaps) / 4:
        return Beats(times, certain, step), False
    last = np.append(certain[1:], times[-1])
    return Beats(distinct(np.append(made_up(certain, last, step), times[-1])), certain, step), True


def same(a: Times, b: Times) -> bool:
    """Tell whether the times are equal. Views of one array need no comparing."""
    return a.dtype == b.dtype and len(a) == len(b) and (a.ctypes.data == b.ctypes.data or np.array_equal(a, b))


def _within(times: Times, start: float, end: float) -> slice:
    return slice(np.searchsorted(times, start, "right"), np.searchsorted(times, end))


def _alike(a: Times, b: Times) -> Mask:
    return np.asarray((a < 1.5 * b) & (b < 1.5 * a))


def made_up(starts: Times, ends: Times, step: float) -> Times:
    """Return the starts, and readings about `step` apart within each span."""
    lengths = (ends - starts).astype(np.float64)
    parts = np.maximum(np.rint(lengths / (step if is_float(starts) else max(step, 1))), 1)
    few = parts.sum() <= max(_MANY_READINGS, _MANY_PER_SAMPLE * len(starts))
    counts = (parts if few else np.minimum(parts, 3)).astype(np.int64)
    stops = np.cumsum(counts)
    places = (np.arange(stops[-1]) - np.repeat(stops - counts, counts)).astype(np.float64)
    places[stops - 1] = parts - 1
    offsets = places * np.repeat(lengths / parts, counts)
    return np.asarray(np.repeat(starts, counts) + (offsets if is_float(starts) else np.rint(offsets).astype(np.int64)))
