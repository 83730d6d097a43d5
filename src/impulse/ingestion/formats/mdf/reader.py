"""ASAM MDF 3 and 4, with measured signals or with raw CAN frames."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from impulse.errors import IngestError
from impulse.ingestion.formats.can.channels import can_channels
from impulse.ingestion.formats.clocks import NO_TIME, is_time_name, seconds_per
from impulse.ingestion.formats.header_tags import add_header_tags
from impulse.ingestion.formats.mdf.bus import frame_fields, read_frames
from impulse.ingestion.formats.mdf.conversions import ConversionError, TextTable
from impulse.ingestion.formats.mdf.layout import CUT_SHORT, Field, Group, MdfFile
from impulse.ingestion.formats.mdf.records import SIGNATURES, Columns, open_mdf, read_columns
from impulse.ingestion.formats.mdf.start import true_start
from impulse.ingestion.formats.several_clocks import agreed_axis, channel_clock
from impulse.ingestion.formats.time_names import unit_of_time
from impulse.ingestion.reader import Axis, Channel, LogFile

PART_READINGS = 2**23

_CANNOT_BE_STORED = {"array": "arrays", "bytes": "raw bytes", "other": "neither numbers nor text"}
_NO_DBC = "raw CAN frames (give --dbc)"


class MdfReader:
    name = "MDF"

    def sniff(self, head: bytes) -> bool:
        return head.startswith(SIGNATURES)

    def read(self, file: LogFile) -> Iterator[Channel]:
        with open_mdf(file.path, file.options.encoding) as recording:
            recording.start, has_readings = true_start(recording, file), False
            add_header_tags(file, recording.about.items())
            for channel in _channels(file, recording):
                has_readings |= len(channel.values) > 0
                yield channel
                del channel  # Or it would stay in memory while the next one is read.
            if any(group.is_cut_short for group in recording.groups):
                file.warn(CUT_SHORT)
            for sentence in recording.warnings:
                file.warn(sentence)
            if not has_readings:
                raise IngestError(_why_nothing(file))


def _channels(file: LogFile, recording: MdfFile) -> Iterator[Channel]:
    logs = []
    for index, group in enumerate(recording.groups):
        if fields := _signals(file, group):
            yield from _group_channels(file, recording, group, (group.leader or group).name or f"group {index}", fields)
        if (frames := frame_fields(group)) and group.count:
            if not file.options.dbc:
                file.skip(next(iter(frames.values())).root, _NO_DBC)
            elif clock := _clock(file, group):
                logs.append(read_frames(group, clock, _seconds_per_unit(file, clock)))
    if logs:
        yield from can_channels(file, logs, recording.start)


def _signals(file: LogFile, group: Group) -> list[Field]:
    """Return the channels that can be stored, and name the others in the summary."""
    frames, clock = set(frame_fields(group).values()), _clock(file, group)
    events = {field.name for field in group.fields if group.is_bus and field.kind == "structure"}
    fields = []
    for field in group.fields:
        if field is clock or field in frames or (field.is_master and _axis_kind(field) in ("time", "index")):
            continue
        if field.root in events:
            if field.name == field.root and group.count:
                file.skip(field.name, "bus events other than CAN data frames")
        elif field.kind in _CANNOT_BE_STORED:
            file.skip(field.name, _CANNOT_BE_STORED[field.kind])
        elif field.kind != "structure":
            fields.append(field)
    return fields


def _group_channels(
    file: LogFile, recording: MdfFile, group: Group, name: str, fields: list[Field]
) -> Iterator[Channel]:
    leader = group.leader or group
    clock = _clock(file, leader)
    if clock is None and file.options.sample_rate is None:
        over = _axis_kind(leader.master) if leader.master else None
        for field in fields:
            file.skip(field.name, f"recorded over {over}, with {NO_TIME}" if over else NO_TIME)
        return
    clocks = [clock] if clock else []
    with (
        read_columns(group, fields if group.leader else fields + clocks) as columns,
        read_columns(leader, clocks, range(group.count)) if group.leader else nullcontext(columns) as times,
    ):

        def axis(rows: slice) -> Axis:
            if clock is None:
                return file.axis_from_rate(group.count, recording.start)
            return _axis(file, recording, clock, times.part(rows))

        def channel(field: Field, rows: slice) -> Channel:
            return _channel(columns.part(rows), field, axis(rows), name)

        can_split = clock and all(field.is_numeric for field in fields)
        first, *rest = _parts(group.count, axis) if can_split else [slice(None)]
        shared = axis(first)
        for field in fields:
            try:
                yield replace(
                    _channel(columns.part(first), field, shared, name), rest=map(partial(channel, field), rest)
                )
            except ConversionError as error:
                file.warn(f"{field.name!r} is not stored: {error}.")


def _parts(count: int, axis: Callable[[slice], Axis]) -> list[slice]:
    """Cut a long group into parts that overlap by a reading, unless its times must be put in order as a whole."""

    def is_orderly(rows: slice) -> bool:
        steps = np.diff(axis(rows).times.astype(np.float64, copy=False))
        return bool(np.all((steps >= 0) & (steps < np.inf)) and np.mean(steps == 0) < 0.1)

    bounds = np.linspace(0, count - 1, -(-count // PART_READINGS) + 1).round().astype(int).tolist()
    parts = [slice(first, last + 1) for first, last in pairwise(bounds)]
    return parts if len(parts) > 1 and all(map(is_orderly, parts)) else [slice(None)]


def _axis(file: LogFile, recording: MdfFile, clock: Field, columns: Columns) -> Axis:
    times, factor = columns.numbers(clock), _seconds_per_unit(file, clock)
    if clock.measures != "time":
        return Axis(agreed_axis([channel_clock(clock.name, times, clock.unit, file)], file)[1].times, recording.start)
    return Axis(times if factor == 1 else np.multiply(times, factor, dtype=np.float64), recording.start)


def _channel(columns: Columns, field: Field, axis: Axis, group: str) -> Channel:
    values, invalid = columns.values(field), columns.invalid(field)
    lost = np.array([text is None for text in values], np.bool_) if values.dtype == object else None
    texts = field.convert.texts if isinstance(field.convert, TextTable) else None
    return Channel(field.name, axis, values, field.unit or None, group, invalid, absent=lost, texts=texts)


def _axis_kind(master: Field) -> str | None:
    # MDF 3 calls every master a time, so there only the unit shows a crank angle or a distance.
    unit = master.unit.casefold()
    if unit in ("deg", "rad", "grad", "m", "km") or unit.startswith("°"):
        return "distance" if unit.endswith("m") else "angle"
    return master.measures


def _clock(file: LogFile, group: Group) -> Field | None:
    """Return the channel with a group's times: its master, or one that the user, the file or its name points to."""
    if group.master and group.master.is_numeric and _axis_kind(group.master) == "time":
        return group.master
    if group.leader:
        return None
    numbers = [field for field in group.fields if field.is_numeric]
    candidates = (
        [field for field in numbers if field.name == file.options.time_column]
        or [field for field in numbers if not field.is_master and field.measures == "time"]
        or [field for field in numbers if not field.is_master and is_time_name(field.name, field.unit)]
    )
    return candidates[0] if candidates else None


def _seconds_per_unit(file: LogFile, clock: Field) -> float:
    stated = file.options.time_unit or unit_of_time(clock.name, clock.unit)
    return seconds_per(clock.unit if clock.measures == "time" else stated) or 1.0


def _why_nothing(file: LogFile) -> str:
    if CUT_SHORT in file.warnings:
        return "It is cut short or damaged before its first reading. Copy it again."
    if _NO_DBC in file.skipped:
        return "It holds raw CAN frames and no signals. Give the file that describes them with --dbc."
    if reason := next((reason for reason in file.skipped if reason.endswith(NO_TIME)), None):
        return f"Its channels are {reason}." if reason != NO_TIME else f"It has {reason}."
    causes = [*file.warnings, *file.notes, *(f"It holds {reason}." for reason in file.skipped)]
    return " ".join(["It has no readings that can be stored.", *causes[:3]])
