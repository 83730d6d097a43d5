"""The times of TDMS channels: from waveform properties, from a channel of times, or from the user's sample rate."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.formats.clocks import is_time_name, seconds_per
from impulse.ingestion.formats.several_clocks import FileClock, agreed_axis, channel_clock
from impulse.ingestion.formats.tdms.segments import Timing
from impulse.ingestion.reader import Axis, LogFile

# LabVIEW counts from 1904, and writes a time near its zero for "not set".
_EARLIEST_START = np.datetime64("1905-01-01")

_Burst = tuple[np.datetime64 | None, float, float]


def unit_of(channel: Any) -> str | None:
    keys = ("unit_string", "NI_UnitDescription", "Unit", "unit", "Units", "units")
    return next((unit for unit in map(channel.properties.get, keys) if isinstance(unit, str) and unit.strip()), None)


def values_of(channel: Any, count: int) -> NDArray[Any]:
    # npTDMS would apply the scale of the group or file to a channel that says it is scaled already.
    is_scaled = channel.properties.get("NI_Scaling_Status") == "scaled"
    return np.asarray(channel.read_data(0, count, scaled=not is_scaled)) if count else np.empty(0)


class Axes:
    """Finds the time axis of each of npTDMS's channels in `groups`. `history` has their timing properties, by path."""

    def __init__(
        self, file: LogFile, groups: list[list[Any]], history: dict[str, list[tuple[int, Timing]]], is_whole: bool
    ) -> None:
        self._file, self._history, self._is_whole = file, history, is_whole
        self._order = {channel.path: place for group in groups for place, channel in enumerate(group)}
        self._latest: tuple[object, Axis] | None = None
        clocks = [list(filter(self._is_clock, group)) for group in groups]
        self.clocks = [clock for own in clocks for clock in own]
        self._clock_of = {
            channel.path: clock
            for group, own in zip(groups, clocks, strict=True)
            for channel in group
            if (clock := self._find_clock(channel, own)) is not None
        }
        self._used = {clock.path for path, clock in self._clock_of.items() if path != clock.path}

    def is_axis(self, channel: Any) -> bool:
        return channel.path in self._used

    def of(self, channel: Any) -> Axis | None:
        """Return a channel's axis, or None if it has none."""
        count, rate = len(channel), self._file.options.sample_rate
        if not count:
            return Axis(np.empty(0))
        if (clock := self._clock_of.get(channel.path)) is not None:
            if len(clock) < count and self._is_whole:
                self._file.warn(f"Readings after the last time in {clock.name!r} are left out.")
            count = min(len(clock), count)
            return self._shared((clock.path, count), lambda: self._from_clock(clock, count))
        if _is_timed(channel) or (channel.properties.get("wf_increment") == 1 and rate is None):
            if not _is_timed(channel):
                self._file.note("Its waveforms have LabVIEW's default step of 1 s. If it is wrong, give --sample-rate.")
            bursts = _bursts(self._history[channel.path], count)
            factor = seconds_per(str(channel.properties.get("wf_xunit_string", ""))) or 1.0
            return self._shared((bursts, count, factor), lambda: _from_bursts(bursts, count, factor))
        return None if rate is None else self._shared(count, lambda: self._file.axis_from_rate(count))

    def _is_chosen(self, channel: Any) -> bool:
        return self._file.options.time_column in (channel.name, f"{channel.group_name}/{channel.name}")

    def _is_clock(self, channel: Any) -> bool:
        if channel.dtype.kind not in "iuf":
            return bool(channel.dtype.kind == "M")
        if self._file.options.time_column:
            return self._is_chosen(channel)
        return is_time_name(channel.name, unit_of(channel))

    def _find_clock(self, channel: Any, own: list[Any]) -> Any:
        """Prefer the user's choice, then the waveform, then times that are as long: dated ones, the nearest before."""
        if chosen := list(filter(self._is_chosen, own)):
            return chosen[0]
        fitting = [clock for clock in own or self.clocks if len(clock) == len(channel)]
        if chosen := list(filter(self._is_chosen, fitting)):
            return chosen[0]
        if _is_timed(channel) or (not own and len(fitting) != 1):
            return None
        if not fitting:
            # A logger that stops between two writes leaves lengths that differ a little; another rate differs much.
            nearly = len(own) == 1 and (not self._is_whole or abs(len(own[0]) - len(channel)) <= len(channel) / 20)
            return own[0] if nearly else None
        fitting = [clock for clock in fitting if clock.dtype.kind == "M"] or fitting
        before = [clock for clock in fitting if self._order[clock.path] <= self._order[channel.path]]
        return before[-1] if before else fitting[0]

    def _from_clock(self, clock: Any, count: int) -> Axis:
        """Clocks that stand side by side check each other, and so do one of timestamps and one of numbers."""
        own = [other for other in self.clocks if other.group_name == clock.group_name and len(other) == len(clock)]
        side_by_side = self._order[own[-1].path] - self._order[own[0].path] == len(own) - 1
        are_rivals = side_by_side or sorted(other.dtype.kind == "M" for other in own) == [False, True]
        rivals = own if are_rivals and not self._file.options.time_column else [clock]
        return agreed_axis([self._read_clock(rival, count) for rival in rivals], self._file)[1]

    def _read_clock(self, channel: Any, count: int) -> FileClock:
        times = values_of(channel, count)
        if times.dtype.kind == "M":
            return FileClock(channel.name, Axis(np.where(times < _EARLIEST_START, np.datetime64("NaT", "us"), times)))
        clock = channel_clock(channel.name, times, unit_of(channel), self._file)
        return replace(clock, axis=Axis(clock.axis.times, _start(channel.properties)))

    def _shared(self, key: object, make: Callable[[], Axis]) -> Axis:
        if self._latest is None or self._latest[0] != key:
            self._latest = key, make()
        return self._latest[1]


def _is_timed(channel: Any) -> bool:
    # LabVIEW gives a step of 1 and no start to data that had no timing.
    step = channel.properties.get("wf_increment", 0)
    return bool(step > 0 and (step != 1 or _start(channel.properties) is not None))


def _start(properties: Timing) -> np.datetime64 | None:
    start: Any = properties.get("wf_start_time")
    if hasattr(start, "as_datetime64"):
        start = start.as_datetime64("us")
    return start if isinstance(start, np.datetime64) and start >= _EARLIEST_START else None


def _bursts(history: list[tuple[int, Timing]], count: int) -> dict[int, _Burst]:
    """Return the start, offset and step from each reading on at which they change."""
    current = {key: value for _, timing in reversed(history) for key, value in timing.items()}
    bursts: dict[int, _Burst] = {}
    for first, timing in history:
        current |= timing
        burst = _start(current), float(current.get("wf_start_offset", 0)), float(current["wf_increment"])
        if not bursts:
            bursts[0] = burst
        elif first < count and burst != next(reversed(bursts.values())):
            bursts[first] = burst
    return bursts


def _from_bursts(bursts: dict[int, _Burst], count: int, seconds_per_unit: float) -> Axis:
    origin, times = bursts[0][0], np.arange(count, dtype=np.float64)
    for (first, (start, offset, step)), stop in zip(bursts.items(), [*bursts, count][1:], strict=True):
        later = 0.0 if start is None or origin is None else (start - origin) / np.timedelta64(1, "s")
        part = times[first:stop]
        part -= first
        part *= step * seconds_per_unit
        part += later + offset * seconds_per_unit
    return Axis(times, origin)
