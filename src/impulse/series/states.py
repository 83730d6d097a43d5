"""A signal as a sequence of states: its classes, its stretches and its changes."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from impulse.errors import DefinitionError, OperandError
from impulse.kernels import binning
from impulse.kernels import states as kernels
from impulse.kernels._jit import Floats, Times
from impulse.series.arrays import threshold
from impulse.series.intervals import Intervals, PointsInTime
from impulse.series.operators import is_number, type_name
from impulse.series.ticks import Duration
from impulse.series.value_texts import MAX_STATES, ValueTexts

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries


class Stretches(NamedTuple):
    """The spans of time in which a signal has one value, or one state."""

    starts: Times
    ends: Times
    values: NDArray[Any]

    def changes(self) -> tuple[Times, NDArray[Any], NDArray[Any]]:
        """Return where one follows another with no unknown time between, and the values before and after."""
        touch = self.starts[1:] == self.ends[:-1]
        return self.starts[1:][touch], self.values[:-1][touch], self.values[1:][touch]


def stretches_of(signal: "SampleSeries", by_text: bool = True) -> Stretches:
    values = _states(signal) if by_text else signal.values
    firsts, lasts = kernels.stretches(signal.tstarts, signal.tends, values)
    return Stretches(signal.tstarts[firsts], signal.tends[lasts], values[firsts])


def _states(signal: "SampleSeries") -> Floats:
    return signal.values if signal._texts is None else signal._texts.states(signal.values)


def classified(signal: "SampleSeries", edges: Floats, labels: Iterable[str] | None) -> "SampleSeries":
    if len(edges) - 1 > MAX_STATES:
        raise DefinitionError(f"classify makes at most {MAX_STATES:,} classes, not {len(edges) - 1:,}. Use wider ones.")
    digits = [f"{edge + 0:.15g}" for edge in edges.tolist()]
    names = [f"{low} to {high}" for low, high in pairwise(digits)] if labels is None else _labels(labels, len(edges))
    below, above = (
        [f"below {digits[0]}"] * (edges.item(0) > -np.inf),
        [f"above {digits[-1]}"] * (edges.item(-1) < np.inf),
    )
    bins = binning.bins_of(signal.values, edges)
    texts = ValueTexts.numbered([*below, *names, *above], -len(below), is_complete=True)
    return signal._with_values(np.where(bins < 0, np.nan, bins - 1))._with_texts(texts)


def _labels(labels: Iterable[Any], edges: int) -> list[str]:
    listed = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str | set | dict) else [None]
    if not all(isinstance(label, str) for label in listed):
        raise OperandError(f'labels must be a list of texts, such as ["slow", "fast"], not {labels!r}.')
    if len(listed) != edges - 1:
        hint = " For open classes at the ends, begin the edges with -inf and end them with inf." * (
            len(listed) >= edges
        )
        raise DefinitionError(f"{edges} edges need a label for each of {edges - 1} bins, not {len(listed)}.{hint}")
    return list(map(str, listed))


def steadied(signal: "SampleSeries", d: Duration) -> "SampleSeries":
    if (ticks := signal._ticks(d)) < 0:
        raise DefinitionError(f"The duration cannot be negative, but is {d}.")
    starts, ends = signal.tstarts, signal.tends
    firsts, lasts = kernels.stretches(starts, ends, _states(signal))
    values = kernels.steadied(starts, ends, signal.values, firsts, lasts, threshold(ticks, starts))
    return signal._with_values(values)._with_texts(signal._texts)


def run_intervals(signal: "SampleSeries") -> Intervals:
    starts, ends, _ = stretches_of(signal)
    if len(starts) and starts[-1] < ends[-1] == signal.tstarts[-1] and not np.isnan(signal.values[-1]):
        starts, ends = np.append(starts, ends[-1]), np.append(ends, ends[-1])  # As a comparison keeps its last reading.
    origin = signal._origin_of_instants()._replace(joined_ends=signal._origin.joined_ends)
    never = Intervals.trusted(starts[:0], ends[:0], signal.tick)
    return Intervals.trusted(starts, ends, signal.tick)._from(origin)._false_in(never)


def change_points(signal: "SampleSeries", from_: Any, to: Any) -> PointsInTime:
    times, before, after = stretches_of(signal, by_text=from_ is None and to is None).changes()
    kept, origin = np.ones(len(times), bool), signal._origin_of_instants(signal._known())
    for state, inside, outside in ((from_, before, after), (to, after, before)):
        if state is not None:
            kept &= (_matching(signal, inside, state) == 1) & (_matching(signal, outside, state) == 0)
            if not _can_tell(signal, state):
                origin = origin._replace(lacking=True, known=Intervals.trusted(times[:0], times[:0], signal.tick))
    return PointsInTime.trusted(times[kept], signal.tick)._from(origin)


def _matching(signal: "SampleSeries", values: Floats, state: Any) -> Any:
    if isinstance(state, str):
        return signal._named_values().matching(values, state)
    if not is_number(state):
        raise OperandError(f"changes takes a number or a text as from_ and as to, not {type_name(state)}.")
    return values == float(state)


def _can_tell(signal: "SampleSeries", state: Any) -> bool:
    """Not in a container that has no table, nor with a number that is itself unknown."""
    return bool(signal._named_values().names if isinstance(state, str) else state == state)
