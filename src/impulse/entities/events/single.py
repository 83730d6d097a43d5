"""What the events share whose instances are the members of one expression's result."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from impulse.entities.events.event import Event
from impulse.expr import TimeSeriesExpression


class SingleExpressionEvent(Event):
    yields: ClassVar[type]
    example: ClassVar[str]  # For the message about an expression that yields something else.

    def __init__(
        self,
        name: str,
        expr: TimeSeriesExpression,
        desc: str | None = None,
        required_channels: Sequence[str] | None = None,
        attributes: Mapping[Any, Any] | None = None,
    ) -> None:
        super().__init__(name, desc, required_channels, attributes)
        self.expression = self.checked(expr, self.yields, self.example)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.expression]
