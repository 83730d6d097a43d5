"""Compares two clocks row by row: whether they agree, by what offset, and which of them jumps."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from impulse.ingestion.normalize.clock import (
    DAY,
    FURTHEST,
    SECOND,
    Mask,
    Rows,
    Times,
    TimesOfDay,
    has_full_dates,
    own_times,
    usual_step,
)
from impulse.ingestion.normalize.strays import fitting_rows
from impulse.ingestion.normalize.timeline import runs_backward
from impulse.ingestion.reader import Axis, LogFile
from impulse.time_units import FILE_UNITS

_DRIFT = 1e-3  # The share of the time by which two sound clocks may part.
_ZONE_STEP = 900 * SECOND
_UNIT_RATIOS = np.array([one / other for one, other in permutations(FILE_UNITS.values(), 2)])


@dataclass(frozen=True, eq=False)
class ClockTimes:
    """A clock's nanoseconds in each row, the rows in which they can be believed, and how often they change."""

    axis: Axis
    times: Times
    known: Mask
    is_dated: bool
    changes: int

    @classmethod
    def of(cls, axis: Axis, file: LogFile, in_utc: bool = False) -> "ClockTimes":
        found, kept = own_times(axis if in_utc else replace(axis, local=False), file)
        rows = np.arange(len(found)) if kept is None else np.flatnonzero(kept)
        if runs_backward(found):
            found, rows = found[::-1], rows[::-1]
        if (fitting := fitting_rows(found)) is not None:
            found, rows = found[fitting], rows[fitting]
        times, known = np.zeros(len(axis.times), np.int64), np.zeros(len(axis.times), np.bool_)
        times[rows], known[rows] = found, True
        return cls(axis, times, known, has_full_dates(axis, found), int(np.count_nonzero(found[1:] != found[:-1])))

    @property
    def first(self) -> int:
        return int(self.times[self.known.argmax()])

    @property
    def is_of_day(self) -> bool:
        return isinstance(self.axis, TimesOfDay)

    @property
    def has_day(self) -> bool:
        """Whether the rows or else the file name the day."""
        return self.is_dated or self.axis.times.dtype.kind == "M"

    @property
    def has_zone(self) -> bool:
        return self.has_day and not self.axis.local

    @property
    def is_counter(self) -> bool:
        return not self.has_day and not self.is_of_day


@dataclass(frozen=True)
class Agreement:
    """How a clock runs beside the main one. `offset` leads from its stamps to the main one's."""

    stamps: ClockTimes
    offset: int = 0
    jumps: bool = False
    main_jumps: bool = False
    main_leaps: bool = False  # Forward, which may as well be a pause that this clock did not count.


def compare(main: ClockTimes, other: ClockTimes) -> Agreement | None:
    """Return `None` if the clocks disagree in a way that no jump of either explains."""
    ours, theirs, ticks = _side_by_side(main, other)
    if len(ticks) == 0:
        return Agreement(other, jumps=True)
    offsets, steps, their_steps = ours[ticks] - theirs[ticks], np.diff(ours[ticks]), np.diff(theirs[ticks])
    step = usual_step(ours if main.changes <= other.changes else theirs)
    slips, allowed = steps - their_steps, step + SECOND
    breaks = np.abs(slips) > allowed + _DRIFT * np.abs(steps)
    if np.ptp(np.append(0, np.cumsum(slips * ~breaks))) > allowed + _DRIFT * np.abs(steps[~breaks]).sum():
        return None
    # In a short file, only the pace shows a wrong unit. The first step may be part of a coarse clock's.
    paces = [np.abs(each[1:][~breaks[1:]]).sum() for each in (steps, their_steps)]
    if len(steps) > 2 and max(paces) / 10 > min(paces):
        return None
    found = Agreement(other, _offset(offsets, breaks, step if len(ticks) < len(ours) else 0))
    if breaks.any():
        main_back, other_back = breaks & (steps < 0), breaks & (their_steps < 0)
        forward = breaks & ~main_back & ~other_back
        main_leaps, other_stands = _leaps_or_stands(ours, theirs, ticks, slips * forward)
        other_leaps, main_stands = _leaps_or_stands(theirs, ours, ticks, -slips * forward)
        main_jumps, other_jumps = main_back | main_leaps | main_stands, other_back | other_leaps | other_stands
        if np.any(breaks & ~main_jumps & ~other_jumps) or forward.mean() >= 0.5:
            return None
        found = Agreement(other, found.offset, bool(other_jumps.any()), bool(main_jumps.any()), bool(main_leaps.any()))
    return found if other.is_counter else _between_wall_clocks(main, found, offsets, allowed)


