"""Loading a config: defaults, rules and files."""

import copy
import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from impulse import DefaultSolver, DefinitionError, ImpulseConfig, ImpulseWarning, QueryEngine, Report, SolverConfig
from tests.support.configs import QUICK, RENAMED_AND_FILTERED, SOURCE, reading

JOIN_KEYS = {"join_keys": [{"mapping_col": "a", "metrics_col": "b"}]}
EVERY_SECTION = QUICK | {"incremental": {}, "full_recalculation": {}, "calculated_channels": {}}
EVERY_SECTION |= reading(channels={}, channel_mapping=JOIN_KEYS)


def load(**sections):
    return ImpulseConfig.model_validate({"source": SOURCE} | sections)


def test_defaults():
    config = load(unity_sink=QUICK["unity_sink"], container_filters={}, incremental={}, full_recalculation={})
    assert config.model_dump(exclude={"source"}) == {
        "unity_sink": QUICK["unity_sink"] | {"cleanup_temp_tables": False},
        "container_filters": {"tag_filters": [], "metric_filters": []},
        "missing_containers": None,
        "query_engine": {
            "solver": "DefaultSolver",
            "data_type": "RLE",
            "raw_encoder": None,
            "drop_implausible_data": False,
            "max_channels_per_batch": 500,
            "max_containers_per_batch": None,
            "direct_reads": None,
            "enable_pushdown": None,
            "solver_config": None,
            "measurement_db": "MeasurementDB",
            "measurement_db_config": None,
        },
        "incremental": {
            "enabled": False,
            "silver_last_modified_column": "timestamp",
            "gold_last_modified_column": "_created_at",
        },
        "full_recalculation": {"aggregations": [], "events": [], "calculated_channels": []},
        "calculated_channels": {
            "emit_channel_metrics": False,
            "attribute_columns": [],
            "kpis": ["duration", "min", "max", "mean"],
        },
        "measurement_dimensions": ["container_id", "start_ts", "stop_ts"],
    }
    assert load(query_engine=None, unity_sink=None, calculated_channels=None) == load()
    assert QueryEngine(data_type="RAW").raw_encoder == "RLE"
    assert QueryEngine(raw_encoder="INTERVAL").data_type == "RLE"


def sections_of(value, path=()):
    if isinstance(value, dict):
        yield path
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from sections_of(inner, (*path, key))


@pytest.mark.parametrize("path", list(sections_of(EVERY_SECTION)), ids=str)
def test_an_unknown_key_is_refused_at_every_level(path):
    section = config = copy.deepcopy(EVERY_SECTION)
    for key in path:
        section = section[key]
    section["bogus"] = 1
    with pytest.raises(ValidationError, match="Unknown key 'bogus'") as caught:
        load(**config)
    assert caught.value.errors()[0]["loc"] == path


def tag_filter(value, **more):
    return {"container_filters": {"tag_filters": [[{"tag_name": "a", "comparator": "==", "value": value, **more}]]}}


def metric_filter(value, **more):
    return {
        "container_filters": {"metric_filters": [[{"column_name": "a", "comparator": "<", "value": value, **more}]]}
    }


def engine(**keys):
    return {"query_engine": keys}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"container_filters": {"tag_filter": []}}, "Did you mean 'tag_filters'"),
        ({"source": {"channels_uri": "a.b.c"}}, "source.container_metrics_table\n  Field required"),
        ({"unity_sink": {"catalog": "a", "table_prefix": "c"}}, "unity_sink.schema\n  Field required"),
        (tag_filter(5), "does not match cast_type 'string'"),
        (tag_filter("5", cast_type="int"), "does not match cast_type 'int'"),
        (tag_filter(True, cast_type="double"), "does not match cast_type 'double'"),
        (tag_filter("27.04.2025", cast_type="timestamp"), "not an ISO 8601 timestamp"),
        (tag_filter("x", cast_type="text"), "cast_type"),
        (tag_filter("x", comparator="="), "comparator"),
        (metric_filter(1.5, value_type="int"), "does not match value_type 'int'"),
        (metric_filter([1]), "text or a number"),
        (engine(data_type="CSV"), "data_type"),
        (engine(data_type="RAW", raw_encoder="ZIP"), "raw_encoder"),
        (engine(drop_implausible_data=True), 'needs data_type "RAW"'),
        (engine(max_channels_per_batch=0), "max_channels_per_batch"),
        (engine(max_containers_per_batch=True), "takes a number"),
        (tag_filter("x", tag_name=""), "tag_name"),
        (engine(max_containers_per_batch=0), "max_containers_per_batch"),
        (engine(batch_size=5, max_channels_per_batch=5), "Set only the latter"),
        (
            engine(data_type="RAW", solver_config={"channels": {"filters": {"Is_Plausible": "true"}}}),
            "drop_implausible",
        ),
        (reading(container_time_unit="ms"), "needs channel_time_unit"),
        (reading(channel_time_unit="min"), "channel_time_unit"),
        (reading(channel_mapping={"join_keys": []}), "join_keys"),
        ({"calculated_channels": {"kpis": ["std"]}}, "'std'. Valid: 'duration', 'min', 'max', 'mean'"),
        ({"full_recalculation": {"events": "overspeed"}}, "full_recalculation.events"),
        ({"measurement_dimensions": []}, "measurement_dimensions"),
        ({"measurement_dimensions": ["config_hash"]}, "Gold has its own 'config_hash'"),
    ],
)
def test_a_bad_config_names_its_fault(sections, message):
    with pytest.raises(ValidationError, match=message):
        load(**sections)


