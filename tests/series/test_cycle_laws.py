"""Rainflow counts against the rainflow package, and what follows from them against plain arithmetic."""

import math
from itertools import groupby, pairwise

import numpy as np
import pytest
import rainflow
from hypothesis import given
from hypothesis import strategies as st

from impulse.series import SampleSeries
from impulse.series.cycles import SNCurve, level_crossings

readings = st.lists(st.integers(-6, 6).map(float) | st.floats(-100, 100, width=16) | st.just(math.nan), max_size=60)


def load(values):
    starts = np.arange(len(values)) * 3
    return SampleSeries(starts, starts + 2 + starts % 2, values)  # A gap after every other sample.


def known(values):
    return [value for value, _ in groupby(value for value in values if not math.isnan(value))]


def oracle(values, gate=0):
    history = known(values)
    # The package finds no cycle in two readings. A repeat of the last changes nothing else.
    cycles = rainflow.extract_cycles(history + history[-1:]) if len(history) > 1 else []
    return [(size, mean, count) for size, mean, count, *_ in cycles if size >= gate]


@given(readings, st.sampled_from([0, 3, 20]))
def test_cycles_are_those_of_the_rainflow_package(values, gate):
    assert list(zip(*load(values).rainflow(gate), strict=True)) == oracle(values, gate)


@given(readings.filter(known), st.sampled_from([0, 3]), st.sampled_from([9.0, math.inf]))
def test_damage_is_a_sum_over_the_cycles(values, gate, knee_slope):
    series, cycles = load(values), oracle(values, gate)
    damage = sum(count * size**4 for size, _, count in cycles)
    assert series.pseudo_damage(4, gate) == pytest.approx(damage)
    assert series.equivalent_load(4, 1000, gate) ** 4 * 1000 == pytest.approx(damage)
    assert series.miner_damage(SNCurve(4, 5, 100), gate) == pytest.approx(damage / 10**4 / 100)
    # 16 times the cycles are reached at half the amplitude, so at a range of 5.
    with_knee = sum(count / 1600 * (size / 5) ** (4 if size >= 5 else knee_slope) for size, _, count in cycles)
    assert series.miner_damage(SNCurve(4, 5, 100, 1600, knee_slope), gate) == pytest.approx(with_knee)


@given(readings, st.lists(st.integers(-7, 7), min_size=1).map(sorted))
def test_crossings_are_the_changes_of_side(values, levels):
    steps = list(pairwise(known(values)))
    rising = np.array([sum(a < level <= b for a, b in steps) for level in levels])
    falling = np.array([sum(b < level <= a for a, b in steps) for level in levels])
    for direction, expected in {"rising": rising, "falling": falling, "both": rising + falling}.items():
        assert level_crossings(np.array(values), np.array(levels, float), direction).tolist() == expected.tolist()
