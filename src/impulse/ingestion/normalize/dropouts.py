"""Tells dropouts from a logger's own pace, by the steps around each pause."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.normalize.clock import SECOND, Mask, Rows, Times, some_rows, usual_step

_LONG = 10  # A pause lasts more than this many of the steps around it.
_EVEN = 1.5  # Steps that differ by less than this factor have the same rate.
_REACH = 64  # How many steps away a rate is looked for.
_STRETCH = 5  # The even steps that are steady logging in a channel whose other steps are not.
_FEW_STEPS = 30
_BLOCK = 1 << 20
_MOSTLY = 0.6


@dataclass(frozen=True)
class Dropouts:
    """The readings that a dropout follows, and how long each of them is held."""

    after: Rows
    held: Times


NO_DROPOUTS = Dropouts(np.empty(0, np.intp), np.empty(0, np.int64))


@dataclass(frozen=True)
class Pauses:
    """An axis's long steps. They are dropouts in a channel that a clock samples, but not in one logged on change."""

    long: Dropouts
    on_time: NDArray[np.float64] | None = (
        None  # For each, the share of readings on the beat. None if that is no matter.
    )
    few_steps: bool = False

    def dropouts(self, values: NDArray[Any]) -> Dropouts:
        if self.on_time is None or len(self.on_time) == 0:
            return self.long
        head = values[:_BLOCK]
        if np.any(head[1:] == head[:-1]):
            needed = _MOSTLY
        elif self.few_steps:
            needed = 0.8
        else:
            # A coarse signal that never repeats itself is polled and logged on change, unless it misses no beat.
            needed = 0.98 if 2 * len(np.unique(head)) < len(head) else _MOSTLY
        sure = self.on_time >= needed
        return Dropouts(self.long.after[sure], self.long.held[sure])


def find_pauses(times: Times, max_gap: float | None, rows: Rows | None = None) -> Pauses:
    """Return the steps over `max_gap` nanoseconds, or by default those over 1 s and over ten of the steps around them.

    `rows` are the channel's places on an axis that it shares with others, unless it has them all.
    """
    slow = _steps_over(times, SECOND if max_gap is None else max_gap, unless_even=max_gap is None)
    if len(slow) == 0:
        return Pauses(NO_DROPOUTS)
    steps = _Steps(times, slow, SECOND)
    if max_gap is not None:
        return Pauses(Dropouts(slow, np.minimum(steps.held(slow), int(max_gap))))
    long, on_time = steps.pauses()
    if rows is not None and len(long):
        # Counted in the rows of the others, a silence shows however unevenly those come.
        silent, in_step = _Steps(rows, long, _LONG).pauses()
        _, ours, theirs = np.intersect1d(long, silent, assume_unique=True, return_indices=True)
        on_time[ours] = np.maximum(on_time[ours], in_step[theirs])
    return Pauses(Dropouts(long, steps.held(long)), on_time, len(times) - len(long) <= _FEW_STEPS)


def _steps_over(times: Times, limit: float, unless_even: bool) -> Rows:
    found, shortest, longest = [NO_DROPOUTS.after], np.inf, 0
    for at in range(0, len(times) - 1, _BLOCK):
        steps = np.diff(times[at : at + _BLOCK + 1])
        shortest, longest = min(shortest, steps.min()), max(longest, steps.max())
        if longest > limit:
            found.append(np.flatnonzero(steps > limit) + at)
    return found[0] if unless_even and longest / _LONG <= shortest else np.concatenate(found)


