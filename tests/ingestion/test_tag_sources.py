import numpy as np
import pytest
from asammdf import MDF, Signal
from nptdms import ChannelObject, RootObject, TdmsWriter

import impulse
from impulse.cli.main import main
from tests.ingestion.support import read, write
from tests.ingestion.test_workbooks import workbook

TABLE = "time [s],speed\n0,1\n1,2\n"


def tags(site):
    rows = site.table("container_tags").rows()
    columns = site.table("container_metrics").rows_by_key("container_id", named=True, unique=True)
    assert all(columns[id_][key] == value for id_, key, value in rows)
    return {id_: {key: value for own, key, value in rows if own == id_} for id_ in columns}


@pytest.mark.parametrize("version", ["3.30", "4.10"])
def test_from_an_mdf_header(tmp_path, version):
    with MDF(version=version) as mdf:
        mdf.header.author, mdf.header.project, mdf.header.subject = "Zoë", "R&D <7>", "van"
        mdf.append([Signal(np.arange(2.0), np.arange(2.0), name="a")])
        path = mdf.save(tmp_path / "a")
    if version < "4":  # asammdf leaves these fields of the header block as they were.
        fields = b"".join(text.encode("cp1252").ljust(32, b"\0") for text in ("Zoë", "", "R&D <7>", "van"))
        write(path, path.read_bytes()[:100] + fields + path.read_bytes()[228:])
    assert read(path)[0].file.tags == {"author": "Zoë", "project": "R&D <7>", "subject": "van"}


def test_from_tdms_properties(tmp_path):
    with TdmsWriter(path := tmp_path / "a.tdms") as writer:
        root = RootObject({"Test ID": 7, "NI_Internal": 1})
        writer.write_segment([root, ChannelObject("g", "a", np.arange(2.0), {"wf_increment": 0.5})])
    assert read(path)[0].file.tags == {"test_id": "7"}


def test_from_title_lines_but_never_over_ingests_own_columns(site):
    write(site.logs / "a.csv", "Bench export\n# Driver: Lovelace, Ada\nRig = B,\nFile name: x\nSee http://x\n" + TABLE)
    site.ingest()
    assert tags(site) == {1: {"driver": "Lovelace, Ada", "rig": "B"}}


def test_headers_add_a_bounded_number_of_columns(site):
    for at in range(8):
        write(site.logs / f"{at}.csv", "".join(f"Key{at}x{key}: v\n" for key in range(40)) + TABLE)
    with pytest.warns(impulse.ImpulseWarning, match="did not become tags"):
        site.ingest()
    assert len(tags(site)[1]) == 32 and site.table("container_metrics").width == 200


def test_a_corrected_header_gives_its_tags_and_a_grown_file_keeps_them(site):
    write(site.logs / "a.csv", "Rig: A\nCell: 1\nOil: old\n" + TABLE)
    site.ingest()
    impulse.tag("my.silver", 1, {"cell": "9"}, warehouse=site.warehouse)
    write(site.logs / "a.csv", corrected := "Rig: B\nCell: 1\n" + TABLE)
    site.ingest(replace=True)
    assert tags(site) == {1: {"rig": "B", "cell": "9"}} and site.table("container_metrics")["oil"].to_list() == [None]
    impulse.tag("my.silver", 1, {"rig": None}, warehouse=site.warehouse)
    write(site.logs / "a.csv", corrected + "2,3\n")
    assert site.outcomes() == [("replaced", 1)] and tags(site) == {1: {"cell": "9"}}


def test_the_command_wins_over_the_sheet_the_name_and_the_header(site):
    write(site.logs / "n_n_n.csv", "".join(f"{key}{key}: header\n" for key in "abcd") + TABLE)
    sheet = write(site.logs / "runs.csv", "file,aa,bb\nn_n_n.csv,sheet,sheet\n")
    site.ingest(tags={"aa": "command"}, tags_from=sheet, name_pattern="{aa}_{bb}_{cc}")
    assert tags(site) == {1: {"aa": "command", "bb": "sheet", "cc": "n", "dd": "header"}}


SHEET = [["Runs of March"], [], ["Test no.", "File Name", "Driver"], ["007", "A.CSV", "Zoë"], [], [8.125, "x\\b", None]]


@pytest.mark.parametrize("form", [",", ";", "\t", "xlsx"])
def test_a_sheet_as_users_save_it(site, tmp_path, form):
    for at, name in enumerate(["a.csv", "x/b.csv", "y/b.csv"]):
        site.log(name, at, 9)
    lines = (form.join(str(cell or "") for cell in row) for row in SHEET)
    sheet = (
        workbook(tmp_path / "s", a=SHEET)
        if form == "xlsx"
        else write(tmp_path / "s", "\r\n".join(lines).encode("cp1252"))
    )
    with pytest.warns(impulse.ImpulseWarning, match="y/b.csv: It has no row in s"):
        site.ingest(tags_from=sheet)
    assert tags(site) == {1: {"test_no": "007", "driver": "Zoë"}, 2: {"test_no": "8.125"}, 3: {}}


def test_a_sheet_that_leaves_a_doubt_is_refused(site, tmp_path):
    site.log("a.csv", 1, 2)
    with pytest.raises(impulse.DefinitionError, match="column called 'file'"):
        site.ingest(tags_from=write(tmp_path / "s.csv", "run,rig\na.csv,1\n"))
    with pytest.raises(impulse.IngestError, match="rows for it that differ"):
        site.ingest(tags_from=write(tmp_path / "s.csv", "file,rig\na.csv,1\na.csv,2\n"))


def test_a_profile_finds_its_sheet_from_its_own_folder(site, tmp_path):
    log, sheet = site.log("a.csv", 1, 2), write(tmp_path / "rig/s.csv", "file,rig\na,1\n")
    assert main(["inspect", str(log), "--tags-from", str(sheet), "--save-profile", str(tmp_path / "rig/p.toml")]) == 0
    site.ingest(profile=(tmp_path / "rig").rename(tmp_path / "moved") / "p.toml")
    assert tags(site) == {1: {"rig": "1"}}
