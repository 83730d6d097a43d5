"""The built-in MeasurementDB, and custom ones."""

import polars as pl
import pytest
from pydantic import ValidationError

import examples.custom_db
from impulse import (
    DataError,
    ImpulseConfig,
    ImpulseWarning,
    MeasurementDB,
    MeasurementDBConfig,
    QueryEngine,
    Report,
    register_measurement_db,
    resolve_measurement_db,
)
from tests.query.drives import CHANNELS, FACTS, SAMPLES, TABLES, define, facts, facts_of
from tests.query.support import as_tags, in_memory, maxima, store, table
from tests.support.fleet import eager

TOP_RPM = {1: 3000, 2: 2500, 3: None, 4: 3500}
SESSIONS = {"measurement_db": "MyMeasurementDB", "measurement_db_config": {"session_table": "fleet.silver.sessions"}}


class MyDBConfig(MeasurementDBConfig):
    def __init__(self, *, session_table: str, **base_kwargs):
        super().__init__(**base_kwargs)
        self.session_table = session_table

    def configured_table_uris(self):
        return [*super().configured_table_uris(), self.session_table]


@register_measurement_db("MyMeasurementDB", MyDBConfig)
class MyMeasurementDB(MeasurementDB):
    def container_metrics(self, spark):
        raw = super().container_metrics(spark)
        return raw.join(self._read_table(spark, self.config.session_table), on="container_id")


def top_rpm(query):
    return maxima(query, query.channel(channel_name="rpm"))


def report_with(fleet, cls, **sections):
    register_measurement_db("Trial", MeasurementDBConfig)(cls)
    return fleet.report(query_engine={"measurement_db": "Trial", **sections.pop("query_engine", {})}, **sections)


def test_the_example(tmp_path, capsys):
    examples.custom_db.main(tmp_path)
    assert capsys.readouterr().out == "session 1: 20 s at 0.0-2000.0 rpm\nsession 1: 40 s at 2000.0-4000.0 rpm\n"


def test_tables_by_path(embedded_fleet):
    store(embedded_fleet, TABLES)
    paths = [str(embedded_fleet.path(name)) for name in TABLES]
    config = MeasurementDBConfig(None, paths[0], None, *paths[1:])
    db = MeasurementDB(config, ws := object())
    assert (config.configured_table_uris(), config.pinned_versions, config.debug_tables) == (paths, {}, None)
    assert (db.ws, db.channel_uri(), db.has_poi_channels()) == (ws, paths[2], False)
    assert db.query is not db.query
    assert top_rpm(db.query) == TOP_RPM
    assert config.pinned_versions == {}
    assert db.channel_metrics(None).collect().equals(CHANNELS)
    with pytest.raises(ValueError, match="container_tags_table is not set"):
        db.container_tags(None)


def test_tables_by_name_in_the_warehouse(embedded_fleet, monkeypatch):
    store(
        embedded_fleet, TABLES | as_tags(CHANNELS) | {"container_tags": table("container_id key value", (1, "a", "b"))}
    )
    monkeypatch.chdir(embedded_fleet.warehouse.parent)
    monkeypatch.delenv("IMPULSE_WAREHOUSE", raising=False)

    def found(**where):
        return top_rpm(MeasurementDB(MeasurementDBConfig.for_unity_catalog("fleet", "silver", **where)).query)

    assert found() == TOP_RPM
    monkeypatch.setenv("IMPULSE_WAREHOUSE", "elsewhere")
    assert found(warehouse=embedded_fleet.warehouse) == TOP_RPM
    with pytest.raises(DataError, match="elsewhere"):
        found()
    assert MeasurementDBConfig.for_unity_catalog("c").channel_tags_table == "c.core.channel_tags"


