import gzip
from datetime import date, datetime, time, timedelta

import h5py
import numpy as np
import openpyxl
import polars as pl
import pytest
import xlsxwriter
import xlwt
from scipy.io import savemat

from impulse import IngestError
from tests.ingestion.support import read, utc, write
from tests.ingestion.test_archives import zipped

NINE = utc("2025-03-14T09:00")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def old_workbook(path, rows):
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(at, column, cell)
    book.save(path)


def open_document(path, rows):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        if isinstance(value, time):
            return f'<table:table-cell office:value-type="time" office:time-value="{value:PT%HH%MM%SS}"/>'
        if isinstance(value, datetime):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.isoformat()}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value!r}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f'<office:spreadsheet><table:table table:name="a">{body}</table:table></office:spreadsheet>',
        "META-INF/manifest.xml": "<manifest:manifest/>",
    }
    return write(path, zipped(members, 0))


def test_the_same_table_in_every_format_gives_the_same_silver(site):
    rng = np.random.default_rng(1)
    table = {
        "time": np.r_[0:40, 400:440] / 8,
        "flow": rng.normal(size=80) * 10.0 ** rng.integers(-14, 14, 80),
        "level": rng.integers(1000, 1003, 80) / 1000,
        "state": rng.choice(["idle", "run, fast"], 80),
    }
    table["flow"] = np.array([float(f"{value:.15g}") for value in table["flow"]])  # As openpyxl keeps it.
    frame = pl.DataFrame(table)
    rows, text = [frame.columns, *frame.rows()], frame.write_csv().encode()
    write(site.logs / "a.csv", text)  # The others differ in their bytes, or they would be skipped as copies.
    workbook(site.logs / "b.xlsx", Data=rows)
    sheet = workbook(site.logs.parent / "i.xlsx", Other=rows)
    old_workbook(site.logs / "c.xls", rows)
    open_document(site.logs / "d.ods", rows)
    savemat(site.logs / "e.mat", table | {"state": table["state"].astype(object)}, do_compression=True)
    with h5py.File(site.logs / "f.h5", "w", track_order=True) as file:
        file.update(table | {"state": table["state"].astype("S")})
    write(site.logs / "g.csv.gz", gzip.compress(b"\n" + text))
    write(site.logs / "h.zip", zipped({"h.csv": text.replace(b"\n", b"\r\n"), "i.xlsx": sheet.read_bytes()}))
    assert site.outcomes() == [("added", id_) for id_ in range(1, 10)]
    assert site.table("channels").filter(container_id=1, channel_id=1)["value"].to_list() == table["flow"].tolist()
    for name in ("channels", "poi_channels", "channel_metrics"):
        first, *others = site.table(name).partition_by("container_id", include_key=False)
        assert [other.to_dicts() for other in others] == [first.to_dicts()] * 8


@pytest.mark.parametrize(
    ("stamps", "first", "step"),
    [
        ([datetime(2025, 3, 14, 9) + timedelta(seconds=at / 4) for at in range(3)], NINE, 0.25),
        ([datetime(2025, 3, 14) + timedelta(hours=at) for at in range(3)], NINE - 9 * 3600, 3600),
        ([date(2025, 3, 14 + at) for at in range(3)], NINE - 9 * 3600, 86_400),
        ([time(9, 0, at) for at in range(3)], NINE, 1),
        (["2025-03-14 09:00:00", "2025-03-14 09:00:02", "2025-03-14 09:00:04"], NINE, 2),
    ],
)
def test_cells_of_time(tmp_path, stamps, first, step):
    rows = [["Date:", date(2025, 3, 14)], [], ["Time", "Flow"], *zip(stamps, [1, 2, 3], strict=True)]
    _, found = read(workbook(tmp_path / "a.xlsx", a=rows))
    assert found == {"Flow": [(first + at * step, first + min(at + 1, 2) * step, at + 1) for at in range(3)]}


