"""Fanning containers out to executors, by both ways of reading."""

import importlib
import sys
import threading
import uuid

import polars as pl
import pyarrow as pa
import pytest
from deltalake import write_deltalake

from impulse.engines import engine_for
from impulse.engines.protocol import Job, SampleSource, Staging, Stored
from impulse.errors import DefinitionError, StorageError, UserFunctionError

TABLE = "c.s.channels"
OUTPUTS = {
    "sums": pa.schema({"container_id": pa.int64(), "sum(a.b) `x`": pa.float64()}),
    "rows": pa.schema({"value": pa.float64()}),
    "unused": pa.schema({"name": pa.large_string()}),
}
# Channel c of container k has 1,000 rows of the value 10 k + c. Container 4 has no rows and 5 reads no channel.
JOBS = [Job(k, {"samples": channels}, None) for k, channels in {1: [1], 2: [1, 2], 4: [1], 5: []}.items()]
SUMS = [(1, 11_000), (2, 43_000), (4, 0), (5, 0)]


@pytest.fixture(autouse=True)
def silver(tmp_path):
    for k in (1, 2, 3, 5):
        channels = [1, 2, 3] * 1000
        rows = {"container_id": [k] * 3000, "channel_id": channels, "value": [10.0 * k + c for c in channels]}
        write_deltalake(tmp_path / "c/s/channels", pa.table(rows), mode="append")


def source(engine, way):
    frame = engine.scan(TABLE)
    if way == "general":
        return {"samples": SampleSource(frame)}
    # The frame is left empty, so the sums come out right only if the files are read.
    return {"samples": SampleSource(frame.limit(0), Stored(TABLE, None, {name: name for name in frame.columns}, []))}


def each(evaluate):
    """Make an evaluator of a function that takes one part and returns a table per output."""
    return lambda parts: (pair for part in parts for pair in evaluate(*part).items())


def add_up(jobs, sources):
    rows, own = sources["samples"], []
    for job in jobs:
        mine = rows.filter(container_id=job.container_id) if "container_id" in rows.columns else rows
        own.append(mine.filter(pl.col("channel_id").is_in(job.channels["samples"])).select("value"))
    sums = [[job.container_id for job in jobs], [one["value"].sum() for one in own]]
    return {"sums": pa.table(sums, schema=OUTPUTS["sums"]), "rows": pl.concat(own).to_arrow()}


def sums_of(frames):
    return sorted(map(tuple, frames["sums"].collect()))


@pytest.mark.parametrize("way", ["direct", "general"])
@pytest.mark.parametrize("staging", [None, Staging("c.gold", "r")])
def test_every_job_is_evaluated_once(in_folder, tmp_path, way, staging):
    def noting(jobs, sources):
        for job in jobs:
            (tmp_path / f"seen-{job.container_id}-{uuid.uuid4().hex}").touch()
        return add_up(jobs, sources)

    frames = in_folder.map_containers(JOBS, source(in_folder, way), each(noting), OUTPUTS, staging=staging)
    seen = sorted(tmp_path.glob("seen-*"))
    assert [path.name.split("-")[1] for path in seen] == ["1", "2", "4", "5"]
    assert sums_of(frames) == SUMS
    assert [frames[name].count() for name in ("rows", "unused")] == [3000, 0]
    assert frames["sums"].columns == OUTPUTS["sums"].names
    assert sorted(tmp_path.glob("seen-*")) == seen


@pytest.mark.parametrize(("way", "staging"), [("direct", Staging("c.gold", "r")), ("general", None)])
def test_a_retried_task_neither_loses_nor_doubles_a_row(in_folder, tmp_path, way, staging):
    def flaky(jobs, sources):
        from pyspark import TaskContext

        # Fail a task's second call, when its first has already given rows.
        task = TaskContext.get()
        calls = tmp_path / f"calls-{task.partitionId()}"
        if task.attemptNumber() == 0 and calls.exists():
            (tmp_path / "failed").touch()
            raise OSError("a passing fault")
        calls.touch()
        return add_up(jobs, sources)

    frames = in_folder.map_containers(
        JOBS, source(in_folder, way), each(flaky), OUTPUTS, max_containers=1, staging=staging
    )
    assert (tmp_path / "failed").exists()
    assert sums_of(frames) == SUMS
    assert frames["rows"].count() == 3000


def test_an_error_arrives_as_it_was_raised(in_folder):
    message = "UDF 'f' failed in container 2:\n" + "ü" * 5000

    def failing(jobs, sources):
        raise UserFunctionError(message) from ZeroDivisionError("by zero")

    with pytest.raises(UserFunctionError) as caught:
        in_folder.map_containers(
            JOBS, source(in_folder, "direct"), each(failing), OUTPUTS, staging=Staging("c.gold", "r")
        )
    assert str(caught.value) == message
    assert repr(caught.value.__cause__) == "ZeroDivisionError('by zero')"


def test_a_lost_file_is_named(in_folder, tmp_path):
    frame = in_folder.scan(TABLE)
    sources = {"samples": SampleSource(frame, source(in_folder, "direct")["samples"].stored)}
    for file in tmp_path.rglob("*.parquet"):
        file.unlink()
    with pytest.raises(StorageError, match=r"\.parquet"):
        in_folder.map_containers(JOBS, sources, each(add_up), OUTPUTS)


