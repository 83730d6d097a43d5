"""What one operation of an expression does, given the values of its operands."""

import copy
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from impulse.errors import (
    DefinitionError,
    ImpulseError,
    OperandError,
    UnknownMethodError,
    UserFunctionError,
    suggest,
)
from impulse.expr.arguments import Arguments
from impulse.fingerprint.declared import Declared, Vouched
from impulse.fingerprint.user_code import Shape
from impulse.series import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries, SeriesSet, histograms
from impulse.series.arrays import is_float
from impulse.series.base import NAN, Series, is_computation
from impulse.series.inheritance import inherit
from impulse.series.operators import is_number, operate, type_name
from impulse.series.ticks import Tick

SERIES_TYPES = (SampleSeries, Intervals, PointsInTime, PointsInTimeSeries)
LIBRARY: dict[str, Callable[..., Any]] = {}  # Our own functions, such as `choose`, by the name that is in their hashes.


@dataclass(frozen=True)
class CallContext:
    """The container for which an expression is evaluated. A probe has none, and all its series are empty."""

    tick: Tick
    probing: bool = True
    container_id: object = None
    tags: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Any] = field(default_factory=dict)

    def adopt(self, value: Any) -> Any:
        """Put a series on the run's tick, and guard it against changes: other operations share it."""
        if not isinstance(value, Series):
            return value
        self.tick.shared_with(value.tick)
        return value._frozen(self.tick)

    def __str__(self) -> str:
        return "on empty series, to find its result type" if self.probing else f"for container {self.container_id!r}"


@dataclass(frozen=True, eq=False)
class Call(Declared):
    label: ClassVar[str]

    name: str
    arguments: Arguments

    @property
    def _fixed(self) -> bool:  # type: ignore[override]
        return self.arguments.is_fixed()

    def _shape(self) -> Shape:
        return Shape(f"{self.label} {self.name}", [self.arguments.definition()])

    def evaluate(self, values: Sequence[Any], context: CallContext) -> Any:
        try:
            result = context.adopt(self._run(values, context))
        except (DefinitionError, OperandError) as error:
            if context.probing or isinstance(self, FunctionCall):
                raise
            raise type(error)(f"In {self.name}, {context}: {error}") from error
        if context.probing and isinstance(result, Series) and any(map(_has_float_axis, values)):
            return result._map_times(lambda times: times.astype(np.float64))  # As it will be once there is data.
        return result

    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        raise NotImplementedError


class ElementwiseCall(Call):
    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        return operate(self.name, *self.arguments.fill(values, context.adopt)[0])


class OperatorCall(ElementwiseCall):
    label = "operator"


class UfuncCall(ElementwiseCall):
    label = "ufunc"


class LibraryCall(Call):
    label = "library"

    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        args, kwargs = self.arguments.fill(values, context.adopt)
        return LIBRARY[self.name](*args, **kwargs)


class MethodCall(Call):
    label = "method"

    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        try:
            return self._call(values, context)
        except DefinitionError:
            if len(values[0]) or not any(map(is_number, values)):
                raise
        # A duration that is computed from empty series is NaN or 0, and an empty series has no use for it.
        return self._call([None if is_number(value) else value for value in values], context)

    def _call(self, values: Sequence[Any], context: CallContext) -> Any:
        (receiver, *args), kwargs = self.arguments.fill(values, context.adopt)
        if not isinstance(receiver, Series | SeriesSet) or not hasattr(receiver, self.name):
            raise unknown_method(self.name, type(receiver))
        method = getattr(receiver._frozen(context.tick), self.name)  # On a twin, because of inplace=True.
        if context.probing:
            check_arguments(f"{type(receiver).__name__}.{self.name}", inspect.signature(method), args, kwargs)
        return method(*args, **kwargs)


class HistogramCall(Call):
    label = "histogram"

    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        args, kwargs = self.arguments.fill(values, context.adopt)
        return histograms.binned(*args, **kwargs)


