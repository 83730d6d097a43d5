"""The leaves of an expression. Each stands for at most one channel of a container, or for a set of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from impulse.errors import DefinitionError, OperandError, listing
from impulse.expr.calls import CallContext, MethodCall
from impulse.expr.conditions import TagOp
from impulse.expr.expression import Computed, TimeSeriesExpression
from impulse.expr.keywords import all_equal, all_matching, alternatives, is_pattern
from impulse.expr.nodes import Node
from impulse.expr.same_unit import unit_source
from impulse.expr.typed import ChannelSet, PointSeries, Signal
from impulse.series import PointsInTimeSeries, SampleSeries, SeriesSet, SeriesValueType
from impulse.series.ticks import Tick
from impulse.series.value_texts import AskedTexts
from impulse.units.conversion import UnitError, check_unit


class Leaf(TimeSeriesExpression):
    """An expression that reads a channel."""

    value_type: SeriesValueType | None  # None for samples; else what its points hold.
    is_set = False
    target_unit: str | None = None  # The one that `to` asked for.

    @property
    def selector_id(self) -> int:
        """A non-negative 63-bit number that is the same in every process."""
        return int(self.digest[:16], 16) >> 1

    def with_alias(self, *others: Any) -> Any:
        """Read the first of these selectors that finds a channel in the container."""
        return TimeSeriesAliasSelector(self, *others)

    def to(self, unit: str, assume: str | Mapping[str, str] | None = None) -> Any:
        """Convert from each container's own unit to this one."""
        return ConvertedSelector(self, unit, assume)

    def empty_series(self, tick: Tick, float_axis: bool = False) -> Any:
        """Return what it yields in a container that lacks the channel."""
        times = np.empty(0, np.float64 if float_axis else np.int64)
        if self.value_type is None:
            return SampleSeries.trusted(times, times, np.empty(0), tick)
        values = np.empty(0, object if self.value_type is SeriesValueType.STRING else np.float64)
        return PointsInTimeSeries.trusted(times, values, tick)

    def _stand_in(self, tick: Tick, float_axis: bool = False) -> Any:
        """Return what it yields before there is data. A signal that is read as it is may turn out to have any texts."""
        empty = self.empty_series(tick, float_axis)
        return empty if self.value_type or self.is_set or self.target_unit else empty._with_texts(AskedTexts())

    def _naming_keys(self) -> Sequence[str]:
        """Return the keywords whose values differ between the members of a set."""
        return ()

    def _probe(self, values: Sequence[Any], context: CallContext) -> Any:
        return self._stand_in(context.tick)


class TimeSeriesSelector(Leaf):
    """The channel whose tags meet a condition. With `uses_alias`, the condition is on the channel mapping."""

    _label = "TimeSeriesSelector"

    def __new__(cls, expr: TagOp, uses_alias: bool = False, *, value_type: SeriesValueType | None = None) -> Any:
        typed = SignalSelector if value_type is None else PointSeriesSelector
        return object.__new__(typed if cls is TimeSeriesSelector else cls)

    def __init__(self, expr: TagOp, uses_alias: bool = False, *, value_type: SeriesValueType | None = None) -> None:
        if not isinstance(expr, TagOp):
            raise OperandError(f'A selector needs a condition such as tag("name") == "rpm", not {type(expr).__name__}.')
        if value_type is not None and value_type not in list(SeriesValueType):
            raise DefinitionError(f"dtype must be one of {listing(map(str, SeriesValueType))}, not {value_type!r}.")
        self.condition, self.uses_alias = expr, bool(uses_alias)
        self.value_type = None if value_type is None else SeriesValueType(value_type)
        self._link(repr(self._definition()))

    def _selectors(self) -> Sequence[Any]:
        return (self,)

    def _text(self) -> Iterable[str | Node]:
        return ["TimeSeriesSelector<", self.condition, ">"]

    def _definition(self) -> tuple[object, ...]:
        return (self.condition.digest, self.uses_alias, str(self.value_type))


