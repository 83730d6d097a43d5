"""Makes the small warehouse that later releases must open: `python -m tests.formats.make_warehouse`.

Run it once for each new format version. An archive that was released is never made again.
"""

import tarfile
import tempfile
from pathlib import Path

import polars as pl

import impulse as im
from impulse.gold.record import FORMAT_VERSION

SPEEDS = {"first": [90, 140, 90, 150, 0], "second": [30, 30, 120, 0]}  # One reading a second.


def ingest(warehouse, speeds):
    """From frames, since a file would leave its path in silver."""
    frames = {
        name: pl.DataFrame({"time [s]": range(len(values)), "speed [km/h]": values}) for name, values in speeds.items()
    }
    return im.ingest(frames, into="kept.silver", tags={"vehicle": "a"}, warehouse=warehouse)


def report(warehouse, prefix="r"):
    """It has no function of its own, because the fingerprint of one changes with Python's version."""
    tables = ("container_metrics", "container_tags", "channel_metrics")
    config = {
        "source": {f"{table}_table": f"kept.silver.{table}" for table in tables}
        | {"channels_uri": "kept.silver.channels"},
        "unity_sink": {"catalog": "kept", "schema": "gold", "table_prefix": prefix},
        "incremental": {"enabled": True},
        "measurement_dimensions": ["container_id", "file_name", "vehicle"],
        "calculated_channels": {"emit_channel_metrics": True},
    }
    report, page = im.Report("kept", config=config, warehouse=warehouse), im.Page(1)
    speed = report.query.channel(channel_name="speed")
    report.add_event(fast := im.BasicEvent("fast", speed > 100))
    report.add_page(page)
    page.add_aggregation(im.HistogramDuration("speeds", speed, [0, 100, 200]))
    page.add_aggregation(im.Histogram2DDuration("map", speed, speed * 2, [0, 100, 200], [0, 400]))
    page.add_aggregation(im.StatsAggregator("while_fast", [speed], ["speed"], ["max"], fast))
    page.add_aggregation(im.Limit("top", speed.max() < 130))
    report.add_calculated_channel(im.CalculatedChannel("half", speed / 2, {"channel_name": "half"}))
    return report


def analysis(warehouse):
    return im.Report.load(Path(__file__).with_name("report_1_analysis.toml"), warehouse=warehouse)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def make(target):
    with tempfile.TemporaryDirectory() as folder:
        ingest(folder, SPEEDS)
        report(folder).run()
        analysis(folder).run()
        with tarfile.open(target, "x:xz") as archive:
            for file in sorted(Path(folder).rglob("[!.]*.*")):
                if file.suffix == ".json":  # A commit notes where its table was created, which no reader uses.
                    file.write_text(file.read_text().replace(f'"location":"file://{folder}', '"location":"file://'))
                assert folder.encode() not in file.read_bytes(), f"{file} holds a path of this machine."
                archive.add(file, file.relative_to(folder), filter=anonymous)


if __name__ == "__main__":
    make(Path(__file__).with_name(f"format_{FORMAT_VERSION}.tar.xz"))
