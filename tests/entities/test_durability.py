import math
import runpy

import pytest

import impulse as im
from tests.support.entities import channels, outcome_of
from tests.support.examples import run_example
from tests.support.shared import ROOT

NAN = math.nan
LOAD = [-2, 1, -3, 5, -1, 3, -4, 4, -2]  # The example of ASTM E1049.
RANGES = range(3, 11)
SPECTRUM = [0.5, 1.5, 0, 0.5, 0, 1, 0.5]


@pytest.fixture(scope="module")
def outcome(module_fleet):
    module_fleet.record(1, load=LOAD, on=[1, 1, 1, 0, 0, 1, 1, 0, 0], coolant=[(0, 1, 90), (1, 9, 100)])
    module_fleet.record(
        2,
        load=[(3 * n + d, 3 * n + d + 1, v) for n, x in enumerate(LOAD) for d, v in enumerate([x, NAN])],
        coolant=[110],
    )
    module_fleet.record(3, load=[7])
    module_fleet.record(4, coolant=[NAN])
    report = module_fleet.report()
    load, on, coolant = channels(report, "load", "on", "coolant")
    active, curve = im.BasicEvent("active", on > 0), im.SNCurve(5, 2, 100, knee_cycles=100)
    return outcome_of(
        report,
        im.RainflowHistogram("spectrum", load, RANGES, desc="Front axle"),
        im.RainflowHistogram("gated", load, RANGES, gate=6),
        im.RainflowHistogram("while_active", load, RANGES, active),
        im.RainflowHistogram("matrix", load, [0, 5, 10], mean_bins=[-1, 0, 1, 2]),
        im.LevelCrossings("rising", load, [-3, 0, 4, 6]),
        im.LevelCrossings("falling", load, [-3, 0, 4, 6], direction="falling"),
        im.LevelCrossings("zero", load, [0], active, direction="both"),
        im.DamageAggregator("damage", [load], ["load"], curve=curve, equivalent_cycles=2),
        im.DamageAggregator("per_instance", [load], ["load"], 2, active),
        im.Limit("cool", coolant.max() < 110, "Never overheats"),
        im.Limit("reversed", 110 > coolant.max()),  # noqa: SIM300
        im.Limit("either", (load.pseudo_damage(5) < 1) | (coolant.max() != 110), min_coverage=0),
        im.Limit("inner", load.where(load > coolant.mean()).sample_count() == 0, min_coverage=0),
    )


def test_the_standard_example_with_and_without_dropouts(outcome):
    assert outcome.bins("spectrum", 1) == outcome.bins("spectrum", 2) == SPECTRUM
    assert outcome.bins("spectrum", 3) == outcome.bins("spectrum", 4) == [0] * 7


def test_the_gate_drops_smaller_ranges(outcome):
    assert outcome.bins("gated") == [0, 0, *SPECTRUM[2:]]


def test_load_pairs_up_across_instances(outcome):
    # -2, 1, -3 and 3, -4 make one history, whose ranges all stay open.
    assert outcome.bins("while_active") == [0.5, 0.5, 0, 0.5, 0.5, 0, 0]


def test_range_by_mean(outcome):
    assert outcome.cells("matrix") == {(0, 0): 1, (0, 2): 1, (1, 1): 1, (1, 2): 1}


def test_level_crossings(outcome):
    assert outcome.bins("rising") == outcome.bins("rising", 2) == [1, 4, 2, 0]
    assert outcome.bins("falling") == [1, 4, 2, 0]
    assert outcome.rows("histogram_fact", "zero", 1)["hist_value", "lower_bound", "upper_bound", "bin_name"].rows() == [
        (4, 0, 0, "0.0")
    ]


def test_damage_per_container(outcome):
    found = {label: value for label, [value] in outcome.statistics("damage")["load"].items()}
    above_the_knee = (67_838 - 0.5 * 3**5) / 4**5 / 100
    expected = {"pseudo_damage": 67_838, "miner_damage": above_the_knee, "equivalent_load": (67_838 / 2) ** 0.2}
    assert found == pytest.approx(expected)
    assert outcome.statistics("damage", 3) == {"load": {label: [0] for label in expected}}
    assert outcome.statistics("damage", 4) == {}


