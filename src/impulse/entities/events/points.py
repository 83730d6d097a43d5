"""An instance per instant."""

from collections.abc import Sequence
from typing import Any

from impulse.entities.entity import RunContext
from impulse.entities.events.single import SingleExpressionEvent
from impulse.kernels._jit import Times
from impulse.query.evaluation.rows import Container
from impulse.series import PointsInTime


class PointsInTimeEvent(SingleExpressionEvent):
    """Instants: the moments at which something happens, such as `(speed > 100).becomes_true()`.

    There is one instance per distinct instant of `expr`, which starts and ends there.
    """

    kind = "POINTS_IN_TIME_EVENT"
    selects = "points"
    yields, example = PointsInTime, "gear.rising_edges()"

    def spans(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        return values[0].tstarts, values[0].tstarts
