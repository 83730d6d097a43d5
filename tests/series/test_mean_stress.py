"""The correction for the mean load, against pyLife's."""

import math

import numpy as np
import pytest
import rainflow
from pylife.strength.meanstress import fkm_goodman

import impulse as im
from tests.support.entities import channels, outcome_of

RNG = np.random.default_rng(3)
LOAD = np.round(RNG.normal(0, 30, 600) + 100 * np.sin(np.arange(600) / 40))
LOAD[:8] = [0, 40, 0, -40, 0, 40, -40, 0]  # On the borders between the rule's regions.
CURVE = im.SNCurve(5, 40, 1e4, knee_cycles=1e5, knee_slope=9)


def by_pylife(values, sensitivity, gate=0):
    """Return the pseudo-damage, the equivalent load and Miner's sum."""
    ranges, means, counts = np.array([one[:3] for one in rainflow.extract_cycles(values) if one[0] >= gate]).T
    assert (means > ranges / 2).any() and (means < -ranges / 2).any() and (abs(means) < ranges / 2).any()
    amplitudes = fkm_goodman(ranges / 2, means, sensitivity, sensitivity / 3, R_goal=-1.0)
    knee, damage = 40 * 0.1 ** (1 / 5), (counts * (2 * amplitudes) ** 5).sum()
    lives = 1e5 * (knee / amplitudes) ** np.where(amplitudes >= knee, 5, 9)
    return pytest.approx([damage, (damage / 100) ** 0.2, (counts / lives).sum()], rel=1e-12)


def damages(load, gate, sensitivity):
    corrected = {"gate": gate, "mean_stress_sensitivity": sensitivity}
    return [
        load.pseudo_damage(5, **corrected),
        load.equivalent_load(5, 100, **corrected),
        load.miner_damage(CURVE, **corrected),
    ]


@pytest.mark.parametrize(("sensitivity", "gate"), [(0, 0), (0.1, 0), (0.35, 30), (0.9, 0)])
def test_the_methods_of_a_signal(sensitivity, gate):
    load = im.SampleSeries.from_timestamps(range(601), np.insert(LOAD, 77, np.nan))
    assert damages(load, gate, sensitivity) == by_pylife(LOAD, sensitivity, gate)


def test_in_a_report_per_instance(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "s"}, load=LOAD.tolist())
    report = embedded_fleet.report()
    [load], halves = channels(report, "load"), im.TimeWindowEvent("halves", "300s")
    options = {"curve": CURVE, "equivalent_cycles": 100, "gate": 30, "mean_stress_sensitivity": 0.3}
    labels = ["pseudo_damage", "equivalent_load", "miner_damage"]
    formulas = dict(zip(labels, (im.formula(one.formula()) for one in damages(load, 30, 0.3)), strict=True))
    damage = im.DamageAggregator("damage", [load], ["load"], event=halves, **options)
    outcome = outcome_of(report, damage, im.KpiTable("table", formulas, halves))
    expected = [by_pylife(half, 0.3, 30) for half in np.split(LOAD, 2)]
    assert np.transpose([outcome.statistics("damage")["load"][label] for label in labels]).tolist() == expected
    assert report.kpis("table")[labels].to_numpy().tolist() == expected
    assert "FKM rule: 0.3" in outcome.dimension("damage")["description"]


def test_an_infinite_load_stays_infinite():
    assert im.SampleSeries([0, 1], [1, 2], [0, -math.inf]).pseudo_damage(5, mean_stress_sensitivity=0.3) == math.inf


@pytest.mark.parametrize("sensitivity", [-0.1, 1, 30, math.nan, "0.3", None])
def test_a_wrong_sensitivity_is_an_error_when_the_report_is_defined(sensitivity):
    load = im.formula("load")
    with pytest.raises(im.DefinitionError, match="from 0 to under 1"):
        im.DamageAggregator("d", [load], ["load"], 5, mean_stress_sensitivity=sensitivity)
    with pytest.raises(im.DefinitionError, match="from 0 to under 1"):
        im.KpiTable("t", {"d": load.pseudo_damage(5, mean_stress_sensitivity=sensitivity)})
