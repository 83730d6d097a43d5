"""How fast and how cleanly a signal follows each step of its setpoint."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from impulse.entities.aggregations.per_instance.labelled import Labelled
from impulse.entities.entity import RunContext
from impulse.entities.events import Event, Instances
from impulse.entities.views import KpiColumn, KpiView, View
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.rows import Columns, Container
from impulse.series.operators import is_number
from impulse.series.steps import BAND, RISE, StepFigures, checked_band, checked_rise, measure_steps

_UNITS = {"rise_time": "s", "overshoot": "%", "settling_time": "s"}  # The others have that of the signal.


class StepResponse(Labelled):
    """The rise time, the overshoot and the settling time of each step, up or down, in the statistics tables.

    A step starts with an instance of `event`. It ends with that instance, or at the next one if they are points, or
    when the setpoint moves by more than `band`. Its size is from `initial`, the signal's value just before the start,
    to `setpoint`, a number or a signal's value at the start. Both are stored too. Times are read off straight lines
    between the readings.

    - `rise_time`: the seconds from first covering `rise[0]` of the step to first covering `rise[1]`.
    - `overshoot`: how far the signal goes beyond the setpoint, in percent of the step; 0 if it never does.
    - `settling_time`: the seconds from the start until it stays within `band` times the step of the setpoint.

    A time is infinite if the step ends first, so that a limit on it fails. A figure that a gap or NaN could have
    changed is NaN: the overshoot after any, the rise time after one before it is over, and the settling time unless
    the signal is known from its last entry into the band. An instance that ends at a dropout of the event's condition
    has such a gap, and the one that starts after it is no step.

    All three are NaN where there is no step. That is so if the signal starts at the setpoint, or within `band` times
    the setpoint's jump of it (times the setpoint's range in the recording, if it does not jump then). It is also so
    in a ramp, where the setpoint moves on before the signal has risen: give the final value as a number for those.

    The signal's methods `rise_time`, `overshoot` and `settling_time` give the same figures to a limit or a formula.
    """

    kind = "STATS_AGGREGATOR"
    takes = ("intervals", "points")

    def __init__(
        self,
        name: str,
        signal: TimeSeriesExpression,
        setpoint: TimeSeriesExpression | float,
        event: Event,
        rise: Sequence[float] = RISE,
        band: float = BAND,
        desc: str | None = None,
        *,
        channel_name: str = "response",
    ) -> None:
        super().__init__(name, [signal], [channel_name], event, desc, "step_response", None)
        with self.named_in_errors():
            self.rise, self.band = checked_rise(rise), checked_band(band)
        self._level = None
        if isinstance(setpoint, TimeSeriesExpression):
            self.signals.append(self.checked_signal(setpoint))
        elif is_number(setpoint) and math.isfinite(setpoint):
            self._level = float(setpoint)
        else:
            raise DefinitionError(f"The setpoint of {self!r} must be a signal or a finite number, not {setpoint!r}.")
        self.set_labels(StepFigures._fields)

    def counting_rules(self) -> str:
        low, high, band = (f"{100 * share:g} %" for share in (*self.rise, self.band))
        return f"Rise from {low} to {high} of the step. Settled within {band} of it."

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {**super().parameters(context), "setpoint": self._level, "rise": self.rise, "band": self.band}

    def needs_readings(self) -> bool:
        return True

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.per("s")

    def view(self, context: RunContext) -> View:
        [channel] = self.channel_names
        return KpiView([KpiColumn(one.replace("_", " "), channel, one, _UNITS.get(one), 0) for one in self.labels])

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        """Let `aggregate` see the event's own series too, which tell the end of a step from a dropout."""
        assert self.event is not None
        instances = self.event.instances(context, container, values[len(self.signals) :])
        self.event.review(container, instances, values[: len(self.signals)])
        columns = self.aggregate(context, container, values, instances)
        return {self.fact_table: {"event_id": self.event.get_id(), **columns}} if columns else {}

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        if instances is None or not len(instances.ids):
            return {}
        setpoint = signals[1] if self._level is None else self._level
        ends = None if self.event and self.event.selects == "points" else instances.ends
        second, sources = context.tick.per("s"), signals[len(self.signals) :]
        figures = measure_steps(signals[0], setpoint, instances.starts, ends, self.rise, self.band, second, sources)
        return self.as_rows([instances.ids] * len(figures), figures)
