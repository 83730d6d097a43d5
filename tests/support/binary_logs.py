"""Writing MDF, CAN and TDMS logs for tests, and reading back what ingest made of them."""

import struct
import zlib
from datetime import UTC, datetime

import numpy as np
import polars as pl

import impulse
from impulse.ingestion.formats.mdf.reader import MdfReader
from impulse.ingestion.formats.tdms.reader import TdmsReader
from impulse.ingestion.reader import LogFile, ReadOptions

START = datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
START_NS = 1_714_979_289 * 10**9


def signal(name, values, times=None, dtype=None, **more):
    from asammdf import Signal

    times = np.arange(len(values), dtype=float) if times is None else np.array(times, float)
    return Signal(np.array(values, dtype), times, name=name, **more)


def write_mdf(path, *groups, version="4.10", start=START, compression=0, block_bytes=None):
    """Write lists of signals with asammdf, and return the path, to which it gives its own suffix."""
    from asammdf import MDF

    with MDF(version=version) as mdf:
        mdf.header.start_time = start
        if block_bytes:
            mdf.configure(write_fragment_size=block_bytes)
        for signals in groups:
            mdf.append(signals, common_timebase=True)
        return mdf.save(path, overwrite=True, compression=compression)


class Mdf4:
    """MDF 4 block by block, for the layouts of loggers that asammdf does not write. Methods return addresses."""

    def __init__(self, undone=0):
        mark = b"UnFinMF " if undone else b"MDF     "
        self.bytes = bytearray(struct.pack("<8s8s8s4xH30xHH", mark, b"4.20    ", b"test", 420, undone, 0))
        self.last_group = self.block(b"HD", [0] * 6, struct.pack("<Q24x", START_NS))

    def block(self, kind, links=(), body=b"", length=None):
        self.bytes += bytes(-len(self.bytes) % 8)
        address, length = len(self.bytes), length or 24 + 8 * len(links) + len(body)
        self.bytes += struct.pack(f"<2s2s4xQQ{len(links)}Q", b"##", kind, length, len(links), *links) + body
        return address

    def link(self, block, number, target):
        struct.pack_into("<Q", self.bytes, block + 24 + 8 * number, target)

    def chain(self, blocks):
        for block, following in zip(blocks, blocks[1:], strict=False):  # noqa: RUF007
            self.link(block, 0, following)
        return blocks[0] if blocks else 0

    def text(self, text):
        return self.block(b"TX", body=text.encode() + b"\0") if text else 0

    def rule(self, kind, values=(), refs=()):
        body = struct.pack(f"<BxxxHH16x{len(values)}d", kind, len(refs), len(values), *values)
        return self.block(b"CC", [0, 0, 0, 0, *refs], body)

    def channel(self, name, at, bits, data_type=0, kind=0, sync=0, shift=0, rule=0, parts=0, pool=0, flags=0, unit=""):
        body = struct.pack("<4B4I52x", kind, sync, data_type, shift, at, bits, flags, 0)
        return self.block(b"CN", [0, parts, self.text(name), 0, rule, pool, self.text(unit), 0], body)

    def time(self):
        return self.channel("time", 0, 64, data_type=4, kind=2, sync=1)

    def group(self, channels, size, count=0, record_id=0, flags=0, flag_bytes=0, leader=None):
        links = [0, self.chain(channels), 0, 0, 0, 0, *([leader] if leader else [])]
        return self.block(b"CG", links, struct.pack("<QQH6xII", record_id, count, flags, size, flag_bytes))

    def data_group(self, groups, id_bytes=0):
        block = self.block(b"DG", [0, self.chain(groups), 0, 0], struct.pack("<B7x", id_bytes))
        self.link(self.last_group, 0, block)
        self.last_group = block
        return block

    def data(self, data_group, records, length=None):
        self.link(data_group, 2, self.block(b"DT", body=records, length=length))

    def zipped(self, records, size=None):
        packed = zlib.compress(records)
        return self.block(b"DZ", body=struct.pack("<2s2xIQQ", b"DT", 0, size or len(records), len(packed)) + packed)

    def save(self, path):
        path.write_bytes(self.bytes)
        return path


