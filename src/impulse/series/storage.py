"""A sample series as bytes: a header, the three columns, little-endian, and then what it knows of its origin."""

import io
import json
import struct
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from impulse.errors import DataError
from impulse.kernels._jit import Floats, Times
from impulse.series.clocks import Clock, LostClock, RawClock, StoredClock, Switches
from impulse.series.origin import Origin
from impulse.series.ticks import TICK_UNITS, Tick
from impulse.series.value_texts import ValueTexts, texts_from_json
from impulse.series.valued import lacks_values

_PLAIN, _WITH_ORIGIN = b"IMPS\x01", b"IMPS\x02"  # The last byte is the format's version.
_HEADER = struct.Struct("<5sc2s??6xQ")  # Magic, kind of axis, the tick's three fields, number of samples.
_CLOCKS = {"own": Clock, "raw": RawClock, "lost": LostClock, "stored": StoredClock, "switches": Switches}
_CLOCK_NAMES = {kind: name for name, kind in _CLOCKS.items()}


class Naming(NamedTuple):
    texts: ValueTexts | None = None
    text_channel: str | None = None  # Its name, if the values only stand for texts.


def to_bytes(starts: Times, ends: Times, values: Floats, tick: Tick, origin: Origin, naming: Naming) -> bytes:
    axis, unit = starts.dtype.kind, (tick.unit or "").encode()
    is_plain = origin.lacking == lacks_values(values) and not origin.joined_ends and naming.texts is None
    is_plain &= all(type(clock) is Clock and np.array_equal(clock.starts, starts) for clock in origin.clocks)
    magic = _PLAIN if is_plain else _WITH_ORIGIN
    header = _HEADER.pack(magic, axis.encode(), unit, tick.declared, tick.configured, len(starts))
    columns = np.asarray(starts, f"<{axis}8"), np.asarray(ends, f"<{axis}8"), np.asarray(values, "<f8")
    rest = b"" if is_plain else _origin_bytes(origin, naming, [starts, ends, values])
    return b"".join([header, *(column.tobytes() for column in columns), rest])


def from_bytes(data: bytes) -> tuple[Times, Times, Floats, Tick, Origin | None, Naming]:
    magic, axis, unit, declared, configured, count = _HEADER.unpack(bytes(data[: _HEADER.size]).ljust(_HEADER.size))
    unit, size = unit.rstrip(b"\0").decode("latin-1") or None, _HEADER.size + 24 * count
    fits = len(data) == size if magic == _PLAIN else magic == _WITH_ORIGIN and len(data) > size
    if not (fits and axis in b"if" and unit in (None, *TICK_UNITS)):
        raise _unreadable()
    starts, ends, values = (
        np.frombuffer(data, f"<{kind}8", count, _HEADER.size + 8 * count * position).astype(f"{kind}8")
        for position, kind in enumerate(axis.decode() * 2 + "f")
    )
    try:
        origin, naming = (
            (None, Naming()) if magic == _PLAIN else _origin_of(io.BytesIO(data[size:]), [starts, ends, values])
        )
    except (ValueError, LookupError, TypeError, EOFError):
        raise _unreadable() from None
    return starts, ends, values, Tick(unit, declared, configured), origin, naming


def _origin_bytes(origin: Origin, naming: Naming, arrays: list[Any]) -> bytes:
    """Return a line of JSON, in which a clock's fields are positions among the arrays, and the arrays that are new."""
    rest = io.BytesIO()

    def position(array: Any) -> int:
        for at, other in enumerate(arrays):
            if array.dtype == other.dtype and np.array_equal(array, other, equal_nan=True):
                return at
        arrays.append(array)
        np.save(rest, array, allow_pickle=False)
        return len(arrays) - 1

    clocks = [
        [_CLOCK_NAMES[type(clock)], *(position(np.asarray(getattr(clock, field.name))) for field in fields(clock))]
        for clock in origin.clocks
    ]
    joined_ends = np.array(sorted(origin.joined_ends)).tolist()
    named = [] if naming.texts is None else [naming.texts.to_json(), naming.text_channel]
    return json.dumps([origin.lacking, joined_ends, len(arrays), clocks, *named]).encode() + b"\n" + rest.getvalue()


def _origin_of(rest: io.BytesIO, arrays: list[Any]) -> tuple[Origin, Naming]:
    lacking, joined_ends, count, clocks, *named = json.loads(rest.readline())
    arrays += [np.load(rest, allow_pickle=False)[()] for _ in range(count - len(arrays))]
    made = [_CLOCKS[name](*(arrays[at] for at in positions)) for name, *positions in clocks]
    naming = Naming(texts_from_json(named[0]), named[1]) if named else Naming()
    return Origin(lacking, dict.fromkeys(made), frozenset(joined_ends)), naming


def _unreadable() -> DataError:
    return DataError("These bytes are cut short, or were not written by SampleSeries.serialize. Pickles are not read.")
