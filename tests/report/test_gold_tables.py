"""Which tables there are, with which columns, types and keys."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse as im
from tests.report.support import capped, overspeed, ran, speed_of, with_entities
from tests.support import gold
from tests.support.fleet import eager

# A star marks a key, and a column without a type is a string. Silver has a long container_id and an int channel_id.
TABLES = {
    "measurement_dimension": "*container_id:long start_ts:long stop_ts:long config_hash:integer",
    "event_dimension": """*event_id:integer report_id:integer event_type event_name event_description
        required_channels:array<string> event_expression definition_hash:long attributes:map<string,string>""",
    "event_instance_fact": """*container_id:long *event_instance_id:long *event_id:integer start_ts:double end_ts:double
        start_ts_exact:long end_ts_exact:long""",
    "histogram_dimension": """*visual_id:integer report_id:integer name page_number:integer description agg_type
        bins:array<double> channel_name signal_expression weights_channel_name weights_expression values_unit bins_unit
        definition_hash:long""",
    "histogram_fact": """*container_id:long *visual_id:integer event_id:integer *bin_id:integer hist_value:double
        lower_bound:double upper_bound:double bin_name""",
    "histogram2d_dimension": """*visual_id:integer report_id:integer page_number:integer name description agg_type
        x_bins:array<double> y_bins:array<double> x_channel_name x_signal_expression y_channel_name y_signal_expression
        weights_channel_name weights_expression values_unit x_bins_unit y_bins_unit definition_hash:long""",
    "histogram2d_fact": """*container_id:long *visual_id:integer event_id:integer *x_bin_id:integer *y_bin_id:integer
        hist_value:double x_lower_bound:double x_upper_bound:double y_lower_bound:double y_upper_bound:double
        x_bin_name y_bin_name""",
    "histogram_outside_fact": """*container_id:long *visual_id:integer event_id:integer below:double above:double
        outside:double""",
    "stats_aggregator_dimension": """*visual_id:integer report_id:integer name page_number:integer description agg_type
        statistics:array<string> channel_names:array<string> signal_expressions:array<string> values_unit
        definition_hash:long""",
    "stats_aggregator_fact": """*container_id:long *visual_id:integer *channel_name event_id:integer
        *event_instance_id:long *aggregation_label statistic_value:double""",
    "calculated_channel_dimension": """*channel_id:long report_id:integer channel_type channel_description
        channel_expression identity:map<string,string> definition_hash:long attributes:map<string,string>""",
    "calculated_channel_fact": "*container_id:long *channel_id:integer *tstart:long tend:long value:double",
    "calculated_channel_metrics": """*container_id:long *channel_id:integer channel_name data_key unit value_type
        mean:double duration:long""",
    "channel_mapping_resolution_dimension": """*container_id:long *channel_id:integer channel_name *channel_alias
        priority:long source_unit target_unit""",
}


@pytest.fixture(scope="module")
def full(module_fleet):
    fleet, began = module_fleet, datetime.now(UTC)
    fleet.record(1, units={"speed": "mph"}, speed=[90, 140, 90, 150], gps=[1])
    fleet.record(2, gps=[30, 120])
    fleet.record(3, other=[1])
    mapping = {"source_channel": ["speed", "gps"], "priority": [1, None], "channel_alias": ["v"] * 2}
    fleet.write("channel_mapping", mapping | {"source_unit": ["km/h"] * 2, "target_unit": ["km/h"] * 2})
    fleet.write("unit_conversion", {"group_id": [1, 1], "unit": ["km/h", "mph"], "conversion_factor": [1.0, 1.6]})
    keys = [{"mapping_col": "source_channel", "metrics_col": "channel_name"}]
    report = fleet.report(
        sink=True,
        query_engine={"solver_config": {"channel_mapping": {"join_keys": keys}}},
        calculated_channels={"emit_channel_metrics": True, "attribute_columns": ["unit"], "kpis": ["mean", "duration"]},
    )
    speed = speed_of(report)
    with_entities(
        report,
        fast := im.BasicEvent("fast", speed > 100),
        im.ContainerEvent("drive"),
        im.HistogramDuration("h", speed, [0, 100, 200]),
        im.Histogram2DDuration("m", speed, speed, [0, 100, 200], [0, 200], fast),
        im.StatsAggregator("s", [speed, speed * 2], ["a", "b"], ["min", "max"], fast),
        im.CalculatedChannel("c", speed, {"channel_name": "c"}),
        im.CalculatedChannel("v", report.query.channel_with_alias(channel_alias="v"), {"data_key": "k"}),
    ).run()
    return fleet, report, began


def spelled(kind):
    if isinstance(kind, str):
        return kind
    return f"{kind['type']}<{','.join(kind[part] for part in ('elementType', 'keyType', 'valueType') if part in kind)}>"


@pytest.mark.parametrize("name", TABLES)
def test_columns_types_and_keys(full, name):
    (fleet, _, began), columns = full, [column.partition(":") for column in TABLES[name].split()]
    fields = json.loads(DeltaTable(fleet.path(f"r_{name}", "gold")).schema().to_json())["fields"]
    wanted = [(column.lstrip("*"), kind or "string") for column, _, kind in columns]
    assert [(field["name"], spelled(field["type"])) for field in fields] == [*wanted, ("_created_at", "timestamp")]
    rows = fleet.gold(name)
    assert rows.select(column[1:] for column, _, _ in columns if column[0] == "*").is_unique().all()
    assert began < rows["_created_at"].min() <= datetime.now(UTC)


def test_only_the_tables_of_kinds_in_use_are_created(full, drives):
    assert gold.folders(full[0]).keys() == {*TABLES, "run_state"}
    report = drives.report(sink=True)
    with_entities(report, im.CalculatedChannel("c", speed_of(report), {"k": "v"})).run()
    assert gold.content(drives).keys() == {
        "measurement_dimension",
        "calculated_channel_dimension",
        "calculated_channel_fact",
    }


def test_result_frames_are_gold_without_the_time_of_writing(full):
    fleet, report, _ = full
    frames = {
        "measurement_dimension": [report.container_dimension_df],
        "channel_mapping_resolution_dimension": [report.channel_mapping_resolution_dimension_df],
        "event_dimension": report.event_metadata_dfs.values(),
        "event_instance_fact": [report.event_dfs[kind]["changed"] for kind in ("BASIC_EVENT", "CONTAINER_EVENT")],
        "calculated_channel_dimension": [report.calculated_channel_metadata_dfs["CALCULATED_CHANNEL"]],
        "calculated_channel_fact": [report.calculated_channel_dfs["CALCULATED_CHANNEL"]["changed"]],
        "calculated_channel_metrics": [report.calculated_channel_metrics_dfs["CALCULATED_CHANNEL"]["changed"]],
    }
    for kind in ("HISTOGRAM", "HISTOGRAM2D", "STATS_AGGREGATOR"):
        frames[f"{kind.lower()}_fact"] = [report.aggregation_dfs[kind]["changed"]]
        frames[f"{kind.lower()}_dimension"] = [report.aggregation_metadata_dfs[kind]]
    for name in TABLES.keys() - {"histogram_outside_fact"}:
        stored = fleet.gold(name).drop("_created_at")
        given = pl.concat(map(eager, frames[name]))
        assert sorted(map(repr, given.to_dicts())) == sorted(map(repr, stored.to_dicts())), name


def test_an_alias_that_only_a_calculated_channel_uses_is_resolved(full):
    rows = full[0].gold("channel_mapping_resolution_dimension").drop("_created_at").sort("container_id").rows()
    assert rows == [(1, 1, "speed", "v", 1, "mph", "km/h"), (2, 2, "gps", "v", None, "km/h", "km/h")]


def test_measurement_dimensions_are_taken_as_listed_after_renames(drives):
    engine = {"solver_config": {"container_metrics": {"column_name_mapping": {"stop_ts": "length"}}}}
    report = drives.report(sink=True, query_engine=engine, measurement_dimensions=["length", "timestamp"])
    rows = ran(report).table("measurement_dimension")
    assert rows.columns == ["length", "timestamp", "config_hash", "_created_at"]
    assert (sorted(rows["length"]), rows["timestamp"].dtype) == ([1, 4], pl.Datetime("us", "UTC"))
    with pytest.raises(ValueError, match="'stop_ts', 'colour'"):
        drives.report(query_engine=engine, measurement_dimensions=["stop_ts", "colour"]).run()


def test_the_config_hash_leaves_out_what_has_no_effect_on_rows(drives):
    def config_hash(**settings):
        report = ran(overspeed(drives, **settings), persist_results=False)
        return eager(report.container_dimension_df)["config_hash"][0]

    others = {"prefix": "x", "incremental": None, "full_recalculation": {"events": ["fast"]}, **capped(1)}
    assert config_hash() == config_hash(**others) != config_hash(measurement_dimensions=["container_id"])
