"""What the four value types have in common."""

import inspect
import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from impulse.errors import DefinitionError
from impulse.kernels._jit import Times, read_only
from impulse.series.arrays import is_float, later, to_float
from impulse.series.operators import Operators, unsupported
from impulse.series.origin import BUILT, Origin
from impulse.series.ticks import Duration, Tick

if TYPE_CHECKING:
    from impulse.series.intervals import Intervals

NAN = np.float64("nan")
_NOT_COMPUTATIONS = ("dtype", "plot", "serialize", "to_pickle")

_A = TypeVar("_A", bound="Series")
_B = TypeVar("_B", bound="Series")
_S = TypeVar("_S", bound="Spans")
_T = TypeVar("_T", bound="Spans")


class Series(Operators[Any]):
    """Columns of one length, sorted by time."""

    _columns: ClassVar[tuple[str, ...]]  # In the constructor's order.

    tstarts: Times
    tick: Tick
    _origin: Origin = BUILT

    @classmethod
    def trusted(cls, *columns_and_tick: Any) -> Self:
        """Wrap arrays that are known to be valid, with no copy: the constructor's columns, then a `Tick`."""
        series = cls.__new__(cls)
        held = series.__dict__
        for position, name in enumerate(cls._columns):
            held[name] = columns_and_tick[position]
        held["tick"] = columns_and_tick[position + 1]
        return series

    @classmethod
    def empty(cls) -> Self:
        """Return an instance with no members."""
        return cls(*([] for _ in cls._columns))

    def __len__(self) -> int:
        return len(self.tstarts)

    def get_data(self) -> list[Any]:
        """Return the members as plain Python values, with exact times."""
        return [list(row) for row in zip(*(array.tolist() for array in self._arrays()), strict=True)]

    def shift(self, d: Duration) -> Self:
        """Return it later by `d`, or earlier if that is negative. Gaps and unknown time move along.

        >>> from impulse import SampleSeries
        >>> SampleSeries([0, 2], [2, 3], [7, 8], time_unit="s").shift("-1s").get_data()
        [[-1, 1, 7.0], [1, 2, 8.0]]
        """
        return self._shifted(self._finite_ticks(d))

    def plot(self, title: str | None = None) -> Any:
        """Return a Plotly figure, which a notebook shows. A long series is thinned, and keeps its peaks."""
        from impulse.series.plotting import plot

        return plot(self, title)

    def __repr__(self) -> str:
        first, last = self._bounds()
        return f"<{type(self).__name__}({first}..cnt:{len(self)}..{last})>"

    def _drawn(self) -> tuple[Times, Times | None, NDArray[Any]]:
        """Return the starts, any ends, and the values or else ones."""
        return self.tstarts, getattr(self, "tends", None), vars(self).get("values", np.ones(len(self)))

    def _shown_states(self) -> tuple[NDArray[Any], list[str]] | None:
        """Return its values as places among their labels, if those are what people want to see."""
        return None

    def _bounds(self) -> tuple[Any, Any]:
        if not len(self):
            return NAN, NAN
        return self.tstarts[0].item(), getattr(self, "tends", self.tstarts).max().item()

    def _arrays(self) -> list[NDArray[Any]]:
        return [getattr(self, name) for name in self._columns]

    def _map(self, change: Callable[[NDArray[Any]], NDArray[Any]], tick: Tick | None = None) -> Self:
        series = self.__new__(type(self))
        old, new = self.__dict__, series.__dict__
        new.update(old, _origin=self._origin)
        for name in self._columns:
            new[name] = change(old[name])
        new["tick"] = tick or self.tick
        return series

    def _map_times(self, change: Callable[[Times], Times]) -> Self:
        series = self._map(lambda array: array)
        series.__dict__.update({name: change(getattr(self, name)) for name in self._columns if name != "values"})
        return series

    def _shifted(self, by: int | float) -> Self:
        return self._map(shared)._map_times(lambda times: later(times, by))._from(self._origin.shifted(by))

    def _from(self, origin: Origin) -> Self:
        """Say what a series that was just made is computed from."""
        self.__dict__["_origin"] = origin
        return self

    def _total(self, amount: float) -> np.float64:
        """Return a count or a sum, which is unknown if a channel behind it is lacking."""
        return NAN if self._origin.lacking else np.float64(amount)

    def _known(self) -> "Intervals | None":
        """Return the time of which it tells something, or None if that is all time."""
        return self._origin.known

    def _take(self, which: NDArray[Any] | slice, tick: Tick | None = None) -> Self:
        return self._map(lambda array: array[which], tick)

    def _frozen(self, tick: Tick) -> Self:
        """Return a view that nothing can change, so that results may share its arrays."""
        return self._map(read_only, tick)

    def _ticks(self, duration: Duration | None) -> int | float:
        # Like a None operand: a function's first call has neither samples nor metadata.
        return 1 if duration is None and not len(self) else self.tick.ticks(duration)  # type: ignore[arg-type]

    def _finite_ticks(self, duration: Duration) -> int | float:
        ticks = self._ticks(duration)
        if math.isinf(ticks):
            raise DefinitionError(f"The duration must be finite, but is {duration}.")
        return ticks

    def _on_axis_for(self, duration: Duration) -> tuple[Self, int | float]:
        """Return the series on an axis that can hold steps of this duration, and the duration in that type."""
        ticks = self._ticks(duration)
        if isinstance(ticks, float) or is_float(self.tstarts):
            return self._map_times(to_float), float(ticks)
        return self, ticks

    def _binary(self, name: str, other: Any, reflected: bool) -> Any:
        if isinstance(other, Operators) and not isinstance(other, Series):
            return NotImplemented  # A lazy expression takes over.
        result = self._operate(name, other, reflected)
        if result is NotImplemented and isinstance(other, Series):
            result = other._operate(name, self, not reflected)
        if result is NotImplemented:
            raise unsupported(name, *((other, self) if reflected else (self, other)))
        return result

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        return NotImplemented

    def _unary(self, name: str) -> Any:
        raise unsupported(name, self)

    def _spark_time_type(self) -> Any:
        types = spark_types()
        return types.DoubleType() if is_float(self.tstarts) else types.LongType()


