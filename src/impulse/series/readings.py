"""A signal reading by reading, and the slopes and the rate that follow from that."""

from typing import Any, NamedTuple

import numpy as np

from impulse.errors import DefinitionError
from impulse.kernels import align
from impulse.kernels._jit import Floats, Indices, Mask, Times, read_only
from impulse.kernels.even import finite_stretches
from impulse.kernels.readings import spread
from impulse.series.arrays import distinct, is_float
from impulse.series.clocks import Unjoined, beats_between, same
from impulse.series.origin import Origin

_STEADY_SHARE = 0.9


class Taken(NamedTuple):
    """One sample for each reading, and when that was taken: at its start, unless a cut has moved the start."""

    times: Times
    starts: Times
    ends: Times
    values: Floats


class Readings:
    """The samples of a signal, cut at each of its readings."""

    def __init__(self, starts: Times, ends: Times, values: Floats, origin: Origin) -> None:
        self.starts, self.ends, self.values = starts, ends, values
        self.times, self.on_one_clock = starts, True
        self._breaks: Indices | None = None  # Known if each reading is one sample, and starts it.
        if not len(starts):
            return
        is_reading = ends[-1] in origin.joined_ends
        if len(origin.clocks) == 1 and self._take(next(iter(origin.clocks)).unjoined(starts, ends, values), is_reading):
            return
        beats, self.on_one_clock = beats_between(origin.clocks, starts[0], ends[-1])
        times = beats.times.astype(starts.dtype, copy=False)
        is_reading = is_reading or (beats.certain is not None and times[-1] == ends[-1])
        if len(times) > len(starts) and self._take(_spread(times, starts, ends, values), is_reading):
            return
        if is_reading and starts[-1] < ends[-1]:
            starts, ends, values = closed(starts, ends, values)
        if same(times, starts):
            self.starts, self.ends, self.values, self.times = starts, ends, values, starts
        elif _changes_only_at(times, starts, ends, values):  # Otherwise a user has moved its samples.
            inside = distinct(times[(times > starts[0]) & (times < ends[-1])])
            cells = np.concatenate([starts[:1], inside, ends[-1:]])
            bounds = cells, np.append(cells[1:], cells[-1])
            self.starts, self.ends, self.values, _ = align.pieces(starts, ends, values, *bounds, np.zeros(len(cells)))
            self.times = times

    def _take(self, found: Unjoined | None, ends_at_reading: bool) -> bool:
        """Take the short way of a channel as it is stored, unless readings are tied or the last is in doubt."""
        if found is None:
            return False
        bounds = found.bounds if self.starts.flags.writeable else read_only(found.bounds)  # Results then share them.
        times, ends, is_instant = bounds[:-1], bounds[1:], bounds[found.breaks] == found.break_ends
        if is_instant[:-1].any() or is_instant[-1] != (ends_at_reading or self.starts[-1] == self.ends[-1]):
            return False
        if (ends[found.breaks] != found.break_ends).any():
            ends = ends.copy()
            ends[found.breaks] = found.break_ends
            ends.flags.writeable = bounds.flags.writeable
        self.times, self.starts, self.ends, self.values, self._breaks = times, times, ends, found.values, found.breaks
        return True

    def taken(self) -> Taken:
        """Join the pieces of a reading that was cut. Of several readings at one instant, the last counts."""
        taken = Taken(self._began(), self.starts, self.ends, self.values)
        if self._breaks is not None or not (again := taken.times[1:] == taken.times[:-1]).any():
            return taken
        first, last = runs(np.append(False, again) & self.touching())
        return Taken(taken.times[first], self.starts[first], self.ends[last], self.values[last])

    def stretches(self, taken: Taken) -> tuple[Indices, Indices]:
        """Return the first of each run of finite readings with no gap, and the one after its last."""
        if self._breaks is None:
            return finite_stretches(taken.starts, taken.ends, taken.values)
        stops = self._breaks + 1
        firsts = np.append(0, stops[:-1])
        finite = np.isfinite(self.values[firsts])
        return firsts[finite], stops[finite]

    def touching(self) -> Mask:
        return touching(self.starts, self.ends)

    def slopes(self, unit: float) -> Floats:
        """Return the change per `unit` ticks from each reading to the next; 0 before a gap and at the end."""
        if not self.on_one_clock:
            raise DefinitionError(
                "This signal combines channels that were not read at the same times, so it has no slope from one "
                'reading to the next. Give a window, as in derivative(over="1s"), or take each channel\'s derivative.'
            )
        steps, following, sloped = self._steps()
        slopes = np.zeros(len(steps))
        with np.errstate(all="ignore"):
            return np.divide(self.values[following] - self.values, steps / unit, out=slopes, where=sloped)

    def slopes_over(self, window: float) -> Floats:
        """Return the change per tick over a window around each reading; NaN if that reaches unknown time."""
        if not len(self.starts):
            return np.empty(0)
        times, taken = ((column - self.starts[0]).astype(np.float64) for column in (self.starts, self._began()))
        valid = ~np.isnan(self.values)
        first, last = runs(self.touching() & valid & np.roll(valid, 1))
        earliest, latest = (np.repeat(bound, last - first + 1) for bound in (times[first], taken[last]))
        before, after, slack = times - window / 2, times + window / 2, window * 1e-9 + noise(self.starts)
        known = valid & (before >= earliest - slack) & (after <= latest + slack)
        if not known.any():
            return np.full(len(times), np.nan)
        with np.errstate(all="ignore"):
            low, high = (
                np.interp(at.clip(earliest, latest), taken[valid], self.values[valid]) for at in (before, after)
            )
            return np.where(known, (high - low) / window, np.nan)

    def rate(self, second: float) -> float:
        """Return the usual readings per second, given a second in ticks; NaN if the rate is not steady."""
        steps = self._whole_steps().astype(np.float64)
        if not len(steps) or not self.on_one_clock:
            return np.nan
        median = np.median(steps)
        usual = steps[np.abs(steps - median) <= median / 2]
        if len(usual) < _STEADY_SHARE * len(steps) or usual.sum() < _STEADY_SHARE * steps.sum():
            return np.nan
        rate = float(second * len(usual) / usual.sum())
        rounding = rate / usual.sum() if second > 1e4 * rate else 0  # Of the first and the last stamp, to whole ticks.
        return round(rate) if abs(rate - round(rate)) <= max(rounding, rate * 1e-12) else rate

    def _whole_steps(self) -> Times:
        if self.times is not self.starts:
            steps, _, whole = self._steps()
            return steps[whole]
        steps = np.diff(self.starts)
        return steps[self.touching()[1:] & (steps > 0)]

    def _began(self) -> Times:
        """Return per sample the time of its reading. A sample that was cut is only a part of its step."""
        if self.times is self.starts:
            return self.starts
        at = np.searchsorted(self.times, self.starts, side="right")
        return np.where(at > 0, self.times[at - 1], self.starts)

    def _steps(self) -> tuple[Times, Indices, Mask]:
        """Return per sample the step that it is part of, the sample at the end of that, and whether it has both."""
        began, ended = self._began(), self.ends
        if self.times is not self.starts:
            at = np.searchsorted(self.times, self.starts, side="right")
            ended = np.where(at < len(self.times), self.times[np.minimum(at, len(self.times) - 1)], self.ends)
        # Of several readings at one instant, the last is the one that holds.
        following = np.searchsorted(self.starts, ended, side="right") - 1
        blocks = np.cumsum(~self.touching())
        reached = (self.ends > self.starts) & (self.starts[following] == ended) & (blocks[following] == blocks)
        return ended - began, following, reached


