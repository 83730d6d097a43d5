"""What changed in a table of a catalog whose logs only Spark may read."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest

from impulse.engines import engine_for
from impulse.engines.protocol import Changes

UNKNOWN = Changes(None, appends_only=False)


@pytest.fixture
def table(spark, schema):
    spark.sql(f"CREATE SCHEMA {schema}")
    spark.sql(
        f"CREATE TABLE {schema}.t USING delta TBLPROPERTIES (delta.enableDeletionVectors = true, "
        "delta.columnMapping.mode = 'name') AS SELECT /*+ COALESCE(1) */ * "
        "FROM VALUES (1, 0D, NULL), (1, 5D, 1D), (2, 5D, NULL), (3, 5D, 1D), (4, 5D, 1D) AS t(id, a, b)"
    )
    return f"{schema}.t"


@pytest.fixture
def after(spark, table):
    """Return a function that runs statements, and gives what the engine makes of them."""
    in_catalog = engine_for(spark, direct_reads=False)
    pins = [in_catalog.pin(table)]

    def run(*statements, column="id"):
        for statement in statements:
            spark.sql(statement.format(table)) if isinstance(statement, str) else statement()
        pins.append(in_catalog.pin(table))
        return in_catalog.changes(table, *pins[-2:], column)

    return run


def test_appends_name_exactly_their_containers_and_compaction_is_no_change(after):
    assert after() == Changes()
    assert after("INSERT INTO {} VALUES (2, 1, 1), (9, 1, 1)") == Changes(frozenset({2, 9}))
    assert after("OPTIMIZE {}") == Changes()
    assert after("INSERT INTO {} VALUES (7, 1, 1)", "OPTIMIZE {}") == Changes(frozenset({7}))
    assert after("INSERT INTO {} VALUES (8, 1, 1)", column=None) == Changes(None)


def test_deletion_vectors_edits_and_restores_are_seen(after):
    edits = "DELETE FROM {} WHERE id = 3", "UPDATE {} SET a = IF(id = 1, -a, b), b = IF(id = 1, b, a) WHERE b IS NULL"
    assert after(*edits) == Changes(frozenset({1, 2, 3}), appends_only=False)
    assert after("RESTORE {} TO VERSION AS OF 1") == Changes(frozenset({1, 2}), appends_only=False)


def test_other_columns_or_another_table_change_everything(after):
    assert after("ALTER TABLE {} RENAME COLUMN a TO c") == UNKNOWN
    assert after("CREATE OR REPLACE TABLE {} USING delta AS SELECT 1 AS id") == UNKNOWN
    assert after("DROP TABLE {}", "CREATE TABLE {} USING delta AS SELECT 1 AS id") == UNKNOWN


def test_an_expired_log_changes_everything(spark, table, after):
    folder = Path(urlsplit(spark.sql(f"DESCRIBE DETAIL {table}").first()["location"]).path)

    def expire():
        for commit in (folder / "_delta_log").glob("0" * 19 + "[01].*"):
            commit.unlink()

    checkpoint = "ALTER TABLE {} SET TBLPROPERTIES (delta.checkpointInterval = 2)"
    assert after("DELETE FROM {} WHERE id = 3", checkpoint, expire) == UNKNOWN
