"""Copies of logs follow the rules for ingesting again, wherever they lie."""

import itertools
from pathlib import Path

import pytest

import impulse
from impulse.ingestion.options import FLAGS
from impulse.ingestion.uploads import UPLOAD_OPTIONS, Uploads

UNDATED = "time [s],flow\n0,1\n1,2\n2,3\n"
DATED = "time,flow\n2025-03-01T12:00:00Z,1\n2025-03-01T12:00:01Z,2\n2025-03-01T12:00:02Z,3\n"


class Desk:
    """Each drop has a folder of its own, as in another tab or after a restart."""

    def __init__(self, folder):
        self.folder, self.warehouse, self._numbers = folder, folder / "warehouse", itertools.count()

    def receive(self, files):
        (folder := self.folder / f"scratch{next(self._numbers)}").mkdir()
        uploads = Uploads(folder)
        for name, content in files.items() if isinstance(files, dict) else files:
            (file := uploads.new_file(name)).write_text(content)
            uploads.add(name, file)
        return uploads

    def store(self, uploads, **how):
        uploads.inspect()
        return uploads.ingest(uploads.ready(), "f.silver", warehouse=self.warehouse, **how).files

    def drop(self, name, content, **how):
        [result] = self.store(self.receive({name: content}), **how)
        return result

    def ingest(self, name, content):
        (file := self.folder / name).write_text(content)
        return impulse.ingest(file, "f.silver", warehouse=self.warehouse, strict=False).files[0]

    def stored(self, *columns):
        return impulse.open("f.silver", warehouse=self.warehouse).containers().select(columns).rows()


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.mark.parametrize("log", [UNDATED, DATED])
def test_the_same_file_is_skipped_and_a_changed_one_waits_for_a_decision(desk, log):
    assert desk.drop("a.csv", log).status == "added"
    assert desk.drop("a.csv", log).reason == desk.drop("other name.csv", log).reason == "stored"
    changed = log.replace(",2\n", ",7\n")
    assert "the same name" in (error := desk.drop("a.csv", changed).error)
    assert "container 1 (upload:a.csv)" in error
    assert desk.drop("a.csv", changed, replace=True).reason == "corrected"
    assert desk.drop("a.csv", log, keep_both=True).container_id == 2
    assert desk.stored("container_id", "file_path") == [(1, "upload:a.csv"), (2, "upload:a.csv")]


def test_a_grown_file_keeps_its_id_and_tags_and_its_beginning_takes_nothing_away(desk):
    desk.drop("a.csv", UNDATED, tags={"rig": "B"})
    assert desk.drop("a.csv", UNDATED + "3,4\n4,5\n").reason == "grown"
    with pytest.warns(impulse.ImpulseWarning, match=r"^a\.csv: It is the beginning of container 1"):
        assert desk.drop("a.csv", UNDATED).status == "skipped"
    assert desk.stored("container_id", "rig", "file_size") == [(1, "B", len(UNDATED) + 8)]


def test_uploads_and_ingests_of_a_folder_know_each_others_files(desk):
    desk.ingest("a.csv", UNDATED)
    assert desk.drop("a.csv", UNDATED).reason == "stored"
    assert "--keep-both" in desk.drop("a.csv", UNDATED.replace(",2\n", ",7\n")).error
    assert desk.drop("a.csv", UNDATED + "3,4\n").reason == "grown"
    assert "the same path" in desk.ingest("a.csv", UNDATED.replace(",2\n", ",7\n")).error
    assert desk.stored("container_id", "file_path") == [(1, str(desk.folder / "a.csv"))]


