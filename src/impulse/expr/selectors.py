"""The leaves of an expression. Each stands for at most one channel of a container."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from impulse.errors import DefinitionError, OperandError, listing
from impulse.expr.calls import CallContext
from impulse.expr.conditions import TagOp
from impulse.expr.expression import TimeSeriesExpression
from impulse.expr.nodes import Node
from impulse.expr.typed import PointSeries, Signal
from impulse.series import PointsInTimeSeries, SampleSeries, SeriesValueType
from impulse.series.ticks import Tick
from impulse.series.value_texts import AskedTexts


class Leaf(TimeSeriesExpression):
    """An expression that reads a channel."""

    value_type: SeriesValueType | None  # None for samples; else what its points hold.

    @property
    def selector_id(self) -> int:
        """A non-negative 63-bit number that is the same in every process."""
        return int(self.digest[:16], 16) >> 1

    def with_alias(self, *others: Any) -> Any:
        """Read the first of these selectors that finds a channel in the container."""
        return TimeSeriesAliasSelector(self, *others)

    def empty_series(self, tick: Tick, float_axis: bool = False) -> SampleSeries | PointsInTimeSeries:
        """Return what it yields in a container that lacks the channel."""
        times = np.empty(0, np.float64 if float_axis else np.int64)
        if self.value_type is None:
            return SampleSeries.trusted(times, times, np.empty(0), tick)
        values = np.empty(0, object if self.value_type is SeriesValueType.STRING else np.float64)
        return PointsInTimeSeries.trusted(times, values, tick)

    def _stand_in(self, tick: Tick, float_axis: bool = False) -> SampleSeries | PointsInTimeSeries:
        """Return what it yields before there is data. A signal may turn out to have any texts."""
        return self.empty_series(tick, float_axis)._with_texts(AskedTexts() if self.value_type is None else None)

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


class SignalSelector(TimeSeriesSelector, Signal):
    """A channel of samples."""


class PointSeriesSelector(TimeSeriesSelector, PointSeries):
    """A channel of points."""


class SignalAliasSelector(TimeSeriesAliasSelector, Signal):
    """The first of several channels of samples that a container has."""


class PointSeriesAliasSelector(TimeSeriesAliasSelector, PointSeries):
    """The first of several channels of points that a container has."""
