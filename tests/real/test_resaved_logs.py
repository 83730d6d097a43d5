"""The real text logs, saved again as spreadsheets and other systems save them, give the same silver."""

import csv
import io
import re

import polars as pl
import pytest

from impulse.cli.main import main
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

# Each log's encoding and delimiter.
LOGS = {
    "kit-obd/2017-07-14_Seat_Leon_KA_KA_Frei.csv": ("utf-8", ","),
    "kit-obd/2018-02-23_Seat_Leon_S_RT_Normal.csv": ("utf-8", ","),
    "logger-csv/bmw-i3-TripB13.csv": ("latin-1", ";"),
    "logger-csv/megasquirt.msl": ("ascii", "\t"),
    "logger-csv/labview-decimal-comma.lvm": ("ascii", "\t"),
}


def text(rows, delimiter=",", **dialect):
    out = io.StringIO()
    csv.writer(out, **{"delimiter": delimiter, "lineterminator": "\r\n"} | dialect).writerows(rows)
    return out.getvalue()


def each(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def marked(rows, mark):
    return each(rows, lambda cell: re.sub(r"^(-?[\d:]+)[.,](\d+(?:E[+-]\d+)?)$", rf"\1{mark}\2", cell))


def padded(rows, more=0):
    width = max(map(len, rows)) + more
    return [row + [""] * (width - len(row)) for row in rows]


SAVED_AS = {
    "english spreadsheet": lambda rows: text(padded(marked(rows, "."))).encode("cp1252"),
    "german spreadsheet": lambda rows: text(padded(marked(rows, ",")), ";").encode("cp1252"),
    "utf-8 with a mark": lambda rows: text(padded(rows), ";").encode("utf-8-sig"),
    "unicode text": lambda rows: text(padded(rows), "\t").encode("utf-16"),
    "empty cells around": lambda rows: text(padded([*rows, [], []], 3), ";").encode(),
    "a title": lambda rows: text(padded([["Checked by Kim"], [], *rows]), ";").encode(),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL).encode(),
    "never split": lambda rows: text([[line] for line in text(rows, ";").splitlines()], quoting=csv.QUOTE_ALL).encode(),
    "wrapped names": lambda rows: text(each(rows, lambda cell: cell.replace(" [", "\n["))).encode(),
    "no-break spaces": lambda rows: text(each(rows, lambda cell: cell.replace(" ", "\xa0")), "\t").encode(),
    "padded cells": lambda rows: text(each(marked(rows, "."), lambda cell: f" {cell:<12}")).encode(),
    "encoded again": lambda rows: ("\ufeff" + text(rows, "|")).encode().decode("latin-1").encode(),
    "old mac": lambda rows: text(rows, "\t", lineterminator="\r").encode(),
    "doubled line ends": lambda rows: text(rows, ";", lineterminator="\r\r\n").encode(),
}


@pytest.mark.parametrize("log", LOGS)
def test_every_copy_gives_the_silver_of_the_original(log, tmp_path):
    (encoding, delimiter), path = LOGS[log], SHARED / "data" / log
    original = b"".join(path.read_bytes().splitlines(keepends=True)[:300])
    rows = list(csv.reader(original.decode(encoding).splitlines(), delimiter=delimiter))
    copies = {"original": original} | {name: save(rows) for name, save in SAVED_AS.items()}
    (tmp_path / "logs").mkdir()
    for name, content in copies.items():
        (tmp_path / "logs" / f"{path.stem} {name}.csv").write_bytes(content)

    assert main(["ingest", str(tmp_path / "logs"), "--into", "re.saved", "--warehouse", str(tmp_path / "tables")]) == 0

    def table(name):
        return pl.read_delta(str(tmp_path / "tables/re/saved" / name))

    ids = dict(table("container_metrics").select("file_name", "container_id").rows())
    assert len(ids) == len(set(copies.values()))
    for stored in (table("channel_metrics"), table("channels")):
        silver = {
            name: stored.filter(container_id=id_).drop("container_id").sort(pl.all()) for name, id_ in ids.items()
        }
        expected = silver[f"{path.stem} original.csv"]
        assert len(expected) > 1
        assert [name for name, rows in silver.items() if not rows.equals(expected)] == []