def test_files_of_one_name_are_all_kept_and_folders_tell_them_apart(desk):
    other, third = UNDATED.replace(",2\n", ",7\n"), UNDATED.replace(",2\n", ",8\n")
    assert len(desk.receive([("a.csv", UNDATED), ("a.csv", other), ("a.csv", UNDATED)]).logs) == 2
    files = {"/car1/a.csv": UNDATED, "car2\\a.csv": other, "a.csv": third, "car1/.hidden": "x", ".git/a": "x"}
    uploads = desk.receive(files)
    uploads.set_options({"name_pattern": "{car}/*"})
    desk.store(uploads)
    assert desk.stored("file_path", "car") == [("upload:car1/a.csv", "car1"), ("upload:car2/a.csv", "car2")]
    assert "does not fit" in uploads.inspection(uploads.logs[2]).error  # The copy's own folder is no tag.


@pytest.mark.parametrize("name", ["../../a.csv", "/a.csv", "..\\..\\a.csv", "x/../../../a", "~/a", "*", "é" * 900])
def test_no_name_leads_outside_the_folder(desk, name):
    uploads = desk.receive({name: UNDATED})
    [file] = [one for one in desk.folder.rglob("*") if one.is_file()]
    assert file.resolve().parents[1] == uploads.folder
    assert [one.status for one in desk.store(uploads)] == ["added"]


@pytest.mark.parametrize("name", ["", "..", "/", "a\0b", "a" * 1001])
def test_a_file_needs_a_name(desk, name):
    with pytest.raises(impulse.IngestError, match="needs a name"):
        desk.receive({name: UNDATED})


def test_no_option_names_a_file(desk):
    assert FLAGS.keys() - UPLOAD_OPTIONS.keys() == {"profile", "dbc", "tags_from"}
    uploads = desk.receive({"a.csv": UNDATED})
    for name in ("profile", "dbc", "readers", "warehouse"):
        with pytest.raises(impulse.DefinitionError, match="have no option"):
            uploads.set_options({name: str(desk.folder / "a")})
    with pytest.raises(impulse.DefinitionError, match="zone"):
        uploads.set_options({"tz": "../scratch0", "decimal": ","})
    assert uploads.options == {}


def test_each_file_is_stored_with_the_options_that_it_was_shown_with(desk):
    uploads = desk.receive({"a.csv": "flow\n1\n-9\n-8\n4\n", "b.csv": "flow\n5\n6\n7\n"})
    first, second = uploads.logs
    uploads.inspect()
    assert uploads.ready() == []
    assert "--sample-rate" in uploads.inspection(first).error
    uploads.set_options({"sample_rate": "10", "no_value": "-9; -8"})
    uploads.set_options({"sample_rate": "1"}, [second])
    with pytest.raises(impulse.DefinitionError, match="has not been inspected"):
        uploads.ingest([first], "f.silver", warehouse=desk.warehouse)
    desk.store(uploads)
    shown = [uploads.inspection(one).found for one in uploads.logs]
    assert desk.stored("stop_ts") == [(one["stop_ts"],) for one in shown]
    assert [one["stop_ts"] // 10**8 for one in shown] in ([3, 20], [4, 30])
    assert shown[0]["channels"][0]["min"] == 1
    assert uploads.ready() == []


def test_a_log_that_needs_no_database_is_stored_without_it(desk):
    uploads = desk.receive({"a.csv": UNDATED, "bus.DBC": 'VERSION ""\n'})
    assert [one.name for one in uploads.databases] == ["bus.DBC"]
    desk.store(uploads)
    uploads.discard(uploads.databases[0])
    assert [file.name for file in Path(uploads.folder).rglob("*.*")] == ["a.csv"]
    assert desk.drop("a.csv", UNDATED + "3,4\n").reason == "grown"


def test_inspecting_can_be_stopped_and_goes_on_later(desk):
    uploads = desk.receive({"a.csv": UNDATED})
    with impulse.Watch() as watch, pytest.raises(impulse.StoppedError):
        watch.stop()
        uploads.inspect()
    assert uploads.inspection(uploads.logs[0]) is None
    uploads.inspect()
    assert uploads.ready() == uploads.logs
    assert not desk.warehouse.exists()
