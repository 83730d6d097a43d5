"""An instance per instant."""

from collections.abc import Mapping, Sequence
from typing import Any

from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Times
from impulse.query.rows import Container
from impulse.report.entity import Setting
from impulse.report.events.event import Event
from impulse.series import PointsInTime


class PointsInTimeEvent(Event):
    """One instance per distinct instant of `expr`, which starts and ends there."""

    kind = "POINTS_IN_TIME_EVENT"
    selects = "points"

    def __init__(
        self,
        name: str,
        expr: TimeSeriesExpression,
        desc: str | None = None,
        required_channels: Sequence[str] | None = None,
        attributes: Mapping[Any, Any] | None = None,
    ) -> None:
        super().__init__(name, desc, required_channels, attributes)
        self.expression = self.checked(expr, PointsInTime, "gear.rising_edges()")

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.expression]

    def spans(self, setting: Setting, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return values[0].tstarts, values[0].tstarts
