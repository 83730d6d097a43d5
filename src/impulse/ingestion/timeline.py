"""Puts readings in order: backward steps, restarts and repeated stamps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.clock import SECOND, Times, epoch_times
from impulse.ingestion.reader import Axis, LogFile

_ENOUGH_STEPS = 20_000


@dataclass(frozen=True)
class Timeline:
    """Ascending times, and the file's row for each of them; `None` if those are all rows, in order."""

    times: Times
    rows: NDArray[np.intp] | None


def some_steps(times: Times) -> Times:
    """Return the forward steps between neighbours; of a long axis, a fair sample."""
    if len(times) <= _ENOUGH_STEPS:
        steps = np.diff(times)
    else:
        at = np.random.default_rng(0).integers(len(times) - 1, size=_ENOUGH_STEPS)
        steps = times[at + 1] - times[at]
    return steps[steps > 0]


def usual_step(times: Times) -> int:
    """Return the median forward step, or 0 if there is none."""
    steps = some_steps(times)
    middle = (len(steps) - 1) // 2
    return int(np.partition(steps, middle)[middle]) if len(steps) else 0


def timeline(axis: Axis, file: LogFile) -> Timeline:
    times, kept = epoch_times(axis, file)
    rows = None if kept is None else np.flatnonzero(kept)
    backward = np.count_nonzero(times[1:] < times[:-1])
    if not backward:
        return Timeline(times, rows)
    rows = np.arange(len(times)) if rows is None else rows
    if backward > 1 and backward > 4 * np.count_nonzero(times[1:] > times[:-1]):
        file.note("The rows run from the latest to the earliest.")
        times, rows = times[::-1], rows[::-1]
    times, rows = _without_wild_stamps(times, rows, file)
    times = continued(times, file)
    if np.any(times[1:] < times[:-1]):
        file.note("Time steps back a little in places; those readings are sorted.")
    order = np.argsort(times, kind="stable")
    return Timeline(times[order], rows[order])


def _without_wild_stamps(times: Times, rows: NDArray[np.intp], file: LogFile) -> tuple[Times, NDArray[np.intp]]:
    """Drop single readings far from both neighbours, such as a 0 among Unix times. They are no restart."""
    near = max(SECOND, 10 * usual_step(times))
    before, this, after = times[:-2], times[1:-1], times[2:]
    lone = (np.abs(this - before) > near) & (np.abs(this - after) > near) & (after > before) & (after - before <= near)
    wild = np.flatnonzero(lone & ((this < times[0]) | (this > times[-1]))) + 1
    if len(wild):
        file.warn("Single readings whose time is far outside the recording are left out.")
    return np.delete(times, wild), np.delete(rows, wild)


def continued(times: Times, file: LogFile) -> Times:
    """Move what follows each restart to one usual step after what came before it."""
    step = usual_step(times)
    at = np.flatnonzero(times[1:] < times[:-1]) + 1
    back = times[at - 1] - times[at]
    short_lap = (times[at] <= times[0]) & (back >= 10 * step)
    # One row out of place is no restart: the row after it goes on from where the axis was.
    late = times[np.minimum(at + 1, len(times) - 1)] > times[at - 1]
    early = (at > 1) & (times[at] > times[at - 2])
    at = at[((back >= SECOND) | short_lap) & ~late & ~early]
    if len(at) == 0:
        return times
    file.note("The time axis restarts; its parts are put one after another, in file order.")
    starts = np.append(0, at)
    shifts = np.maximum.reduceat(times, starts)[:-1] + step - np.minimum.reduceat(times, starts)[1:]
    moved: Times = times + np.repeat(np.append(0, np.cumsum(shifts)), np.diff(starts, append=len(times)))
    return moved


def spread(times: Times, file: LogFile) -> Times:
    """If most stamps repeat, share each step out evenly among the readings that have its stamp."""
    repeats = times[1:] == times[:-1]
    if 3 * np.count_nonzero(repeats) < len(times):
        return times
    firsts = np.flatnonzero(np.append(True, ~repeats))
    counts = np.diff(firsts, append=len(times))
    if len(firsts) < 2 or 2 * np.count_nonzero(counts > 1) <= len(firsts):
        return times
    file.note("Most stamps repeat, so readings that share one are spread evenly over the clock's step.")
    stamps = times[firsts]
    usual = usual_step(stamps)
    steps = np.diff(stamps, append=stamps[-1] + usual)
    steps[steps >= 2 * usual] = usual
    place = np.arange(len(times)) - np.repeat(firsts, counts)
    result: Times = times + np.rint(place * np.repeat(steps / counts, counts)).astype(np.int64)
    return result
