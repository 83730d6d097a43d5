"""An instance per chain of intervals that follow one another."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from impulse.entities.entity import RunContext
from impulse.entities.events.event import Event
from impulse.entities.views import EventView, View
from impulse.errors import DataError, DefinitionError
from impulse.expr import TimeSeriesExpression, udf
from impulse.kernels._jit import Times
from impulse.kernels.segments import distinct_spans
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals
from impulse.series.arrays import common_axis
from impulse.series.ticks import ANY_TICK, Duration, Tick

MAX_CHAINS = 10_000_000


class SequenceOfEvents(Event):
    """Sequence: several conditions that hold one after the other, such as braking and then standing still.

    There is one instance per chain that takes an interval from each of the `expressions` in turn.

    Each interval starts within the one before it or at its end, and at most `max_overlap` before that end. The instance
    runs from the first one's start to the last one's end. Instances may overlap; equal ones count once.

    With `[0, 10)` from the first condition, and `[2, 4)` and `[10, 15)` from the second, the instances are `[0, 4)` and
    `[0, 15)`. Allowing an overlap of at most 5 leaves the second.
    """

    kind = "SEQUENCE_OF_EVENTS"

    def __init__(
        self,
        name: str,
        expressions: Sequence[TimeSeriesExpression],
        desc: str | None = None,
        required_channels: Sequence[str] | None = None,
        max_overlap: Duration | None = None,
        attributes: Mapping[Any, Any] | None = None,
    ) -> None:
        super().__init__(name, desc, required_channels, attributes)
        if not isinstance(expressions, list | tuple) or not expressions:
            raise DefinitionError(f"{self!r} needs a list of at least one condition, such as [speed > 100, brake > 0].")
        self.members = [self.checked(member, Intervals, "speed > 100") for member in expressions]
        self.max_overlap = max_overlap
        with self.named_in_errors():
            if self._overlap(ANY_TICK) < 0:
                raise DefinitionError("max_overlap cannot be negative. To bridge a gap, expand the earlier condition.")

    @property
    def expressions(self) -> "_Members":
        """The conditions, in order."""
        return _Members(self.members)

    def get_expression(self) -> TimeSeriesExpression:
        def sequence_of_events(*members: Intervals) -> Intervals:
            return Intervals(*_chains(members, self._overlap(members[0].tick)))

        chained: TimeSeriesExpression = udf(sequence_of_events)(*self.members)
        return chained

    def get_expression_str(self) -> str:
        limit = [] if self.max_overlap is None else [f"max_overlap={self.max_overlap}"]
        return f"SequenceOfEvents<{', '.join([*map(str, self.members), *limit])}>"

    def view(self, context: RunContext) -> View:
        return EventView(chained=True)

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            self._overlap(context.tick)

    def definition(self, context: RunContext) -> Mapping[str, object]:
        return {"expressions": self.members, "max_overlap": self.max_overlap}

    def spans(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        try:
            return _chains(values, self._overlap(context.tick))
        except DataError as error:
            raise DataError(f"{self!r}, in container {container.id!r}: {error}") from None

    def _overlap(self, tick: Tick) -> float:
        return math.inf if self.max_overlap is None else tick.ticks(self.max_overlap)


class _Members(list[TimeSeriesExpression]):
    """`expressions` is both an argument of this kind and a method of every entity."""

    def __call__(self) -> Sequence[TimeSeriesExpression]:
        return self


def _chains(members: Sequence[Intervals], max_overlap: float) -> tuple[Times, Times]:
    times = common_axis(*(bounds for member in members for bounds in (member.tstarts, member.tends)))
    # A chain so far is where it began and its last interval. Chains that agree in both go on as one.
    origins, starts, ends = times[0], times[0], times[1]
    for next_starts, next_ends in zip(times[2::2], times[3::2], strict=True):
        first = np.searchsorted(next_starts, _earliest(starts, ends, max_overlap))
        counts = np.searchsorted(next_starts, ends, side="right") - first
        if (total := int(counts.sum())) > MAX_CHAINS:
            raise DataError(
                f"There are {total:,} chains, and the limit is {MAX_CHAINS:,}. Merge or debounce the conditions' "
                "intervals, or set max_overlap."
            )
        followers = np.arange(total) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        origins, followers = _distinct_pairs(np.repeat(origins, counts), followers)
        starts, ends = next_starts[followers], next_ends[followers]
    return distinct_spans(*_distinct_pairs(origins, ends))


def _earliest(starts: Times, ends: Times, max_overlap: float) -> Times:
    """Return the earliest time at which a follower of each interval may start."""
    if max_overlap >= 2**63:
        return starts
    return np.asarray(np.maximum(starts, ends - (math.floor(max_overlap) if ends.dtype.kind == "i" else max_overlap)))


def _distinct_pairs(major: Times, minor: Times) -> tuple[Times, Times]:
    order = np.lexsort((minor, major))
    major, minor, new = major[order], minor[order], np.ones(len(order), bool)
    new[1:] = (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])
    return major[new], minor[new]
