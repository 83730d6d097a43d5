"""What the two series with values have in common: alignment and the operators on values."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impulse.errors import DefinitionError, OperandError
from impulse.kernels._jit import Floats, Mask
from impulse.series.arrays import as_floats
from impulse.series.base import Bounded, Spans, on_one_axis, shared
from impulse.series.matching import match
from impulse.series.once import once
from impulse.series.operators import COMPARISONS, LOGIC, SEE_NAN, TESTS, ieee, is_number, type_name
from impulse.series.origin import Origin
from impulse.series.tables import on_curve
from impulse.series.value_texts import ValueTexts


class Valued(Bounded):
    values: NDArray[Any]
    _texts: ValueTexts | None = None  # Not part of the origin, since they must not outlast arithmetic.

    def __setattr__(self, name: str, value: Any) -> None:
        """Let a function assign `values` in any form that the constructor takes, such as a mask or a pandas column."""
        if name == "values" and not (type(value) is np.ndarray and value.dtype == np.float64):
            value = self._as_values(value)
        super().__setattr__(name, value)

    _as_values = staticmethod(as_floats)

    @once
    def _origin(self) -> Origin:  # type: ignore[override]
        return Origin(lacks_values(self.values))

    def synchronized(self, other: "Valued") -> tuple[Any, Any]:
        """Return both series on the times that they share. Nothing is interpolated."""
        first, second = self.synchronized_all([other])
        return first, second

    def synchronized_all(self, others: Iterable["Valued"]) -> tuple[Any, ...]:
        """Align with each in turn, and return one series per input, this one first."""
        if not isinstance(others, Iterable):
            raise OperandError(f"synchronized_all takes a list of series, not {type_name(others)}.")
        head: Valued = self
        columns = [shared(self.values)]
        for other in others:
            if not isinstance(other, Valued):
                raise OperandError(f"{type_name(self)} cannot be aligned with {type_name(other)}, which has no values.")
            head, other, tick = on_one_axis(head, other)
            starts, ends, left, right = match(head, other)
            columns = [*(column[left] for column in columns), other.values[right]]
            times = (starts,) if ends is None else (starts, ends)
            origin = head._origin.plus(other._origin, head._origin.joined_ends & other._origin.joined_ends)
            head = (head if len(head._columns) == len(times) + 1 else other).trusted(*times, columns[0], tick)
            head._from(origin)
        return tuple(head._with_values(column) for column in columns)

    def min(self) -> np.float64:
        """Return the least value that is not NaN, or NaN if there is none."""
        return np.float64(np.fmin.reduce(self._numbers("min"), initial=np.nan))

    def max(self) -> np.float64:
        """Return the greatest value that is not NaN, or NaN if there is none."""
        return np.float64(np.fmax.reduce(self._numbers("max"), initial=np.nan))

    def clip(self, low: Any = None, high: Any = None) -> Self:
        """Keep the values between `low` and `high`, each a number, a signal or None for no bound. NaN stays NaN.

        A signal is aligned as it is for an operator. Where two signals cross, `high` wins.

        >>> from impulse import SampleSeries
        >>> SampleSeries([0, 1, 2], [1, 2, 3], [-5, 40, 130]).clip(0, 100).values
        array([  0.,  40., 100.])
        """
        if is_number(low) and is_number(high) and low > high:
            raise DefinitionError(f"clip needs low to be at most high, but they are {low} and {high}. Swap them.")
        return self._bounded("maximum", low)._bounded("minimum", high)

    def lookup(self, xs: ArrayLike, ys: ArrayLike) -> Self:
        """Read each value on a characteristic curve: linearly between its points, and as constant beyond its ends.

        `xs` rise throughout or fall throughout. NaN stays NaN, and a NaN in `ys` makes the stretches beside it NaN.

        >>> from impulse import SampleSeries
        >>> SampleSeries([0, 1, 2], [1, 2, 3], [0, 3.5, 9]).lookup([3, 4], [0, 100]).values
        array([  0.,  50., 100.])
        """
        return self._with_values(on_curve(self._numbers("lookup"), xs, ys))

    def _bounded(self, ufunc: str, bound: Any) -> Self:
        if bound is None:
            return self._with_values(shared(self._numbers("clip")))
        clipped = self._operate(ufunc, bound, False) if is_number(bound) or isinstance(bound, Spans) else NotImplemented
        if clipped is NotImplemented:
            raise OperandError(f"{type_name(self)} cannot be clipped at {type_name(bound)}. Give a number or a signal.")
        return clipped  # type: ignore[no-any-return]

    @property
    def _holds_strings(self) -> bool:
        return bool(self.values.dtype.hasobject)

    def _type_name(self) -> str:
        return super()._type_name() + (" of strings" if self._holds_strings else "")

    def _numbers(self, what: str) -> NDArray[np.float64]:
        if self._holds_strings:
            raise OperandError(f"{what} needs numbers, and is not defined for {type_name(self)}.")
        return self.values

    def _with_values(self, values: NDArray[Any]) -> Self:
        return self.trusted(*map(shared, self._arrays()[:-1]), values, self.tick)._from(self._origin)

    def _with_texts(self, texts: ValueTexts | None) -> Self:
        """Give the values of a series that was just made their texts."""
        if texts is not None:
            self.__dict__["_texts"] = texts
        return self

    def _named_values(self) -> ValueTexts:
        if self._texts is None:
            raise OperandError(
                f"This {type_name(self)} holds numbers, which equal no str. Only a channel(...) or the result of "
                "classify has texts, and arithmetic drops them. Compare it with a number."
            )
        return self._texts

    def _shown_states(self) -> tuple[NDArray[Any], list[str]] | None:
        return None if self._texts is None else self._texts.shown(self.values)

    def _has_text(self, text: str, wanted: bool) -> Any:
        flags = self._with_values(self._named_values().matching(self.values, text))
        if not self._named_values().names:
            flags._from(self._origin._replace(lacking=True))
        return flags._passing(flags.values == wanted, float(wanted))

    def _passing(self, mask: Mask, other: Any) -> Any:
        """Return the result of a comparison, given the members that pass it and what they were compared with."""
        raise NotImplementedError

    def _paired(self, other: "Valued") -> tuple["Valued", NDArray[Any]]:
        """Return this series aligned with the other, in arrays of its own, and the other's values."""
        first, second = self.synchronized(other)
        return first, second.values

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if name in LOGIC or self._holds_strings:
            return NotImplemented
        if isinstance(other, str) and name in ("eq", "ne"):
            return self._has_text(other, name == "eq")
        theirs: Any
        if isinstance(other, Valued) and not other._holds_strings:
            mine, theirs = self._paired(other)
        elif is_number(other) or (other is None and not len(self)):
            mine, theirs = self, np.nan if other is None else float(other)
            if theirs != theirs:  # As the mean of a missing channel is.
                mine = self._with_values(self.values.copy())._from(self._origin._replace(lacking=True))
        else:
            return NotImplemented
        operands = (theirs, mine.values) if reflected else (mine.values, theirs)
        if name in COMPARISONS:
            return mine._passing(COMPARISONS[name](*operands), theirs)
        if mine is self:
            return self._with_values(ieee(name, *operands))
        ieee(name, *operands, out=mine.values)
        return mine

    def _unary(self, name: str) -> Any:
        if name in LOGIC:
            return super()._unary(name)
        if name in SEE_NAN:
            flags = self._with_values(ieee(name, self._numbers(name)).astype(np.float64))
            flags._from(self._origin._replace(lacking=self._origin.lacking and not len(self)))
            return flags._passing(flags.values == 1, 1.0)
        result = ieee(name, self._numbers(name))
        return self._passing(result, 0.0) if name in TESTS else self._with_values(result)


def of_both(name: str, x: Any, y: Any, compute: Callable[[Floats, Floats], Floats]) -> Any:
    """Apply a function of two arrays to series or numbers, aligned as they are for an operator."""
    for operand in (x, y):
        if not is_number(operand) and (not isinstance(operand, Valued) or operand._holds_strings):
            raise OperandError(f"{name} takes signals, point series and numbers, not {type_name(operand)}.")
    if is_number(x) and is_number(y):
        return compute(as_floats([x]), as_floats([y]))[0]
    if is_number(x):
        return of_both(name, y, x, lambda y, x: compute(x, y))
    if is_number(y):
        origin = x._origin._replace(lacking=True) if y != y else x._origin
        return x._with_values(compute(x.values, np.full(len(x), float(y))))._from(origin)
    aligned, theirs = x._paired(y)
    return aligned._with_values(compute(aligned.values, theirs))


def lacks_values(values: NDArray[Any]) -> bool:
    """Tell whether there is no valid reading. The first one mostly settles it."""
    return not len(values) or bool(values[0] != values[0] and (values != values).all())
