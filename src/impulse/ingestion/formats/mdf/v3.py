"""The groups and channels of an MDF 2 or 3 file."""

import struct
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import IO, Any, Literal

import numpy as np

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import BitField
from impulse.ingestion.formats.byte_streams import Piece, Stream
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.mdf.conversions import TableContext, for_numbers_v3, linear
from impulse.ingestion.formats.mdf.interleaved import Interleaved
from impulse.ingestion.formats.mdf.layout import (
    ABOUT,
    Field,
    Group,
    Kind,
    MdfFile,
    broken_link,
    chain,
    decode_field,
    plain_text,
)

_NUMBERS: dict[int, Literal["u", "i", "f"]] = {
    0: "u",
    1: "i",
    2: "f",
    3: "f",  # In the file's byte order.
    9: "u",
    10: "i",
    11: "f",
    12: "f",  # Big-endian.
    13: "u",
    14: "i",
    15: "f",
    16: "f",
}
_OTHERS: dict[int, Kind] = {7: "text", 8: "bytes"}


def read_layout(file: IO[bytes], identification: bytes, scratch: IO[bytes], encoding: str | None) -> MdfFile:
    if identification[24:26] != b"\0\0":
        raise IngestError("It is an MDF 3 file with big-endian headers, which cannot be read. Save it as MDF 4.")
    return _V3Parser(file, identification, scratch, encoding).recording()


class _V3Parser:
    def __init__(self, file: IO[bytes], identification: bytes, scratch: IO[bytes], encoding: str | None) -> None:
        self._v3 = require("asammdf.blocks.v2_v3_blocks", "mdf")
        self._file, self._size, self._scratch = file, file.seek(0, 2), scratch
        self._writer, self._stale_counts = identification[16:24], bool(identification[60] & 1)
        self._caches: dict[str, dict[Any, Any]] = {"cc_map": {}, "si_map": {}}
        self._encoding = encoding
        self._starts = {self._size}
        self._warnings: list[str] = []

    def recording(self) -> MdfFile:
        header = self._block(self._v3.HeaderBlock, b"HD", 64)
        data_groups = chain(
            header.first_dg_addr, partial(self._block, self._v3.DataGroup, b"DG"), lambda block: block.next_dg_addr
        )
        # The data of an unfinalised file ends where the next block begins, so all blocks must be known first.
        described = [(data_group, self._describe(data_group)) for data_group in data_groups]
        groups = [group for data_group, members in described for group in self._groups(data_group, members)]
        about = {}
        for key in ABOUT:
            with suppress(IngestError):  # A tag is no reason to refuse the readings.
                about[key] = decode_field(getattr(header, f"{key}_field"), self._encoding)
        return MdfFile(self._start(header), groups, self._warnings, about)

    def _start(self, header: Any) -> np.datetime64 | datetime | None:
        if nanoseconds := getattr(header, "abs_time", 0):
            # The standard stores the zone's winter time and its offset. asammdf stores UTC in the same place.
            hours = 0 if self._writer.startswith(b"amdf") else header.tz_offset
            return np.datetime64(nanoseconds - hours * 3600 * 10**9, "ns")
        with suppress(ValueError):
            return datetime.strptime((header.date + header.time).decode("latin-1"), "%d:%m:%Y%H:%M:%S")
        return None

    def _need(self, kind: bytes, address: int) -> None:
        self._file.seek(address)
        found, length = struct.unpack("<2sH", self._file.read(4).ljust(4))
        if found != kind or address + length > self._size:
            raise broken_link(address, self._size)
        self._starts.add(address)

    def _block(self, parse: Callable[..., Any], kind: bytes, address: int) -> Any:
        self._need(kind, address)
        return parse(stream=self._file, address=address, parsed_strings=None, **self._caches)

    def _text(self, text: str) -> str:
        # asammdf has taken the bytes for Latin-1, which loses none.
        return decode_field(text.encode("latin-1"), self._encoding)

    def _describe(self, data_group: Any) -> list[tuple[Any, list[Field]]]:
        self._starts.add(data_group.data_block_addr)
        read_group = partial(self._block, self._v3.ChannelGroup, b"CG")
        read_channel = partial(self._block, self._v3.Channel, b"CN")
        return [
            (head, [self._field(each) for each in chain(head.first_ch_addr, read_channel, lambda c: c.next_ch_addr)])
            for head in chain(data_group.first_cg_addr, read_group, lambda block: block.next_cg_addr)
        ]

    def _groups(self, data_group: Any, members: list[tuple[Any, list[Field]]]) -> list[Group]:
        address, ids = data_group.data_block_addr, data_group.record_id_len
        end = address + sum(head.cycles_nr * (head.samples_byte_nr + ids) for head, _ in members)
        if self._stale_counts:
            end = min((start for start in self._starts if start > address), default=address)
        data = Stream(self._file, [Piece(address, max(min(end, self._size) - address, 0))] if address else [])
        interleaved = Interleaved(data, 1, self._scratch, self._warnings)
        groups = []
        for head, fields in members:
            # With two ids, the second follows the record.
            size = interleaved.sizes[head.record_id] = head.samples_byte_nr + (ids == 2)
            groups.append(
                Group(
                    name=plain_text(self._text(head.comment)).partition("\n")[0],
                    fields=fields,
                    data_bytes=size,
                    declared=None if self._stale_counts else head.cycles_nr,
                    data=partial(interleaved.stream, head.record_id) if ids else lambda: data,
                    interleaved=bool(ids),
                )
            )
        return groups

    def _field(self, channel: Any) -> Field:
        rule, code = channel.conversion, channel.data_type
        if long_name := getattr(channel, "long_name_addr", 0):
            self._need(b"TX", long_name)
        if channel.conversion_addr and rule is None:
            raise broken_link(channel.conversion_addr, self._size)
        start = channel.start_offset // 8 + getattr(channel, "additional_byte_offset", 0)
        place = BitField(start, channel.start_offset % 8, channel.bit_count, 9 <= code <= 12, _NUMBERS.get(code, "u"))
        is_master = channel.channel_type == 1
        kind: Kind = "number" if code in _NUMBERS and place.is_number else _OTHERS.get(code, "other")
        name, unit = self._text(channel.name), self._text(rule.unit) if rule else ""
        convert = for_numbers_v3(rule, TableContext(unit, place, self._encoding)) if kind == "number" else None
        if is_master and not channel.bit_count:
            kind, convert = "counter", linear(channel.sampling_rate, 0)
        return Field(
            name=name,
            root=name,
            kind=kind,
            place=place,
            unit=unit,
            comment=channel.comment,
            convert=convert,
            is_master=is_master,
            measures="time" if is_master else None,
            encoding=self._encoding,
        )
