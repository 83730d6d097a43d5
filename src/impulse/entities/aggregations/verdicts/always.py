"""A condition that must hold whenever another does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from impulse.entities.aggregations.verdicts.coverage import TriggerWatch
from impulse.entities.aggregations.verdicts.periods import Overlap, Periods, ThreeValued, bounded, rounding
from impulse.entities.aggregations.verdicts.requirement import InstanceVerdicts, Requirement
from impulse.entities.entity import RunContext
from impulse.entities.events import Instances
from impulse.entities.views import VerdictsView, View
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label, write
from impulse.kernels._jit import Indices, Mask, Times
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import Intervals
from impulse.series.ticks import ANY_TICK, Duration


class Always(Requirement):
    """Requires that one condition is true whenever another is, such as enough oil pressure while the engine runs.

    `holds` must be true during each interval of `when`.
    An interval fails if `holds` is known to be false in it for longer than `tolerate` in all. With nothing to tolerate,
    a false last reading fails it too, although that has no length. It passes if it has not failed and `holds` is known
    throughout. Otherwise it is "no_data".

    `value` is the false time in seconds. `failed_after_s` and `failed_for_s` give the false stretch in which the
    tolerance ran out, counted from the start of the interval.

    A container fails if an interval does. It passes if all do, and is "not_triggered" if it has none. Both need each
    signal in `when` to be known for `min_coverage` of the recording, or else it is "no_data". So it is if `holds` fails
    in a dropout of `when` right before or after an interval. Its `value` is the longest false time.
    """

    kind = "ALWAYS"

    def __init__(
        self,
        name: str,
        when: TimeSeriesExpression,
        holds: TimeSeriesExpression,
        tolerate: Duration = "0s",
        desc: str | None = None,
        *,
        min_coverage: float = 0.9,
    ) -> None:
        super().__init__(name, None, desc, min_coverage)
        self.when = self.checked(when, Intervals, "when=load > 80")
        self.holds = self.checked(holds, Intervals, "holds=supply >= 11")
        self.tolerate = self._checked_duration("tolerate", tolerate)
        self._watch = TriggerWatch([when], [holds])
        self.signals = [holds, *self._watch.expressions]

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.ticks(self.tolerate)
            context.tick.per("s")

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {name: getattr(self, name) for name in ("when", "holds", "tolerate", "min_coverage")}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {"condition": self._in_words(write), "min_coverage": self.min_coverage}

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.when, self.holds]

    def view(self, context: RunContext) -> View:
        return VerdictsView(self._in_words(label), self.min_coverage, per_instance=True, seconds_of="Time violated")

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        watched, recording = self._watch.of(context, container, signals[1:])
        if not len(when := signals[1]._closed()._surely_true()):
            return self._verdict(None, watched)
        holds, tolerance = ThreeValued.of(bounded(signals[0], recording)), context.tick.ticks(self.tolerate)
        row = self._verdict(_judged(when, holds, tolerance, context.tick.per("s")), watched)
        may_hide_failure = row["status"] == "pass" and len(holds.false.starts)
        if may_hide_failure and _fails_in_a_dropout(bounded(signals[1], recording), holds.false, tolerance):
            return {**row, "status": "no_data"}
        return row

    def _in_words(self, text: Callable[[TimeSeriesExpression], str]) -> str:
        tolerated = f", tolerating {self.tolerate}" if ANY_TICK.ticks(self.tolerate) else ""
        return f"{text(self.holds)} while {text(self.when)}{tolerated}"


def _judged(when: Intervals, holds: ThreeValued, tolerance: float, second: float) -> InstanceVerdicts:
    own = slice(when._own_count())
    starts, ends = when.tstarts[own], when.tends[own]
    violated, slack = holds.false.overlap(starts, ends), rounding(ends, holds.false.ends)
    failed = _exceeds(violated, tolerance, slack)
    if not tolerance:  # A last reading, of either condition, has no length.
        for last in holds.false.last_instant():
            failed |= (starts <= last) & (last < ends)
        if when.tstarts[-1] == when.tends[-1] and holds.false.holds_at(when.tends[-1:])[0]:
            failed |= ends == when.tends[-1]
    covered = holds.known.share_of(starts, ends)
    since, until = np.full((2, len(starts)), np.nan)
    if failed.any():
        lows, highs = starts[failed], ends[failed]
        bounds = _deciding_stretch(holds.false, lows, violated.first[failed], tolerance + slack)
        since[failed], until[failed] = (np.clip(bound, lows, highs) - lows for bound in bounds)
    values = np.where(failed | (covered > 0), violated.time / second, np.nan)
    stretch = {"failed_after_s": since / second, "failed_for_s": (until - since) / second}
    return InstanceVerdicts(starts, ends, failed, ~failed & (covered == 1), values, covered, stretch)


def _exceeds(violated: Overlap, tolerance: float, slack: float) -> Mask:
    return np.asarray(violated.time > tolerance + slack * np.maximum(violated.stop - violated.first, 0))


def _deciding_stretch(false: Periods, starts: Times, first: Indices, tolerance: float) -> list[Times]:
    """Return the bounds of the false stretch in which each of these failed instances used up its tolerance."""
    through = np.cumsum(false.ends - false.starts)
    before = through[first] - (false.ends[first] - np.maximum(false.starts[first], starts))
    at = np.minimum(np.searchsorted(through, before + tolerance, side="right"), len(through) - 1)
    return [bounds[at] for bounds in false]


def _fails_in_a_dropout(condition: Intervals, false: Periods, tolerance: float) -> bool:
    """Tell whether an instance would fail if it went on through the unknown time beside it.

    The time before `when` is first known is no dropout. There `shrink_left` leaves out on purpose what may be false.
    """
    when = ThreeValued.of(condition)
    if not len(lows := when.known.ends):
        return False
    highs = np.append(when.known.starts[1:], max(lows[-1], false.ends[-1]))
    begins, stops = (Periods(times, times) for times in when.true)
    beside = (stops.holds_at(lows) | begins.holds_at(highs)) & ~when.false.holds_at(lows)
    lows, highs, last = lows[beside], highs[beside], false.last_instant()
    failed = _exceeds(false.overlap(lows, highs), tolerance, rounding(highs))
    if not tolerance and len(last) and not when.false.holds_at(last)[0]:
        failed |= (lows <= last[0]) & (last[0] <= highs)  # A last reading that is false.
    return bool(failed.any())
