"""A signal around each of its triggers, on the time since the trigger."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.entity import RunContext, label
from impulse.entities.events import Instances
from impulse.entities.events.event import bound_columns
from impulse.entities.views import OverlayView, View, ViewAxis
from impulse.errors import DataError, DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.kernels.overlay import cells_around
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import PointsInTime
from impulse.series.arrays import common_axis, distinct
from impulse.series.operators import is_number
from impulse.series.ticks import NANOSECONDS, Duration, nanoseconds

USUAL_CELLS, MAX_CELLS = 200, 2_000
MAX_ROWS = 20_000_000  # Of one container: its triggers times the cells.
_LONGEST = 1000 * 24 * NANOSECONDS["h"]


class Overlay(Aggregation):
    """A signal around each of many triggers, laid on one time axis, with median and envelope.

    It is shown from `before` each `trigger` to `after` it.
    Each distinct trigger is an instance, and their windows may overlap. A window is cut into cells of one `step`, of
    which one starts at the trigger. By default that is a round duration which gives 100 to 200 cells. `overlay_fact`
    has a row per instance and cell:

    - `value`: the signal at the cell's start, `offset_s` after the trigger. The median is taken of these.
    - `lowest` and `highest`: its extremes in the cell, so that the envelope shows a spike of one reading.
    - `complete`: whether it is known throughout the cell. The line of an instance breaks where it is not.

    In a gap, outside the recording, and where the signal is NaN or infinite, nothing is filled in: the numbers are
    null, and the instance has no part in the median and the envelope there. `channel_name` and `values_unit` label
    the chart's axis.

    The page draws the instances with the median and the envelope of the chosen containers, or of each group.
    `impulse export` also writes those of the whole fleet, as a table with the overlay's name.
    """

    kind = "OVERLAY"
    dimension_table = "overlay_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "signal_expression": pa.string(),
            "trigger_expression": pa.string(),
            "edges_s": pa.list_(pa.float64()),
            "channel_name": pa.string(),
            "values_unit": pa.string(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "overlay_fact"
    fact_columns = pa.schema(
        {
            "instance": pa.int32(),
            "trigger_ts": pa.float64(),
            "trigger_ts_exact": pa.int64(),
            "cell": pa.int32(),
            "offset_s": pa.float64(),
            "value": pa.float64(),
            "lowest": pa.float64(),
            "highest": pa.float64(),
            "complete": pa.bool_(),
        }
    )

    def __init__(
        self,
        name: str,
        signal: TimeSeriesExpression,
        trigger: TimeSeriesExpression,
        before: Duration,
        after: Duration,
        desc: str | None = None,
        *,
        step: Duration | None = None,
        channel_name: str | None = None,
        values_unit: str | None = None,
    ) -> None:
        super().__init__(name, [signal], None, desc)
        self.signals.append(self.checked(trigger, PointsInTime, "(brake > 0).becomes_true()"))
        self.channel_name, self.values_unit = label(channel_name), label(values_unit)
        with self.named_in_errors():
            lengths = (
                _length("before", before),
                _length("after", after),
                step if step is None else _length("step", step),
            )
            edges = _edges(*lengths)
        # Rounded once, so that an edge which falls on a tick is exactly that tick.
        self._edges = {unit: np.array([float(one / size) for one in edges]) for unit, size in NANOSECONDS.items()}

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"window": self._edges["s"].tobytes()}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {
            "signal_expression": str(self.signals[0]),
            "trigger_expression": str(self.signals[1]),
            "edges_s": self._edges["s"].tolist(),
            "channel_name": self.channel_name,
            "values_unit": self.values_unit,
        }

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.per("s")

    def view(self, context: RunContext) -> View:
        time = ViewAxis("cell", self._edges["s"].tolist(), "Time since the trigger", "s")
        return OverlayView(time, ViewAxis("value", (), self.channel_name, self.values_unit, signal=0), trigger=1)

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        triggers, offsets = distinct(signals[1].tstarts), self._edges["s"][:-1]
        if not len(triggers):
            return {}
        if len(triggers) * len(offsets) > MAX_ROWS:
            raise DataError(
                f"{self!r} has {len(triggers):,} triggers of {len(offsets):,} cells in container {container.id!r}, and "
                f"the limit is {MAX_ROWS:,} cells in all. Give a longer step, or debounce the trigger's condition."
            )
        signal = signals[0]._closed()
        tstarts, tends, at = common_axis(signal.tstarts, signal.tends, triggers)
        numbers, complete = cells_around(tstarts, tends, signal.values, at, self._edges[str(context.tick.unit)])
        return {
            "instance": np.arange(len(triggers), dtype=np.int32).repeat(len(offsets)),
            "trigger_ts": triggers.astype(np.float64).repeat(len(offsets)),
            "trigger_ts_exact": bound_columns(triggers, triggers)["start_ts_exact"].repeat(len(offsets)),
            "cell": np.tile(np.arange(len(offsets), dtype=np.int32), len(triggers)),
            "offset_s": np.tile(offsets, len(triggers)),
            **dict(zip(("value", "lowest", "highest"), numbers, strict=True)),
            "complete": complete,
        }


def _length(argument: str, duration: Any) -> Fraction:
    """Return a duration in nanoseconds."""
    if is_number(duration) and duration == 0:
        return Fraction(0)
    if not isinstance(duration, str | timedelta | np.timedelta64):
        raise DefinitionError(f'{argument} must be a duration with its unit, such as "2s", not {duration!r}.')
    if not 0 <= (length := nanoseconds(duration)) <= _LONGEST:
        raise DefinitionError(f"{argument} must be from 0 to 1,000 days, not {duration!r}.")
    return length


def _edges(before: Fraction, after: Fraction, step: Fraction | None) -> list[Fraction]:
    """Return the bounds of the cells. The first and the last cell may be shorter than the others."""
    if not before + after:
        raise DefinitionError("before and after are both 0, so the window is empty.")
    if step is None:
        round_steps = (Fraction(factor * 10**power, 10) for power in count() for factor in (10, 20, 25, 50))
        step = next(one for one in round_steps if _cells(before, after, one) <= USUAL_CELLS)
    if not step or _cells(before, after, step) > MAX_CELLS:
        raise DefinitionError(f"The limit is {MAX_CELLS:,} cells from before to after. Give a longer step.")
    return [-before, *(at * step for at in range(1 - math.ceil(before / step), math.ceil(after / step))), after]


def _cells(before: Fraction, after: Fraction, step: Fraction) -> int:
    return math.ceil(before / step) + math.ceil(after / step)
