"""Following and stopping long work from outside."""

import pytest

import impulse
from tests.support.fleet import Fleet


def test_a_stopped_run_writes_nothing_and_the_next_one_finishes(tmp_path):
    fleet, watch, stops = Fleet(tmp_path), impulse.Watch(), [True]
    for container in range(6):
        fleet.record(container, metrics={"time_unit": "s"}, speed=[0, 1, 0])

    def stopping(speed):
        if stops:
            watch.stop()
        return speed

    report = impulse.Report("r", source="fleet.silver", sink="fleet.gold.r", warehouse=tmp_path)
    report.add_event(impulse.BasicEvent("moving", report.query.channel(channel_name="speed").apply(stopping) > 0))
    with watch, pytest.raises(impulse.StoppedError):
        report.run()
    assert "r_event_instance_fact" not in impulse.table_versions("fleet.gold", tmp_path)
    stops.clear()
    with impulse.Watch() as watch:
        report.run()
    assert (watch.done, watch.total) == (6, 6)
    assert len(fleet.gold("event_instance_fact")) == 6


def test_work_that_is_stopped_beforehand_adds_nothing(tmp_path):
    (log := tmp_path / "a.csv").write_text("time [s],speed\n0,1\n1,2\n")
    with impulse.Watch() as watch, pytest.raises(impulse.StoppedError):
        watch.stop()
        impulse.ingest(log, "fleet.silver", warehouse=tmp_path)
    assert impulse.table_versions("fleet.silver", tmp_path) == {}
