"""The values of signals at the instants of an event."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from impulse.entities.aggregations.per_instance.labelled import Labelled
from impulse.entities.entity import RunContext
from impulse.entities.events import Event, Instances
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import PointsInTime


class PointValueAggregator(Labelled):
    """Values at instants: what some signals read at each instant of an event.

    There is a row per input and instant, labelled `value`. At an edge it is the new value; in a gap there is no row.
    """

    kind = "POINT_VALUE_AGGREGATOR"
    takes = ("points",)

    def __init__(
        self,
        name: str,
        input_expressions: Sequence[TimeSeriesExpression],
        channel_names: Sequence[str],
        event: Event,
        desc: str | None = None,
        agg_type: str = "point_value_aggregator",
        values_unit: str | None = None,
    ) -> None:
        super().__init__(name, input_expressions, channel_names, event, desc, agg_type, values_unit)
        self.set_labels(["value"])

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        if instances is None or not len(instances.ids):
            return {}
        instants = PointsInTime.trusted(instances.starts, context.tick)
        found = [signal.where(instants) for signal in signals]
        ids = [instances.ids[np.searchsorted(instances.starts, points.tstarts)] for points in found]
        return self.as_rows(ids, [points._numbers(repr(self)) for points in found])
