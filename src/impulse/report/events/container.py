"""The whole recording as one instance."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Indices, Times
from impulse.query.rows import Container
from impulse.report.entity import Setting
from impulse.report.events.bounds import BOUNDS, bound_types, epoch_seconds
from impulse.report.events.event import Event
from impulse.report.ids import container_instance_id


class ContainerEvent(Event):
    """One instance per container, from its `start_ts` to its `stop_ts`. Timestamps become epoch seconds.

    An aggregation with this event sees the whole of each signal: nothing is cut at these bounds.
    """

    kind = "CONTAINER_EVENT"
    selects = "all"

    def __init__(self, name: str, desc: str | None = None, attributes: Mapping[Any, Any] | None = None) -> None:
        super().__init__(name, desc, None, attributes)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return []

    def container_columns(self) -> Sequence[str]:
        return BOUNDS

    def check(self, setting: Setting) -> None:
        bound_types(self, setting)

    def definition(self, setting: Setting) -> Mapping[str, object]:
        return {"name": self.name}

    def spans(self, setting: Setting, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return _as_times(container.metrics["start_ts"]), _as_times(container.metrics["stop_ts"])

    def instance_ids(self, container: Container, starts: Times, ends: Times) -> Indices:
        return container_instance_id(container.id)


def _as_times(bound: Any) -> Times:
    number = epoch_seconds(bound) if isinstance(bound, datetime) else bound
    if number is not None and abs(number) < 2**63 and number == int(number):
        return np.array([int(number)])
    return np.array([number], np.float64)