def test_durations_go_on_past_a_day_and_open_documents_have_times_too(tmp_path):
    rows = [["Time", "Flow"], *([timedelta(hours=hours), hours] for hours in (0, 15, 30))]
    assert [row[0] / 3600 for row in read(workbook(tmp_path / "a.xlsx", a=rows))[1]["Flow"]] == [0, 15, 30]
    for stamps in ([time(9, 0, at) for at in range(3)], [datetime(2025, 3, 14, 9, 0, at) for at in range(3)]):
        path = open_document(tmp_path / "2025-03-14.ods", [["Time", "Flow"], *zip(stamps, [1, 2, 3], strict=True)])
        assert [row[0] - NINE for row in read(path)[1]["Flow"]] == [0, 1, 2]


def test_cells_are_read_as_text_is(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "no suffix") as book:
        sheet = book.add_worksheet()
        rows = [
            ["Rig: B"],
            [],
            ["Time", "Flow\nin", "Level"],
            ["s", "l/min", "m"],
            [0, 1.234, "1,5"],
            [],
            [1, None, "2,5"],
        ]
        for at, row in enumerate([*rows, [2, None, "3,5"]]):
            sheet.write_row(at + 1, 2, row)
        sheet.write_formula(7, 3, "=1/0", None, "#DIV/0!")
        sheet.write_formula(8, 3, "=2+2", None, 5)  # The saved result counts, so nothing was computed.
    recording, found = read(path)
    assert found == {
        "Flow in [l/min]": [(0, 1, 1.234), (1, 2, "NaN"), (2, 2, 5)],
        "Level [m]": [(0, 1, 1.5), (1, 2, 2.5), (2, 2, 3.5)],
    }
    assert recording.file.tags == {"rig": "B"}
    assert read(path, names_row=4, units_row=5, data_row=8)[1]["Level [m]"] == [(1, 2, 2.5), (2, 2, 3.5)]


def test_each_sheet_of_readings_is_a_group(tmp_path):
    sheets = {
        "Notes": [["Operator", "Ada"], ["Mass", 1500], ["Gain", 2]],
        "Fast": [["time [s]", "a"], [0, 1], [0.5, 2]],
        "Slow": [["time [s]", "a"], [0, 3], [1, 4]],
        "Points": [["no", "x"], [1, 5], [2, 6], [3, 7]],
    }
    recording, found = read(path := workbook(tmp_path / "a.xlsx", **sheets))
    assert found == {"Fast/a": [(0, 0.5, 1), (0.5, 0.5, 2)], "Slow/a": [(0, 1, 3), (1, 1, 4)]}
    assert "The sheet 'Notes' has no readings." in recording.file.notes and "'Points'" in recording.file.warnings[0]
    assert [rows[0] for rows in read(path, sheet="slow")[1].values()] == [(0, 1, 3)]
    with pytest.raises(IngestError, match="Did you mean 'Slow'"):
        read(path, sheet="Slw")
    with pytest.raises(IngestError, match=r"sheet 'Bad'.*--date-order"):
        read(
            workbook(path, Bad=[["Time", "a"], *([f"01/02/2025 09:0{at}", at] for at in range(3))], Fast=sheets["Fast"])
        )
    with pytest.raises(IngestError, match="'Dated' has a date and 'Fast' has none"):
        read(workbook(path, Dated=[["Time", "a"], [NINE, 1], [NINE + 1, 2]], Fast=sheets["Fast"]))


def test_a_workbook_that_is_cut_short_or_crashes_the_parser_stops_no_other(site):
    site.log("good.csv", 1, 2)
    workbook(site.logs / "whole.xlsx", a=[["time", "speed"], [0, 3], [1, 4]])
    write(cut := site.logs / "cut.xlsx", workbook(cut, b=[["time", "speed"], [0, 5], [1, 6]]).read_bytes()[:-200])
    with xlsxwriter.Workbook(site.logs / "giant.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1), sheet.write("XFD1048576", 1)
    cut, giant, *_ = site.ingest(strict=False).files
    assert "cut short" in cut.error and "too large" in giant.error
    assert site.speeds() == {1: [1, 2], 2: [3, 4]}
