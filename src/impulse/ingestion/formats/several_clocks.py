"""Where rows have several clocks, the finest even one is the axis, and the absolute one dates it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.clock_pairs import Agreement, ClockTimes, compare, compare_in_another_unit
from impulse.ingestion.formats.clocks import GPS_EPOCH, UnclearUnitError, counted_times, from_gps
from impulse.ingestion.formats.time_names import unit_of_time
from impulse.ingestion.normalize.clock import DAY, HOUR, SECOND, Times, usual_step
from impulse.ingestion.reader import Axis, LogFile

_YEAR_2001 = 978_307_200 * SECOND


@dataclass(eq=False)
class FileClock:
    """A column or channel of times, with NaT in the rows that have none.

    One that is not `binding`, such as "Run time", may be something else, and is passed over if it disagrees. If
    its unit is a guess, `doubt` is the refusal for the case that no other clock bears it out.
    """

    name: str
    axis: Axis
    binding: bool = True
    doubt: IngestError | None = None


def channel_clock(name: str, numbers: NDArray[Any], unit: str | None, file: LogFile) -> FileClock:
    """Return the clock in an ordinary channel of a binary log."""
    try:
        return FileClock(
            name, Axis(counted_times(numbers, name, file.options.time_unit or unit_of_time(name, unit), file))
        )
    except UnclearUnitError as doubt:
        if doubt.guess == "excel":
            raise
        return FileClock(name, Axis(counted_times(numbers, name, doubt.guess, file)), doubt=doubt)


def agreed_axis(
    clocks: Sequence[FileClock], file: LogFile, chosen: FileClock | None = None
) -> tuple[FileClock, Axis, FileClock]:
    """Return the clock that is the axis, that axis, and the clock that dates it. `chosen` is the user's axis."""
    if len(clocks) == 1 and not clocks[0].doubt:
        return clocks[0], clocks[0].axis, clocks[0]
    stamps = _corrected(clocks, file)
    main, *others = sorted(clocks, key=lambda clock: _authority(clock, stamps[clock]), reverse=True)
    if main.doubt:
        raise main.doubt
    if main.axis.local:  # Or the end of summer time would look like a jump.
        stamps |= {clock: ClockTimes.of(own.axis, file, in_utc=True) for clock, own in stamps.items() if own.axis.local}
    fit = {main: Agreement(stamps[main])}
    fit |= {clock: found for clock in others if (found := _checked(main, clock, stamps, chosen, file))}
    best = chosen or _best(main, fit)
    if not chosen and (best is not main or any(clock.binding for clock in others)):
        file.note(f"Of several time columns, {best.name!r} is the axis (--time-column).")
    if best is main or best not in fit:
        return best, stamps[best].axis, best
    if fit[best].main_jumps:
        remedy = "" if chosen else f' If that was a pause, give --time-column "{main.name}".'
        file.note(f"{main.name!r} jumps while {best.name!r} runs on.{remedy}")
    if fit[best].stamps is not stamps[best]:
        file.note(f"{main.name!r} shows the unit of {best.name!r}.")
    return best, _dated_axis(fit[best], main.name, stamps[main], file), main


def _corrected(clocks: Sequence[FileClock], file: LogFile) -> dict[FileClock, ClockTimes]:
    """Settle what a clock cannot tell by itself: its epoch, the days that it misses, and a guess at its spelling."""
    stamps = {clock: ClockTimes.of(clock.axis, file) for clock in clocks}
    for clock in clocks:
        for witness in (stamps[other] for other in clocks if other is not clock and not other.doubt):
            own = stamps[clock]
            shift = _lost_days(own, witness) if own.is_of_day else _other_epoch(own, witness)
            if np.any(shift):
                stamps[clock] = ClockTimes.of(replace(own.axis, times=own.axis.times + shift.view("m8[ns]")), file)
            if clock.doubt and not own.is_counter and min(own.changes, witness.changes) > 1 and compare(witness, own):
                clock.doubt = None
    return stamps


def _other_epoch(own: ClockTimes, witness: ClockTimes) -> Times:
    """Numbers do not show whether they are Unix or GPS time, but a date beside them does, or else the later of two."""
    ahead = witness.first - own.first
    is_doubtful = own.is_dated and witness.is_dated and own.axis.times.dtype.kind == "m"
    if not is_doubtful or abs(abs(ahead) - GPS_EPOCH) > DAY or (ahead < 0 and witness.axis.times.dtype.kind == "m"):
        return np.zeros(1, np.int64)
    gps = np.array([min(own.first, witness.first)])
    return np.asarray(np.sign(ahead) * (from_gps(gps) - gps))


