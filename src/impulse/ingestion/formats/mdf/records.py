"""Opening an MDF file and reading the values of its channels. Ingest and the Spark data sources both read this way."""

import copy
import logging
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import Bytes
from impulse.ingestion.formats.byte_streams import Stream, scratch_file
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.mdf import v3, v4
from impulse.ingestion.formats.mdf.conversions import ConversionError
from impulse.ingestion.formats.mdf.layout import Field, Group, MdfFile, decode_field
from impulse.ingestion.formats.mdf.pool import Items, Pool

SIGNATURES = (b"MDF     ", b"UnFinMF ")

_CHUNK_BYTES = 16 * 2**20
_ON_NONSENSE = (struct.error, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)
_Span = tuple[int, int]


@contextmanager
def open_mdf(path: Path, encoding: str | None = None) -> Iterator[MdfFile]:
    """Open a file of any MDF version, for reading only. `encoding` is that of its texts, if the user gave one."""
    with path.open("rb") as file, scratch_file() as scratch:
        identification = file.read(64)
        if not identification.startswith(SIGNATURES):
            raise IngestError("It is not an MDF file." if identification else "It is empty.")
        if len(identification) < 64:
            raise IngestError("It is cut short: it ends within its header. Copy it again.")
        version = identification[8:16].decode("latin-1").strip(" \0")
        if not version.startswith(("2.", "3.", "4.")):
            raise IngestError(f"It has the unknown MDF version {version!r}.")
        # asammdf logs a traceback for each fault that it then raises.
        require("asammdf", "mdf").logger.setLevel(logging.CRITICAL)
        damage = require("asammdf.blocks.utils", "mdf").MdfException
        try:
            recording = (v4 if version[0] == "4" else v3).read_layout(file, identification, scratch, encoding)
        except IngestError:
            raise
        except (damage, *_ON_NONSENSE) as error:
            raise IngestError("It is damaged or cut short: the description of its channels cannot be read.") from error
        yield recording


def batches(group: Group, records: range) -> Iterator[range]:
    """Cut a run of records into runs that fit in memory."""
    step = max(_CHUNK_BYTES // max(group.stride, 1), 1)
    return (records[first : first + step] for first in range(0, len(records), step))


@contextmanager
def read_columns(group: Group, fields: Iterable[Field], records: range | None = None) -> Iterator["Columns"]:
    """Read some channels of a group in one pass, whatever its size."""
    with scratch_file() as scratch:
        yield Columns(group, fields, range(group.count) if records is None else records, scratch)


class Columns:
    """The channels of some records. Records that do not fit in memory are laid out by channel in a scratch file."""

    def __init__(self, group: Group, fields: Iterable[Field], records: range, scratch: IO[bytes]) -> None:
        self._group, self._records, self._first = group, records, records.start
        self._spilled = {span: Stream(scratch) for field in fields for span in self._spans(field)}
        parts = list(batches(group, records))
        self._rows = self._read(records) if len(parts) <= 1 else None
        for rows in map(self._read, parts if self._rows is None else ()):
            for (start, stop), stream in self._spilled.items():
                stream.write(rows[:, start:stop].view(f"V{stop - start}").copy().view(np.uint8))

    def part(self, rows: slice) -> "Columns":
        part = copy.copy(self)
        part._records = self._records[rows]
        return part

    def values(self, field: Field) -> NDArray[Any]:
        """Return the physical values of a number or a text channel, invalid ones included."""
        if field.kind == "counter":
            raw = np.arange(self._records.start, self._records.stop)
        elif field.kind == "text":
            raw = np.array([_text(item, field) for item in self._items(field)], object)
        else:
            raw = field.place.unpack(self.bytes(field))
        with np.errstate(all="ignore"):
            return field.convert(raw) if field.convert else raw

    def invalid(self, field: Field) -> NDArray[np.bool_] | None:
        if field.all_invalid:
            return np.ones(len(self._records), np.bool_)
        flagged: NDArray[np.bool_] | None = None
        if span := self._flag_span(field):
            flagged = self._span(span)[:, 0] & 1 << (field.invalid_bit or 0) % 8 != 0
        if field.size and field.kind == "number":
            short = self.sizes(field) < field.place.stop - field.place.start
            return short if flagged is None else short | flagged
        return flagged

    def numbers(self, field: Field) -> NDArray[Any]:
        """Return the physical values, with NaN for the invalid ones."""
        values, invalid = self.values(field), self.invalid(field)
        return np.where(invalid, np.nan, values) if invalid is not None and invalid.any() else values

    def bytes(self, field: Field) -> Bytes:
        return self._span((field.place.start, field.place.stop))

    def sizes(self, field: Field) -> NDArray[np.int64]:
        """Return how many of a channel's bytes are in use in each record, or -1 where that is not known."""
        room = field.place.stop - field.place.start
        if field.size is None:
            return np.full(len(self._records), room)
        return np.nan_to_num(self.numbers(field.size).astype(np.float64), nan=-1).clip(-1, room).astype(np.int64)

    def pooled(self, field: Field, pool: Pool) -> Iterator[Items]:
        """Yield a channel's values of variable length, many at a time."""
        if not field.place.is_number:
            raise IngestError(f"It is damaged: the channel {field.name!r} does not say where its values are.")
        return pool.fetch(field.place.unpack(self.bytes(field)).astype(np.int64), self._records)

    def _items(self, field: Field) -> Iterator[Bytes | None]:
        if field.pool is None:
            for row, size in zip(self.bytes(field), self.sizes(field).tolist(), strict=True):
                yield row[:size] if size >= 0 else None
            return
        for data, starts, lengths in self.pooled(field, field.pool):
            for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
                yield data[start : start + length] if length >= 0 else None

    def _spans(self, field: Field) -> Iterator[_Span]:
        if field.kind != "counter" and field.place.bits:
            if field.place.stop > self._group.data_bytes:
                raise IngestError(f"It is damaged: the channel {field.name!r} lies outside its record.")
            yield field.place.start, field.place.stop
        if span := self._flag_span(field):
            yield span
        if field.size:
            yield from self._spans(field.size)

    def _flag_span(self, field: Field) -> _Span | None:
        if field.invalid_bit is None or field.invalid_bit >= 8 * self._group.flag_bytes:
            return None
        start = self._group.data_bytes + field.invalid_bit // 8
        return start, start + 1

    def _span(self, span: _Span) -> Bytes:
        start, stop = span
        first, last, width = self._records.start - self._first, self._records.stop - self._first, stop - start
        if self._rows is not None:
            return self._rows[first:last, start:stop]
        return self._spilled[span].read(first * width, last * width).reshape(-1, width)

    def _read(self, records: range) -> Bytes:
        def rows(stream: Stream, width: int) -> Bytes:
            return stream.read(records.start * width, records.stop * width).reshape(len(records), width)

        group = self._group
        values = rows(group.data(), group.stride)
        return np.hstack([values, rows(group.flags, group.flag_bytes)]) if group.flags else values


def _text(item: Bytes | None, field: Field) -> str | None:
    try:
        return None if item is None else decode_field(item.tobytes(), field.encoding)
    except IngestError as error:
        raise ConversionError(f"one of its texts is not {field.encoding}") from error