class Bounded(Series):
    """A series that tells where it starts and ends."""

    def start_time(self) -> Any:
        """Return the earliest start, or NaN if empty."""
        return self.tstarts[0].item() if len(self) else NAN

    def end_time(self) -> Any:
        """Return the latest end, or NaN if empty."""
        return self._bounds()[1]


class Spans(Bounded):
    """A series whose members last from `tstart` up to, but not including, `tend`."""

    tends: Times

    def durations(self) -> Times:
        """Return each member's length in ticks."""
        lengths: Times = self.tends - self.tstarts
        return lengths

    def duration_ms(self) -> np.float64:
        """Return the milliseconds from start to end, gaps included. A tick that is not declared counts as a second."""
        ticks = self.end_time() - self.start_time()
        return np.float64(ticks / self.tick.per("ms") if self.tick.declared else ticks * 1000)

    def _closed(self) -> Self:
        """Return it with its last reading as a member, if storage has joined that to the one before."""
        raise NotImplementedError

    def _ends_joined(self) -> bool:
        return bool(len(self)) and self.tends[-1] in self._origin.joined_ends and self.tstarts[-1] < self.tends[-1]

    def _starts_at(self, times: Iterable[Any]) -> bool:
        return any(time in self.tstarts[np.searchsorted(self.tstarts, time) :][:1] for time in times)

    def _lasts_through(self, time: Any) -> bool:
        """Tell whether a member goes on past that time, or has a reading there that was joined to it."""
        ends = self.tends[: np.searchsorted(self.tstarts, time)][-1:]
        return any(end > time or (end == time and time in self._origin.joined_ends) for end in ends)


def is_computation(name: str, kind: type) -> bool:
    """Tell whether it names a public instance method that only computes. A definition can call no other."""
    public = not name.startswith("_") and name not in _NOT_COMPUTATIONS
    return public and inspect.isfunction(inspect.getattr_static(kind, name, None))


def on_one_axis(a: _A, b: _B) -> tuple[_A, _B, Tick]:
    """Return both operands with times of one type, and their tick. An empty one follows the other."""
    tick = a.tick.shared_with(b.tick)
    if a.tstarts.dtype == b.tstarts.dtype:
        return a, b, tick
    deciding: list[Series] = [series for series in (a, b) if len(series)] or [a, b]
    if any(is_float(series.tstarts) for series in deciding):
        return a._map_times(to_float), b._map_times(to_float), tick
    return a._map_times(_to_int), b._map_times(_to_int), tick


def closed_together(a: _S, b: _T) -> tuple[_S, _T, Origin]:
    """Return two operands ready to be aligned, and the origin of the result.

    A last reading that was joined to its sample is taken apart again if the other operand changes at that instant.
    """
    mine, theirs = a._origin.joined_ends, b._origin.joined_ends
    if not mine and not theirs:
        return a, b, a._origin.plus(b._origin)
    joined = frozenset(time for time in mine | theirs if a._lasts_through(time) and b._lasts_through(time))
    origin = a._origin.plus(b._origin, joined)
    return a._closed() if b._starts_at(mine) else a, b._closed() if a._starts_at(theirs) else b, origin


def shared(array: NDArray[Any]) -> NDArray[Any]:
    """Return an array for a second series to hold: a copy, unless nobody can write to it."""
    return array.copy() if array.flags.writeable else array


def spark_types() -> Any:
    from pyspark.sql import types

    return types


def _to_int(times: Times) -> Times:
    return times.astype(np.int64, copy=False)
