import gzip
import io
import os
import subprocess
import sys
import tempfile
import zipfile

import numpy as np
import pytest

import impulse
from impulse.ingestion import Uploads, archives
from impulse.ingestion.preview import preview
from tests.ingestion.support import write
from tests.ingestion.test_traces import DBC


def text(*speeds):
    return ("time [s],speed [km/h]\n" + "".join(f"{at},{speed}\n" for at, speed in enumerate(speeds))).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def errors(site, **options):
    return {file.name: file.error for file in site.ingest(strict=False, **options).files}


def test_a_zip_is_a_folder_of_logs(site):
    inner = zipped({"c_hill.csv.gz": gzip.compress(text(5, 6))})
    members = {"b_city.csv": text(3, 4), "a_road.csv": text(1, 2), "more.zip": inner, "empty/": ""}
    write(site.logs / "van.zip", zipped(members | {"__MACOSX/._a": "x", ".DS_Store": "x", "bus.dbc": "x"}))
    site.ingest(name_pattern="{vehicle}/*_{route}")
    assert site.table("container_metrics").select("file_name", "vehicle", "route").rows() == [
        ("a_road.csv", "van", "road"),
        ("b_city.csv", "van", "city"),
        ("c_hill.csv", "more", "hill"),
    ]
    assert site.speeds() == {1: [1, 2], 2: [3, 4], 3: [5, 6]}
    assert impulse.remove("my.silver", site.logs / "van.zip/b_city.csv", warehouse=site.warehouse) == [2]
    assert preview(site.logs / "van.zip/a_road.csv")["channels"][0]["max"] == 2
    with pytest.raises(impulse.IngestError, match=r"It holds the logs 'a_road.csv'.*van.zip/a_road.csv"):
        preview(site.logs / "van.zip")


@pytest.mark.filterwarnings("ignore:.*It is the beginning")
def test_a_log_that_is_packed_later_is_the_same_recording(site):
    log = write(site.logs / "a.csv", text(*range(300)))
    assert site.outcomes() == [("added", 1)]
    write(site.logs / "old.zip", zipped({"x.csv": log.read_bytes()}))
    assert site.outcomes() == [("skipped", 1)] * 2
    log.unlink()
    write(site.logs / "a.csv.1.gz", gzip.compress(text(*range(400))))
    assert site.outcomes() == [("replaced", 1), ("skipped", 1)]
    assert site.speeds() == {1: list(range(400))}


