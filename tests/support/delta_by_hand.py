"""Delta tables with what delta-rs does not write, made by the Delta protocol."""

import json
import struct
import uuid
import zlib

import polars as pl
import pyarrow.parquet as pq


def commit(folder, *actions):
    version = len(list(folder.glob("_delta_log/*.json")))
    (folder / "_delta_log").mkdir(parents=True, exist_ok=True)
    (folder / f"_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def add_file(folder, rows, **more):
    """The log's bounds of text are cut to 32 characters, as the protocol allows."""
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(rows.to_arrow(), path := folder / f"{uuid.uuid4()}.parquet")
    cut = rows.select(pl.selectors.integer(), pl.selectors.string().str.head(32))
    stats = {"numRecords": len(rows), "minValues": cut.min().row(0, named=True)}
    stats |= {"maxValues": cut.max().row(0, named=True), "nullCount": cut.null_count().row(0, named=True)}
    described = {"path": path.name, "size": path.stat().st_size, "stats": json.dumps(stats)}
    return {"add": {"partitionValues": {}, "modificationTime": 0, "dataChange": True, **described, **more}}


def write_files(folder, *parts):
    """Write a file for each part, with its own column names. The table has those of the first."""
    protocol = {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
    commit(folder, protocol, metadata(parts[0], {}), *(add_file(folder, rows) for rows in parts))


def metadata(rows, configuration, about=lambda at: {}):
    kinds = {pl.Int64: "long", pl.Float64: "double", pl.String: "string"}
    fields = [
        {"name": name, "type": kinds[kind], "nullable": True, "metadata": about(at)}
        for at, (name, kind) in enumerate(rows.schema.items())
    ]
    return {
        "metaData": {
            "id": str(uuid.uuid4()),
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": [],
            "configuration": configuration,
        }
    }


def write_with_deleted_rows(folder, deleted, kept):
    """Write one file and a deletion vector for its first rows."""
    count = len(deleted)
    roaring = struct.pack(f"<IIHHI{count}H", 12346, 1, 0, count - 1, 16, *range(count))
    vector = struct.pack("<IQI", 1681511377, 1, 0) + roaring
    folder.mkdir(parents=True)
    path = folder / f"deletion_vector_{uuid.UUID(int=0)}.bin"
    path.write_bytes(struct.pack(">BI", 1, len(vector)) + vector + struct.pack(">I", zlib.crc32(vector)))
    where = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1}
    features = dict.fromkeys(["readerFeatures", "writerFeatures"], ("deletionVectors",))
    commit(
        folder,
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        metadata(kept, {"delta.enableDeletionVectors": "true"}),
        add_file(
            folder, deleted.vstack(kept), deletionVector=where | {"sizeInBytes": len(vector), "cardinality": count}
        ),
    )


def write_with_column_mapping(folder, rows, spell=str):
    """In the file, each column has the name of another, as after a swap of names."""
    physical = rows.columns[::-1]

    def about(at):
        return {"delta.columnMapping.id": at + 1, "delta.columnMapping.physicalName": physical[at]}

    settings = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": str(len(physical))}
    commit(
        folder,
        {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}},
        metadata(rows, settings, about),
        add_file(folder, rows.rename(dict(zip(rows.columns, map(spell, physical), strict=True)))),
    )
