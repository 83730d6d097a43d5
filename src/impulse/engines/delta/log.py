"""Reads a Delta table's log to tell whose rows were added or removed."""

import json
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable

from impulse.engines.delta.data_files import FileReader
from impulse.engines.delta.locations import file_system, location_of, open_parquet
from impulse.engines.protocol import Changes, Id, Snapshot

_MANY_IDS = 100_000
_UNKNOWN = Changes(None, appends_only=False)


def changes(table: DeltaTable, since: Snapshot, until: Snapshot, column: str | None) -> Changes:
    """See `Engine.changes`. `table` is open at `until`."""
    if since == until:
        return Changes()
    if since.table_id != until.table_id or since.version > until.version:
        return _UNKNOWN
    store = file_system(table.table_uri)
    try:
        actions = [action for at in range(since.version + 1, until.version + 1) for action in _commit(store, at)]
        if any(action.get("metaData") for action in actions) and _columns_changed(table, since.version):
            return _UNKNOWN
    except FileNotFoundError:  # The log has expired.
        return _UNKNOWN
    added, removed = ([a[kind] for a in actions if a.get(kind) and a[kind]["dataChange"]] for kind in ("add", "remove"))
    if column is None:
        return Changes(None if added or removed else frozenset(), appends_only=not removed)
    stored = next((field for field in table.schema().fields if field.name == column), None)
    if stored is None:
        return _UNKNOWN
    name, kind = FileReader.of(table, table.table_uri).stored_names[column], pa.field(stored.to_arrow()).type
    try:
        ids = {one for file in added + removed for one in _ids(table.table_uri, file, name, kind)}
    except FileNotFoundError:  # Vacuumed, so nothing says what it held.
        return Changes(None, appends_only=not removed)
    return Changes(frozenset(one for one in ids if one is not None), appends_only=not removed)


def _commit(store: Any, version: int) -> list[dict[str, Any]]:
    with store.open_input_file(f"_delta_log/{version:020}.json") as file:
        return [json.loads(line) for line in file.read().splitlines() if line.strip()]


def _columns_changed(table: DeltaTable, since: int) -> bool:
    """Renaming or dropping a mapped column changes what is read without touching a file."""
    try:
        before = DeltaTable(table.table_uri, version=since).schema().fields
    except Exception as error:
        raise FileNotFoundError from error
    now = {field.name: field for field in table.schema().fields}
    return any(field.name not in now or _identity(field) != _identity(now[field.name]) for field in before)


def _identity(field: Any) -> tuple[str, str]:
    return field.type.to_json(), field.metadata.get("delta.columnMapping.physicalName", field.name)


def _ids(table_uri: str, file: dict[str, Any], name: str, kind: pa.DataType) -> list[Id | None]:
    partition = file.get("partitionValues") or {}
    if name in partition:
        return pa.array([partition[name] or None], pa.string()).cast(kind).to_pylist()  # type: ignore[no-any-return]
    statistics = json.loads(file.get("stats") or "{}") or {}
    low, high = ((statistics.get(bound) or {}).get(name) for bound in ("minValues", "maxValues"))
    if isinstance(low, int) and low == high:  # Bounds of text may be cut short.
        return [low]
    try:
        return _read_ids(location_of(table_uri, file["path"]), name)
    except FileNotFoundError:
        if isinstance(low, int) and isinstance(high, int) and high - low < _MANY_IDS:
            return list(range(low, high + 1))
        raise


def _read_ids(location: str, name: str) -> list[Id | None]:
    try:
        with open_parquet(location) as parquet:
            if name not in parquet.schema_arrow.names:
                raise FileNotFoundError(name)
            return [one for batch in parquet.iter_batches(columns=[name]) for one in batch[0].unique().to_pylist()]
    except pa.ArrowInvalid:  # Damaged. If the table still has the file, reading its rows will name it.
        raise FileNotFoundError(location) from None
