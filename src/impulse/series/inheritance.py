"""What the result of a user's function remembers of the series that the function was given."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from impulse.series.base import Series
from impulse.series.clocks import Clock
from impulse.series.intervals import Intervals
from impulse.series.origin import Origin
from impulse.series.samples import SampleSeries
from impulse.series.valued import Valued, lacks_values


def inherit(result: Series, returned: Series, given: Sequence[Series]) -> Series:
    """Complete `result`, which was rebuilt from the arrays of what a function `returned`.

    What our methods made keeps what it remembers. A signal that the function built has the readings of an argument
    with the same samples. Intervals and points that it built are false wherever else all arguments are known.
    """
    origin = returned._origin if "_origin" in vars(returned) else _of_built(result, given)
    if isinstance(result, SampleSeries) and all(type(clock) is Clock for clock in origin.clocks):
        twin = next((one._origin for one in given if _same_samples(one, result)), origin)
        origin = twin._replace(lacking=origin.lacking if len(result) else twin.lacking)
    if isinstance(result, Valued) and not lacks_values(result.values):  # It may have filled in for a missing channel.
        origin = origin._replace(lacking=False)
    if isinstance(result, Intervals) and isinstance(returned, Intervals):
        false = origin.known if returned._false is None else returned._false
        result._like(returned, None if false is None else false._without(result))
        origin = origin._replace(known=None)
    return result._from(origin)


def _of_built(result: Series, given: Sequence[Series]) -> Origin:
    origin = result._origin
    if given and not len(result):
        origin = origin._replace(lacking=any(one._origin.lacking for one in given))
    if isinstance(result, SampleSeries):
        return origin
    return reduce(Origin.plus, (Origin(known=one._known()) for one in given), origin)


def _same_samples(a: Series, b: SampleSeries) -> bool:
    return isinstance(a, SampleSeries) and np.array_equal(a.tstarts, b.tstarts) and np.array_equal(a.tends, b.tends)
