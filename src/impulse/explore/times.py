"""Times as whole nanoseconds after 1970, whatever silver counts in. A recording with no date starts in 1970."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from impulse.errors import DataError, DefinitionError, OperandError
from impulse.query.config import SolverConfig
from impulse.series.ticks import NANOSECONDS, nanoseconds

Length: TypeAlias = float | str | timedelta | np.timedelta64
Moment: TypeAlias = Length | datetime | np.datetime64
Nanoseconds: TypeAlias = NDArray[np.int64]

SECOND = NANOSECONDS["s"]
DATETIME = pl.Datetime("ns", "UTC")
_MOST = 9e18  # Near the end of int64.


class Extent(NamedTuple):
    """When a recording ran, as far as container_metrics says. Its samples' times count from `origin`."""

    start: int | None
    stop: int | None
    origin: int


def extent_of(container: Mapping[str, Any], unit: str, settings: SolverConfig) -> Extent:
    start, stop = (
        _bound(container.get(name), settings.container_time_unit or unit) for name in ("start_ts", "stop_ts")
    )
    return Extent(start, stop, (start or 0) if settings.channel_time_origin == "container_start" else 0)


def _bound(value: object, unit: str) -> int | None:
    if isinstance(value, datetime):
        value, unit = _since_1970(value), "ns"
    if isinstance(value, Decimal):
        value = int(value) if value == int(value) else float(value)
    if not isinstance(value, int | float) or not abs(value) * NANOSECONDS[unit] < _MOST:
        return None
    return value * NANOSECONDS[unit] if isinstance(value, int) else int(in_nanoseconds([value], unit)[0])


def in_nanoseconds(ticks: ArrayLike, unit: str) -> Nanoseconds:
    """Convert exactly. A float keeps only the decimals that it can tell apart.

    >>> in_nanoseconds([0.3, 1700000000.1], "s").tolist()
    [300000000, 1700000000100000000]
    """
    times, factor = np.asarray(ticks), NANOSECONDS[unit]
    if len(times) and not (largest := np.abs(times).max().item()) * factor < _MOST:
        raise DataError(f"The time {largest} {unit} lies beyond the year 2250. Is {unit!r} the unit of the timestamps?")
    if times.dtype.kind != "f":
        return times.astype(np.int64, copy=False) * factor
    whole = np.floor(times)
    grain = 10 ** np.ceil(np.log10(np.maximum(np.spacing(np.abs(times)) * factor, 1)))
    exact: Nanoseconds = whole.astype(np.int64) * factor + (np.rint((times - whole) * factor / grain) * grain).astype(
        int
    )
    return exact


def length_of(length: object, name: str) -> Fraction:
    """Return nanoseconds. A number counts seconds."""
    if isinstance(length, str | timedelta | np.timedelta64):
        return nanoseconds(length)
    if isinstance(length, bool) or not isinstance(length, Real):
        raise OperandError(f'{name} takes seconds or a duration such as "2min", not {type(length).__name__}.')
    if not math.isfinite(length):
        raise DefinitionError(f"{name} cannot be {length}.")
    return Fraction(str(length)) * SECOND


def step_of(step: object) -> Fraction | None:
    """Return the nanoseconds between the rows of a frame, if they are to be even."""
    every = None if step is None else length_of(step, "step")
    if every is not None and every < 1:
        raise DefinitionError(f"step must be at least 1 ns, not {step!r}.")
    return every


def moment_of(moment: object, start: int, name: str) -> int:
    """Return the time that a user means: a datetime, which is in UTC unless it has a zone, or a time after `start`."""
    if isinstance(moment, date | np.datetime64):
        return _since_1970(moment)
    if isinstance(moment, str):
        with suppress(ValueError):
            if datetime.fromisoformat(moment.strip()) and not moment.strip().isdigit():
                return _since_1970(moment.strip())
    try:
        return start + round(length_of(moment, name))
    except (DefinitionError, OperandError) as error:
        raise type(error)(
            f'{name} takes seconds from the recording\'s start, a duration such as "2min", a datetime, or text such '
            f'as "2024-03-14 09:30:00", not {moment!r}.'
        ) from None


def _since_1970(moment: object) -> int:
    import pandas as pd

    if (stamp := pd.Timestamp(moment)) is pd.NaT:
        raise DefinitionError("A time cannot be NaT.")
    return int(stamp.to_datetime64().astype(np.int64)) * NANOSECONDS[stamp.unit]


def as_text(time: int) -> str:
    """Return the time in UTC, with as many decimals as it has.

    >>> as_text(1_500_000_000_250_000_000), as_text(0)
    ('2017-07-14 02:40:00.25', '1970-01-01 00:00:00')
    """
    return str(np.datetime64(time, "ns")).replace("T", " ").rstrip("0").removesuffix(".")
