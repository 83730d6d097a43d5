"""An instance per instant."""

from collections.abc import Sequence
from typing import Any

from impulse.kernels._jit import Times
from impulse.query.rows import Container
from impulse.report.entity import Setting
from impulse.report.events.single import SingleExpressionEvent
from impulse.series import PointsInTime


class PointsInTimeEvent(SingleExpressionEvent):
    """One instance per distinct instant of `expr`, which starts and ends there."""

    kind = "POINTS_IN_TIME_EVENT"
    selects = "points"
    yields, example = PointsInTime, "gear.rising_edges()"

    def spans(self, setting: Setting, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return values[0].tstarts, values[0].tstarts
