"""Many small logs take short cuts, which must change no reading."""

import numpy as np
import pytest

import impulse
from impulse.ingestion.formats.text import reader
from impulse.ingestion.store.pipeline import MANY_FILES
from tests.ingestion.support import read, write

TIMES = [
    lambda at: f"{at / 10:.1f}",
    lambda at: f"{at * 20}",
    lambda at: f"{1_741_942_800_000 + at}",
    lambda at: f"{1_741_942_800 + at / 8:.3f}",
    lambda at: f"0901{at % 60:02}.0",
    lambda at: f"{at % 7 + (at > 12) * 100.5:.1f}",
    lambda at: f"2025-03-14 09:00:{at:02}.250",
    lambda at: f"09:{at:02}:00",
]
VALUES = [lambda x: f"{x:.2f}", lambda x: f"{x:.3f}", lambda x: str(int(x)), lambda x: f"{x:.4e}", repr]
TITLES = [
    "Serial: {n}",
    "Start time: 2025-03-1{n} 09:00:0{n}",
    "Bench export",
    "",
    "Rate: {n}0 Hz",
    "Öl = {n}",
    "Units:|V|m/s{n}",
]
NAMES = [
    "time [s]|a|b",
    "Time|a [V]|b",
    "t|ms|b",
    "time [ms]|name|value",
    "x|a|b",
    "Zeit|a|Comment",
    "Time|a|b\ns|V|A",
    "time|a",
]
OPTIONS = [
    {},
    {},
    {},
    {"time_unit": "ms"},
    {"sample_rate": 5},
    {"time_column": "a"},
    {"decimal": ","},
    {"names_row": 2},
]


def outcome(path, options):
    try:
        recording, rows = read(path, **options)
    except impulse.IngestError as error:
        return str(error)
    return rows, repr(recording.channels), recording.file.tags, recording.file.notes, recording.file.warnings


def test_the_short_cut_reads_what_the_usual_way_reads(tmp_path, monkeypatch):
    rng, short_cut, taken = np.random.default_rng(0), reader.small_table, 0

    def one(choices):
        return choices[rng.integers(len(choices))]

    for _ in range(500):
        time, value, (delimiter, mark) = one(TIMES), one(VALUES), one([",.", ",.", ";,", ";.", "\t.", "\t,"])
        rows = [
            "|".join([time(at), *map(value, (rng.normal(size=2) * 5).tolist())]) for at in range(one([3, 4, 8, 30]))
        ]
        titles = [one(TITLES).format(n=rng.integers(1, 9)) for _ in range(one([0, 0, 1, 3]))]
        text = "\n".join([*titles, one(NAMES), *(row.replace(".", mark) for row in rows), ""]).replace("|", delimiter)
        path = write(
            tmp_path / "a.csv", text.replace("\n", one(["\n", "\r\n"])).encode(one(["utf-8", "utf-8-sig", "cp1252"]))
        )
        options = one(OPTIONS)
        taken += short_cut(path, impulse.LogFile(path).options) is not None
        monkeypatch.setattr(reader, "small_table", short_cut)
        quick = outcome(path, options)
        monkeypatch.setattr(reader, "small_table", lambda *_: None)
        assert quick == outcome(path, options), text
    assert taken > 200


def test_tiny_containers_share_files_and_are_still_replaced_one_by_one(site):
    count = MANY_FILES + 50
    for at in range(count):
        site.log(f"{at:03}.csv", at, at + 0.5)
    write(site.logs / "text.csv", "time [s],state\n0,on\n1,off\n")
    site.ingest(tags={"car": "van"})
    assert len(list(site.path("channels").glob("*.parquet"))) == 2
    assert site.table("poi_channels").select("container_id", "value_string").rows() == [(151, "on"), (151, "off")]
    site.report().run()
    site.log("007.csv", 7, 7.5, 9)
    site.ingest()
    impulse.remove("my.silver", [9, 151], warehouse=site.warehouse)
    assert site.speeds() == {at + 1: [at, at + 0.5, *[9] * (at == 7)] for at in range(count) if at != 8}
    (report := site.report()).run()
    seconds = dict(report.table("histogram_fact").select("container_id", "hist_value").rows())
    assert seconds == pytest.approx({at + 1: 1 + (at == 7) for at in range(count) if at != 8})