@pytest.mark.parametrize("convert", [pl.DataFrame.lazy, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_frames_in_memory(convert):
    query = in_memory({name: convert(rows) for name, rows in TABLES.items()})
    query.db.pin_versions(None)
    assert (top_rpm(query), query.db.config.pinned_versions) == (TOP_RPM, {})


def test_pins_hold_until_the_next_ones(embedded_fleet):
    report = define(store(embedded_fleet, TABLES).report())
    report.db.pin_versions()
    embedded_fleet.write("channels", SAMPLES.with_columns(value=1.0))
    assert report.db.config.pinned_versions == {f"fleet.silver.{name}": 0 for name in TABLES}
    assert top_rpm(report.db.query) == TOP_RPM
    report.db.pin_versions()
    assert top_rpm(report.db.query) == {1: 1, 2: 1, 3: None, 4: 1}


def test_a_table_that_cannot_be_pinned_is_a_warning(embedded_fleet):
    db = store(embedded_fleet, TABLES).report(query_engine=SESSIONS).db
    with pytest.warns(ImpulseWarning, match="Cannot pin fleet.silver.sessions"):
        db.pin_versions(None)
    assert len(db.config.pinned_versions) == 3


@pytest.mark.parametrize("custom", [False, True])
def test_a_write_in_mid_run_does_not_change_that_run(fleet, custom, monkeypatch):
    store(fleet, TABLES | {"sessions": pl.DataFrame({"container_id": [1, 2, 3, 4]})})
    report = define(fleet.report(query_engine=SESSIONS if custom else {}))
    pin = MeasurementDB.pin_versions

    def pin_and_be_overtaken(db, spark):
        pin(db, spark)
        fleet.write("channels", SAMPLES.with_columns(value=1.0))
        fleet.write("channel_metrics", CHANNELS.with_columns(pl.col("channel_name").reverse()))
        fleet.write("container_metrics", TABLES["container_metrics"].head(2))
        fleet.write("sessions", {"container_id": [1]})

    monkeypatch.setattr(MeasurementDB, "pin_versions", pin_and_be_overtaken)
    assert facts(report) == FACTS


def test_incremental_runs_see_the_reshaped_table(embedded_fleet):
    store(embedded_fleet, TABLES | {"sessions": pl.DataFrame({"container_id": [1, 2]})})
    sections = {"query_engine": SESSIONS, "incremental": {"enabled": True, "silver_last_modified_column": "start_ts"}}
    assert facts(define(embedded_fleet.report(sink=True, **sections))) == facts_of(1, 2)
    embedded_fleet.write("sessions", {"container_id": [2, 4]})
    report = define(embedded_fleet.report(sink=True, **sections))
    with pytest.warns(ImpulseWarning, match="Last-modified"):
        assert facts(report) == facts_of(2, 4)
    assert list(report.summary.containers) == ["4"]


def test_an_overrides_result_is_renamed_filtered_and_checked(embedded_fleet):
    class Doubled(MeasurementDB):
        def channels(self, spark):
            rows = eager(super().channels(spark)).rename({"value": "v"})
            return pl.concat([rows.with_columns(copy=1), rows.with_columns(pl.col("v") * 2, copy=2)]).to_pandas()

    store(embedded_fleet, TABLES)
    with pytest.raises(DataError, match="lacks the column 'value'"):
        top_rpm(report_with(embedded_fleet, Doubled).query)
    reading = {"solver_config": {"channels": {"column_name_mapping": {"v": "value"}, "filters": {"copy": "2"}}}}
    assert top_rpm(report_with(embedded_fleet, Doubled, query_engine=reading).query)[1] == 6000


def test_optional_tables_are_used_only_if_set(embedded_fleet):
    class Optional(MeasurementDB):
        def channel_tags(self, spark):
            raise AssertionError("It is not in source.")

        def has_poi_channels(self):
            return True

        def poi_channels(self, spark):
            return super().channels(spark).rename({"tstart": "timestamp", "value": "value_double"})

    query = report_with(store(embedded_fleet, TABLES), Optional).query
    assert maxima(query, query.poi_channel(channel_name="rpm")) == TOP_RPM


def test_mistakes_in_a_subclass(embedded_fleet):
    class Forgetful(MeasurementDB):
        def channels(self, spark):
            super().channels(spark)

    class Headless(MeasurementDB):
        def __init__(self, config, ws):
            self.config = config

    store(embedded_fleet, TABLES)
    with pytest.raises(TypeError, match="forget to return"):
        top_rpm(report_with(embedded_fleet, Forgetful).query)
    with pytest.raises(TypeError, match=r"Headless.__init__ must call super"):
        report_with(embedded_fleet, Headless)


def test_an_extra_table_cannot_leave_the_warehouse(embedded_fleet):
    engine = SESSIONS | {"measurement_db_config": {"session_table": "../../fleet/silver/container_metrics"}}
    with pytest.raises(ValueError, match=r"not of the form catalog\.schema\.table"):
        store(embedded_fleet, TABLES).report(query_engine=engine).run()


def test_the_registry():
    first, second = type("First", (MeasurementDB,), {}), type("Second", (MeasurementDB,), {})
    assert register_measurement_db("Twice", MeasurementDBConfig)(first) is first
    register_measurement_db("Twice", MyDBConfig)(second)
    found = resolve_measurement_db("Twice")
    assert (found.impl_cls, found.config_cls) == (second, MyDBConfig)
    with pytest.raises(KeyError, match=r"'MeasurementDB'.*'Twice'"):
        resolve_measurement_db("os.system")
    for config_cls, cls in [(dict, first), (MyDBConfig, dict)]:
        with pytest.raises(TypeError, match="subclass"):
            register_measurement_db("Wrong", config_cls)(cls)


SOURCE = dict.fromkeys(["container_metrics_table", "channel_metrics_table", "channels_uri"], "a.b.c")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Unknown", None, "Registered: .*'MyMeasurementDB'"),
        ("MyMeasurementDB", None, "missing 1 required .*'session_table'"),
        ("MyMeasurementDB", {"sesion_table": "a.b.c"}, "Unknown key 'sesion_table'. Did you mean 'session_table'"),
        ("MeasurementDB", {"session_table": "a.b.c"}, "Unknown key 'session_table'"),
        ("MeasurementDB", {"channels_uri": "a.b.d"}, "'channels_uri' is in both"),
    ],
)
def test_settings_are_checked_when_the_config_is_loaded(name, settings, message):
    engine = {"measurement_db": name, "measurement_db_config": settings}
    with pytest.raises(ValidationError, match=message):
        ImpulseConfig.model_validate({"source": SOURCE, "query_engine": engine})


def test_settings_are_merged_with_the_source():
    config = ImpulseConfig(source=SOURCE, query_engine=QueryEngine(**SESSIONS))
    db = Report("r", None, ws := object(), config).get_db()
    assert (type(db), db.ws, db.config.channels_uri) == (MyMeasurementDB, ws, "a.b.c")
    assert (db.config.session_table, db.config.table_locations) == ("fleet.silver.sessions", "unity_catalog")
