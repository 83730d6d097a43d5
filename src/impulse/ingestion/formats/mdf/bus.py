"""The CAN frames in an MDF file, laid out as the ASAM bus logging standard says."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import Bytes
from impulse.ingestion.formats.can.frames import SIZE_BY_DLC, CanFrames, Payloads
from impulse.ingestion.formats.can.messages import EXTENDED
from impulse.ingestion.formats.mdf.layout import Field, Group
from impulse.ingestion.formats.mdf.records import Columns, batches, read_columns

CAN_FRAME = "CAN_DataFrame"

_NUMBERS = ("ID", "IDE", "BusChannel", "DLC", "DataLength")


def frame_fields(group: Group) -> dict[str, Field]:
    """Return the parts of a group's CAN frames by their short names; nothing if it holds none."""
    return {
        field.name.removeprefix(f"{CAN_FRAME}."): field
        for field in group.fields
        if field.root.partition(".")[0] == CAN_FRAME
    }


def read_frames(group: Group, times: Field, seconds_per_unit: float) -> Iterator[CanFrames]:
    """Yield a group's frames, as many at a time as fit in memory."""
    parts = frame_fields(group)
    numbers = [parts[name] for name in _NUMBERS if name in parts]
    if "ID" not in parts or "DataBytes" not in parts or not all(field.is_numeric for field in numbers):
        raise IngestError("Its CAN frames lack their ID or DataBytes, or are not laid out as the standard says.")
    for records in batches(group, range(group.count)):
        with read_columns(group, (), records) as columns:
            yield _frames(columns, parts, columns.numbers(times).astype(np.float64) * seconds_per_unit)


def _frames(columns: Columns, parts: dict[str, Field], times: NDArray[np.float64]) -> CanFrames:
    def part(name: str) -> NDArray[np.int64]:
        return columns.values(parts[name]).astype(np.int64) if name in parts else np.zeros(len(times), np.int64)

    data, lengths = _payloads(columns, parts["DataBytes"])
    if "DataLength" in parts:
        lengths = np.minimum(lengths, part("DataLength"))
    elif "DLC" in parts:
        lengths = np.minimum(lengths, np.take(SIZE_BY_DLC, part("DLC") & 15))
    for name in ("ID", "DataBytes"):
        if (invalid := columns.invalid(parts[name])) is not None:
            lengths[invalid] = 0
    # Loggers mark a 29-bit id in IDE, in its top bit, or not at all.
    identifiers = part("ID") & (EXTENDED | 0x1FFFFFFF)
    identifiers[(part("IDE") != 0) | (identifiers > 0x7FF)] |= EXTENDED
    return CanFrames(part("BusChannel"), identifiers, Payloads(times, lengths.clip(0).astype(np.uint16), data))


def _payloads(columns: Columns, field: Field) -> tuple[Bytes, NDArray[np.int64]]:
    if field.pool is None:
        return columns.bytes(field), columns.sizes(field)
    batch = list(columns.pooled(field, field.pool))
    lengths = np.concatenate([items.lengths for items in batch]).clip(max=64)
    width = max(int(lengths.max()), 1)
    windows = (np.lib.stride_tricks.sliding_window_view(np.pad(items.data, (0, width + 4)), width) for items in batch)
    return np.concatenate([window[items.starts] for window, items in zip(windows, batch, strict=True)]), lengths
