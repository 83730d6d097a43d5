"""A condition that each container passes or fails."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.entity import RunContext
from impulse.entities.events import Instances
from impulse.entities.events.bounds import BOUNDS, recording_in_ticks
from impulse.entities.views import VerdictsView, View
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.expr.numbers import Truth, channels_in, compared_number, is_truth
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SampleSeries
from impulse.series.operators import is_number


class Limit(Aggregation):
    """Holds a condition on a container's numbers, such as `coolant.max() < 110`, as "pass", "fail" or "no_data".

    A broken limit fails. One that holds passes only if each of its channels is known for `min_coverage` of the
    recording. Otherwise it is "no_data", as it is when it depends on a number that is NaN. If the condition is one
    comparison, `value` is the number that was measured.
    """

    kind = "LIMIT"
    dimension_table = "limit_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "condition": pa.string(),
            "min_coverage": pa.float64(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "limit_fact"
    fact_columns = pa.schema({"status": pa.string(), "value": pa.float64(), "coverage": pa.float64()})
    optional_columns = BOUNDS

    def __init__(
        self, name: str, condition: TimeSeriesExpression, desc: str | None = None, *, min_coverage: float = 0.9
    ) -> None:
        super().__init__(name, [], None, desc)
        if not isinstance(condition, TimeSeriesExpression) or not is_truth(condition):
            raise DefinitionError(
                f"{self!r} needs a condition that is true or false for a whole container, such as coolant.max() < 110. "
                "Reduce each signal to a number before comparing it."
            )
        if not is_number(min_coverage) or not 0 <= min_coverage <= 1:
            raise DefinitionError(f"{self!r}: min_coverage is a share from 0 to 1, such as 0.9, not {min_coverage!r}.")
        self.condition, self.min_coverage = condition, float(min_coverage)
        self._truth, measured = Truth(condition), compared_number(condition)
        self._measures, self._channels = measured is not None, channels_in(condition)
        self.signals = [condition, *([] if measured is None else [measured]), *self._truth.numbers, *self._channels]

    def definition(self, context: RunContext) -> Mapping[str, object]:
        return self.parameters(context)  # Its signals follow from the condition.

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"condition": self.condition, "min_coverage": self.min_coverage}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {"condition": str(self.condition), "min_coverage": self.min_coverage}

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.condition]

    def view(self, context: RunContext) -> View:
        return VerdictsView(min_coverage=self.min_coverage)

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        holds = self._truth.of(signals[1 + self._measures :])
        covered = coverage(signals[len(signals) - len(self._channels) :], _recording(context, container))
        status = "fail" if holds is False else "pass" if holds and not covered < self.min_coverage else "no_data"
        return {"status": status, "value": float(signals[1]) if self._measures else math.nan, "coverage": covered}


def coverage(channels: Sequence[SampleSeries], recording: tuple[Any, Any] | None) -> float:
    """Return the least share of the recording in which one of the channels is known; NaN if there are none.

    Bounds that miss most of the channels' span are on another axis, and that span then stands for the recording.
    """
    if not channels or any(math.isnan(channel.first()) for channel in channels):
        return 0.0 if channels else math.nan
    start, end = min(one.start_time() for one in channels), max(one.end_time() for one in channels)
    if recording and min(end, recording[1]) - max(start, recording[0]) >= (end - start) / 2:
        start, end = (type(start)(bound) for bound in recording)
    if start == end:
        return 1.0
    known = ((np.clip(one.tends, start, end) - np.clip(one.tstarts, start, end), one.values) for one in channels)
    return min(float(lengths[~np.isnan(values)].sum() / (end - start)) for lengths, values in known)


def _recording(context: RunContext, container: Container) -> tuple[Any, Any] | None:
    bounds = [container.metrics.get(name) for name in BOUNDS]
    are_stamps = context.tick.unit and all(isinstance(bound, datetime) and bound.tzinfo for bound in bounds)
    return recording_in_ticks(container.metrics, context) if are_stamps or all(map(is_number, bounds)) else None