def noise(times: Times) -> float:
    """Return how far rounding may have moved a difference of such times."""
    return 2 * float(np.spacing(max(abs(times[0]), abs(times[-1])))) if len(times) and is_float(times) else 0.0


def closed(starts: Times, ends: Times, values: Floats) -> tuple[Times, Times, Floats]:
    """Repeat the last value in a closing sample."""
    return np.append(starts, ends[-1]), np.append(ends, ends[-1]), np.append(values, values[-1])


def touching(starts: Times, ends: Times) -> Mask:
    """Tell for each sample whether it starts where the previous one ends."""
    mask = np.zeros(len(starts), bool)
    mask[1:] = starts[1:] == ends[:-1]
    return mask


def repeating(values: Floats) -> Mask:
    """Tell for each value whether it equals the previous one. NaN equals NaN here."""
    mask, missing = np.zeros(len(values), bool), np.isnan(values)
    mask[1:] = (values[1:] == values[:-1]) | (missing[1:] & missing[:-1])
    return mask


def runs(continues: Mask) -> tuple[Indices, Indices]:
    """Return the first and last index of each run, given which members continue the one before."""
    first = np.flatnonzero(~continues)
    return first, np.append(first, len(continues))[1:] - 1


def _spread(times: Times, starts: Times, ends: Times, values: Floats) -> Unjoined | None:
    if times[0] != starts[0] or times[-1] > ends[-1]:
        return None
    held = np.empty(len(times))
    breaks, break_ends = spread(times, starts, ends, values, (held,))
    return Unjoined(np.append(times, ends[-1]), held, breaks, break_ends) if len(breaks) else None


def _changes_only_at(times: Times, starts: Times, ends: Times, values: Floats) -> Any:
    changes = starts[touching(starts, ends) & ~repeating(values)]
    return len(times) and (times[np.minimum(np.searchsorted(times, changes), len(times) - 1)] == changes).all()
