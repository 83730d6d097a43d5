"""Which recording a file is: each row of the manual's table."""

import shutil

import polars as pl
import pytest
from deltalake import DeltaTable

from impulse.cli.main import main
from impulse.errors import DefinitionError, ImpulseWarning, IngestError
from impulse.ingestion import remove, tag
from tests.ingestion.support import utc, write

S = 10**9
MONDAY, TUESDAY = "2024-05-06 07:08", "2024-05-07 07:08"


def wall_clock(path, *values):
    return write(path, "time,x\n" + "".join(f"2024-01-05 10:00:{at:02},{x}\n" for at, x in enumerate(values)))


def starts(site):
    return [start / S for start in site.table("container_metrics")["start_ts"]]


def test_stored_content_is_skipped_under_any_name_and_nothing_is_written(site):
    original = write(site.logs / "b 2024-03-14.csv", "time,x\n10:00:00,1\n")
    copy = shutil.copy(original, site.logs / "a copy.csv")
    assert site.outcomes() == [("skipped", 1), ("added", 1)]
    commits = site.commits()
    assert site.outcomes() == [("skipped", 1)] * 2
    assert site.outcomes(copy, replace=True) == [("skipped", 1)]
    assert site.commits() == commits
    assert starts(site) == [utc("2024-03-14 10:00")]


def test_options_and_tags_apply_to_new_files_only(site):
    wall_clock(site.logs / "a.csv", 1)
    site.ingest(tags={"car": "a"}, tz="Asia/Shanghai")
    before = site.content()
    assert "--replace" not in str(site.ingest(tags={"car": "a"}, tz="Asia/Shanghai"))
    for options in ({"tags": {"car": "a"}}, {"tz": "Asia/Shanghai"}, {"name_pattern": "{car}_*"}):
        summary = str(site.ingest(**options))
        assert "1 file stored with other options or tags" in summary
        assert "--replace" in summary and "impulse tag" in summary
    assert site.content() == before
    wall_clock(site.logs / "b.csv", 2)
    assert site.outcomes(tags={"car": "b"}) == [("skipped", 1), ("added", 2)]
    assert site.table("container_tags").rows() == [(1, "car", "a"), (2, "car", "b")]
    assert starts(site) == [utc("2024-01-05 02:00"), utc("2024-01-05 10:00")]


def test_replace_applies_the_options_and_tags_and_keeps_other_tags(site):
    site.ingest(wall_clock(site.logs / "a.csv", 1), tags={"car": "a", "rig": "x"})
    summary = site.ingest(tags={"car": "b"}, tz="Asia/Shanghai", replace=True)
    assert "Replaced because the options or the date in the name differ (--replace): container 1 (a.csv)" in str(
        summary
    )
    assert starts(site) == [utc("2024-01-05 02:00")]
    assert site.table("container_metrics").select("car", "rig").rows() == [("b", "x")]
    assert site.table("container_tags").rows() == [(1, "car", "b"), (1, "rig", "x")]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    ("content", "names", "stored"),
    [
        ("time,x\n10:00:00,1\n", ["2024-03-14", "2024-03-15", "2024-03-16"], 3),
        ("time [s],x\n0,1\n", ["2024-03-14", "2024-03-15"], 2),
        ("time [s],x\n0,1\n", ["2024-03-14 09-00-00", "2024-03-14 10-00-00"], 2),
        ("time,x\n2024-03-13 10:00:00,1\n", ["2024-03-14", "2024-03-15", "2024-03-16"], 1),
    ],
    ids=["time of day", "no date", "time in the name", "dates of its own"],
)
def test_equal_content_under_another_date(site, content, names, stored, at_once):
    logs = [write(site.logs / f"{name}.csv", content) for name in names]
    for given in [logs] if at_once else logs:
        site.ingest(given)
    assert len(site.speeds()) == stored
    assert {status for status, _ in site.outcomes()} == {"skipped"}


