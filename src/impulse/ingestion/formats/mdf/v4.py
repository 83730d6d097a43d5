"""The groups and channels of an MDF 4 file."""

import html
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import IO, Any, Literal

import numpy as np

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import BitField
from impulse.ingestion.formats.byte_streams import Stream
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.mdf.conversions import TableContext, for_numbers_v4, for_text_v4
from impulse.ingestion.formats.mdf.interleaved import Interleaved
from impulse.ingestion.formats.mdf.layout import (
    ABOUT,
    Field,
    Group,
    Kind,
    MdfFile,
    broken_link,
    decode_field,
    plain_text,
)
from impulse.ingestion.formats.mdf.pool import Pool
from impulse.ingestion.formats.mdf.v4_blocks import HEADER_ADDRESS, Blocks, V4Block

# What a logger that did not finalise the file has left undone.
_STALE_COUNTS, _STALE_LENGTH, _STALE_LIST, _STALE_OFFSETS = 1, 4, 16, 64
# Flags of a channel group, and of a channel.
_IS_POOL, _IS_BUS, _HAS_LEADER = 1, 2, 8
_ALL_INVALID, _HAS_INVALID_BIT, _IN_DATA_STREAM = 1, 2, 1 << 17
# Types of channel.
_POOLED, _MASTERS, _COUNTERS, _MAXIMUM_LENGTH, _POOLED_WITH_SIZE = 1, (2, 3), (3, 6), 5, 7

_NUMBERS: dict[int, Literal["u", "i", "f"]] = {0: "u", 1: "u", 2: "i", 3: "i", 4: "f", 5: "f"}
_TEXTS, _WIDE_TEXTS = (6, 7, 8, 9), {8: "utf-16-le", 9: "utf-16-be"}
_BYTE_ARRAY = 10
_ABOUT = re.compile(rb'<e\s[^<>]{0,200}?\bname="(\w+)"[^<>]{0,200}(?<!/)>([^<]*)')
_MEASURES = {1: "time", 2: "angle", 3: "distance", 4: "index"}


def read_layout(file: IO[bytes], identification: bytes, scratch: IO[bytes], encoding: str | None) -> MdfFile:
    (undone,) = struct.unpack_from("<H", identification, 60)
    return _V4Parser(file, undone, scratch, encoding).recording()


