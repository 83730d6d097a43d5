"""Spark refuses silver while an ingest has taken containers out to replace them, as the embedded engine does."""

import pytest

from impulse.errors import BusyError


def test_a_table_that_is_being_changed_cannot_be_pinned(spark, in_catalog, in_folder, schema, tmp_path):
    spark.sql(f"CREATE SCHEMA {schema} LOCATION '{tmp_path}/{schema.replace('.', '/')}'")
    spark.sql(f"CREATE TABLE {schema}.t (id long) USING delta TBLPROPERTIES (impulse.silver.changing = true)")
    for engine in (in_catalog, in_folder):
        with pytest.raises(BusyError, match="being replaced"):
            engine.pin(f"{schema}.t")