def test_a_date_that_is_added_to_the_name_needs_replace(site):
    site.ingest(log := write(site.logs / "a.csv", "time,x\n10:00:00,1\n"))
    log.rename(site.logs / "a 2024-03-14.csv")
    assert "--replace" in str(site.ingest())
    assert site.outcomes(replace=True) == [("replaced", 1)]
    assert starts(site) == [utc("2024-03-14 10:00")]


@pytest.mark.parametrize("name", ["a.csv", "old/a.csv.1"])
def test_a_grown_file_keeps_its_id_options_and_tags(site, name):
    site.ingest(log := wall_clock(site.logs / "a.csv", 1, 2), tags={"car": "a"}, tz="Asia/Shanghai")
    log.unlink()
    grown = wall_clock(site.logs / name, 1, 2, 3)
    assert f"the file has grown: container 1 ({grown.name})" in str(site.ingest(tags={"car": "b", "rig": "x"}))
    assert site.speeds() == {1: [1, 2, 3]}
    assert starts(site) == [utc("2024-01-05 02:00")]
    assert site.table("container_tags").rows() == [(1, "car", "a")]


def test_a_rotated_log_frees_its_path(site):
    site.ingest(site.log("log.csv", 1, 2))
    site.log("log.csv", 7)
    site.log("log.csv.1", 1, 2, 3)
    assert site.outcomes() == [("added", 2), ("replaced", 1)]
    assert site.speeds() == {1: [1, 2, 3], 2: [7]}


def test_of_two_files_that_continue_a_stored_one_that_at_its_path_does(site):
    site.ingest(site.log("b.csv", 0))
    site.log("a.csv", 0, 5, 6, 7)
    site.log("b.csv", 0, 1)
    site.ingest()
    assert site.speeds() == {1: [0, 1], 2: [0, 5, 6, 7]}


@pytest.mark.parametrize("rows", [6, 5000])
@pytest.mark.parametrize(("name", "original_stays"), [("a.csv", False), ("b.csv", False), ("b.csv", True)])
def test_a_copy_that_broke_off_is_skipped(site, rows, name, original_stays):
    site.ingest(log := site.log("a.csv", *range(rows), start=MONDAY))
    content = log.read_bytes()
    if not original_stays:
        log.unlink()
    for size in (len(content) // 2, content.index(b"\n", len(content) // 2) + 1, len(content) - 1):
        with pytest.warns(ImpulseWarning, match="beginning of container 1"):
            assert site.outcomes(write(site.logs / name, content[:size])) == [("skipped", 1)]
    assert site.speeds() == {1: list(range(rows))}


def test_a_shorter_file_that_differs_in_its_last_reading_is_no_such_copy(site):
    site.ingest(log := site.log("a.csv", 1, 2, 3, 4))
    log.unlink()
    assert site.outcomes(site.log("b.csv", 1, 2, 9)) == [("added", 2)]
    site.ingest(site.log("c.csv", *range(5000)))
    assert site.outcomes(site.log("d.csv", *range(4990), 7)) == [("added", 4)]


def test_exports_that_grow_are_one_recording_also_in_one_ingest(site):
    for day in (1, 2, 3):
        wall_clock(site.logs / f"export 2024-02-0{day}.csv", *range(day))
    with pytest.warns(ImpulseWarning, match="beginning"):
        assert site.outcomes() == [("skipped", 1), ("skipped", 1), ("added", 1)]


def test_replace_shortens_only_a_container_of_that_name(site):
    site.ingest(site.log("a.csv", 1, 2, 3))
    with pytest.warns(ImpulseWarning, match="beginning"):
        assert site.outcomes(site.log("b.csv", 1, 2), replace=True) == [("skipped", 1)]
    assert site.outcomes(site.log("a.csv", 1, 2), replace=True) == [("replaced", 1)]
    assert site.speeds() == {1: [1, 2]}


@pytest.mark.parametrize(
    ("name", "first", "second", "car"),
    [
        ("a.csv", MONDAY, TUESDAY, "a"),
        ("card/a.csv", TUESDAY, MONDAY, "a"),
        ("a.csv", MONDAY, MONDAY, "b"),
        ("card/a.csv", MONDAY, MONDAY, "b"),
        ("card/a.csv", None, None, "a"),
    ],
    ids=["next day", "day before", "other tag", "other card", "other folder and no date"],
)
def test_another_recording_under_a_known_name(site, name, first, second, car):
    site.ingest(site.log("a.csv", 1, 2, start=first), tags={"car": "a"})
    site.ingest(site.log(name, 5, 6, start=second), tags={"car": car})
    assert site.speeds() == {1: [1, 2], 2: [5, 6]}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("a.csv", None, None), ("a.csv", MONDAY, MONDAY), ("fixed/a.csv", MONDAY, f"{MONDAY}:01")],
)
@pytest.mark.parametrize(("way_out", "speeds"), [("replace", {1: [5, 6]}), ("keep_both", {1: [1, 2, 3], 2: [5, 6]})])
def test_a_changed_file_is_refused_until_the_user_decides(site, name, first, second, way_out, speeds):
    site.ingest(site.log("a.csv", 1, 2, 3, start=first), tags={"car": "a"})
    before, changed = site.content(), site.log(name, 5, 6, start=second)
    with pytest.raises(IngestError, match=r"a\.csv: .*container 1 \(.*a\.csv\).*--replace.*--keep-both"):
        site.ingest(changed)
    assert site.content() == before
    site.ingest(changed, **{way_out: True})
    assert site.speeds() == speeds
    assert site.table("container_tags").rows() == [(1, "car", "a")]
    assert site.outcomes(changed) == [("skipped", len(speeds))]


