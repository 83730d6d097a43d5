"""A condition on numbers that each container, or each instance of an event, passes or fails."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from impulse.entities.aggregations.verdicts.coverage import TriggerWatch, coverage, known_time, recording_of
from impulse.entities.aggregations.verdicts.requirement import InstanceVerdicts, Requirement
from impulse.entities.entity import RunContext
from impulse.entities.events import Event, Instances
from impulse.entities.views import VerdictsView, View
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.expr.calls import CallContext
from impulse.expr.number_program import NumberProgram
from impulse.expr.numbers import Truth, channels_in, compared_number, is_lower_bound, is_truth
from impulse.query.evaluation.rows import Columns, Container


class Limit(Requirement):
    """Requires that a condition on a recording's numbers is met, such as `coolant.max() < 110`.

    A broken limit fails. One that holds passes only if each of its channels is known for `min_coverage` of the
    recording. Otherwise it is "no_data", as it is when it depends on a number that is NaN. If the condition is one
    comparison, `value` is the number that was measured.

    With `event`, each instance is judged in that way, and its channels must cover `min_coverage` of the instance.
    Signals are computed on the whole recording, and cut just before they are reduced. A container fails if an instance
    does. It passes if all do, and is "not_triggered" if it has none. Both need each signal in the event to be known for
    `min_coverage` of the recording. Its `value` is that of the worst instance.

    Comparisons combine with `&`, `|` and `~`. One with a NaN in it is neither true nor false.
    """

    kind = "LIMIT"

    def __init__(
        self,
        name: str,
        condition: TimeSeriesExpression,
        desc: str | None = None,
        *,
        min_coverage: float = 0.9,
        event: Event | None = None,
    ) -> None:
        super().__init__(name, event, desc, min_coverage)
        if not isinstance(condition, TimeSeriesExpression) or not is_truth(condition):
            raise DefinitionError(
                f"{self!r} needs a condition that is true or false for a whole container, such as coolant.max() < 110. "
                "Reduce each signal to a number before comparing it."
            )
        self.condition, self._channels = condition, channels_in(condition)
        numbers = [condition, *([] if (measured := compared_number(condition)) is None else [measured])]
        self._measures = len(numbers) > 1
        if event is None or not self._has_instances:
            self._truth = Truth(condition)
            self.signals = [*numbers, *self._truth.numbers, *self._channels]
        else:
            self._numbers = NumberProgram(numbers, per_instance=True)
            self._watch = TriggerWatch(event.expressions(), self._channels)
            self.signals = [*self._numbers.inputs, *self._channels, *self._watch.expressions]

    @property
    def _has_instances(self) -> bool:
        return self.event is not None and self.event.selects != "all"

    def needs_readings(self) -> bool:
        return super().needs_readings() or (self._has_instances and self._numbers.needs_readings)

    def check(self, context: RunContext) -> None:
        if self._has_instances:
            with self.named_in_errors():
                self._numbers.check(context.tick)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"condition": self.condition, "min_coverage": self.min_coverage}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        during = f" during {self.event.name}" if self.event else ""
        return {"condition": f"{self.condition}{during}", "min_coverage": self.min_coverage}

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.condition]

    def view(self, context: RunContext) -> View:
        return VerdictsView(min_coverage=self.min_coverage, per_instance=self._has_instances)

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        if instances is not None:
            return self._per_instance(context, container, signals, instances)
        holds = self._truth.of(signals[1 + self._measures :])
        channels = signals[len(signals) - len(self._channels) :]
        covered = coverage(known_time(container, self._channels, channels), recording_of(context, container, channels))
        status = "fail" if holds is False else "pass" if holds and not covered < self.min_coverage else "no_data"
        return {"status": status, "value": float(signals[1]) if self._measures else math.nan, "coverage": covered}

    def _per_instance(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances
    ) -> Columns:
        (starts, ends, _), inputs = instances, len(self._numbers.inputs)
        watched, _ = self._watch.of(context, container, signals[inputs + len(self._channels) :])
        if not len(starts):
            return self._verdict(None, watched)
        calls = CallContext(context.tick, False, container.id, container.tags, container.metrics)
        holds, *measured = self._numbers.of_instances(signals[:inputs], starts, ends, calls)
        covered = unknown = np.full(len(starts), np.nan)
        for known in known_time(container, self._channels, signals[inputs:]):
            covered = np.fmin(covered, known.share_of(starts, ends))
        passed = (holds == 1) & ~(covered < self.min_coverage)
        verdicts = InstanceVerdicts(starts, ends, holds == 0, passed, measured[0] if measured else unknown, covered, {})
        return self._verdict(verdicts, watched, np.fmin if is_lower_bound(self.condition) else np.fmax)
