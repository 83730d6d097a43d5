"""The series against slow, literal readings of their rules, and against staircase."""

import math
import operator
from bisect import bisect_right
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import staircase
from hypothesis import given, settings
from hypothesis import strategies as st

from impulse.series import PointsInTime, PointsInTimeSeries, SampleSeries
from impulse.series.histograms import bin_series, check_edges
from tests.support.signals import channel, evaluate, rows, signal, spans

ORIGINS = st.shared(st.sampled_from([0, -7, 0.5, 1_700_000_000_000_000_001]))
NUMBERS = st.sampled_from([-2.0, -0.5, 0.0, 1.0, 2.0, 3.0])
VALUES = NUMBERS | st.just(math.nan) | NUMBERS
COMPARISONS = st.sampled_from([operator.gt, operator.ge, operator.lt, operator.le, operator.eq, operator.ne])
EDGES = st.lists(NUMBERS | st.sampled_from([-math.inf, math.inf]), min_size=2, max_size=6).map(sorted)
thorough = settings(max_examples=300)


@st.composite
def signals(draw, values=VALUES, origins=ORIGINS):
    """Signals with gaps, tied readings and closing samples."""
    time, samples = draw(origins), []
    shape = st.tuples(st.sampled_from([0, 0, 0, 1, 2]), st.integers(0, 3), values)
    for gap, length, value in draw(st.lists(shape, max_size=8)):
        samples.append((time + gap, time + gap + length, value))
        time += gap + length
    return signal(*samples, time_unit="s")


@st.composite
def intervals(draw):
    origin, shapes = draw(ORIGINS), draw(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 5)), max_size=6))
    return spans(*((origin + start, origin + start + length) for start, length in shapes))


@st.composite
def instants(draw):
    origin = draw(ORIGINS)
    return sorted(origin + offset for offset in draw(st.lists(st.integers(0, 10), max_size=8)))


def member_at(members, t):
    inside = [member for member in members if member[0] <= t < member[1]]
    return next(iter(inside or [member for member in members[-1:] if member[0] == member[1] == t]), None)


def pieces(a, b):
    found = [(max(x[0], y[0]), min(x[1], y[1]), x, y) for x in a for y in b if max(x[0], y[0]) < min(x[1], y[1])]
    for t in {member[0] for member in a + b}:
        mine, theirs = ([member for member in side if member[0] == member[1] == t] for side in (a, b))
        count = max(len(mine), len(theirs))
        mine, theirs = (mine + [member_at(a, t)] * count)[:count], (theirs + [member_at(b, t)] * count)[:count]
        found += [(t, t, x, y) for x, y in zip(mine, theirs, strict=True) if x and y]
    return sorted(found, key=lambda piece: piece[:2])


def joined(members, test):
    runs = []
    for start, end, *_ in sorted(members, key=lambda member: member[:2]):
        if runs and test(start, runs[-1][1]):
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        else:
            runs.append((start, end))
    return runs


def tidy(members):
    return [member[:2] for member in members[:-1] if member[0] < member[1]] + [member[:2] for member in members[-1:]]


def merge(members):
    runs = joined(members, operator.le)
    closing = [(end, end) for start, end in runs[-1:] if start < end and (end, end) in [m[:2] for m in members]]
    return tidy(runs + closing)


def apart(series):
    return joined(rows(series), operator.lt)


@thorough
@given(signals(), signals())
def test_alignment(a, b):
    expected = pieces(rows(a), rows(b))
    for left, right in (a.synchronized(b), b.synchronized(a)[::-1]):
        assert rows(left) == [(start, end, x[2]) for start, end, x, _ in expected]
        assert rows(right) == [(start, end, y[2]) for start, end, _, y in expected]
    assert rows(a - b) == rows(left._with_values(left.values - right.values))
    assert [rows(side) for side in a.synchronized(a)] == [rows(a)] * 2


@thorough
@given(signals(), COMPARISONS, NUMBERS)
def test_a_comparison_merges_what_passes(a, compare, limit):
    assert rows(compare(a, limit)) == merge([tuple(row) for row in a.get_data() if compare(row[2], limit)])


@thorough
@given(signals(), intervals(), instants())
def test_cutting(a, i, times):
    assert rows(a.where(i)) == [(start, end, x[2]) for start, end, x, _ in pieces(rows(a), apart(i))]
    assert rows(a.where(PointsInTime(times))) == [(t, x[2]) for t in times if (x := member_at(rows(a), t))]
    assert (PointsInTime(times) & i).get_data() == [t for t in times if member_at(rows(i), t)]


@thorough
@given(intervals(), intervals(), st.integers(0, 3))
def test_interval_algebra(i, j, d):
    assert rows(i | j) == rows(j | i) == merge(rows(i) + rows(j))
    assert rows(i & j) == rows(j & i) == tidy(pieces(apart(i), apart(j)))
    assert rows(i.merge_intervals(d)) == joined(rows(i), lambda start, end: start - end < d)
    assert rows(i.expand(d)) == merge([(start - d, end + d) for start, end in rows(i)])
    assert rows(i.shrink(d)) == merge([(start + d, end - d) for start, end in rows(i) if end - start > 2 * d])
    assert rows(i.debounce(d).debounce(d)) == rows(i.debounce(d)) == rows(i.debounce(d).filter(d))