def test_a_correction_is_known_without_the_earlier_zone_and_after_a_retag(site):
    site.ingest(wall_clock(site.logs / "a.csv", 1, 2), tz="Europe/Berlin", tags={"car": "a"})
    tag("my.silver", 1, {"car": "b"}, warehouse=site.warehouse)
    with pytest.raises(IngestError, match=r"--keep-both.*stored with --tz 'Europe/Berlin'"):
        site.ingest(wall_clock(site.logs / "a.csv", 5, 6), tags={"car": "a"})


def test_two_versions_in_one_ingest_are_not_both_stored(site):
    site.log("1/a.csv", 1, 2, start=MONDAY)
    site.log("2/a.csv", 5, 6, start=MONDAY)
    assert site.outcomes() == [("added", 1), ("failed", None)]
    with pytest.raises(IngestError, match="with this file alone"):
        site.ingest(replace=True)
    assert site.outcomes(keep_both=True) == [("skipped", 1), ("added", 2)]


def test_replace_finds_the_only_container_of_that_name(site):
    site.ingest(site.log("card/log.csv", 1))
    assert site.outcomes(site.log("corrected/log.csv", 2), replace=True) == [("replaced", 1)]
    assert site.speeds() == {1: [2]}


def test_replace_leaves_a_namesake_alone_whose_own_file_is_given_too(site):
    site.ingest(site.log("car2/log.csv", 1))
    site.log("car1/log.csv", 2)
    site.log("car2/log.csv", 3)
    site.ingest(replace=True)
    assert site.speeds() == {1: [3], 2: [2]}


def test_replace_does_not_choose_among_namesakes(site):
    site.ingest(site.log("car1/log.csv", 1))
    assert site.outcomes([site.log("a/log.csv", 8), site.log("b/log.csv", 9)], replace=True) == [("failed", None)] * 2
    site.ingest(site.log("car2/log.csv", 2))
    with pytest.raises(IngestError, match=r"not unique.*1: .*car1.*2: .*car2"):
        site.ingest(site.log("corrected/log.csv", 3), replace=True)
    assert site.speeds() == {1: [1], 2: [2]}


