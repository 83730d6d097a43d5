"""National Instruments TDMS, as LabVIEW, DIAdem and FlexLogger write it."""

import logging
import struct
from collections.abc import Iterable, Iterator
from typing import IO, Any, NoReturn

from impulse.errors import IngestError, suggest
from impulse.ingestion.formats.clocks import NO_TIME, is_time_name, seconds_per
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.header_tags import add_header_tags
from impulse.ingestion.formats.tdms.axes import Axes, unit_of, values_of
from impulse.ingestion.formats.tdms.segments import TdmsSegments, timing_history
from impulse.ingestion.formats.tdms.texts import with_texts_in
from impulse.ingestion.reader import Channel, LogFile

# Up to here a file is read in one pass. A larger one is read a channel at a time, which is slower but bounded.
_WHOLE_FILE_BYTES = 128 * 2**20
_SCALES = {
    *("Add", "AdvancedAPI", "Linear", "Polynomial", "RTD"),
    *("Strain", "Subtract", "Table", "Thermistor", "Thermocouple"),
}
_NOTHING_LEFT = "It is cut short before its first reading. Copy it again."


class TdmsReader:
    name = "TDMS"

    def sniff(self, head: bytes) -> bool:
        return head.startswith(b"TDSm")

    def read(self, file: LogFile) -> Iterator[Channel]:
        require("nptdms", "tdms").log.log_manager.set_level(logging.ERROR)
        # An open file, since with a path npTDMS trusts an index file beside it, which may be stale.
        with with_texts_in(file.options.encoding, segments := TdmsSegments(file.path)) as stream:
            if not segments.size:
                raise IngestError(_NOTHING_LEFT)
            if not segments.is_whole:
                file.warn("It is cut short, so its last readings are missing.")
            try:
                yield from _channels(file, stream, segments)
            except IngestError:
                raise
            except (struct.error, ValueError, LookupError, ArithmeticError, MemoryError, RuntimeError) as error:
                raise IngestError("It is damaged: its segments cannot be read.") from error


def _channels(file: LogFile, stream: IO[bytes], segments: TdmsSegments) -> Iterator[Channel]:
    history, library = timing_history(stream), require("nptdms", "tdms").TdmsFile
    stream.seek(0)
    tdms = library.read(stream) if segments.size <= _WHOLE_FILE_BYTES else library.open(stream)
    add_header_tags(file, ((key, value) for key, value in tdms.properties.items() if not key.startswith("NI_")))
    groups = [group.channels() for group in tdms.groups()]
    channels = [channel for group in groups for channel in group]
    scales = {c.path: _scale((c.properties, tdms[c.group_name].properties, tdms.properties)) for c in channels}
    # For a scale that it lacks, npTDMS would hand over raw counts, be they values or times.
    readable = [[channel for channel in group if scales[channel.path] <= _SCALES] for group in groups]
    axes, has_readings = Axes(file, readable, history, segments.is_whole), False
    for channel in channels:
        if axes.is_axis(channel):
            continue
        if reason := _why_not_stored(channel, scales[channel.path]):
            file.skip(channel.name, reason)
        elif (axis := axes.of(channel)) is None:
            file.skip(channel.name, NO_TIME)
        else:
            count = len(axis.times)
            has_readings |= count > 0
            yield Channel(channel.name, axis, values_of(channel, count), unit_of(channel), channel.group_name)
    if not has_readings:
        _refuse(file, [channel.name for channel in channels], axes, segments.is_whole)


def _scale(levels: Iterable[dict[str, Any]]) -> set[str]:
    """Return the kinds of step in the scale that is still to be applied: the channel's, its group's or the file's."""
    for properties in levels:
        kinds = {value for key, value in properties.items() if key.endswith("]_Scale_Type")}
        if properties.get("NI_Scaling_Status") == "scaled":
            break
        if properties.get("NI_Number_Of_Scales", len(kinds)):
            return kinds
    return set()


def _why_not_stored(channel: Any, scale: set[str]) -> str | None:
    properties = channel.properties
    over = str(properties.get("wf_xunit_string", "")).strip()
    if len(channel) and channel.dtype.kind not in "biufO":
        return "neither real numbers nor text"
    if scale - _SCALES:
        return "a kind of scaling that is not supported"
    if over and "wf_increment" in properties and not seconds_per(over) and not is_time_name(over, None):
        return f"recorded over {over}, not time"
    return None


def _refuse(file: LogFile, names: list[str], axes: Axes, is_whole: bool) -> NoReturn:
    if NO_TIME in file.skipped:
        if (wanted := file.options.time_column) and not axes.clocks:
            raise IngestError(f"It has no channel {wanted!r} of times. {suggest(wanted, names)}")
        file.axis_from_rate(0)
    if not is_whole:
        raise IngestError(_NOTHING_LEFT)
    raise IngestError(" ".join(["It has no readings.", *(f"Not stored: {reason}." for reason in file.skipped)]))
