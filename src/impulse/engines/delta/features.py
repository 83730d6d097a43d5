"""What a table asks of its readers, held against what we can read."""

from deltalake import DeltaTable

from impulse.errors import StorageError

_READER_VERSION = 3
_READER_FEATURES = {
    "columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint",
    "vacuumProtocolCheck", "variantType", "variantType-preview",
}  # fmt: skip


def refuse_unknown_features(table: DeltaTable, location: str) -> None:
    """Even its version may be wrong otherwise: under `catalogManaged`, the newest commits are not in the log."""
    protocol = table.protocol()
    unknown = sorted(set(protocol.reader_features or ()) - _READER_FEATURES)
    if protocol.min_reader_version > _READER_VERSION:
        unknown = [f"reader version {protocol.min_reader_version}"]
    if unknown:
        raise StorageError(
            f"Cannot read {location}: it uses Delta's {' and '.join(unknown)}, which Impulse does not read by itself. "
            "Pass a Spark session, or drop the feature from the table."
        )


def column_mapping(table: DeltaTable) -> str:
    """Return "none", "name" or "id"."""
    return table.metadata().configuration.get("delta.columnMapping.mode", "none").lower()


def is_widened(table: DeltaTable) -> bool:
    """Whether older files may hold a column in a narrower type."""
    return any(name.startswith("typeWidening") for name in table.protocol().reader_features or ())


def beyond_polars(table: DeltaTable) -> str | None:
    """Name what keeps Polars from reading the table's files as its rows."""
    for field in table.schema().fields:
        kind = field.type.to_json()
        if '"variant"' in kind:
            return f"the VARIANT column {field.name!r}"
        if '"struct"' in kind and column_mapping(table) != "none":
            return f"the struct column {field.name!r} under column mapping"
    return None


def collated(table: DeltaTable) -> list[str]:
    """Return the text columns that compare by other rules than their bytes."""
    return [field.name for field in table.schema().fields if field.metadata.get("__COLLATIONS")]
