"""The MDF data sources. Each query on Spark takes seconds, so the ways of splitting are compared without it."""

import math

import numpy as np
import pyarrow as pa
import pytest

from impulse.errors import DefinitionError, IngestError
from impulse.ingestion.spark_mdf import rows
from impulse.ingestion.spark_mdf.options import Options
from impulse.ingestion.spark_mdf.shares import shares
from impulse_data_sources.mdf import MDFToDeltaConverter, register_mdf_datasources
from tests.support.binary_logs import START, START_NS, Mdf4, signal, write_can, write_mdf


@pytest.fixture
def log(tmp_path):
    speed = signal("speed", [5, 5, 9, 7, 7], unit="km/h", comment="front", invalidation_bits=np.arange(5) == 2)
    state = signal("state", [b"a"] * 5, encoding="utf-8")
    gear = signal("gear", [1, 2], [0.5, 1.5], conversion={"val_0": 1, "text_0": b"first", "default_addr": b""})
    square = signal("square", [3, 4], [0.5, 1.5], conversion={"formula": "X*X"})
    (tmp_path / "sub").mkdir()
    return write_mdf(tmp_path / "a", [speed, state], [gear, square]).rename(tmp_path / "sub" / "A.MF4")


READINGS = [(0, 0, 5), (0, 1, 5), (0, 2, math.nan), (0, 3, 7), (0, 4, 7)]
READINGS += [(2, 0.5, 1), (2, 1.5, 2), (3, 0.5, 9), (3, 1.5, 16)]
RUNS = [(0, 0, 2, 5), (0, 2, 3, math.nan), (0, 3, 4, 7), (0, 4, 4, 7)]
RUNS += [(2, 0.5, 1.5, 1), (2, 1.5, 1.5, 2), (3, 0.5, 1.5, 9), (3, 1.5, 1.5, 16)]


def without_spark(path, **given):
    options = Options.of(given)
    batches = [batch for share in shares(path, options) for batch in rows.signals_rows(share, options)]
    return pa.Table.from_batches(batches, rows.signals_schema(options)).drop_columns("file_uri")


def in_order(table):
    return sorted(tuple(row.values()) for row in table.to_pylist())


@pytest.mark.spark
def test_the_three_formats(spark, log, tmp_path):
    register_mdf_datasources(spark)
    signals = spark.read.format("mdf_signals").options(path=str(tmp_path), target_partition_mb=1e-4).load()
    assert signals.dtypes == [("file_uri", "string"), ("channel_id", "int"), ("time", "double"), ("value", "double")]
    np.testing.assert_equal(in_order(signals.toArrow()), [(str(log), *row) for row in READINGS])
    assert in_order(spark.read.format("mdf_metadata").load(str(tmp_path)).toArrow()) == [
        (str(log), 0, 0, 1, "speed", "km/h", START, "front"),
        (str(log), 1, 0, 2, "state", None, START, None),
        (str(log), 2, 1, 1, "gear", None, START, None),
        (str(log), 3, 1, 2, "square", None, START, None),
    ]
    masters = spark.read.format("mdf_masters").options(files="sub/A.MF4", absolute_time=True, time_dtype="float32")
    times = [(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (1, 0.5), (1, 1.5)]
    assert in_order(masters.load(str(tmp_path)).toArrow()) == [(str(log), g, START_NS / 1e9 + t) for g, t in times]


@pytest.mark.spark
def test_the_converter_keeps_every_file_of_a_batch(spark, log, tmp_path):
    frames = write_can(tmp_path / "with, comma.mf4", [(0, 7, "01")])
    converter = MDFToDeltaConverter(spark, "mdf_runs", "mdf_names", run_length_encoding=True, value_dtype="float32")
    first, second = converter.convert_batch([log, frames], mode="overwrite")
    assert (first.file_uri, first.num_channels, first.total_samples, first.num_partitions) == (str(log), 4, 9, 1)
    runs = spark.table(first.signals_table).toArrow()
    assert runs.schema.field("value").type == pa.float32()
    expected = [(str(log), *row) for row in RUNS] + [(second.file_uri, n, 0, 0, v) for n, v in ((1, 7), (2, 0), (3, 1))]
    np.testing.assert_equal(in_order(runs), expected)
    assert spark.table(first.metadata_table).count() == 4 + 5


@pytest.mark.parametrize(("encoded", "expected"), [(False, READINGS), (True, RUNS)])
@pytest.mark.parametrize(
    "hints",
    [
        {"target_partition_mb": 1e-5},
        {"partitioning": "stripe", "stripe_target_mb": 3e-5},
        {"max_groups_per_partition": 1},
    ],
)
def test_splitting_never_alters_a_row(log, hints, encoded, expected):
    assert len(shares(log, Options.of(hints | {"run_length_encoding": encoded}))) > 1
    np.testing.assert_equal(in_order(without_spark(log, run_length_encoding=encoded, **hints)), expected)


def test_without_a_master_time_is_the_record_number(tmp_path):
    mdf = Mdf4()
    mdf.data(mdf.data_group([mdf.group([mdf.channel("x", 0, 8)], 1, 2)]), b"\5\6")
    assert in_order(without_spark(mdf.save(tmp_path / "a"), target_partition_mb=1e-5)) == [(0, 0, 5), (0, 1, 6)]


def test_absolute_time_needs_a_start_and_leaves_unix_time_alone(tmp_path):
    path = write_mdf(tmp_path / "a", [signal("x", [5], [1.7e9])])
    assert in_order(without_spark(path, absolute_time="TRUE")) == [(0, 1.7e9, 5)]
    path.write_bytes(path.read_bytes().replace(START_NS.to_bytes(8, "little"), bytes(8)))
    with pytest.raises(ValueError, match=r"a\.mf4: It has no start time"):
        without_spark(path, absolute_time=True)


def test_readings_that_cannot_be_had_are_an_error(tmp_path):
    with pytest.raises(IngestError, match=r"a\.mf4: 'x' cannot be read: the formula"):
        without_spark(write_mdf(tmp_path / "a", [signal("x", [1], conversion={"formula": "gamma(X)"})]))
    mdf = Mdf4()
    mdf.data(mdf.data_group([mdf.group([mdf.channel("x", 0, 8)], 1, count=3)]), b"\5\6")
    with pytest.raises(IngestError, match="cut short"):
        without_spark(mdf.save(tmp_path / "b"))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"path": ""}, "option 'path'"),
        ({}, r"no \.mf4 file"),
        ({"files": "gone.mf4"}, r"gone\.mf4, which is not a file"),
        ({"value_dtype": "int8"}, "value_dtype cannot be 'int8'"),
        ({"absolute_tim": "true"}, "Did you mean 'absolute_time'"),
    ],
)
def test_bad_options(tmp_path, given, cause):
    with pytest.raises(DefinitionError, match=cause):
        Options.of({"path": str(tmp_path)} | given).find_files()
