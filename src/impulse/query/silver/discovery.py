"""Finding the usual silver tables in a schema."""

from collections.abc import Collection

from impulse.engines.protocol import Engine
from impulse.engines.warehouse import split_name
from impulse.errors import TableNotFoundError, suggest
from impulse.query.silver.tables import REQUIRED_TABLES, TABLE_SETTINGS


def required_tables(schema: str) -> dict[str, str]:
    """Return the names of the three tables that all silver has, under their keys in `source`."""
    schema = ".".join(split_name(schema, "catalog.schema"))
    return {TABLE_SETTINGS[table]: f"{schema}.{table}" for table in REQUIRED_TABLES}


def find_tables(engine: Engine, schema: str, skip: Collection[str] = ()) -> dict[str, str]:
    """Return the required tables and each other usual one that `catalog.schema` has, under their keys in `source`.

    Raises `TableNotFoundError`, with the closest schemas, if it has no container_metrics. The optional tables whose
    keys are in `skip` are not looked for.
    """
    schema, found = ".".join(split_name(schema, "catalog.schema")), required_tables(schema)
    if not _exists(engine, listing := found["container_metrics_table"]):
        _explain(engine, schema, listing)
    others = {key: f"{schema}.{table}" for table, key in TABLE_SETTINGS.items() if key not in (*found, *skip)}
    return found | {key: table for key, table in others.items() if _exists(engine, table)}


def _exists(engine: Engine, table: str) -> bool:
    if folder := engine.folder(table):  # Opening it would replay its log.
        return any((folder / "_delta_log").glob("*.json"))
    try:
        engine.scan(table)
    except TableNotFoundError:
        return False
    return True


def _explain(engine: Engine, schema: str, listing: str) -> None:
    try:
        engine.scan(listing)
    except TableNotFoundError as error:
        folder = engine.folder(listing)
        logs = folder.parents[2].glob(f"*/*/{folder.name}/_delta_log") if folder else ()
        others = [".".join(log.parts[-4:-2]) for log in logs]
        raise TableNotFoundError(f"{error} {suggest(schema, others)}" if others else str(error)) from None