def test_a_removed_recording_stays_out(site):
    site.ingest(log := site.log("a.csv", 1, 2, start=MONDAY))
    remove("my.silver", 1, warehouse=site.warehouse)
    log.rename(site.logs / "b.csv")
    site.log("broken.csv", 1, start=MONDAY)
    assert "2 files removed with `impulse remove` stayed out" in str(site.ingest())
    with pytest.warns(ImpulseWarning, match="grown since container 1"):
        assert site.outcomes(grown := site.log("c.csv", 1, 2, 3, start=MONDAY)) == [("skipped", None)]
    assert site.outcomes(grown, replace=True) == [("added", 2)]
    with pytest.warns(ImpulseWarning, match="beginning of container 2"):
        site.ingest()
    assert site.speeds() == {2: [1, 2, 3]}


def test_a_removed_stub_keeps_no_other_log_out(site):
    site.ingest(site.log("a.csv", 0))
    remove("my.silver", 1, warehouse=site.warehouse)
    assert site.outcomes(site.log("b.csv", 0, 1)) == [("added", 2)]


def test_tables_that_are_deleted_take_their_removals_with_them(site):
    site.ingest(site.log("a.csv", 1))
    remove("my.silver", 1, warehouse=site.warehouse)
    for table in site.path("").glob("[!_.]*"):
        shutil.rmtree(table)
    assert site.outcomes() == [("added", 1)]
    assert site.outcomes() == [("skipped", 1)]


def test_a_frames_name_is_kept_whole(site):
    site.ingest({name: pl.DataFrame({"time [s]": [0], "x": [len(name)]}) for name in ("rig/1", "cell/1")})
    assert site.table("container_metrics")["file_name"].to_list() == ["rig/1", "cell/1"]
    assert remove("my.silver", "cell/1", warehouse=site.warehouse) == [2]


def test_tag_changes_tags_and_no_sample(site, capsys):
    site.ingest([site.log(f"{number}.csv", number) for number in (7, 8, 9)], tags={"car": "a", "old": "x"})
    version = DeltaTable(site.path("channels")).version()
    words = ["1", "8.csv", "car=it's b", "Test-Rig=a=2", "old=", "--warehouse", str(site.warehouse)]
    assert main(["tag", "my.silver", *words]) == 0
    assert "containers 1, 2" in capsys.readouterr().out
    rows = site.table("container_metrics").select("car", "Test-Rig", "old").rows()
    assert rows == [("it's b", "a=2", None)] * 2 + [("a", None, "x")]
    assert site.table("container_tags").filter(container_id=2).rows() == [(2, "Test-Rig", "a=2"), (2, "car", "it's b")]
    assert DeltaTable(site.path("channels")).version() == version
    tag("my.silver", 3, {"car": None, "old": None, "never": None}, warehouse=site.warehouse)
    site.ingest(site.log("7.csv", 7, 1), tags={"car": "a", "old": "x"})
    assert site.table("container_tags")["container_id"].to_list() == [1, 1, 2, 2]
    assert site.table("container_metrics").select("car", "old").rows() == [("it's b", None)] * 2 + [(None, None)]


@pytest.mark.parametrize(
    ("containers", "tags", "message"),
    [([1, 9], {"car": "b"}, "no container '9'"), (1, {"Car": "b"}, "Spell"), (1, {"stop_ts": 1}, "cannot be a tag")],
)
def test_a_bad_retag_changes_nothing(site, containers, tags, message):
    site.ingest(site.log("a.csv", 1), tags={"car": "a"})
    commits = site.commits()
    with pytest.raises(DefinitionError, match=message):
        tag("my.silver", containers, tags, warehouse=site.warehouse)
    assert site.commits() == commits


def test_an_incremental_report_sees_a_retag(site):
    site.ingest([site.log("a.csv", 10, 0), site.log("b.csv", 20, 0)], tags={"car": "a"})
    site.report().run()
    tag("my.silver", "b.csv", {"car": "b"}, warehouse=site.warehouse)
    (report := site.report()).run()
    assert report.table("measurement_dimension").sort("container_id")["car"].to_list() == ["a", "b"]
