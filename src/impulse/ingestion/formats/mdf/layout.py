"""What an MDF file holds and where, in terms that are the same for every version of the format."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import BitField
from impulse.ingestion.formats.byte_streams import Stream
from impulse.ingestion.formats.mdf.pool import Pool
from impulse.ingestion.normalize.encoding import decode

Conversion = Callable[[NDArray[Any]], NDArray[Any]]
Kind = Literal["number", "counter", "text", "bytes", "structure", "array", "other"]
Block = TypeVar("Block")

ABOUT = ("author", "department", "project", "subject")  # What a header says about its recording.
CUT_SHORT = "It is cut short or damaged, so its last readings are missing."


@dataclass(frozen=True, eq=False)
class Field:
    """A channel. A `counter` takes no room: its raw value is the number of the record.

    `measures` is "time", "angle", "distance" or "index" for a channel that can be an axis. `root` names the structure
    that it is part of, or itself. With a `pool`, the record holds where in it the value is. With a `size`, that
    channel tells how many of the bytes in each record are in use.
    """

    name: str
    root: str
    kind: Kind
    place: BitField
    unit: str = ""
    comment: str = ""
    convert: Conversion | None = None
    is_master: bool = False
    measures: str | None = None
    encoding: str | None = None
    invalid_bit: int | None = None
    all_invalid: bool = False
    pool: Pool | None = None
    size: "Field | None" = None

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "counter")


@dataclass(eq=False)
class Group:
    """Channels that are recorded together, a record at a time.

    A record has `data_bytes`, then `flag_bytes` of invalidation bits, unless these lie apart in `flags`.
    `declared` is the number of records, if the logger came to write it. `interleaved` records lie among those of other
    groups. A group with a `leader` takes its times from there.
    """

    name: str
    fields: list[Field]
    data_bytes: int
    declared: int | None
    data: Callable[[], Stream]
    flag_bytes: int = 0
    flags: Stream | None = None
    interleaved: bool = False
    is_bus: bool = False
    leader: "Group | None" = None

    @property
    def master(self) -> Field | None:
        return next((field for field in self.fields if field.is_master), None)

    @property
    def stride(self) -> int:
        return self.data_bytes + (0 if self.flags else self.flag_bytes)

    @cached_property
    def count(self) -> int:
        """The number of whole records that the file really has."""
        if not self.stride or not self.fields:
            return (self.declared or 0) if self.fields else 0
        count = self.data().size // self.stride
        if self.flags:
            count = min(count, self.flags.size // self.flag_bytes)
        if self.leader:
            count = min(count, self.leader.count)
        return self._without_padding(count) if self.declared is None else min(count, self.declared)

    @property
    def is_cut_short(self) -> bool:
        return bool(self.fields) and self.declared is not None and self.count < self.declared

    def _without_padding(self, count: int) -> int:
        # A logger that lost power leaves the room it had reserved as zeros, which would read as records at time 0.
        if self.master is None or self.master.kind == "counter":
            return count
        while count:
            first = max(count - 1 - 2**20 // self.stride, 0)
            if len(used := np.flatnonzero(self.data().read(first * self.stride, count * self.stride))):
                return first + int(used[-1]) // self.stride + 1
            count = first
        return 0


@dataclass
class MdfFile:
    """An open MDF file. `start` is in UTC, or a naive `datetime` if the file has only the logger's wall clock."""

    start: np.datetime64 | datetime | None
    groups: list[Group] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    about: dict[str, str] = field(default_factory=dict)


def chain(address: int, read: Callable[[int], Block], following: Callable[[Block], int]) -> Iterator[Block]:
    """Yield the blocks of a linked list."""
    seen = set()
    while address:
        if address in seen:
            raise IngestError("It is damaged: its blocks link in a circle.")
        seen.add(address)
        yield (block := read(address))
        address = following(block)


def broken_link(address: int, file_size: int) -> IngestError:
    """Return the error for a block that describes the channels and is not there."""
    if address + 256 > file_size:
        return IngestError("It is cut short: the description of its channels is incomplete. Copy it again.")
    return IngestError(f"It is damaged or cut short: the block at byte {address} is not what it should be.")


def decode_field(data: bytes, encoding: str | None) -> str:
    """Return a text up to its terminator. What follows that may be any bytes."""
    if encoding in ("utf-16-le", "utf-16-be"):
        return decode(re.findall(rb"(?s)\A(?:[^\0].|.[^\0])*", data)[0], encoding)
    data = data.partition(b"\0")[0]
    try:
        return data.decode(encoding or "utf-8")  # As the standard has it, and ten times as quick as finding out.
    except UnicodeDecodeError:
        return decode(data, encoding)


def plain_text(text: str) -> str:
    """Return a comment or a unit without the XML that it may come in.

    >>> plain_text("<CNunit><TX>N&#183;m</TX></CNunit>"), plain_text("<1 V")
    ('N·m', '<1 V')
    """
    if not (text.startswith("<") and text.endswith(">")):
        return text
    inner = text.partition("</TX>")[0].partition("<TX>")[2]
    return html.unescape(re.sub(r"^\s*<!\[CDATA\[|\]\]>\s*$", "", inner)).strip()
