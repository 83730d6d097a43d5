"""The unit of the timestamps, and durations counted in it.

## Durations and ticks

Timestamps count *ticks*: seconds, milliseconds, microseconds or nanoseconds. A duration is a `timedelta`, or text such
as "2.5s": a number and one of `ns`, `us`, `ms`, `s`, `min` and `h`. The tick is known from:

- The column `time_unit` of `container_metrics`, which ingest writes. Silver that has it *declares* its tick. All
  containers of a run must agree.
- `solver_config.channel_time_unit`, for silver without that column. If both are there, they must agree.
- `time_unit=` on a series that you build outside a run. Series in an expression, and those that your function gets or
  builds, have the run's tick.

With none of these, a duration with a unit raises `ValueError`.

A bare number counts ticks. `debounce(2)` would be two seconds on one data set and two nanoseconds on another, so silver
that declares its tick refuses it. To run a script that was written in ticks, set `channel_time_unit` to the tick that
it assumes.

| | Tick not declared | Declared | Declared, and `channel_time_unit` set |
|---|---|---|---|
| A bare duration other than 0 | Ticks | `ValueError` | Ticks |
| `sum`, `trapz`, `cumtrapz`, `weight_type="time"` | Value times ticks | `ValueError` | Value times ticks |
| `duration_ms` | Ticks times 1000 | Milliseconds | Milliseconds |

An integer time axis stays integer as long as widths and steps are whole numbers of ticks. A fractional one makes it
float, which is refused for times beyond 2^53, such as epoch nanoseconds. A rate such as "30Hz" keeps it integer unless
its step is under one tick.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from impulse.errors import DefinitionError, OperandError, listing
from impulse.time_units import DURATION_WORDS
from impulse.time_units import NANOSECONDS as NANOSECONDS
from impulse.time_units import TICK_UNITS as TICK_UNITS

Duration: TypeAlias = int | float | str | timedelta

# As epoch seconds, the years 1973 and 2286. A time outside of these counts from something else.
EARLIEST_DATE, LATEST_DATE = 1e8, 1e10

NUMBER = r"[+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,2})?"
_TEXT = re.compile(rf"({NUMBER})\s*([^\W\d]+)")


@dataclass(frozen=True)
class Tick:
    """What is known of the timestamps' unit.

    >>> Tick("ms", configured=True).ticks("1.5s"), Tick().ticks(2e6), Tick("ms").per("min")
    (1500, 2000000, 60000.0)
    """

    unit: str | None = None
    declared: bool = False  # Silver has a time_unit column, or the series was built with time_unit=.
    configured: bool = False  # channel_time_unit is set, which shows that the author knows the unit.

    def __post_init__(self) -> None:
        if self.unit is not None and self.unit not in TICK_UNITS:
            raise DefinitionError(f"The time unit must be one of {listing(TICK_UNITS)}, not {self.unit!r}.")

    def ticks(self, duration: Duration) -> int | float:
        """Count a duration in ticks: an int if that is a whole number."""
        if isinstance(duration, str | timedelta | np.timedelta64):
            exact = nanoseconds(duration) / self._nanoseconds(f"The duration {str(duration)!r}")
            return exact.numerator if exact.denominator == 1 else float(exact)
        number = _bare(duration)
        if number and self.declared and not self.configured:
            raise DefinitionError(
                f"The duration {duration} has no unit, and would mean {number} {self.unit} on this data. Write it as "
                f'text, such as "2s" or "250ms". To count in ticks, {self._how_to_confirm()}.'
            )
        return number

    def per(self, unit: str) -> float:
        """Return the number of ticks in one `unit`."""
        check_unit(unit)
        return NANOSECONDS[unit] / self._nanoseconds(f"Counting time in {unit!r}")

    def require_known(self, what: str) -> None:
        """Refuse a result in value times ticks, unless its author can be expected to know the tick."""
        if self.declared and not self.configured:
            raise DefinitionError(
                f'{what} gives value times ticks, and a tick is 1 {self.unit} on this data. Use total(per="s") or '
                f"integral(), which name their unit of time. To count in ticks, {self._how_to_confirm()}."
            )

    def shared_with(self, other: "Tick") -> "Tick":
        """Return the tick of a result that has operands with these two."""
        if other is self or other.unit is None or other is ANY_TICK:
            return other if self.unit is None else self
        if self.unit is None:
            return other
        if self.unit != other.unit and self is not ANY_TICK:
            raise DefinitionError(f"Times in {self.unit!r} cannot be combined with times in {other.unit!r}.")
        return self

    @contextmanager
    def active(self) -> Iterator[None]:
        """Give this tick to the series that users' code builds within the block."""
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)

    def _nanoseconds(self, what: str) -> int:
        if self.unit is None:
            raise DefinitionError(
                f"{what} needs the unit of the timestamps, which is not known. Set solver_config.channel_time_unit "
                f"(or time_unit= on a series that you build) to one of {listing(TICK_UNITS)}."
            )
        return NANOSECONDS[self.unit]

    def _how_to_confirm(self) -> str:
        return f"set solver_config.channel_time_unit to {self.unit!r}"


# For checking a definition before there is data. It accepts every way of writing a duration.
ANY_TICK = Tick("ns", configured=True)

_ACTIVE: ContextVar[Tick] = ContextVar("tick", default=Tick())  # noqa: B039


def tick_for(time_unit: str | None) -> Tick:
    """Return the tick of a series that is being built."""
    return _ACTIVE.get() if time_unit is None else Tick(time_unit, declared=True, configured=True)


def seconds_in(unit: str | None) -> float | None:
    return None if unit is None else NANOSECONDS[unit] / 1e9


def check_unit(unit: str) -> None:
    if not isinstance(unit, str) or unit not in NANOSECONDS:
        raise DefinitionError(f"The unit of time must be one of {listing(NANOSECONDS)}, not {unit!r}.")


def nanoseconds(duration: str | timedelta | np.timedelta64) -> Fraction:
    """Return the exact length of a duration that carries its unit."""
    if isinstance(duration, str):
        return _parse(duration)
    if isinstance(duration, timedelta):
        microseconds = (duration.days * 86_400 + duration.seconds) * 10**6 + duration.microseconds
        return Fraction(microseconds * 1000 + getattr(duration, "nanoseconds", 0))  # pandas has nanoseconds.
    if np.isnat(duration) or np.datetime_data(duration.dtype)[0] in ("generic", "Y", "M"):
        raise DefinitionError(f"{duration!r} has no fixed length.")
    return Fraction(int(duration.astype("timedelta64[ns]").astype(np.int64)))


@lru_cache(maxsize=1024)
def _parse(text: str) -> Fraction:
    match = _TEXT.fullmatch(text.strip().lower())
    if not match or match[2] not in DURATION_WORDS:
        raise DefinitionError(
            f'{text!r} is not a duration. Write a number and one of the units {listing(NANOSECONDS)}, as in "1.5s".'
        )
    return Fraction(match[1]) * NANOSECONDS[DURATION_WORDS[match[2]]]


def _bare(duration: Any) -> int | float:
    if isinstance(duration, bool) or not isinstance(duration, Real | Decimal):
        raise OperandError(f'A duration is text such as "2s", a timedelta or a number, not {type(duration).__name__}.')
    if isinstance(duration, Integral):
        return int(duration)
    number = float(duration)
    if math.isnan(number):
        raise DefinitionError("A duration cannot be NaN.")
    return int(number) if number.is_integer() else number
