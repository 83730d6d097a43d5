"""Puts readings in order: backward steps, restarts and repeated stamps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.normalize.clock import (
    DAY,
    HOUR,
    SECOND,
    STRAYS,
    Mask,
    Rows,
    Times,
    as_text,
    has_full_dates,
    own_times,
    since_epoch,
    usual_step,
)
from impulse.ingestion.normalize.strays import fitting_rows
from impulse.ingestion.reader import Axis, LogFile


@dataclass(frozen=True)
class Timeline:
    """Ascending times, and the file's row for each of them; `None` if those are all rows, in order.

    Where dated parts of a file overlap, `parts` numbers the part of each time, in file order.
    """

    times: Times
    rows: Rows | None
    parts: Rows | None = None


def timeline(axis: Axis, file: LogFile) -> Timeline:
    times, kept = own_times(axis, file)
    rows, parts = None if kept is None else np.flatnonzero(kept), None

    def take(places: Rows) -> tuple[Times, Rows]:
        return times[places], places if rows is None else rows[places]

    if runs_backward(times):
        file.note("The rows run from the latest to the earliest.")
        times, rows = take(np.arange(len(times))[::-1])
    if (fitting := fitting_rows(times)) is not None:
        if 2 * len(fitting) < len(times):
            raise IngestError(
                f"Its clock was not set in most rows, and shows {as_text(int(times[fitting[0]]))} in the first of the "
                "others. Split the file where the clock jumps, or name another clock with --time-column."
            )
        file.warn(STRAYS)
        times, rows = take(fitting)
    if np.any(times[1:] < times[:-1]):
        if has_full_dates(axis, times):
            _check_summer_time(axis, times, file)
            parts = np.append(0, np.cumsum(times[1:] < times[:-1]))
        else:
            times = continued(times, file)
        if np.any(times[1:] < times[:-1]):
            file.note("Time steps back in places; those readings are sorted.")
        order = np.argsort(times, kind="stable")
        (times, rows), parts = take(order), None if parts is None else parts[order]
    return Timeline(since_epoch(times, axis, file), rows, parts)


def runs_backward(times: Times) -> bool:
    backward = np.count_nonzero(times[1:] < times[:-1])
    return bool(backward > 1 and backward > 4 * np.count_nonzero(times[1:] > times[:-1]))


def _check_summer_time(axis: Axis, times: Times, file: LogFile) -> None:
    """Sorting the two passes of a repeated hour would shuffle them. Summer time ends in the night to a Sunday."""
    if not axis.local or file.options.tz != "UTC":
        return
    at, step = np.flatnonzero(times[1:] < times[:-1]), usual_step(times)
    after, into_week = times[at + 1], (times[at + 1] - 3 * DAY + HOUR) % (7 * DAY)
    by_an_hour = np.abs(times[at] + step - after - HOUR) <= step + SECOND
    if len(again := after[by_an_hour & (into_week < 5 * HOUR) & (after % HOUR <= step + SECOND)]):
        raise IngestError(
            f"Its clock goes back an hour to {as_text(int(again[0]))[:19]}, as at the end of summer time. "
            "Give its zone with --tz, such as Europe/Berlin, or --tz +00:00 if it is UTC after all."
        )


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


def repeated(
    times: Times, parts: Rows, values: NDArray[Any], absent: Mask | None, file: LogFile, what: str = "Parts of the file"
) -> Mask:
    """Return `absent`, with the readings that an earlier part of the file has too, at the same time and value."""
    absent = np.zeros(len(times), np.bool_) if absent is None else absent.copy()
    same = times[1:] == times[:-1]
    at = np.flatnonzero((np.append(same, False) | np.append(False, same)) & ~absent)
    is_text = values.dtype.kind in "UOT"
    cells = pl.Series(values[at].tolist(), dtype=pl.String) if is_text else values[at].astype(np.float64)
    shared, part = pl.DataFrame({"time": times[at], "part": parts[at], "value": cells}), pl.col("part")
    again, later = shared.select(again=part > part.min().over("time", "value"), later=part > part.min().over("time"))
    if again.any():
        file.note(f"{what} overlap; readings that are there twice count once.")
    if (later & ~again).any():
        file.note(f"{what} have different values for the same time; the later one holds.")
    absent[at] = again.to_numpy()
    return absent


def is_coarse(times: Times, parts: Rows | None = None) -> bool:
    """Tell whether most stamps repeat, other than because parts of the file overlap."""
    repeats = times[1:] == times[:-1]
    if parts is not None:
        repeats &= parts[1:] == parts[:-1]
    if 3 * np.count_nonzero(repeats) < len(times):
        return False
    counts = np.diff(np.flatnonzero(np.r_[True, ~repeats, True]))
    return bool(2 * np.count_nonzero(counts > 1) > len(counts))


def spread(times: Times, file: LogFile) -> Times:
    """Share each step of a coarse clock out evenly among the readings that have its stamp."""
    firsts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    if len(firsts) < 2:
        return times
    file.note("Most stamps repeat, so readings that share one are spread evenly over the clock's step.")
    stamps, counts = times[firsts], np.diff(firsts, append=len(times))
    usual = usual_step(stamps)
    steps = np.diff(stamps, append=stamps[-1] + usual)
    steps[steps >= 2 * usual] = usual
    place = np.arange(len(times)) - np.repeat(firsts, counts)
    result: Times = times + np.rint(place * np.repeat(steps / counts, counts)).astype(np.int64)
    return result
