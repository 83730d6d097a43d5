"""The rows of the three MDF data sources, as Arrow batches."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.clocks import seconds_per
from impulse.ingestion.formats.mdf.conversions import ConversionError
from impulse.ingestion.formats.mdf.layout import CUT_SHORT, Field, Group, MdfFile
from impulse.ingestion.formats.mdf.records import Columns, batches, read_columns
from impulse.ingestion.normalize.clock import SECOND, epoch_times, nanoseconds
from impulse.ingestion.reader import Axis, LogFile
from impulse.ingestion.spark_mdf.options import Options
from impulse.ingestion.spark_mdf.shares import Part, Share, open_named, signals
from impulse.query.evaluation.samples import samples
from impulse.query.planning.encoding import Encoding
from impulse.series.ticks import Tick

Floats = NDArray[np.float64]

_BATCH_ROWS = 2**16
METADATA = pa.schema(
    {
        "file_uri": pa.string(),
        "channel_id": pa.int32(),
        "group_idx": pa.int32(),
        "channel_idx": pa.int32(),
        "channel_name": pa.string(),
        "unit": pa.string(),
        "header_datetime": pa.timestamp("us", "UTC"),
        "md_comment": pa.string(),
    }
)


def signals_schema(options: Options) -> pa.Schema:
    times = dict.fromkeys(("tstart", "tend") if options.run_length_encoding else ("time",), options.time_type)
    return pa.schema({"file_uri": pa.string(), "channel_id": pa.int32(), **times, "value": options.value_dtype})


def masters_schema(options: Options) -> pa.Schema:
    return pa.schema({"file_uri": pa.string(), "group_idx": pa.int32(), "timestamp": options.time_type})


def metadata_rows(share: Share, options: Options) -> Iterator[pa.RecordBatch]:
    with open_named(share.path) as recording:
        ids = channel_ids(recording)
        start = None if recording.start is None else int(np.array(recording.start, "M8[us]").astype(np.int64))
        rows = [
            (str(share.path), ids[field], group_idx, idx, field.name, field.unit or None, start, field.comment or None)
            for group_idx, group in enumerate(recording.groups)
            for idx, field in enumerate(group.fields)
            if field in ids
        ]
    yield pa.RecordBatch.from_pylist([dict(zip(METADATA.names, row, strict=True)) for row in rows], METADATA)


def masters_rows(share: Share, options: Options) -> Iterator[pa.RecordBatch]:
    with open_named(share.path) as recording:
        for part in share.parts:
            group = recording.groups[part.group]
            shift = _shift(share.path, recording, group) if options.absolute_time else 0.0
            for records in batches(group, _records(group, part)):
                yield from _batches(masters_schema(options), share, part.group, [_times(group, records) + shift])


def signals_rows(share: Share, options: Options) -> Iterator[pa.RecordBatch]:
    schema = signals_schema(options)
    with open_named(share.path) as recording:
        ids = channel_ids(recording)
        for part in share.parts:
            group = recording.groups[part.group]
            shift = _shift(share.path, recording, group) if options.absolute_time else 0.0
            fields, wanted = signals(group)[part.channels or slice(None)], _records(group, part)
            for records in [wanted] if options.run_length_encoding else batches(group, wanted):
                times = _times(group, records) + shift
                with read_columns(group, fields, records) as columns:
                    for field in fields:
                        values = _values(columns, field, options.value_dtype)
                        arrays = _runs(times, values) if options.run_length_encoding else [times, values]
                        yield from _batches(schema, share, ids[field], arrays)


def channel_ids(recording: MdfFile) -> Mapping[Field, int]:
    fields = (field for group in recording.groups for field in group.fields if not field.is_master)
    return {field: number for number, field in enumerate(fields)}


def _records(group: Group, part: Part) -> range:
    # A task has no way to warn the user, so readings that should be there and are not must stop it.
    if group.is_cut_short:
        raise IngestError(f"{CUT_SHORT} `impulse ingest` stores the rest.")
    return range(group.count) if part.records is None else part.records


def _times(group: Group, records: range) -> Floats:
    leader = group.leader or group
    if leader.master is None:
        return np.arange(records.start, records.stop, dtype=np.float64)
    with read_columns(leader, [leader.master], records) as columns:
        times: Floats = _values(columns, leader.master, "float64") * (seconds_per(leader.master.unit) or 1.0)
    return times


def _shift(path: Path, recording: MdfFile, group: Group) -> float:
    """Return the seconds that make a group's times epoch seconds: none if they already are."""
    first = np.nan_to_num(_times(group, range(group.count)[-1:]))
    absolute, _ = epoch_times(Axis(first, recording.start), LogFile(path))
    return int((absolute - nanoseconds(first)).sum()) / SECOND


def _values(columns: Columns, field: Field, dtype: str) -> NDArray[Any]:
    try:
        with np.errstate(over="ignore"):
            return columns.numbers(field).astype(dtype, copy=False)
    except ConversionError as error:
        raise IngestError(f"{field.name!r} cannot be read: {error}.") from None


def _runs(times: Floats, values: NDArray[Any]) -> list[NDArray[Any]]:
    """Encode as RAW silver is encoded, but end in a closing sample even if it equals the one before."""
    readings = {"timestamp": times, "value": values.astype(np.float64)}
    series = samples(readings, Encoding(float_axis=True, raw=True), Tick("s"), "The channel")
    starts, ends, held = series.tstarts, series.tends, series.values
    if len(starts) and starts[-1] < ends[-1]:
        return [np.append(starts, ends[-1]), np.append(ends, ends[-1]), np.append(held, held[-1])]
    return [starts, ends, held]


def _batches(schema: pa.Schema, share: Share, number: int, arrays: list[NDArray[Any]]) -> Iterator[pa.RecordBatch]:
    for first in range(0, len(arrays[0]), _BATCH_ROWS):
        columns = [pa.array(array[first : first + _BATCH_ROWS]) for array in arrays]
        constants = [pa.repeat(value, len(columns[0])) for value in (str(share.path), number)]
        yield pa.record_batch([*constants, *columns], schema.names).cast(schema, safe=False)