@pytest.mark.parametrize("part", ["..", "a/b", "a\\b", "a'b", "a`b", "a;b", "a b", "", "a.b", "a\n", "~"])
def test_a_name_cannot_be_a_path_or_a_query(part):
    sinks = [{"unity_sink": QUICK["unity_sink"] | {key: part}} for key in QUICK["unity_sink"]]
    for sections in [*sinks, {"source": SOURCE | {"channels_uri": f"fleet.{part}.channels"}}]:
        with pytest.raises(ValidationError, match="only letters, digits"):
            load(**sections)


def test_filter_values_are_converted():
    def value(*arguments, **more):
        return load(**metric_filter(*arguments, **more)).container_filters.metric_filters[0][0].value

    assert value("2025-04-27T07:20:54+02:00", value_type="timestamp") == datetime(2025, 4, 27, 5, 20, 54, tzinfo=UTC)
    assert value("2025-04-27", value_type="timestamp") == datetime(2025, 4, 27, tzinfo=UTC)
    assert repr(value(5, value_type="double")) == "5.0"


@pytest.mark.parametrize("cap", [100, 100.0, "100"])
def test_a_number_as_a_job_parameter_gives_it(cap):
    assert QueryEngine(max_containers_per_batch=cap).max_containers_per_batch == 100


def test_old_names_warn_and_work():
    with pytest.warns(DeprecationWarning, match="max_channels_per_batch"):
        assert QueryEngine(batch_size=7).max_channels_per_batch == 7
    for name in ("DeltaSolver", "KeyValueStoreSolver"):
        with pytest.warns(ImpulseWarning, match="deprecated"):
            assert type(Report("r", config={"source": SOURCE} | engine(solver=name)).solver) is DefaultSolver


def test_a_script_shows_that_warning():
    script = "import impulse; impulse.QueryEngine(batch_size=7)"
    assert (
        "batch_size is deprecated"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


def test_a_config_survives_a_round_trip():
    config = load(**EVERY_SECTION)
    assert ImpulseConfig.model_validate_json(config.model_dump_json()) == config == load(**config.model_dump())


def test_solver_config(tmp_path):
    settings = RENAMED_AND_FILTERED["query_engine"]["solver_config"]
    (path := tmp_path / "solver.json").write_text(json.dumps(settings))
    config = SolverConfig.from_json(str(path))
    assert config == SolverConfig.from_dict(settings)
    assert config.channels.filters == {"source": "live"}
    assert (config.tag_key_col, config.alias_priority_col, config.tstart_col) == ("key", "priority", "tstart")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    config = QUICK | tag_filter("Größe °C")
    text = json.dumps({"$schema": "impulse-config.schema.json"} | config, indent="\t", ensure_ascii=False)
    (path := tmp_path / "config.json").write_text(text + "\n", encoding, newline="\r\n")
    assert Report.load_config_from_file(path) == Report.load_config_from_dict(config)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"source": {},\n}', "not valid JSON.*line 2"),
        (b'{"source": {}, "source": {}}', "'source' stands 2 times"),
        ('{"source": "Größe"}'.encode("cp1252"), "Save it as UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
        (b"", "not valid JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read(tmp_path, content, message):
    (path := tmp_path / "config.json").write_bytes(content)
    with pytest.raises(DefinitionError, match=rf"config\.json.*{message}"):
        ImpulseConfig.from_json(path)
