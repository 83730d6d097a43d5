"""Logs as Delta's protocol allows them, and as delta-rs does not write them."""

import struct

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from impulse.engines import engine_for
from impulse.engines.protocol import Changes
from impulse.errors import StorageError
from tests.support import delta_by_hand as by_hand

TABLE, PLAIN = "c.s.t", {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
ROWS = pl.DataFrame({"id": [1, 1, 2], "n": [10, 11, 12]})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "c/s/t"


@pytest.fixture
def engine(tmp_path):
    return engine_for(None, tmp_path)


def rows(engine):
    return engine.scan(TABLE).collect().sort("n").rows()


def with_features(*names):
    features = dict.fromkeys(["readerFeatures", "writerFeatures"], names)
    return {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}


def changes_by(engine, folder, *actions):
    before = engine.pin(TABLE)
    by_hand.commit(folder, *actions)
    return engine.changes(TABLE, before, engine.pin(TABLE), "id")


@pytest.mark.parametrize(
    "stats", [None, "", "{}", '{"numRecords": 3, "minValues": null, "maxValues": null, "nullCount": null}']
)
def test_statistics_may_lack_anything(engine, folder, stats):
    by_hand.commit(folder, PLAIN, by_hand.metadata(ROWS, {}))
    added = by_hand.add_file(folder, ROWS, stats=stats) | {"remove": None, "metaData": None}
    assert changes_by(engine, folder, added) == Changes(frozenset({1, 2}))
    assert rows(engine) == ROWS.rows()


@pytest.mark.parametrize("kind", [pl.Int64, pl.String])
@pytest.mark.parametrize("null", ["", None])
def test_a_null_partition_value(engine, folder, kind, null):
    (described := by_hand.metadata(ROWS.cast({"id": kind}), {}))["metaData"]["partitionColumns"] = ["id"]
    by_hand.commit(folder, PLAIN, described)
    files = [
        by_hand.add_file(folder, pl.DataFrame({"n": [n]}), partitionValues={"id": one})
        for n, one in enumerate([null, "7"])
    ]
    seven = 7 if kind == pl.Int64 else "7"
    assert changes_by(engine, folder, *files) == Changes(frozenset({seven}))
    assert rows(engine) == [(None, 0), (seven, 1)]
    assert engine.scan(TABLE).filter(pl.col("id").is_null()).collect().rows() == [(None, 0)]


@pytest.mark.parametrize("start", ["file:", "file://", "file://localhost", ""])
def test_a_file_that_lies_elsewhere(engine, folder, tmp_path, start):
    by_hand.commit(folder, PLAIN, by_hand.metadata(ROWS, {}))
    added = by_hand.add_file(elsewhere := tmp_path / "50% ü#", ROWS)
    added["add"]["path"] = (elsewhere / added["add"]["path"]).as_uri().replace("file://", start)
    assert changes_by(engine, folder, added) == Changes(frozenset({1, 2}))
    assert rows(engine) == ROWS.rows()


def test_a_deletion_vector_within_the_log(engine, folder):
    alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    vector = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack("<IIHHIH", 12346, 1, 0, 0, 16, 1)
    words = struct.unpack(">9I", vector + b"\0\0")
    text = "".join(alphabet[word // 85**power % 85] for word in words for power in range(4, -1, -1))
    inline = {"storageType": "i", "pathOrInlineDv": text, "sizeInBytes": len(vector), "cardinality": 1}
    added = by_hand.add_file(folder, ROWS, deletionVector=inline)
    by_hand.commit(folder, with_features("deletionVectors"), by_hand.metadata(ROWS, {}), added)
    assert rows(engine) == [(1, 10), (2, 12)]


def test_a_damaged_deletion_vector_is_refused(engine, folder):
    by_hand.write_with_deleted_rows(folder, ROWS[:1], ROWS[1:])
    content = bytearray((file := next(folder.glob("*.bin"))).read_bytes())
    content[-6] ^= 1  # Another row.
    file.write_bytes(content)
    with pytest.raises(StorageError, match=f"{file.name} is damaged"):
        rows(engine)


def test_columns_that_go_by_id_and_not_by_name(engine, folder):
    def about(at):
        return {"delta.columnMapping.id": at + 1, "delta.columnMapping.physicalName": ROWS.columns[at]}

    added = by_hand.add_file(folder, ROWS, stats=None)
    swapped = [
        pa.field(name, pa.int64(), metadata={"PARQUET:field_id": one}) for name, one in (("n", "1"), ("id", "2"))
    ]
    pq.write_table(pa.table(ROWS.to_arrow().columns, schema=pa.schema(swapped)), file := folder / added["add"]["path"])
    added["add"]["size"] = file.stat().st_size
    settings = {"delta.columnMapping.mode": "id", "delta.columnMapping.maxColumnId": "2"}
    protocol = {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}
    by_hand.commit(folder, protocol, by_hand.metadata(ROWS, settings, about), added)
    assert rows(engine) == ROWS.rows()


def test_a_column_that_was_widened(engine, folder):
    wide = ROWS.cast({"n": pl.Float64})
    narrow = by_hand.add_file(folder, ROWS[:2].cast(pl.Int32))
    by_hand.commit(folder, with_features("typeWidening"), by_hand.metadata(wide, {}), narrow)
    by_hand.commit(folder, by_hand.add_file(folder, pl.DataFrame({"id": [2], "n": [12.5]})))
    assert rows(engine) == [(1, 10.0), (1, 11.0), (2, 12.5)]


@pytest.mark.parametrize("feature", ["catalogManaged", "catalogOwned-preview", "fromTheFuture"])
def test_a_feature_that_we_cannot_read_is_named(engine, folder, feature):
    by_hand.commit(folder, with_features(feature), by_hand.metadata(ROWS, {}), by_hand.add_file(folder, ROWS))
    with pytest.raises(StorageError, match=f"(?i){feature[:7]}.?{feature[7:12]}"):
        engine.pin(TABLE)
