"""Configs that use many keys at once, run from a file."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

from impulse import Report
from tests.query.drives import CHANNELS, FACTS, READINGS, SAMPLES, TABLES, define, facts, facts_of
from tests.query.support import as_tags, store, table
from tests.support.configs import MEASUREMENT_ID, QUICK, RENAMED_AND_FILTERED


def test_the_quick_example(embedded_fleet, tmp_path):
    started = [datetime(2025, 4, day, 5, 20, 54, tzinfo=UTC) for day in (27, 26, 28, 28)]
    containers = TABLES["container_metrics"].with_columns(start_dt=pl.Series(started), vehicle_key=pl.lit("V"))
    tags = table("container_id key value", *((at, "uut_id", "other" if at == 3 else "ABC123") for at in range(1, 5)))
    store(embedded_fleet, as_tags(CHANNELS) | {"container_metrics": containers, "container_tags": tags})
    embedded_fleet.write("channels", READINGS)
    (path := tmp_path / "config.json").write_text(json.dumps(QUICK, indent=2), "utf-8-sig", newline="\r\n")
    assert facts(define(Report("r", config_path=path, warehouse=embedded_fleet.warehouse))) == facts_of(1, 4)
    dimension = embedded_fleet.gold("measurement_dimension", "my_report")
    assert dimension.columns == [*QUICK["measurement_dimensions"], "config_hash", "_created_at"]


def test_renames_and_filters_on_every_table(embedded_fleet):
    tags = table("entity_id parent_id", (1, "my_parent_id"), (2, "my_parent_id"), (3, "other"), (4, "my_parent_id"))
    projects = pl.Series(["my_project", "other", "my_project", "my_project"])
    mapping = table("source_channel toolbox_id", ("rpm", "my_toolbox"), ("speed", "other"))
    tables = {
        "container_tags": tags.with_columns(key=pl.lit("k"), value=pl.lit("v")),
        "container_metrics": TABLES["container_metrics"].with_columns(project_id=projects, start_dt=0, stop_dt=1),
        "channel_metrics": CHANNELS.with_columns(data_key=pl.lit("TM")),
        "channel_mapping": mapping.with_columns(channel_alias=pl.lit("n"), data_key=pl.lit("TM")),
        "channels": SAMPLES.join(pl.DataFrame({"source": ["live", "replay"]}), how="cross").with_columns(
            pl.when(source="live").then("value")
        ),
    }
    report = store(embedded_fleet, tables).report(**RENAMED_AND_FILTERED)
    assert facts(define(report, report.query.channel_with_alias(channel_alias="n"))) == facts_of(1, 4)


def test_dimensions_go_by_internal_names(embedded_fleet):
    containers = TABLES["container_metrics"].rename({"container_id": "my_measurement_id"})
    store(embedded_fleet, TABLES | {"container_metrics": containers})
    assert facts(define(embedded_fleet.report(**MEASUREMENT_ID))) == FACTS
    with pytest.raises(ValueError, match="'my_measurement_id', 'nothing'"):
        embedded_fleet.report(**MEASUREMENT_ID | {"measurement_dimensions": ["my_measurement_id", "nothing"]}).run()
    report = embedded_fleet.report(**MEASUREMENT_ID | {"measurement_dimensions": ["STOP_TS"]})
    report.run()
    assert report.table("measurement_dimension").columns == ["STOP_TS", "config_hash"]


def test_without_a_sink_nothing_is_written(embedded_fleet):
    report = define(store(embedded_fleet, TABLES).report())
    report.determine_report()
    report.persist_results()
    assert len(report.event_dfs["BASIC_EVENT"]["changed"].lazy().collect()) == len(FACTS["high"])
    assert [folder.name for folder in (embedded_fleet.warehouse / "fleet").iterdir()] == ["silver"]
