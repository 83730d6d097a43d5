"""A search that is followed, limited, narrowed and exported."""

import itertools

import numpy as np
import openpyxl
import polars as pl
import pytest

import impulse
from tests.explore.silver import NOON, SECOND, foreign, look, record


def runs(values):
    """Return the start and the length of each stretch above 0."""
    found, at = [], 0
    for is_on, group in itertools.groupby(value > 0 for value in values):
        length = len(list(group))
        found += [(at, length)] * is_on
        at += length
    return found


@pytest.fixture
def flags(embedded_fleet):
    values = {one: np.random.default_rng(one).integers(0, 2, 60).tolist() for one in range(1, 7)}
    for one, its in values.items():
        record(embedded_fleet, one, f"={one}.csv", flag=its)
    return look(embedded_fleet), {one: runs(its) for one, its in values.items()}


@pytest.mark.parametrize("limit", [0, 1, 20, 1000, None])
def test_all_hits_are_counted_and_the_first_are_listed(flags, limit):
    db, expected = flags
    search = db.search("flag > 0", limit=limit).run()
    everything = [(one, *hit) for one, hits in expected.items() for hit in hits]
    assert search.hits()["container_id", "offset_s", "duration_s"].rows() == everything[:limit]
    lengths = {one: [length for _, length in hits] for one, hits in expected.items()}
    totals = [(one, len(its), sum(its), max(its)) for one, its in lengths.items()]
    assert search.recordings()["container_id", "hits", "total_s", "longest_s"].rows() == totals


def test_a_stopped_search_keeps_what_it_found_and_can_be_finished(flags):
    (db, expected), watch, calls = flags, impulse.Watch(), []

    def stop_at_the_first(flag):
        if len(flag):
            calls.append(watch.stop())
        return flag

    search = db.search(db.channel("flag").apply(stop_at_the_first) > 0)
    assert (search.searched, search.size, len(search.hits()), len(search.recordings())) == (0, 6, 0, 0)
    with watch, pytest.raises(impulse.StoppedError):
        search.run()
    assert 1 <= search.searched == len(calls)
    done = search.recordings()["container_id"]
    assert search.hits()["offset_s"].to_list() == [start for one in done for start, _ in expected[one]]
    assert len(search.run().hits()) == sum(map(len, expected.values()))


def test_recordings_are_chosen_by_id_and_those_without_the_channel_are_named(fleet):
    record(fleet.embedded(), 1, "a.csv", v=[0, 9])
    record(fleet.embedded(), 2, "b.csv", other=[9])
    record(fleet.embedded(), 3, "c.csv", v=[9])
    search = look(fleet).search("v > 5", recordings=[2, 1]).run()
    assert search.recordings()["file_name", "hits", "is_lacking"].rows() == [("a.csv", 1, False), ("b.csv", 0, True)]
    assert search.hits().cast({"start": pl.Int64}).rows() == [(1, "a.csv", NOON + SECOND, 1, 1)]


def test_choices_that_are_empty_or_wrong(flags):
    db, _ = flags
    assert db.find("flag > 0", recordings=[]).schema == db.find("flag > 0").schema
    assert db.find("flag > 0", recordings=[]).is_empty()
    assert set(db.find("flag > 0", recordings={1, 2}, where=db.query.metric("container_id") > 1)["container_id"]) == {2}
    with pytest.raises(impulse.DataError, match="no recording with the container_id 7, '1'"):
        db.find("flag > 0", recordings=[1, 7, "1"])
    with pytest.raises(impulse.OperandError, match="list of container ids"):
        db.find("flag > 0", recordings="1")
    with pytest.raises(impulse.DefinitionError, match="limit takes"):
        db.search("flag > 0", limit=-1)


def test_renamed_ids_and_missing_bounds(embedded_fleet):
    foreign(embedded_fleet, [(5, 7, 9.0)])
    embedded_fleet.write("container_metrics", [{"drive": "x"}, {"drive": "y"}])
    renamed = {"solver_config": {"container_metrics": {"column_name_mapping": {"drive": "container_id"}}}}
    db = look(embedded_fleet, time_unit="s", config={"query_engine": renamed})
    assert db.search("v > 5", recordings=["x"]).run().hits()["duration_s", "offset_s"].rows() == [(2, None)]
    search = db.search("isnan(v.max())").run()
    assert (search.kind, search.hits().rows()) == ("recordings", [("y", None, None, None, None)])
    assert search.recordings()["hits", "total_s"].rows() == [(0, 0), (1, None)]


def test_names_stay_text_in_exports(flags, tmp_path):
    db, expected = flags
    search = db.search("flag > 0", recordings=[1]).run()
    for name in ("hits.csv", "hits.xlsx"):
        search.export(tmp_path / name)
    rows = pl.read_csv(tmp_path / "hits.csv")["file_name", "offset_s", "duration_s"].rows()
    assert rows == [("'=1.csv", *hit) for hit in expected[1]]
    assert openpyxl.load_workbook(tmp_path / "hits.xlsx").active["B2"].data_type == "s"
    with pytest.raises(impulse.DefinitionError, match="must end in"):
        search.export(tmp_path / "hits.txt")
