"""The example of key figures per drive, against a calculation straight from the CSV files."""

import csv
import math
import runpy

import numpy as np
import pytest

import impulse
from tests.support.shared import ROOT, SHARED, needs_shared

pytestmark = needs_shared
FILES = sorted((SHARED / "data" / "kit-obd").glob("*.csv"))


def directly(path):
    """Times are in ms. A step of over 1 s is a dropout, and the reading before it holds for one usual step."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [(row[0].split(":"), row[1], row[3], row[4]) for row in list(csv.reader(file))[1:]]
    rows = [
        (round(1000 * (3600 * int(h) + 60 * int(m) + float(s))), *(float(x or "nan") for x in rest))
        for (h, m, s), *rest in rows
    ]
    times, coolant, rpm, speed = np.array(sorted(rows, key=lambda row: row[0])).T
    follows = np.diff(times) <= 1000
    held = np.append(np.where(follows, np.diff(times), np.median(np.diff(times))), 0)
    km = np.nansum(speed * held) / 3.6e6
    stops = np.count_nonzero((speed[:-1] >= 1) & (speed[1:] < 1) & follows)
    return {
        "file_name": path.name,
        "start": f"{path.name[:10]} {int(times[0] // 3.6e6):02}",
        "distance": pytest.approx(km, rel=1e-3),
        "stops per km": pytest.approx(stops / km, rel=1e-3),
        "idle share": pytest.approx(100 * held[(speed < 1) & (rpm > 400)].sum() / held[rpm > 400].sum(), rel=1e-3),
        "warm-up time": warm_up(times, coolant, follows),
        "hard braking": hard_brakings(times, speed, held, follows),
    }


def warm_up(times, coolant, follows):
    first, warm = np.argmax(~np.isnan(coolant)), np.flatnonzero(coolant >= 80)
    if not follows[first : warm[0] if len(warm) else None].all():
        return None  # It may have got there in the dropout.
    return pytest.approx((times[warm[0]] - times[first]) / 60_000) if len(warm) else math.inf


def hard_brakings(times, speed, held, follows):
    known = ~np.isnan(speed)
    stretch = np.cumsum(np.append(0, ~follows))
    hard = np.zeros(len(times), bool)
    for one in np.unique(stretch):
        at = np.flatnonzero(known & (stretch == one))
        if len(at):
            before, after = (
                np.interp(times[at] + shift, times[at], speed[at], np.nan, np.nan) for shift in (-1e3, 1e3)
            )
            hard[at] = (after - before) / 3.6 / 2 < -3
    edges = np.diff(hard, prepend=False, append=False).nonzero()[0]
    count, last = 0, -math.inf
    for start, end in zip(times[edges[::2]], (times + held)[edges[1::2] - 1], strict=True):
        if start - last < 200 or end - start >= 200:
            count, last = count + (start - last >= 200), end
    return count


def test_the_key_figures_of_each_drive(tmp_path, monkeypatch):
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(tmp_path))
    impulse.ingest(FILES, "kit.silver")
    drives = runpy.run_path(str(ROOT / "examples" / "kit_kpis.py"), run_name="__main__")["report"].kpis("Drives")
    expected = list(map(directly, FILES))
    found = drives.with_columns(start=drives["start_time"].dt.strftime("%F %H")).sort("file_name")
    assert found.select(list(expected[0])).to_dicts() == expected
    assert len(expected) == 11 and found["hard braking"].sum() > 0