class TimeSeriesAliasSelector(Leaf):
    """The first of several selectors that finds a channel in the container."""

    _label = "TimeSeriesAliasSelector"

    def __new__(cls, *aliases: Any) -> Any:
        if not aliases or not all(isinstance(alias, Leaf) for alias in aliases):
            given = listing(type(alias).__name__ for alias in aliases)
            raise OperandError(f"with_alias takes channel selectors, but got {given}.")
        if any(alias.is_set for alias in aliases):
            raise OperandError('with_alias takes no sets. List the patterns, as in channel_name=["Cell_*", "U_*"].')
        if any(alias.target_unit for alias in aliases):
            raise OperandError('with_alias takes channels as they are stored. Convert last: a.with_alias(b).to("V").')
        typed = SignalAliasSelector if aliases[0].value_type is None else PointSeriesAliasSelector
        return object.__new__(typed if cls is TimeSeriesAliasSelector else cls)

    def __init__(self, *aliases: TimeSeriesExpression) -> None:
        self.selectors: tuple[TimeSeriesSelector, ...] = tuple(leaf for one in aliases for leaf in one._selectors())
        self.value_type = self.selectors[0].value_type
        if any(selector.value_type != self.value_type for selector in self.selectors):
            kinds = {f"points ({one.value_type})" if one.value_type else "samples" for one in self.selectors}
            raise OperandError(f"The selectors of with_alias must yield one type, not {' and '.join(sorted(kinds))}.")
        self._link(repr(self._definition()))

    def _selectors(self) -> Sequence[Any]:
        return self.selectors

    def _text(self) -> Iterable[str | Node]:
        parts = [part for selector in self.selectors for part in (", ", selector)]
        return ["TimeSeriesAliasSelector<", *parts[1:], ">"]

    def _definition(self) -> tuple[object, ...]:
        return tuple(selector.digest for selector in self.selectors)


class ChannelSetSelector(Leaf, ChannelSet):
    """All channels of a container that match the keywords."""

    _label, value_type, is_set = "ChannelSetSelector", None, True

    def __init__(self, keywords: Mapping[str, object]) -> None:
        self.choices = alternatives("channels", keywords)
        self.selectors = [TimeSeriesSelector(all_matching(choice)) for choice in self.choices]
        self._link(repr(self._definition()))

    def empty_series(self, tick: Tick, float_axis: bool = False) -> SeriesSet:
        """Return what it yields in a container that has no such channel."""
        return SeriesSet._none_like(super().empty_series(tick, float_axis))

    def _keywords(self) -> dict[str, str | list[str]]:
        values = {key: list(dict.fromkeys(choice[key] for choice in self.choices)) for key in self.choices[0]}
        return {key: texts if len(texts) > 1 else texts[0] for key, texts in values.items()}

    def _naming_keys(self) -> Sequence[str]:
        return [key for key, value in self._keywords().items() if isinstance(value, list) or is_pattern(value)]

    def _selectors(self) -> Sequence[Any]:
        return self.selectors

    def _text(self) -> Iterable[str | Node]:
        return [f"{self._label}<", *[part for one in self.selectors for part in (", ", one.condition)][1:], ">"]

    def _definition(self) -> tuple[object, ...]:
        return tuple(selector.digest for selector in self.selectors)