@given(instants(), instants())
def test_points(p, q):
    assert (PointsInTime(p) & PointsInTime(q)).get_data() == sorted(set(p) & set(q))
    assert (PointsInTime(p) | PointsInTime(q)).get_data() == sorted(set(p) | set(q))
    left, right = PointsInTimeSeries(p, range(len(p))).synchronized(PointsInTimeSeries(q, range(len(q))))
    repeats = [(t, k) for t in sorted(set(p) & set(q)) for k in range(max(p.count(t), q.count(t)))]
    for result, times in ((left, p), (right, q)):
        assert rows(result) == [(t, times.index(t) + min(k, times.count(t) - 1)) for t, k in repeats]


@thorough
@given(signals(), signals(), EDGES, EDGES, st.none() | intervals(), st.integers(1, 2), st.booleans())
def test_histograms_count_each_piece(x, y, x_edges, y_edges, within, dimensions, weighted):
    def bin_of(value, edges):
        """Bin 0 is below the edges, and the last above."""
        return None if value != value else bisect_right(edges, value) if value != edges[-1] else len(edges) - 1

    edges = [x_edges, y_edges][:dimensions]
    cut = x if within is None else x.where(within)
    left, right = cut.synchronized(y) if weighted or dimensions == 2 else (cut, cut)
    expected = np.zeros([len(axis) + 1 for axis in edges])
    for (start, end, u), v in zip(left.get_data(), right.values, strict=True):
        cell = tuple(map(bin_of, (u, v), edges))
        if None not in cell:
            expected[cell] += np.nan_to_num(v) if weighted else end - start
    axes, weights = [x, y][:dimensions], y if weighted else None
    assert bin_series(axes, list(map(check_edges, edges)), weights=weights, within=within).tolist() == expected.tolist()


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3), st.integers(1, 60))
def test_values_beside_even_edges_land_where_numpy_puts_them(first, step, count):
    edges = first + step * np.arange(count + 1)
    values = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
    series = SampleSeries(np.arange(len(values)), np.arange(len(values)) + 1, values)
    assert series.histogram(edges)[0].tolist() == np.histogram(values, edges)[0].tolist()


@given(signals(), st.integers(1, 4))
def test_grids_cover_each_block(a, step):
    blocks = joined(rows(a), operator.le)
    bounds = [[start + k for k in range(0, int(end - start), step)] + [end] for start, end in blocks]
    cells = [cell for block in bounds for cell in pairwise(block)]
    assert rows(a.resample(step))[: len(cells)] == [(start, end, member_at(rows(a), start)[2]) for start, end in cells]
    for result, name in zip(a.rolling_stats(step), ("min", "max", "mean"), strict=True):
        assert [row[:2] for row in rows(result)] == cells
        np.testing.assert_allclose(result.values, [getattr(a.where(spans(cell)), name)() for cell in cells])


@given(signals())
def test_sparse_changes_no_value_and_integral_ends_at_the_sum(a):
    assert rows(a.sparse().sparse()) == rows(a.sparse())
    assert a.sparse().histogram([-2, 0, 1, 3])[0].tolist() == a.histogram([-2, 0, 1, 3])[0].tolist()
    assert [0, *a.integral().values][-1] == np.nan_to_num(a.sum())


@given(instants(), st.data())
def test_the_integral_of_the_derivative_is_the_change(times, data):
    a = SampleSeries.from_timestamps(times, [data.draw(NUMBERS) for _ in times], time_unit="ms")
    held = a.where(PointsInTime(times)).values
    np.testing.assert_allclose(a.derivative("h").integral("h").values[-1:], held[-1:] - held[:1], atol=1e-9)


@given(signals(), signals())
def test_lazy_equals_eager(a, b):
    def formulas(x, y):
        event = ((x > y.mean()) | (abs(y) < 1)).debounce(2)
        return [event, (x * y - x.max()).where(event).diff(), y.where(x.rising_edges()) / x, x.resample(2).cumtrapz()]

    lazy = evaluate(formulas(channel("a"), channel("b")), {"a": a, "b": b})
    assert [rows(value) for value in lazy] == [rows(value) for value in formulas(a, b)]


def stairs(series):
    """Return the same step function. For staircase, a gap and a NaN are both undefined."""
    if not len(series):
        return staircase.Stairs(initial_value=np.nan)
    steps = {end: np.nan for _, end, _ in series.get_data()} | {s: v for s, e, v in series.get_data() if s < e}
    return staircase.Stairs.from_values(np.nan, pd.Series(steps, dtype=float).sort_index())


SMALL = signals(origins=st.just(0))
PROBES = np.arange(-1, 42) + 0.5


@settings(max_examples=60)
@given(SMALL, SMALL, st.sampled_from([operator.add, operator.sub, operator.mul]), COMPARISONS)
def test_staircase_agrees(a, b, combine, compare):
    theirs = combine(stairs(a), stairs(b))
    np.testing.assert_array_equal(stairs(combine(a, b))(PROBES), theirs(PROBES))
    if not np.isnan(theirs(PROBES)).all():
        assert combine(a, b).mean() == pytest.approx(theirs.mean())
        assert combine(a, b).sum() == pytest.approx(theirs.integral())
    known = PROBES[~np.isnan(theirs(PROBES))]
    passing = known[compare(stairs(a), stairs(b))(known) == 1] if len(known) else known
    assert (PointsInTime(known) & compare(a, b)).get_data() == passing.tolist()
