"""Scripts written for Impulse find each name where they expect it."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import impulse

QUERY_ENGINE = {
    "measurement_db": "MeasurementDB MeasurementDBConfig",
    "measurement_db_registry": "register_measurement_db resolve_measurement_db",
    "model.series": "SampleSeries Intervals PointsInTime PointsInTimeSeries",
    "model.series.sample_series": "SampleSeries",
    "model.series.intervals": "Intervals",
    "model.series.points_in_time": "PointsInTime",
    "model.series.points_in_time_series": "PointsInTimeSeries",
    "model.series.value_type": "SeriesValueType",
    "analyze.metadata.tag_expression": "TagSelector",
    "analyze.metadata.metric_expression": "MetricSelector",
    "analyze.metadata.time_series_expression": "TimeSeriesExpression TimeSeriesSelector TimeSeriesAliasSelector "
    "TimeSeriesOp TimeSeriesUDF",
    "analyze.query.query_builder": "QueryBuilder",
    "analyze.query.channels.calculated_channel": "CalculatedChannel",
    "analyze.query.aggregations.custom_statistic": "PerChannelStatistic CrossChannelStatistic",
    "analyze.query.solvers": "DefaultSolver SolverConfig register_solver",
    "analyze.query.solvers.default_solver": "DefaultSolver",
    "analyze.query.solvers.delta_solver": "DeltaSolver",
    "analyze.query.solvers.key_value_store_solver": "KeyValueStoreSolver",
    "analyze.query.solvers.query_solver": "QuerySolver",
    "analyze.query.solvers.solver_context": "SolverBuildContext",
    "analyze.query.solvers.solver_config": "SolverConfig TableConfig ChannelMappingConfig JoinKey RawEncoder",
    "analyze.query.solvers.solver_registry": "register_solver resolve_solver",
    "analyze.query.solvers.registry": "register_solver is_registered registered_names",
}
REPORTING = {
    "core.report": "Report",
    "core.page": "Page",
    "config.config_parser": "ImpulseConfig Source UnitySink ContainerFilters TagFilter MetricFilter QueryEngine "
    "IncrementalConfig FullRecalculation CalculatedChannels SolverConfig",
    "events.event": "Event",
    "aggregations.aggregation": "Aggregation",
    "events.basic_event": "BasicEvent",
    "events.container_event": "ContainerEvent",
    "events.sequence_of_events": "SequenceOfEvents",
    "events.points_in_time_event": "PointsInTimeEvent",
    "events.time_window_event": "TimeWindowEvent",
    "aggregations.histogram": "Histogram HistogramDuration HistogramCustomWeights HistogramDistance",
    "aggregations.histogram2d": "Histogram2D Histogram2DDuration Histogram2DCustomWeights Histogram2DDistance",
    "aggregations.stats_aggregator": "StatsAggregator",
    "aggregations.point_value_aggregator": "PointValueAggregator",
    "channels.calculated_channel": "CalculatedChannel",
}
PACKAGES = {
    "impulse_query_engine": QUERY_ENGINE,
    "impulse_reporting": REPORTING,
    "impulse_data_sources": {"mdf": "register_mdf_datasources MDFToDeltaConverter"},
}
PATHS = {f"{package}.{path}": names for package, paths in PACKAGES.items() for path, names in paths.items()}


@pytest.mark.parametrize("path", PATHS)
def test_each_name_is_the_same_object_as_in_impulse(path):
    module = importlib.import_module(path)
    assert set(PATHS[path].split()) <= set(module.__all__)
    for name in module.__all__:
        own = "CalculatedSelection" if path.endswith("query.channels.calculated_channel") else name
        assert getattr(module, name) is getattr(impulse, own)


@pytest.mark.parametrize("package", PACKAGES)
def test_they_hold_no_logic(package):
    for path in Path(importlib.import_module(package).__file__).parent.rglob("*.py"):
        module = ast.parse(path.read_text("utf-8"))
        code = module.body[bool(ast.get_docstring(module)) :]
        assert {type(node) for node in code} <= {ast.ImportFrom, ast.Assign}, path


def test_they_import_without_pyspark():
    script = f"import sys, impulse_query_engine.schema, {', '.join(PATHS)}; sys.exit('pyspark' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_struct_types():
    pytest.importorskip("pyspark")
    from impulse_query_engine import schema

    key, tag = "container_id:bigint,channel_id:int", "key:string,value:string"
    expected = {
        "CONTAINER_TAGS": f"container_id:bigint,{tag}",
        "CONTAINER_METRICS": "container_id:bigint,start_dt:timestamp,stop_dt:timestamp,"
        "duration_ms:int,num_channels:int",
        "CHANNEL_TAGS": f"{key},{tag}",
        "CHANNEL_METRICS": f"{key},value_type:string,sample_count:int,nan_ratio:float,begin_s:float,end_s:float,"
        "duration_ms:int,original_sample_count:int,original_sr:float,min:float,max:float,mean:float,std:float,"
        "pz1:float,pz10:float,pz90:float,pz99:float",
        "CHANNELS_SCHEMA": f"{key},tstart:bigint,tend:bigint,value:double",
        "CHANNELS_SCHEMA_WITHOUT_RLE": f"{key},timestamp:bigint,value:double",
        "POI_CHANNELS_SCHEMA": f"{key},timestamp:bigint,value_double:double,value_string:string",
    }
    for name, columns in expected.items():
        assert getattr(schema, name) is getattr(impulse.schema, name)
        assert getattr(schema, name).simpleString() == f"struct<{columns}>"
    assert [field.nullable for field in schema.CHANNELS_SCHEMA] == [False, False, False, False, True]
