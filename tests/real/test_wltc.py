"""The example of driving dynamics, against figures that were worked out from the WLTC's speed trace."""

import runpy

import pytest

import impulse
from tests.support.shared import ROOT, SHARED, needs_shared


@needs_shared
def test_distances_and_relative_positive_accelerations(tmp_path, monkeypatch):
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(tmp_path))
    impulse.ingest(SHARED / "data" / "wltc" / "wltc_class3b.csv", "wltc.silver")
    report = runpy.run_path(str(ROOT / "examples" / "wltc.py"), run_name="__main__")["report"]
    [cycle] = report.kpis("Cycle").to_dicts()
    assert cycle["distance"] == pytest.approx(23_266.278, abs=5e-4)
    found = [cycle[name] for name in ("greatest acceleration", "RPA urban", "RPA rural", "RPA motorway")]
    assert found == pytest.approx([1.5833, 0.2342, 0.1146, 0.0716], abs=5e-5)
    metres = report.table("histogram_fact").sort("bin_id")["hist_value"].to_list()
    assert metres == pytest.approx([8841.778, 6063.111, 8361.389], abs=5e-4)
    assert report.table("profile_fact")["max"].max() == cycle["greatest acceleration"]

    report.save(tmp_path / "wltc.toml")  # A file can hold no function.
    assert impulse.Report.load(tmp_path / "wltc.toml").plan().up_to_date