def test_no_name_leads_outside_and_no_scratch_stays(site, tmp_path, monkeypatch):
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    names = ["../../up.csv", f"{tmp_path}/root.csv", "..\\..\\back.csv", "C:/drive.csv"]
    write(site.logs / "a.zip", zipped({name: text(at, 9) for at, name in enumerate(names)}))
    assert sorted(errors(site).items()) == [(f"{name}.csv", None) for name in ("back", "drive", "root", "up")]
    assert not list(tmp_path.rglob("*.csv")) and not list(scratch.iterdir())


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})], ids=["gzip", "zip"])
def test_a_damaged_archive_is_refused_and_stops_no_other(site, pack):
    whole = pack(text(*np.random.default_rng(0).integers(999, size=500)))
    for cut in (5, 40, len(whole) // 2, len(whole) - 3):
        write(site.logs / f"cut{cut}", whole[:cut])
    write(site.logs / "flipped", whole[:700] + bytes([whole[700] ^ 1]) + whole[701:])
    write(site.logs / "good.csv", text(1, 2))
    files = site.ingest(strict=False).files
    assert ["damaged or cut short" in str(file.error) for file in files] == [True] * 5 + [False]
    assert site.speeds() == {1: [1, 2]}


def test_an_archive_within_one_that_is_cut_short_does_not_pass_for_it(site):
    write(site.logs / "a.zip", zipped({"a.csv": text(1), "b.zip": zipped({"b.csv": text(2)})}, 0)[:-130])
    assert "cut short" in errors(site)["a.zip"]


def test_members_that_cannot_be_unpacked_are_named(site):
    locked = bytearray(zipped({"locked.csv": text(1, 2)}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    write(site.logs / "a.zip", bytes(locked))
    write(site.logs / "b.zip", zipped({"other.csv": text(1, 2)}, zipfile.ZIP_BZIP2))
    write(site.logs / "c.zip", zipped({}))
    found = errors(site)
    assert "encrypted" in found["locked.csv"] and "not Deflate" in found["other.csv"] and "no log" in found["c.zip"]


def test_limits(site, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 2**20)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 3)
    deep = text(1, 2)
    for _ in range(5):
        deep = gzip.compress(deep)
    zeros = b"0,0\n" * 2**21
    write(site.logs / "deep.gz", deep)
    write(site.logs / "large.gz", gzip.compress(gzip.compress(zeros)))
    write(site.logs / "large.zip", zipped({"inner.zip": zipped({"a.csv": zeros})}))
    write(site.logs / "many.zip", zipped({f"{at}.csv": text(at) for at in range(4)}))
    found = errors(site)
    assert "over 4 archives" in found["deep"] and "over 3 members" in found["many.zip"]
    assert "2,000 times its size" in found["large"] and "2,000 times its size" in found["inner.zip"]


def test_a_reader_of_ones_own_gets_its_archives_whole(site):
    class Reader:
        name = "rig"

        def sniff(self, head):
            return b"rig.bin" in head

        def read(self, file):
            with zipfile.ZipFile(file.path) as archive:
                yield impulse.Channel("speed", impulse.Axis(np.arange(2)), np.frombuffer(archive.read("rig.bin"), "u1"))

    write(site.logs / "a.rig", zipped({"rig.bin": b"\7\x08"}))
    site.ingest(readers=[Reader()])
    assert site.speeds() == {1: [7, 8]}


def test_an_uploaded_archive_is_unpacked_with_its_databases(site, tmp_path):
    uploads = Uploads(tmp_path)
    members = {"a.csv": text(1, 2), "bus.dbc": DBC, "cut.csv.gz": gzip.compress(text(*range(99)))[:-30]}
    uploads.add("day.zip", write(uploads.new_file("day.zip"), zipped(members)))
    assert [one.name for one in (*uploads.logs, *uploads.databases)] == [
        "day/a.csv",
        "day.zip/cut.csv.gz",
        "day/bus.dbc",
    ]
    uploads.inspect()
    assert "cut short" in uploads.inspection(uploads.logs[1]).error
    uploads.ingest(uploads.ready(), "my.silver", warehouse=site.warehouse)
    assert site.speeds() == {1: [1, 2]}


PLUG_IN = """
import numpy as np
import impulse

class Volts:
    name = "volts"
    def sniff(self, head):
        return head.startswith(b"VOLT")
    def read(self, file):
        values = np.fromfile(file.path, "u1", offset=4)
        yield impulse.Channel("speed", impulse.Axis(np.arange(len(values))), values)
"""


def test_a_package_adds_a_format_through_its_entry_point(site, tmp_path):
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: volts\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[impulse.readers]\nvolts = volts:Volts\nbroken = volts:Missing\n",
        "RECORD": "",
    }
    files = {"volts.py": PLUG_IN} | {f"volts-1.dist-info/{name}": content for name, content in about.items()}
    wheel = write(tmp_path / "volts-1-py3-none-any.whl", zipped(files))
    install = ["uv", "pip", "install", "--quiet", "--offline", "--no-index", "--target", tmp_path / "site", wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    write(site.logs / "a.bin.gz", gzip.compress(b"VOLT\5\6"))
    write(site.logs / "b.csv", text(1, 2))
    path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    command = [
        sys.executable,
        "-m",
        "impulse.cli",
        "ingest",
        site.logs,
        "--into",
        "my.silver",
        "--warehouse",
        site.warehouse,
    ]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True, check=True)
    assert "The reader 'broken' (volts:Missing) is left out" in done.stderr
    assert site.speeds() == {1: [5, 6], 2: [1, 2]}