def one_channel(path, layout, raws, rule=lambda mdf: 0, **channel):
    """Write a channel `x`, packed as the struct `layout` says, at 0, 1, 2 ... s."""
    mdf, size = Mdf4(), struct.calcsize(layout)
    x = mdf.channel("x", 8, **({"bits": 8 * size} | channel), rule=rule(mdf))
    data_group = mdf.data_group([mdf.group([mdf.time(), x], 8 + size, len(raws))])
    mdf.data(data_group, b"".join(struct.pack("<d", i) + struct.pack(layout, raw) for i, raw in enumerate(raws)))
    return mdf.save(path / "x.mf4")


def write_can(path, frames, undone=1 | 4 | 32):
    """Write `(time, id, hex data[, bus])` as a logger does: unsorted, payloads apart, and not finalised."""
    mdf = Mdf4(undone)
    pool = mdf.group([], 0, record_id=2, flags=1)
    parts = [
        mdf.channel("CAN_DataFrame.ID", 8, 29),
        mdf.channel("CAN_DataFrame.IDE", 11, 1, shift=7),
        mdf.channel("CAN_DataFrame.BusChannel", 12, 8),
        mdf.channel("CAN_DataFrame.DataBytes", 13, 64, data_type=10, kind=1, pool=pool),
    ]
    frame = mdf.channel("CAN_DataFrame", 8, 104, data_type=10, parts=mdf.chain(parts))
    data_group = mdf.data_group([mdf.group([mdf.time(), frame], 21, record_id=1, flags=6), pool], id_bytes=1)
    records, offset = [], 0
    for time, identifier, text, *bus in frames:
        data, marked = bytes.fromhex(text), identifier | (identifier > 0x7FF) << 31
        records.append(struct.pack("<BdIBQ", 1, time, marked, *(bus or [1]), 0 if undone & 64 else offset))
        records.append(struct.pack("<BI", 2, len(data)) + data)
        offset += 4 + len(data)
    mdf.data(data_group, b"".join(records), length=24)
    return mdf.save(path)


def write_tdms(path, *segments):
    """Each segment is a list of `(group, channel, values[, properties])`."""
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(path) as writer:
        for segment in segments:
            writer.write_segment([ChannelObject(*channel) for channel in segment])
    return path


def read(path, **options):
    """Return what a reader says of a file, and its channels by name; of several with one name, by group and name."""
    file = LogFile(path, ReadOptions(**options))
    channels = list((TdmsReader() if path.suffix == ".tdms" else MdfReader()).read(file))
    names = [channel.name for channel in channels]
    return file, {c.name if names.count(c.name) == 1 else f"{c.group}/{c.name}": c for c in channels}


def times(channel):
    """Return the axis in seconds, or as `datetime`."""
    axis = channel.axis.times
    return (axis / np.timedelta64(1, "s") if axis.dtype.kind == "m" else axis).tolist()


def readings(channel):
    """Return `(time, value)` pairs, with None for a value that is invalid or NaN."""
    invalid = np.zeros(len(channel.values), bool) if channel.invalid is None else channel.invalid
    values = [
        None if bad or value != value else value for value, bad in zip(channel.values.tolist(), invalid, strict=True)
    ]
    return list(zip(times(channel), values, strict=True))


def values(channel):
    return [value for _, value in readings(channel)]


class Ingested:
    """The silver tables after ingesting into an empty warehouse."""

    def __init__(self, paths, warehouse, **options):
        self.summary = impulse.ingest(paths, "lab.silver", warehouse=warehouse, **options)
        self.folder = warehouse / "lab" / "silver"

    def table(self, name):
        return pl.read_delta(str(self.folder / name))

    def facts(self, name, **where):
        (facts,) = self.table("channel_metrics").filter(channel_name=name, **where).to_dicts()
        return facts

    def samples(self, name, origin=START_NS, **where):
        """Return `(start, end, value)` rows, in seconds since `origin`."""
        rows = self.table("channels").filter(channel_id=self.facts(name, **where)["channel_id"]).sort("tstart", "tend")
        return [
            ((a - origin) / 1e9, (b - origin) / 1e9, v) for a, b, v in rows.select("tstart", "tend", "value").rows()
        ]