class _Steps:
    """The forward steps near the slow ones, each with the logger's last rate before it and its next rate after it."""

    def __init__(self, times: Times, slow: Rows, floor: int) -> None:
        self._times, self._floor, self._usual = times, floor, usual_step(times)
        rows = _near(slow, len(times) - 1)
        steps = times[rows + 1] - times[rows]
        self._rows, self._steps = rows[steps > 0], steps[steps > 0].astype(np.float64)
        rates = _rates(self._steps, floor)
        # A logger that stutters has not changed its rate. Another is clearly apart, the more so if its steps vary.
        is_exact = np.append(False, _alike(self._steps[1:], self._steps[:-1], 1.1))
        self._rates = np.where(_alike(rates, self._usual, np.where(is_exact, 1.9, 2.5)), self._usual, rates)
        self._before, self._after = _carried_on(self._rates), _carried_on(self._rates[::-1])[::-1]

    def pauses(self) -> tuple[Rows, NDArray[np.float64]]:
        """Return the rows before long steps, and the share of readings on the beat; 0 for a logger's habit."""
        around = np.maximum(self._before, self._after)
        is_long = self._steps > np.maximum(self._floor, _LONG * np.where(around > 0, around, self._usual))
        if not is_long.any():
            return self._rows[:0], np.empty(0)
        at = np.flatnonzero(is_long)
        sides = at[:, None] + np.r_[-_STRETCH:-1, 1:_STRETCH]
        between_stretches = np.r_[False, _alike(self._steps[1:], self._steps[:-1]), False].take(sides + 1, mode="clip")
        on_time = np.maximum(self._share_on_time(), _MOSTLY * between_stretches.all(axis=1))
        return self._rows[at], np.where(self._is_habit()[at], 0, on_time)

    def held(self, rows: Rows) -> Times:
        """Return the usual step before each of these."""
        at = np.searchsorted(self._rows, rows)
        near = np.where(at > 0, self._before[at - 1], 0)
        near = np.where(near > 0, near, self._after[at])
        near = np.where(near > 0, near, self._usual)
        return np.minimum(near, self._steps[at]).astype(np.int64)

    def _is_habit(self) -> Mask:
        """A logger that often turns to one slow rate may keep it for a single step, or be cut short in that step."""
        steps, previous = self._steps, np.append(np.inf, self._steps[:-1])
        slows = steps > _LONG * previous
        turns = slows & (self._rates > 0)
        rate = _common(steps[turns])
        if not rate:
            return np.zeros(len(steps), np.bool_)
        at_rate = _alike(steps, rate, 1.05)
        ends_slow = steps > _LONG * self._after
        quick = self._rows - np.maximum.accumulate(np.append(-1, np.where(ends_slow, self._rows, -1)[:-1]))
        after_burst = np.abs(quick - (_common(quick[turns]) or np.inf)) <= 1
        result: Mask = at_rate | ((steps < rate) & (after_burst | _alike(previous, rate, 1.05)))
        return result & _alike(self._after, np.median(previous[turns]))

    def _share_on_time(self) -> float:
        """Return the share of steps that keep the main rate, or else a neighbour's. Pauses do not count."""
        at = some_rows(len(self._times) - 1)
        previous, own, following = np.diff(self._times.take(np.arange(-1, 3)[:, None] + at, mode="clip"), axis=0)
        shares = [0.0]
        for rates in ([self._usual], [previous, following]):
            counted = (own > 0) & np.any([own / _LONG <= rate for rate in rates], axis=0)
            if (count := np.count_nonzero(counted)) >= 2:
                tolerance = (0.25 if count < _FEW_STEPS else 0.5) / len(rates)
                on_time = np.any([np.abs(own - rate) <= tolerance * rate for rate in rates], axis=0)
                shares.append(np.count_nonzero(on_time & counted) / count)
        return max(shares)


def _near(rows: Rows, count: int) -> Rows:
    """Return the numbers below `count` that are within reach of the ascending `rows`."""
    stops = np.minimum(rows + _REACH, count)
    lengths = stops - np.maximum(rows - _REACH, np.append(0, stops[:-1]))
    result: Rows = np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)
    return result


def _rates(steps: NDArray[np.float64], floor: int) -> NDArray[np.float64]:
    """Return the usual step wherever the logger keeps a pace of its own, and 0 elsewhere.

    A pace is three even steps, two equal slow ones with at most one between them, or three that grow by degrees.
    """
    growth = steps[1:] / steps[:-1]
    paced = np.append(False, _in_run((growth > _EVEN) & (growth <= _LONG), 3))
    for apart in (1, 2):
        twins = _alike(steps[apart:], steps[:-apart], 1.25) & (steps[apart:] > floor)
        paced[apart:] |= twins
        paced[:-apart] |= twins
    rates = np.where(paced, steps, 0)
    first, second, third = steps[:-2], steps[1:-1], steps[2:]
    even = np.flatnonzero(_alike(first, second) & _alike(second, third))
    medians = np.clip(second, np.minimum(first, third), np.maximum(first, third))[even]
    for place in range(3):
        rates[even + place] = medians
    return rates


def _in_run(mask: Mask, length: int) -> Mask:
    runs = np.cumsum(~mask)
    result: Mask = mask & (np.bincount(runs, mask)[runs] >= length)
    return result


def _carried_on(rates: NDArray[np.float64]) -> NDArray[np.float64]:
    return rates[np.maximum.accumulate(np.where(rates > 0, np.arange(len(rates)), 0))]


def _common(numbers: NDArray[Any]) -> float:
    """Return the median if at least two numbers, and half of all, are like it; else 0."""
    middle = float(np.median(numbers)) if len(numbers) else 0
    return middle if np.count_nonzero(_alike(numbers, middle, 1.1)) >= max(2, len(numbers) / 2) else 0


def _alike(steps: NDArray[Any], others: Any, factor: Any = _EVEN) -> Mask:
    result: Mask = (steps <= factor * others) & (others <= factor * steps)
    return result
