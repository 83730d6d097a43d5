"""How much of a recording is known. A verdict that rests on too little of it is no pass."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from impulse.entities.aggregations.verdicts.periods import Periods
from impulse.entities.entity import RunContext
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.expr.numbers import signals_in
from impulse.query.evaluation.rows import Container
from impulse.query.planning.bounds import stored_bounds
from impulse.series import SampleSeries
from impulse.series.base import Series
from impulse.series.operators import is_number

Span = tuple[Any, Any]


def checked_coverage(share: Any) -> float:
    if not is_number(share) or not 0 <= share <= 1:
        raise DefinitionError(f"min_coverage is a share from 0 to 1, such as 0.9, not {share!r}.")
    return float(share)


class TriggerWatch:
    """Finds the share of a recording in which an instance of a requirement would have been noticed.

    That goes by the signals in the triggers. The `others` only help to tell how long the recording is.
    """

    def __init__(self, triggers: Sequence[TimeSeriesExpression], others: Sequence[TimeSeriesExpression]) -> None:
        self._triggers, self._watched = len(triggers), signals_in(triggers)
        self.expressions = [*triggers, *self._watched, *signals_in(others)]

    def of(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[float, Span | None]:
        """Return that share and the recording's bounds, given the values of `expressions`."""
        triggers, signals = values[: self._triggers], values[self._triggers :]
        recording = recording_of(context, container, signals)
        if any(isinstance(one, Series) and one._origin.lacking for one in triggers):
            return 0.0, recording
        return coverage(known_time(container, self._watched, signals), recording), recording


def known_time(
    container: Container, expressions: Sequence[TimeSeriesExpression], signals: Sequence[SampleSeries]
) -> list[Periods]:
    """Return where the signal of each expression is known. A report's requirements share that work."""
    for expression, signal in zip(expressions, signals, strict=False):
        if (Periods, expression.digest) not in container.memo:
            container.memo[Periods, expression.digest] = Periods.of(signal._known())
    return [container.memo[Periods, expression.digest] for expression in expressions]


def coverage(known: Sequence[Periods], recording: Span | None) -> float:
    """Return the least share of the recording in which one of the signals is known; NaN if there are none."""
    if not known or recording is None or not all(len(one.starts) for one in known):
        return 0.0 if known else math.nan
    start, end = recording
    if start == end:
        return 1.0
    lengths = (np.minimum(one.ends, end) - np.maximum(one.starts, start) for one in known)
    return min(float(np.maximum(one, 0).sum() / (end - start)) for one in lengths)


def recording_of(context: RunContext, container: Container, signals: Sequence[SampleSeries]) -> Span | None:
    """Return the container's bounds in ticks.

    Bounds that miss most of the signals' span are on another axis, and that span then stands for the recording.
    """
    filled, stored = [one for one in signals if len(one)], stored_bounds(context, container.metrics)
    if not filled:
        return stored and (math.floor(stored[0]), math.ceil(stored[1]))
    start, end = min(one.tstarts[0].item() for one in filled), max(one.tends[-1].item() for one in filled)
    if stored and min(end, stored[1]) - max(start, stored[0]) >= (end - start) / 2:
        return type(start)(stored[0]), type(start)(stored[1])
    return start, end