class ConvertedSelector(Leaf):
    """What another selector reads, in one unit whatever each container's own is."""

    _label = "ConvertedSelector"
    target_unit: str

    def __new__(cls, source: Leaf, *_: object) -> Any:
        return object.__new__(
            ConvertedSet if source.is_set else ConvertedPoints if source.value_type else ConvertedSignal
        )

    def __init__(self, source: Leaf, unit: str, assume: str | Mapping[str, str] | None) -> None:
        if source.value_type is SeriesValueType.STRING:
            raise OperandError("to() converts numbers, and this selector reads text.")
        if not isinstance(assume, str | Mapping | None):
            raise OperandError(f"assume takes a unit, or units by their stored spelling, not {type(assume).__name__}.")
        given = {"": assume} if isinstance(assume, str) else dict(assume or {})
        for stored, meant in [("", unit), *given.items()]:
            _check_unit(stored, meant)
        self.source: Leaf = source.source if isinstance(source, ConvertedSelector) else source
        given = (source.assumed if isinstance(source, ConvertedSelector) else {}) | given
        self.assumed: dict[str, str] = dict(sorted(given.items()))  # By the stored spelling, which is "" for none.
        self.target_unit, self.value_type, self.is_set = unit, source.value_type, source.is_set
        self._link(repr(self._definition()))

    def empty_series(self, tick: Tick, float_axis: bool = False) -> Any:
        """Return what it yields in a container that lacks the channel."""
        return self.source.empty_series(tick, float_axis)

    def _naming_keys(self) -> Sequence[str]:
        return self.source._naming_keys()

    def _selectors(self) -> Sequence[Any]:
        return self.source._selectors()

    def _text(self) -> Iterable[str | Node]:
        return [f"{self._label}<", self.source, f", {self.target_unit}", f", {self.assumed}>" if self.assumed else ">"]

    def _definition(self) -> tuple[object, ...]:
        return (self.source.digest, self.target_unit, tuple(self.assumed.items()))


def _check_unit(stored: object, unit: object) -> None:
    if not isinstance(stored, str) or not isinstance(unit, str):
        raise OperandError('to() takes units as text, as in to("km/h", assume="mph").')
    try:
        check_unit(unit)
    except UnitError as error:
        raise DefinitionError(f'to(): {error} Write it as in "km/h" or "°C", or in full, as in "millivolt".') from None


def first_found(function: str, keywords: Mapping[str, object], *first: TagOp, **options: Any) -> Any:
    """Return the selector of `channel(...)` and its like. If a keyword is a list, its items are tried in turn."""
    choices = alternatives(function, keywords) if keywords or not first else [{}]
    one, *others = (TimeSeriesSelector(all_equal(choice, first), **options) for choice in choices)
    return one.with_alias(*others) if others else one


def set_behind(expression: TimeSeriesExpression) -> Leaf | None:
    """Return the set of which the expression is the highest, the lowest or the average, if it is such a signal."""
    is_method = isinstance(expression, Computed) and isinstance(expression._call, MethodCall)
    source = expression._children[0] if is_method else None
    return source if isinstance(source, Leaf) and source.is_set else None


def leaf_behind(expression: TimeSeriesExpression) -> Leaf | None:
    """Return the selector whose unit it has: itself or the set that it sums up, also if those are cut or filtered."""
    source = unit_source(expression)
    return source if isinstance(source, Leaf) else set_behind(source)


def is_source(expression: TimeSeriesExpression) -> bool:
    """Tell whether it is a channel, or sums up a set and so stands in for one."""
    return not expression.is_set if isinstance(expression, Leaf) else set_behind(expression) is not None


class SignalSelector(TimeSeriesSelector, Signal):
    """A channel of samples."""


class PointSeriesSelector(TimeSeriesSelector, PointSeries):
    """A channel of points."""


class SignalAliasSelector(TimeSeriesAliasSelector, Signal):
    """The first of several channels of samples that a container has."""


class PointSeriesAliasSelector(TimeSeriesAliasSelector, PointSeries):
    """The first of several channels of points that a container has."""


class ConvertedSignal(ConvertedSelector, Signal):
    """A channel of samples in a given unit."""


class ConvertedPoints(ConvertedSelector, PointSeries):
    """A channel of points in a given unit."""


class ConvertedSet(ConvertedSelector, ChannelSet):
    """A set of channels in a given unit."""