def compare_in_another_unit(main: ClockTimes, other: ClockTimes) -> Agreement | None:
    """Try the unit that brings a counter nearest to the main clock's pace."""
    ours, theirs, ticks = _side_by_side(main, other)
    ours, theirs = np.diff(ours[ticks]), np.diff(theirs[ticks])
    forward = (ours > 0) & (theirs > 0)
    if np.count_nonzero(forward) < 2:
        return None
    factor = _UNIT_RATIOS[np.abs(np.log(np.median(ours[forward] / theirs[forward]) / _UNIT_RATIOS)).argmin()]
    if np.abs(other.times).max() * factor > FURTHEST:
        return None
    return compare(main, replace(other, times=np.rint(other.times * factor).astype(np.int64)))


def _side_by_side(main: ClockTimes, other: ClockTimes) -> tuple[Times, Times, Rows]:
    """Return each clock's times in the rows that have both, and the places at which the coarser one moves on."""
    both = main.known & other.known
    ours, theirs = main.times[both], other.times[both]
    if runs_backward(ours):
        ours, theirs = ours[::-1], theirs[::-1]
    coarser = ours if main.changes <= other.changes else theirs
    return ours, theirs, np.flatnonzero(np.diff(coarser, prepend=coarser[:1] - 1))


def _leaps_or_stands(own: Times, others: Times, ticks: Rows, gains: Times) -> tuple[Mask, Mask]:
    """Where a clock gains on the other, tell whether it leaps while that runs on, or whether that one stands still."""
    longest, theirs = (np.maximum.reduceat(np.diff(times[: ticks[-1] + 1]), ticks[:-1]) for times in (own, others))
    beside = np.maximum(np.append(theirs[1:], 0), np.append(0, theirs[:-1]))
    runs_on = theirs <= np.maximum(10.0 * usual_step(others), 2.0 * beside)
    leaps = longest >= 0.9 * gains
    return (gains > 0) & leaps & runs_on, (gains > 0) & ~leaps


def _offset(offsets: Times, breaks: Mask, step: int) -> int:
    """Take the first stretch between jumps that is not brief. A coarse clock is most exact as it moves on."""
    bounds = np.flatnonzero(np.r_[True, breaks, True])
    lengths = np.diff(bounds) - 1
    at = np.argmax(10 * lengths >= lengths.max())
    first = offsets[bounds[at] : bounds[at + 1]][:10]
    return int(min(first.max(), first[0] + step))


def _between_wall_clocks(main: ClockTimes, found: Agreement, offsets: Times, allowed: int) -> Agreement | None:
    """They may differ by a zone. Beyond that, only a clock with a date and a zone can set another right."""
    other, zones = found.stamps, (found.offset + _ZONE_STEP // 2) // _ZONE_STEP * _ZONE_STEP
    if main.is_dated and other.is_dated and main.has_zone == other.has_zone and other.changes:
        zones *= not main.has_zone and abs(zones) < DAY
        return replace(found, offset=zones) if np.abs(offsets - zones).min() <= allowed else None
    return replace(found, offset=zones) if abs(found.offset - zones) <= min(allowed, 60 * SECOND) else found