@dataclass(frozen=True, eq=False)
class FunctionCall(Call):
    function: Callable[..., Any]
    container_tags: tuple[str, ...]
    container_metrics: tuple[str, ...]
    version: object = None

    def definition(self) -> tuple[object, ...]:
        parts = (self.function, self.arguments.definition(), self.container_tags, self.container_metrics)
        return parts if self.version is None else (Vouched(parts, self.version),)

    def _run(self, values: Sequence[Any], context: CallContext) -> Any:
        args, kwargs = self.arguments.fill(list(map(_own, values)), lambda series: _own(context.adopt(series)))
        if self.container_tags:
            kwargs["container_tags"] = {key: context.tags.get(key) for key in self.container_tags}
        if self.container_metrics:
            kwargs["container_metrics"] = {key: context.metrics.get(key) for key in self.container_metrics}
        try:
            with context.tick.active(), np.errstate(all="ignore"):
                result = self.function(*args, **kwargs)
            if isinstance(result, Series):
                return inherit(_validated(result), result, [one for one in values if isinstance(one, Series)])
        except Exception as error:
            blank = context.probing and (self.container_tags or self.container_metrics)
            when = f"{context} (every container tag and metric is None then)" if blank else context
            raise user_failure(f"The function {self.name!r} failed {when}:", error) from error
        return self._number(result, context)

    def _number(self, result: Any, context: CallContext) -> Any:
        if isinstance(result, np.ndarray) and not result.ndim:
            result = result[()]
        if result is None:
            return NAN
        if not is_number(result):
            raise OperandError(
                f"The function {self.name!r} returned {type_name(result)} {context}. It must return a number, a "
                "SampleSeries, Intervals, PointsInTime or a PointsInTimeSeries."
            )
        return result.item() if isinstance(result, np.integer | np.bool_) else _double(result)

    def conform(self, result: Any, probed: Any, context: CallContext) -> Any:
        """Return `result` if it is of the kind that the function gave for empty series."""
        kind, expected = ("a number" if is_number(value) else type_name(value) for value in (result, probed))
        if kind == expected:
            return result
        if type(result) is type(probed) and not len(result):  # No values, so nothing tells strings from numbers.
            return result._with_values(probed.values[:0])
        raise OperandError(
            f"The function {self.name!r} returned {kind} {context}, but {expected} for empty series. It must return "
            "the same kind every time, such as SampleSeries.empty() or PointsInTimeSeries.empty_string()."
        )


def user_failure(preface: str, error: Exception) -> Exception:
    """Return what to raise for an exception in users' code. Our own errors stay what a script would catch."""
    kind = type(error) if type(error) in ImpulseError.__subclasses__() else UserFunctionError
    return kind(f"{preface} {type(error).__name__}: {error}")


def is_lazy_method(name: str, kinds: Sequence[type] = SERIES_TYPES) -> bool:
    """Tell whether expressions offer a method of one of these series."""
    return any(is_computation(name, kind) for kind in kinds)


def lazy_methods(kinds: Sequence[type] = SERIES_TYPES) -> set[str]:
    return {name for kind in kinds for name in dir(kind) if is_lazy_method(name, [kind])}


def unknown_method(name: str, kind: type) -> UnknownMethodError:
    """Return the error for a method that values of this class lack."""
    if issubclass(kind, tuple):
        return UnknownMethodError(f"A tuple has no method {name!r}. Pick a member first: .apply(lambda t: t[0]).")
    owners = [owner.__name__ for owner in SERIES_TYPES if is_lazy_method(name, [owner])]
    return no_method(name, kind.__name__, lazy_methods([kind]) if issubclass(kind, Series) else (), owners)


def no_method(name: str, receiver: str, known: Collection[str], owners: Sequence[str]) -> UnknownMethodError:
    """Word that error, given the methods that the receiver has and the types that have this one."""
    belongs = f", which belongs to {' and '.join(owners)}" if owners else ""
    if "where" in known and is_lazy_method(name, [Intervals]):
        advice = f"Compare it first, as in (x > 0).{name}(...)."
    else:
        advice = suggest(name, known) if known else ""
    return UnknownMethodError(f"{receiver} has no method {name!r}{belongs}. {advice}".rstrip())


def check_arguments(
    method: str, signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> inspect.BoundArguments:
    """Return the arguments by parameter, or raise `TypeError` if they do not fit the signature."""
    try:
        return signature.bind(*args, **kwargs)
    except TypeError as error:
        known = [name for name in signature.parameters if name != "self"]
        unknown = next((name for name in kwargs if name not in known), None)
        problem = f"there is no argument {unknown!r}. {suggest(unknown, known)}" if unknown and known else f"{error}."
        raise OperandError(f"{method}({', '.join(known)}): {problem}") from None


def _has_float_axis(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_has_float_axis, value))
    return isinstance(value, Series) and is_float(value.tstarts)


def _double(number: Any) -> Any:
    return number if isinstance(number, int) else np.float64(number)  # An integer may be a time, and must stay exact.


def _own(value: Any) -> Any:
    """Return a copy that a function may change."""
    if isinstance(value, Series):
        return value._map(np.copy)
    return tuple(map(_own, value)) if isinstance(value, tuple) else copy.deepcopy(value)


def _validated(series: Series) -> Series:
    """Rebuild a function's result, whose arrays it may have edited, replaced or kept."""
    kind: Any = next(kind for kind in SERIES_TYPES if isinstance(series, kind))
    rebuilt: Series = kind(*series._arrays())
    rebuilt.tick = series.tick
    if not len(rebuilt) and is_float(np.asarray(series.tstarts)):
        rebuilt = rebuilt._map_times(lambda times: times.astype(np.float64))
    return rebuilt
