"""An instance per interval in which a condition holds."""

from collections.abc import Mapping, Sequence
from typing import Any

from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Times
from impulse.query.rows import Container
from impulse.report.entity import Setting
from impulse.report.events.event import Event
from impulse.series import Intervals


class BasicEvent(Event):
    """One instance per interval of `expr`. Zero-length ones are dropped, and touching ones stay separate."""

    kind = "BASIC_EVENT"

    def __init__(
        self,
        name: str,
        expr: TimeSeriesExpression,
        desc: str | None = None,
        required_channels: Sequence[str] | None = None,
        attributes: Mapping[Any, Any] | None = None,
    ) -> None:
        super().__init__(name, desc, required_channels, attributes)
        self.expression = self.checked(expr, Intervals, "speed > 100")

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.expression]

    def spans(self, setting: Setting, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return values[0].tstarts, values[0].tends
