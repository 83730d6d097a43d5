"""A response that must follow each trigger in time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from impulse.entities.aggregations.verdicts.coverage import TriggerWatch
from impulse.entities.aggregations.verdicts.periods import ThreeValued, bounded, rounding
from impulse.entities.aggregations.verdicts.requirement import InstanceVerdicts, Requirement
from impulse.entities.entity import RunContext
from impulse.entities.events import Instances
from impulse.entities.views import VerdictsView, View
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label, write
from impulse.kernels._jit import Times
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import Intervals, PointsInTime
from impulse.series.arrays import shift
from impulse.series.ticks import Duration
from impulse.series.waits import waits_for


class Response(Requirement):
    """Requires that something follows each trigger in time, such as the brake light after the pedal.

    `response` must be true at some time from each `trigger` until `within` later, both ends included.
    Each trigger is an instance, however close the next one is. It passes if the response is true in that window, also
    if it already was. It fails if the response is known to be false throughout. Otherwise it is "no_data", as when the
    recording ends inside the window. For a response that must be new, give points: `(ack > 0).becomes_true()`.

    `value` is the delay in seconds, also of a late response. It is infinite in a failure that no response follows,
    and null if unknown time comes first.

    A container fails if an instance does. It passes if all do, and is "not_triggered" if it has none. Both need each
    signal in the trigger to be known for `min_coverage` of the recording, or else it is "no_data". Its `value` is the
    longest delay.
    """

    kind = "RESPONSE"

    def __init__(
        self,
        name: str,
        trigger: TimeSeriesExpression,
        response: TimeSeriesExpression,
        within: Duration,
        desc: str | None = None,
        *,
        min_coverage: float = 0.9,
    ) -> None:
        super().__init__(name, None, desc, min_coverage)
        self.trigger = self.checked(trigger, PointsInTime, "trigger=(request > 0).becomes_true()")
        is_points = isinstance(response, TimeSeriesExpression) and response.evaluation_type() is PointsInTime
        self.response = response if is_points else self.checked(response, Intervals, "response=ack > 0")
        self.within = self._checked_duration("within", within)
        self._watch = TriggerWatch([trigger], [response])
        self.signals = [response, *self._watch.expressions]

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.ticks(self.within)
            context.tick.per("s")

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {name: getattr(self, name) for name in ("trigger", "response", "within", "min_coverage")}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {"condition": self._in_words(write), "min_coverage": self.min_coverage}

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.trigger, self.response]

    def view(self, context: RunContext) -> View:
        words = self._in_words(label)
        return VerdictsView(words, self.min_coverage, per_instance=True, seconds_of="Delay", windows=True)

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        response, trigger = signals[:2]
        watched, recording = self._watch.of(context, container, signals[1:])
        if not len(trigger):
            return self._verdict(None, watched)
        trigger, within = trigger._on_axis_for(self.within)
        found = _judged(trigger.tstarts, within, bounded(response, recording), context.tick.per("s"))
        return self._verdict(found, watched)

    def _in_words(self, text: Callable[[TimeSeriesExpression], str]) -> str:
        return f"{text(self.response)} within {self.within} of {text(self.trigger)}"


def _judged(
    triggers: Times, within: int | float, response: Intervals | PointsInTime, second: float
) -> InstanceVerdicts:
    ends, (true, false, known) = shift(triggers, within), ThreeValued.of(response)
    slack, (delays, false_for) = rounding(ends, known.ends), waits_for(response, triggers)
    passed, failed = true.next_within(triggers, within + slack), false_for > within + slack
    for last in false.last_instant():  # A stretch has no value at its own end, unless that is a last reading.
        failed |= (false_for == last - triggers) & (false_for >= within - slack)
    failed &= ~passed
    delays[np.isinf(delays) & ~failed] = np.nan  # The recording has ended too soon to say "never".
    return InstanceVerdicts(triggers, ends, failed, passed, delays / second, known.share_of(triggers, ends), {})
