"""An instance per interval in which a condition holds."""

from collections.abc import Sequence
from typing import Any

from impulse.entities.entity import RunContext
from impulse.entities.events.bundled import BundledSpans
from impulse.entities.events.single import SingleExpressionEvent
from impulse.entities.views import EventView, View
from impulse.expr import TimeSeriesExpression, TimeSeriesOp
from impulse.kernels._jit import Times
from impulse.query.evaluation.bundle import BundleRequest
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals


class BasicEvent(SingleExpressionEvent):
    """Condition: the stretches of time in which something holds, such as `speed > 100`.

    There is one instance per interval of `expr`. Zero-length ones are dropped, and touching ones stay separate.
    """

    kind = "BASIC_EVENT"
    yields, example = Intervals, "speed > 100"

    def view(self, context: RunContext) -> View:
        return EventView(overlapping=_gives_windows(self.expression))

    def spans(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return values[0].tstarts, values[0].tends

    def _bundled(self, context: RunContext, request: BundleRequest) -> BundledSpans:
        return BundledSpans(self.name, request.spans(self.expression))

    def _condition(self) -> TimeSeriesExpression:
        return self.expression


def _gives_windows(node: TimeSeriesExpression) -> bool:
    """Tell whether it ends in `windows`, or in what leaves those apart. Any other operation joins overlaps."""
    while isinstance(node, TimeSeriesOp) and node._call.name in ("filter", "shift"):
        node = node._children[0]
    return isinstance(node, TimeSeriesOp) and node._call.name == "windows"
