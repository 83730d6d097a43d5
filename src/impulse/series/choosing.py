"""A signal that follows one of two others, by a condition."""

from functools import reduce

import numpy as np

from impulse.errors import OperandError
from impulse.kernels.splice import interleave
from impulse.series.arrays import as_times
from impulse.series.base import on_one_axis
from impulse.series.clocks import Clock, Switches
from impulse.series.intervals import Intervals, merged
from impulse.series.operators import is_number, type_name
from impulse.series.origin import Origin
from impulse.series.samples import SampleSeries


def chosen(condition: Intervals, a: SampleSeries | float, b: SampleSeries | float) -> SampleSeries:
    if not isinstance(condition, Intervals):
        raise OperandError(f"choose takes a condition on signals first, such as gear > 0, not {type_name(condition)}.")
    lacks = _lacks(a), _lacks(b)
    a, b = _branch("a", a, condition), _branch("b", b, condition)
    signals = [one for one in (a, b) if isinstance(one, SampleSeries)]
    true, false, unknown = _three_ways(condition, signals)
    result = reduce(_spliced, (_during(a, true), _during(np.nan, unknown), _during(b, false)))
    lacking = condition._origin.lacking or (len(true) and lacks[0]) or (len(false) and lacks[1])
    clocks = {clock: None for one in (condition, *signals) for clock in one._origin.clocks}
    own = _switches(result) if clocks else Clock(result.tstarts)
    falls_silent = any(one._origin.falls_silent for one in (condition, *signals))
    return result._from(Origin(bool(lacking), clocks | {own: None}, falls_silent=falls_silent))


def _branch(name: str, value: SampleSeries | float | None, condition: Intervals) -> SampleSeries | float:
    if isinstance(value, SampleSeries):
        return value._closed()
    if value is None and not len(condition):  # See `Series._ticks`.
        return np.nan
    if value is None or not is_number(value):
        raise OperandError(f"choose takes a signal or a number as {name}, not {type_name(value)}.")
    return float(value)


def _three_ways(condition: Intervals, signals: list[SampleSeries]) -> tuple[Intervals, Intervals, Intervals]:
    """Return where it is true, where false, and where it is unknown although there is a sample to be had."""
    true, false = condition._decided()
    sampled = [merged(one.tstarts, one.tends, one.tick) for one in signals]
    if false is None:
        false = reduce(Intervals._either, sampled) if sampled else condition._recorded("choose between two numbers")
        return true, false._without(true), true._take(np.empty(0, np.int64))
    false = false._without(true)
    true = true._without(false)  # The last reading of one channel may fall within a sample of another.
    known = true._either(false)
    unknown = _recording(known, condition._origin)._without(known)
    return true, false, unknown._both(reduce(Intervals._either, sampled)) if sampled else unknown


def _recording(known: Intervals, origin: Origin) -> Intervals:
    """Return the one span in which a condition's channels were recorded."""
    starts = [*known.tstarts[:1], *sorted(time for clock in origin.clocks for time in clock.starts[:1])[-1:]]
    ends = [*known.tends[-1:], *([] if origin.end is None else [origin.end])]
    if not starts or not ends or min(starts) >= max(ends):
        return known
    return Intervals.trusted(*as_times([min(starts)], [max(ends)]), known.tick)


def _during(branch: SampleSeries | float, spans: Intervals) -> SampleSeries:
    if isinstance(branch, SampleSeries):
        cut: SampleSeries = branch.where(Intervals.trusted(spans.tstarts, spans.tends, spans.tick))
        return cut
    return SampleSeries.trusted(spans.tstarts, spans.tends, np.full(len(spans), branch), spans.tick)


def _spliced(a: SampleSeries, b: SampleSeries) -> SampleSeries:
    a, b, tick = on_one_axis(a, b)
    return SampleSeries.trusted(*interleave(a.tstarts, a.tends, a.values, b.tstarts, b.tends, b.values), tick)


def _switches(result: SampleSeries) -> Switches:
    follows, known = result._touching(), ~np.isnan(result.values)
    return Switches(result.tstarts[follows], result.tstarts[follows & known & np.roll(known, 1)])


def _lacks(branch: SampleSeries | float) -> bool:
    if isinstance(branch, SampleSeries):
        return branch._origin.lacking
    # A computed number, such as the mean of a missing channel, is NumPy's. A NaN that is typed only blanks time out.
    return isinstance(branch, np.floating) and bool(np.isnan(branch))
