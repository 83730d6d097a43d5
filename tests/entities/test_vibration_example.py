"""The vibration example finds what was planted in its run-ups."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from tests.support.examples import run_example

PLANTED = {"good": (125, 0.3), "soft_mount": (85, 0.3), "whine": (125, 1.5)}  # The resonance, and the mesh's amplitude.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vibration")
    assert (
        run_example("vibration.py", folder, "impulse export gearboxes.gold.vibration -o out --by file_name") == [0] * 3
    )
    return folder


def exported(folder, table, run):
    return pl.read_csv(folder / "out" / f"{table}.csv").filter(file_name=f"{run}.csv")


def second_order(low, high, resonance):
    """Return its amplitudes while the speed rises evenly through a range."""
    return 1 + 4 * np.exp(-(((np.linspace(low, high, 1000) / 30 - resonance) / 15) ** 2))


@pytest.mark.parametrize("run", PLANTED)
def test_the_orders_have_their_amplitudes_at_each_speed(folder, run):
    resonance, mesh = PLANTED[run]
    second, whine = (exported(folder, name, run).drop_nulls("lower_bound") for name in ("Second_order", "Gear_mesh"))
    expected = [second_order(low, low + 100, resonance).mean() for low in range(1000, 5600, 100)]
    assert_allclose(second["mean"], expected, rtol=0.02)
    assert_allclose(whine["mean"], [mesh] * 46, rtol=0.02)


@pytest.mark.parametrize("run", PLANTED)
@pytest.mark.parametrize("low", [1000, 3000])
def test_the_spectra_hold_the_power_of_all_orders_and_the_noise(folder, run, low):
    resonance, mesh = PLANTED[run]
    curve = exported(folder, f"Housing_from_{low}_rpm", run)
    power = (0.5**2 + np.mean(second_order(low, low + 2000, resonance) ** 2) + mesh**2) / 2 + 0.05**2
    assert 2 * curve["density"].sum() == pytest.approx(power, rel=0.03)
    if low <= 30 * resonance < low + 2000:
        assert abs(curve["frequency"][curve["density"].arg_max()] - resonance) <= 1