def test_damage_per_instance(outcome):
    assert outcome.statistics("per_instance") == {"load": {"pseudo_damage": [(3**2 + 4**2) / 2, 7**2 / 2]}}


def test_gold_states_the_rules(outcome):
    assert outcome.dimension("spectrum")["description"].startswith("Front axle\nRainflow count by ASTM E1049")
    assert "under 6" in outcome.dimension("gated")["description"]
    assert "half cycles" in outcome.dimension("damage")["description"]


def verdicts(outcome, name):
    return outcome.rows("limit_fact", name).sort("container_id")["status", "value"].rows()


def test_a_limit_passes_fails_or_has_no_data(outcome):
    expected = [("pass", 100), ("fail", 110), ("no_data", None), ("no_data", None)]
    assert verdicts(outcome, "cool") == verdicts(outcome, "reversed") == expected
    assert outcome.dimension("cool")["description"] == "Never overheats"


def test_a_limit_that_depends_on_nan_has_no_data(outcome):
    assert verdicts(outcome, "either") == [("pass", None), ("fail", None), ("pass", None), ("no_data", None)]
    assert [status for status, _ in verdicts(outcome, "inner")] == ["pass", "pass", "no_data", "no_data"]


def test_cycles_beyond_the_last_edge_draw_a_warning(embedded_fleet):
    embedded_fleet.record(1, load=LOAD)
    report = embedded_fleet.report()
    with pytest.warns(im.ImpulseWarning, match="above its last edge"):
        assert outcome_of(report, im.RainflowHistogram("r", *channels(report, "load"), [0, 8])).bins("r") == [3.5]


def test_incremental_runs_follow_new_drives_and_new_arguments(embedded_fleet):
    def run(gate):
        report = embedded_fleet.report(sink=True, incremental={"enabled": True})
        [load] = channels(report, "load")
        spectrum = im.RainflowHistogram("r", load, [0, 10], gate=gate)
        outcome = outcome_of(report, spectrum, im.Limit("l", load.pseudo_damage(1, gate) < 20))
        return embedded_fleet.gold("histogram_fact").sort("container_id")["hist_value"].to_list(), verdicts(
            outcome, "l"
        )

    embedded_fleet.record(1, load=LOAD)
    assert run(gate=0) == ([4], [("fail", 23)])
    embedded_fleet.record(2, load=[0, 1])
    assert run(gate=0) == ([4, 0.5], [("fail", 23), ("pass", 0.5)])
    assert run(gate=5) == ([2, 0], [("pass", 15.5), ("pass", 0)])


def test_the_example_finds_the_planted_lifetimes(tmp_path, monkeypatch):
    assert run_example("durability.py", tmp_path) == [0, 0, 0]
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(tmp_path / "warehouse"))
    report = runpy.run_path(str(ROOT / "examples" / "durability.py"))["report"]
    # Each drive has 60 cycles. Each vehicle covers 6 km with a sensor, and a turn of the shaft is 2 m.
    amplitudes = {"car": [1.3 * (20 + 6) / 1.1, 70 - 6], "van": [1.3 * (30 + 9) / 1.1, 90 + 18]}
    lives = [sum(60 * (one / 150) ** 5 / 1e6 for one in own) / 6 * 300_000 for own in amplitudes.values()]
    damage = report.scaled("Damage", by="vehicle").filter(figure="miner_damage")
    assert damage["scaled"].to_list() == pytest.approx(lives, rel=0.005)
    assert damage["vehicle", "containers", "left_out"].rows() == [("car", 2, 0), ("van", 2, 1)]
    spectrum = report.scaled("Load spectrum")
    assert spectrum.filter(spectrum["measured"] > 0)["lower_bound", "measured"].rows() == [
        (lower, 60) for lower in (25, 45, 125, 165)
    ]
    assert report.scaled("Revolutions at load")["scaled"].sum() == pytest.approx(300_000_000 / 2, rel=1e-4)
