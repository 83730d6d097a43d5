"""The highest, lowest and average of a set, against a look-up of every member at every half tick."""

import functools
import itertools
import math
import statistics

import numpy as np
import pytest

from impulse import DefinitionError, OperandError, SampleSeries, SeriesSet
from tests.support.signals import rows, signal

EPOCH = 1_700_000_000_123_456_789
TICKS = 400


def member(rng, step, offset, levels):
    """Return readings on a clock, with gaps and NaN, and with equal neighbours joined as storage does."""
    times = np.arange(offset, TICKS - rng.integers(1, 9), step)
    values = np.where(rng.random(len(times)) < 0.01, np.nan, rng.integers(0, levels, len(times)))
    found = []
    for start, end, value in zip(times, [*times[1:], times[-1]], values, strict=True):
        if found and found[-1][1:] == [start, value] and start < end:
            found[-1][1] = end
        elif rng.random() > 0.01:
            found.append([start, end, value])
    return found


def value_at(samples, time):
    """Return None in a gap. At an instant, a sample without length comes first."""
    held = [value for start, end, value in samples if start == end == time]
    held += [value for start, end, value in samples if start <= time < end]
    return held[0] if held else None


@pytest.mark.parametrize(
    ("count", "clock"),
    [
        (5, lambda at: (4, 0, 3)),
        (5, lambda at: (4 if at % 2 else 10, at, 50)),
        (40, lambda at: (20, at // 2, 50)),
        (24, lambda at: (4, 0, 1 + at % 2)),
    ],
    ids=["one clock", "two rates", "read in turn", "rarely changing"],
)
def test_against_brute_force(count, clock):
    rng = np.random.default_rng(count)
    members = [member(rng, *clock(at)) for at in range(count)]
    shifted = [[(EPOCH + int(start), EPOCH + int(end), value) for start, end, value in one] for one in members]
    cells = SeriesSet({str(at): signal(*one) for at, one in enumerate(shifted)})
    times = np.arange(-1, TICKS + 1, 0.5)
    held = [[value for one in members if (value := value_at(one, time)) is not None] for time in times]
    methods = (cells.highest, max), (cells.lowest, min), (cells.average, statistics.fmean)
    for (method, reduction), min_count in itertools.product(methods, [None, 1, 3]):
        found = [(start - EPOCH, end - EPOCH, value) for start, end, value in method(min_count).get_data()]
        assert len(signal(*found)) > 10  # The constructor refuses samples that overlap.
        for time, values in zip(times, held, strict=True):
            known = [value for value in values if not math.isnan(value)]
            expected = reduction(known) if len(known) >= (min_count or count) else math.nan
            if len(values) < (min_count or count):
                assert value_at(found, time) is None
            else:
                assert value_at(found, time) == pytest.approx(expected, nan_ok=True)


def test_with_all_members_it_is_what_the_operators_give():
    rng = np.random.default_rng(3)
    members = [signal(*member(rng, 3 + at, at % 2, 9)) for at in range(6)]
    cells = SeriesSet({str(at): one for at, one in enumerate(members)})
    assert rows(cells.highest()) == rows(functools.reduce(np.maximum, members))
    assert rows(cells.average()) == rows(sum(members[1:], members[0]) / 6)


def test_repeated_timestamps_pair_off_in_order():
    a = SampleSeries.from_timestamps([0, 1, 1, 2], [1, 9, 2, 3])
    b = SampleSeries.from_timestamps([0, 1, 1, 2], [5, 0, 4, 0])
    assert rows(SeriesSet({"a": a, "b": b}).highest()) == [(0, 1, 5), (1, 1, 9), (1, 2, 4), (2, 2, 3)]


def test_members_that_repeat_and_skip_the_times_of_one_clock():
    rng = np.random.default_rng(7)
    for _ in range(200):
        # How often each member has each time. All have the first, and close at the last.
        counts = rng.choice(4, (rng.integers(1, 25), rng.integers(2, 30)), p=rng.dirichlet([1, 8, 1, 0.3]))
        counts[:, 0], counts[:, -1] = np.maximum(counts[:, 0], 1), 1
        values = [rng.random(own.sum()) for own in counts]
        times = np.arange(counts.shape[1])
        members = {
            str(at): SampleSeries.from_timestamps(times.repeat(counts[at]), one) for at, one in enumerate(values)
        }
        before = counts.cumsum(axis=1) - counts
        expected = [
            (time, max(one[before[at, time] + min(turn, counts[at, time] - 1)] for at, one in enumerate(values)))
            for time in times
            for turn in range(counts[:, time].max())
        ]
        assert [(start, value) for start, _, value in rows(SeriesSet(members).highest())] == expected


def test_a_member_that_is_changed_counts_as_it_is_now():
    cells = SeriesSet({"a": signal((0, 1, 1))})
    assert cells.highest().max() == 1
    cells.members["a"].values[0] = 5
    assert cells.highest().max() == 5
    cells.members["a"].tstarts[0] = 2
    with pytest.raises(DefinitionError, match="ends before it starts"):
        cells.highest()


def test_a_float_axis_and_infinite_values():
    cells = SeriesSet({"a": signal((0, 2, -math.inf)), "b": signal((0.5, 3, 1))})
    assert rows(cells.highest(1)) == [(0, 0.5, -math.inf), (0.5, 2, 1), (2, 3, 1)]
    assert rows(cells.average()) == [(0.5, 2, -math.inf)]


def test_the_average_of_equal_values_is_that_value():
    assert SeriesSet({str(at): signal((0, 1, 3.7)) for at in range(96)}).average().max() == 3.7


def test_too_few_members_give_no_total():
    a, none, invalid = signal((0, 2, 1), time_unit="s"), SampleSeries.empty(), signal((0, 2, math.nan))
    for cells, min_count in [({}, None), ({"a": a}, 2), ({"a": a, "b": none}, None), ({"a": a, "b": invalid}, None)]:
        assert math.isnan((SeriesSet(cells).lowest(min_count) < 0).count())
    assert SeriesSet({"a": a, "b": none, "c": invalid}).lowest(min_count=1).total() == 2


def test_mistakes():
    for min_count in (0, -1, 1.5, "all", True):
        with pytest.raises(DefinitionError, match="min_count is a whole number"):
            SeriesSet({}).highest(min_count)
    with pytest.raises(OperandError, match="dict of SampleSeries"):
        SeriesSet([signal((0, 1, 1))])
    with pytest.raises(DefinitionError, match="cannot be combined"):
        SeriesSet({"a": signal((0, 1, 1), time_unit="s"), "b": signal((0, 1, 1), time_unit="ms")})


def test_signals_on_the_very_same_times_combine_like_any_others():
    times = np.array([0, 2, 2, 5, 7]), np.array([2, 2, 4, 7, 7])
    for column in times:
        column.setflags(write=False)
    a, b = (
        SampleSeries.trusted(*times, np.array(values), SampleSeries.empty().tick)
        for values in ([1.0] * 5, np.arange(1.0, 6))
    )
    assert (a - b).get_data() == [[0, 2, 0], [2, 2, -1], [2, 4, -2], [5, 7, -3], [7, 7, -4]]
    assert (a.values.tolist(), b.values.tolist()) == ([1] * 5, [1, 2, 3, 4, 5])
