"""The whole recording as one instance."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from impulse.entities.entity import RunContext
from impulse.entities.events.bounds import bound_types
from impulse.entities.events.event import Event
from impulse.entities.ids import container_instance_id
from impulse.entities.views import EventView, View
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Indices, Times
from impulse.query.evaluation.rows import Container
from impulse.query.planning.bounds import BOUNDS, epoch_seconds


class ContainerEvent(Event):
    """Whole recording: one instance per container, from its start to its end.

    The bounds are its `start_ts` and `stop_ts`. Timestamps become epoch seconds.

    An aggregation with this event sees the whole of each signal: nothing is cut at these bounds.

    A report can have one such event.
    """

    kind = "CONTAINER_EVENT"
    selects = "all"
    one_per_report = True  # The ids of its instances do not depend on its name.

    def __init__(self, name: str, desc: str | None = None, attributes: Mapping[Any, Any] | None = None) -> None:
        super().__init__(name, desc, None, attributes)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return []

    def container_columns(self) -> Sequence[str]:
        return BOUNDS

    def view(self, context: RunContext) -> View:
        return EventView(tiles="container")

    def check(self, context: RunContext) -> None:
        bound_types(self, context)

    def definition(self, context: RunContext) -> Mapping[str, object]:
        return {"name": self.name}

    def spans(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return _as_times(container.metrics["start_ts"]), _as_times(container.metrics["stop_ts"])

    def instance_ids(self, container: Container, starts: Times, ends: Times) -> Indices:
        return container_instance_id(container.id)


def _as_times(bound: Any) -> Times:
    number = epoch_seconds(bound) if isinstance(bound, datetime) else bound
    if number is not None and abs(number) < 2**63 and number == int(number):
        return np.array([int(number)])
    return np.array([number], np.float64)