def _lost_days(own: ClockTimes, witness: ClockTimes) -> Times:
    """Return for each row the whole days that a time of day has missed."""
    both = np.flatnonzero(own.known & witness.known)
    behind = witness.times[both] - own.times[both]
    behind -= behind[:1]
    lost = (behind + DAY // 2) // DAY * DAY
    if witness.is_of_day or not lost.any() or np.abs(behind - lost).max() > HOUR or np.any(np.diff(lost) < 0):
        return np.zeros(1, np.int64)
    return np.asarray(lost.take(np.cumsum(own.known & witness.known) - 1, mode="clip"))


def _authority(clock: FileClock, stamps: ClockTimes) -> tuple[bool, ...]:
    absolute = stamps.has_day, stamps.has_day and stamps.changes > 0, stamps.is_dated, stamps.has_zone
    return not clock.doubt, clock.binding, *absolute, stamps.is_of_day, "gps" not in clock.name.lower()


def _checked(
    main: FileClock, clock: FileClock, stamps: dict[FileClock, ClockTimes], chosen: FileClock | None, file: LogFile
) -> Agreement | None:
    """Return how a clock agrees, if it may be the axis. Refuses the file if nothing settles a disagreement."""
    ours, theirs = stamps[main], stamps[clock]
    found = compare(ours, theirs)
    # Of two counters that each name a unit, either may have the wrong one.
    may_be_misread = theirs.is_counter and (clock.doubt or not ours.is_counter)
    if found is None and may_be_misread and not (clock.binding and file.options.time_unit):
        found = compare_in_another_unit(ours, theirs)
    if clock.doubt and (found is None or ours.changes < 2):
        if clock is chosen or (clock.binding and not chosen and 0.9 * theirs.changes > ours.changes):
            raise clock.doubt
        return None
    if clock is chosen and found is None and not theirs.has_day:
        first = (ours.known & theirs.known).argmax()
        return Agreement(theirs, int(ours.times[first] - theirs.times[first]))
    if found is None and clock.binding and not chosen:
        raise IngestError(
            f"Its clocks {main.name!r} and {clock.name!r} disagree. Name the right one with --time-column."
        )
    if found and not clock.binding and (found.main_leaps or theirs.changes < 0.9 * ours.changes or ours.changes < 3):
        return None
    return found


def _best(main: FileClock, fit: dict[FileClock, Agreement]) -> FileClock:
    enough = 0.9 * np.count_nonzero(fit[main].stamps.known)
    even = {clock: own.stamps for clock, own in fit.items() if not own.jumps and own.stamps.known.sum() >= enough}
    if any(fit[clock].main_jumps for clock in even):
        del even[main]
    finest = max(stamps.changes for stamps in even.values())
    return max(
        (clock for clock in even if even[clock].changes >= 0.9 * finest), key=lambda clock: _fineness(even[clock])
    )


def _fineness(stamps: ClockTimes) -> tuple[bool, int, int]:
    """Of clocks that tell the rows apart, prefer one with parts of a second, then the steadier, then the fuller."""
    times = stamps.times[stamps.known][:10_000]
    wobble = np.minimum(np.abs(np.diff(times, 2)), usual_step(times)).sum() / len(times)
    # Only a clear difference counts, and none below a millisecond.
    return bool(np.any(times % SECOND)), -round(math.log(max(wobble, 1e6), 4)), int(stamps.known.sum())


def _dated_axis(found: Agreement, main_name: str, main: ClockTimes, file: LogFile) -> Axis:
    own = found.stamps
    start = own.axis.start or (file.start_in_name() if main.first < _YEAR_2001 else None)
    start_has_zone = start is not None and not (isinstance(start, datetime) and start.tzinfo is None)
    # The file's start is better than a stamp that never changes, was never set, or lacks the zone.
    is_better = main.changes > 0 and main.first >= _YEAR_2001 and (main.has_zone or not start_has_zone)
    if main.has_day and (start is None or is_better):
        if not own.has_day:
            file.note(f"{main_name!r} dates the axis.")
        axis = Axis((own.times + found.offset).view("datetime64[ns]"))
    else:
        axis = replace(own.axis, times=own.times.view("M8[ns]" if own.axis.times.dtype.kind == "M" else "m8[ns]"))
    axis.times[~own.known] = "NaT"
    return axis