def test_the_users_module_travels_as_it_is_now(in_folder, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for factor in (2, 3):
        (tmp_path / "my_helpers.py").write_text(f"def scale(x):\n    return {factor} * x")
        monkeypatch.delitem(sys.modules, "my_helpers", raising=False)
        helpers = importlib.import_module("my_helpers")

        def scaled(jobs, sources, helpers=helpers):
            carried = helpers.scale(1.0)
            sys.path.insert(0, str(tmp_path))
            sys.dont_write_bytecode = True
            import my_helpers

            return {"rows": pa.table({"value": [carried, my_helpers.scale(1.0)]})}

        rows = in_folder.map_containers(JOBS, {}, each(scaled), OUTPUTS, max_containers=1)["rows"].collect()
        assert {row["value"] for row in rows} == {factor}


def test_a_function_that_cannot_travel_is_refused(in_folder):
    lock = threading.Lock()
    with pytest.raises(DefinitionError, match=r"cannot be sent.*lock"):
        in_folder.map_containers(JOBS, {}, lambda parts: lock.locked(), OUTPUTS)


def test_the_general_way_hands_over_every_value_as_it_is(in_folder):
    rows = pa.table(
        {
            "long": [-(2**63), -1, 2**53 + 1, 2**63 - 1, None],
            "second long": [1023, None, 2**63 - 1, -(2**63), -1025],
            "third long": [None, 2**63 - 1, 1, -(2**53) - 1, 0],
            "double": [-0.0, float("inf"), 5e-324, None, 0.1],
            "float": pa.array([0.1, None, 1, 2, 3], pa.float32()),
            "flag": [True, None, False, True, False],
            "text": ["a", "", None, "ü", "b"],
            "steps": [[1, 2], [], None, [3], [None]],
        }
    )
    keyed = rows.append_column("container_id", [[1] * 5]).append_column("channel_id", [[1] * 5])
    sources, outputs = {"samples": SampleSource(in_folder.from_arrow(keyed))}, {"rows": rows.schema}
    found = in_folder.map_containers(
        JOBS[:1], sources, each(lambda _, got: {"rows": got["samples"].to_arrow()}), outputs
    )
    assert repr(found["rows"].toArrow().sort_by("long").to_pylist()) == repr(rows.to_pylist())


def test_only_the_owners_staging_tables_are_dropped(spark, schema, tmp_path):
    def in_catalog():
        return [row["tableName"] for row in spark.sql(f"SHOW TABLES IN {schema}").collect()]

    def in_folder():
        return [path.name for path in tmp_path.joinpath(*schema.split(".")).iterdir()]

    for engine, names in (engine_for(spark), in_catalog), (engine_for(spark, tmp_path), in_folder):
        engine.drop_staging(Staging(schema, "Fleet"))
        for owner in ("Fleet", "fleet_b"):
            engine.map_containers(JOBS[:1], {}, lambda parts: [], OUTPUTS, staging=Staging(schema, owner))
        assert len(names()) == 2
        engine.drop_staging(Staging(schema, "Fleet"))
        assert [name.rpartition("_")[0] for name in names()] == ["__impulse_temp_fleet_b"]


@pytest.mark.parametrize("wanted", [1, 2**32 + 1])
def test_ids_that_differ_only_beyond_32_bits_stay_apart(in_folder, wanted):
    rows = pa.table({"container_id": [1, 2**32 + 1], "channel_id": [2, 2], "value": [1.0, 2.0**32 + 1]})
    sources = {"samples": SampleSource(in_folder.from_arrow(rows))}
    found = in_folder.map_containers([Job(wanted, {"samples": [2]}, None)], sources, each(add_up), OUTPUTS)
    assert sums_of(found) == [(wanted, wanted)]


def test_thousands_of_containers_with_text_ids(spark, in_folder):
    count = 2500  # Too many to list in a condition.
    frame = spark.range(2 * count).selectExpr(
        "concat('it', chr(39), 's ', id div 2) AS container_id", "CAST(id AS string) AS channel_id", "id * 1D AS value"
    )
    jobs = [Job(f"it's {k}", {"samples": [str(2 * k)]}, None) for k in range(count)]

    def own_values(jobs, sources):
        mine = {job.container_id: job.channels["samples"] for job in jobs}
        rows = sources["samples"].iter_rows()
        return {"rows": pa.table({"value": [value for one, channel, value in rows if channel in mine[one]]})}

    found = in_folder.map_containers(jobs, {"samples": SampleSource(frame)}, each(own_values), OUTPUTS)
    assert sorted(found["rows"].toArrow()["value"].to_pylist()) == list(range(0, 2 * count, 2))


def test_spark_reads_the_samples_if_executors_cannot_open_the_files(in_folder, tmp_path):
    stored = source(in_folder, "direct")["samples"].stored
    frame = in_folder.scan(TABLE).localCheckpoint()
    for file in tmp_path.rglob("*.parquet"):
        file.unlink()
    assert (
        sums_of(in_folder.map_containers(JOBS, {"samples": SampleSource(frame, stored)}, each(add_up), OUTPUTS)) == SUMS
    )
