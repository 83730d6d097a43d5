"""An instance per interval in which a condition holds."""

from collections.abc import Sequence
from typing import Any

from impulse.kernels._jit import Times
from impulse.query.rows import Container
from impulse.report.entity import Setting
from impulse.report.events.single import SingleExpressionEvent
from impulse.series import Intervals


class BasicEvent(SingleExpressionEvent):
    """One instance per interval of `expr`. Zero-length ones are dropped, and touching ones stay separate."""

    kind = "BASIC_EVENT"
    yields, example = Intervals, "speed > 100"

    def spans(self, setting: Setting, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return values[0].tstarts, values[0].tends