class _V4Parser:
    def __init__(self, file: IO[bytes], undone: int, scratch: IO[bytes], encoding: str | None) -> None:
        self._v4 = require("asammdf.blocks.v4_blocks", "mdf")
        self._blocks = Blocks(file, open_ended=bool(undone & _STALE_LENGTH))
        self._undone, self._scratch, self._encoding = undone, scratch, encoding
        # asammdf reads eight bytes past a channel block, and takes one that ends the file for cut short.
        self._source = {"stream": file, "mapped": False, "file_limit": self._blocks.size + 8}
        self._caches: dict[str, dict[Any, Any]] = {"cc_map": {}, "si_map": {}, "at_map": {}}
        self._groups: dict[int, Group] = {}
        self._leaders: dict[Group, int] = {}
        self._seen: set[int] = set()
        self._checked_rules: set[int] = set()
        self._warnings: list[str] = []

    def recording(self) -> MdfFile:
        header = self._blocks.need(HEADER_ADDRESS, b"HD")
        for data_group in self._blocks.linked(header.links[0], b"DG"):
            self._add_groups(data_group)
        for group, address in self._leaders.items():
            group.leader = self._groups[address]
        if self._undone & _STALE_LIST:
            self._warnings.append("The logger did not finish its list of data blocks, so the end may be missing.")
        return MdfFile(self._start(header), list(self._groups.values()), self._warnings, self._about(header))

    def _about(self, header: V4Block) -> dict[str, str]:
        """Tools put these into the header's XML comment, as in `<e name="author">Ada</e>`."""
        comment = self._blocks.text(header.links[5] if len(header.links) > 5 else 0)[: 2**20]
        found = {name.decode().lower(): text for name, text in _ABOUT.findall(comment)}
        return {key: html.unescape(decode_field(found[key], None)) for key in ABOUT if key in found}

    def _start(self, header: V4Block) -> np.datetime64 | datetime | None:
        nanoseconds, flags = self._blocks.fields(header, "<q4xB")
        if nanoseconds <= 0:
            return None
        if flags & 1:
            return datetime(1970, 1, 1) + timedelta(microseconds=(nanoseconds + 500) // 1000)
        return np.datetime64(nanoseconds, "ns")

    def _add_groups(self, data_group: V4Block) -> None:
        _, first_group, address, *_ = data_group.links
        (id_bytes,) = self._blocks.fields(data_group, "<B")
        data = self._blocks.data(address)
        interleaved = Interleaved(data, id_bytes, self._scratch, self._warnings)
        for block in self._blocks.linked(first_group, b"CG"):
            head = self._v4.ChannelGroup(address=block.address, **self._source, **self._caches)
            group = self._groups[block.address] = Group(
                name=self._text(head.acq_name_addr) or plain_text(self._text(head.comment_addr)).partition("\n")[0],
                fields=list(self._fields(head.first_ch_addr, None)),
                data_bytes=head.samples_byte_nr,
                declared=None if self._undone & _STALE_COUNTS else head.cycles_nr,
                data=partial(interleaved.stream, head.record_id) if id_bytes else lambda: data,
                flag_bytes=head.invalidation_bytes_nr,
                flags=self._blocks.flags(address, head.samples_byte_nr, head.invalidation_bytes_nr),
                interleaved=bool(id_bytes),
                is_bus=bool(head.flags & _IS_BUS),
            )
            interleaved.sizes[head.record_id] = 0 if head.flags & _IS_POOL else group.stride
            if head.flags & _HAS_LEADER and head.cg_master_addr != block.address:
                self._leaders[group] = head.cg_master_addr

    def _fields(self, address: int, parent: Field | None) -> Iterator[Field]:
        """Yield the channels in file order, each structure before its members."""
        for block in self._blocks.linked(address, b"CN"):
            if block.address in self._seen:
                raise broken_link(block.address, self._blocks.size)
            self._seen.add(block.address)
            field = self._field(block)
            if parent:
                field = _as_member(field, parent)
            yield field
            if field.kind == "structure":
                yield from self._fields(block.links[1], field)

    def _field(self, block: V4Block) -> Field:
        channel = self._channel(block)
        rule, flags = channel.conversion, channel.flags
        place = BitField(
            channel.byte_offset + channel.bit_offset // 8,
            channel.bit_offset % 8,
            channel.bit_count,
            big_endian=channel.data_type in (1, 3, 5),
            kind=_NUMBERS.get(channel.data_type, "u"),
        )
        kind = self._kind(channel, place)
        is_master = channel.channel_type in _MASTERS
        unit = self._unit(channel)
        context = TableContext(unit, place, self._encoding)
        return Field(
            name=channel.name,
            root=channel.name,
            kind=kind,
            place=place,
            unit=unit,
            comment=channel.comment,
            convert=for_text_v4(rule, self._encoding) if kind == "text" else for_numbers_v4(rule, context),
            is_master=is_master,
            measures=_MEASURES.get(channel.sync_type, "time" if is_master else None),
            encoding=_WIDE_TEXTS.get(channel.data_type, self._encoding),
            invalid_bit=channel.pos_invalidation_bit if flags & _HAS_INVALID_BIT else None,
            all_invalid=bool(flags & _ALL_INVALID),
            pool=self._pool(channel.data_block_addr) if channel.channel_type == _POOLED else None,
            size=self._size(block, channel.name),
        )

    def _size(self, block: V4Block, name: str) -> Field | None:
        # asammdf clears both the type and the link of a channel of maximum length.
        if not (address := block.links[5]) or self._blocks.fields(block, "<B") != (_MAXIMUM_LENGTH,):
            return None
        if not (size := self._field(self._blocks.need(address, b"CN"))).is_numeric:
            raise IngestError(f"It is damaged: the channel with the size of {name!r} holds no numbers.")
        return size

    def _text(self, address: int) -> str:
        # asammdf would drop the bytes that it cannot decode.
        return decode_field(self._blocks.text(address), self._encoding).strip()

    def _unit(self, channel: Any) -> str:
        rule = channel.conversion
        unit = plain_text(self._text(channel.unit_addr) or self._text(rule.unit_addr if rule else 0))
        # INCA links the unit of a text table to one of its texts.
        texts = [text for text in rule.referenced_blocks.values() if type(text) is bytes] if rule and unit else []
        return "" if any(decode_field(text, self._encoding) == unit for text in texts) else unit

    def _channel(self, block: V4Block) -> Any:
        _, _, name, _, rule, _, unit, comment, *_ = block.links
        for text in filter(None, (name, unit)):
            self._blocks.need(text, b"TX", b"MD")
        self._check_rule(rule)
        texts: tuple[str, dict[str, str], str] = self._text(name), {}, self._text(comment)
        channel = self._v4.Channel(
            address=block.address, parsed_strings=texts, use_display_names=False, **self._source, **self._caches
        )
        if rule and channel.conversion is None:
            raise IngestError(f"It is damaged: the conversion of {channel.name!r} cannot be read.")
        return channel

    def _check_rule(self, address: int) -> None:
        if address and address not in self._checked_rules:
            self._checked_rules.add(address)
            for link in self._blocks.need(address, b"CC", b"TX", b"MD").links:
                self._check_rule(link)

    def _kind(self, channel: Any, place: BitField) -> Kind:
        if channel.component_addr:
            parts = self._blocks.kind(channel.component_addr)
            if parts is None:
                raise broken_link(channel.component_addr, self._blocks.size)
            return "structure" if parts == b"CN" else "array" if parts == b"CA" else "other"
        if channel.channel_type in _COUNTERS:
            return "counter"
        if channel.channel_type >= _POOLED_WITH_SIZE or channel.flags & _IN_DATA_STREAM:
            return "other"
        if channel.data_type in _NUMBERS and place.is_number and channel.channel_type != _POOLED:
            return "number"
        return "text" if channel.data_type in _TEXTS else "bytes" if channel.data_type == _BYTE_ARRAY else "other"

    def _pool(self, address: int) -> Pool:
        if self._blocks.kind(address) != b"CG":
            return Pool(partial(self._blocks.data, address), linked=True)

        def records() -> Stream:
            if address not in self._groups:
                raise broken_link(address, self._blocks.size)
            return self._groups[address].data()

        return Pool(records, linked=not self._undone & _STALE_OFFSETS)


def _as_member(field: Field, structure: Field) -> Field:
    return replace(
        field,
        root=structure.root,
        kind="other" if structure.pool else field.kind,
        invalid_bit=structure.invalid_bit if field.invalid_bit is None else field.invalid_bit,
        all_invalid=field.all_invalid or structure.all_invalid,
    )
