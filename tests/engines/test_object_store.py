"""A warehouse in S3."""

import logging
import sys

import pytest

import impulse
from impulse.cli.main import main
from tests.support.object_store import SECRET

WAREHOUSE = "s3://bucket/test bench/Prüfstand"


def ingest(folder, name, speeds):
    (folder / name).write_text(
        "time [s],speed [km/h]\n" + "".join(f"{at},{speed}\n" for at, speed in enumerate(speeds))
    )
    impulse.ingest(folder / name, "fleet.silver", warehouse=WAREHOUSE)


def run():
    source = {
        "container_metrics_table": "fleet.silver.container_metrics",
        "channel_metrics_table": "fleet.silver.channel_metrics",
        "channels_uri": "fleet.silver.channels",
    }
    sink = {"catalog": "fleet", "schema": "gold", "table_prefix": "r"}
    config = {"source": source, "unity_sink": sink, "incremental": {"enabled": True}}
    report, page = impulse.Report("r", config=config, warehouse=WAREHOUSE), impulse.Page(1)
    speed = report.query.channel(channel_name="speed")
    report.add_event(impulse.BasicEvent("fast", speed > 50))
    report.add_page(page)
    page.add_aggregation(impulse.HistogramDuration("speed", speed, [0, 50, 100]))
    report.run()
    return report


def seconds_in_bins(report):
    return report.table("histogram_fact").sort("container_id", "bin_id")["hist_value"].to_list()


def test_ingest_run_and_incremental_run(bucket, tmp_path, monkeypatch, caplog, capsys):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.DEBUG, "impulse")
    ingest(tmp_path, "a.csv", [10, 20, 60, 70])
    assert seconds_in_bins(run()) == [2, 1]

    before = impulse.table_versions("fleet.silver", WAREHOUSE)
    ingest(tmp_path, "b.csv", [80, 90, 60, 10, 0])
    assert impulse.table_versions("fleet.silver", WAREHOUSE)["channels"] > before["channels"]
    assert impulse.schemas(WAREHOUSE) == ["fleet.silver"]
    assert impulse.table_versions("fleet.missing", WAREHOUSE) == {}
    report = run()
    assert "1 new container" in str(report.summary)
    assert seconds_in_bins(report) == [2, 1, 1, 3]

    keys = {stored.key for stored in bucket.objects.all()}
    assert run().summary.up_to_date
    assert {stored.key for stored in bucket.objects.all()} == keys

    assert main(["html", "fleet.gold.r", "-o", "page.html", "--warehouse", WAREHOUSE]) == 0
    assert main(["channels", "fleet.missing", "--warehouse", WAREHOUSE]) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv", "page.html"]
    assert SECRET not in (tmp_path / "page.html").read_text() + caplog.text + "".join(capsys.readouterr())
    record = str(report.table("run_state").rows())
    assert SECRET not in record
    assert not any(SECRET.encode() in stored.get()["Body"].read() for stored in bucket.objects.all())


def test_credentials_in_the_url_are_refused_and_not_repeated(tmp_path):
    with pytest.raises(ValueError, match="must not hold credentials") as error:
        impulse.ingest(tmp_path, "fleet.silver", warehouse=f"s3://tester:{SECRET}@bucket/warehouse")
    assert SECRET not in str(error.value)


@pytest.mark.parametrize("url", ["s3://bucket/run#2", "s3://bucket/which?", "file://server/share/tables"])
def test_a_url_that_would_lead_elsewhere_is_refused(tmp_path, url):
    if url.startswith("file") and sys.platform == "win32":
        pytest.skip("It is a UNC path here.")
    with pytest.raises(impulse.DefinitionError, match=r"path would end there|another computer"):
        impulse.ingest(tmp_path, "fleet.silver", warehouse=url)
