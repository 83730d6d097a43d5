"""However the same drives are stored, they give the same facts."""

import mmap

import numpy as np
import polars as pl
import pytest
from deltalake import DeltaTable

import examples.custom_db
from impulse import HistogramDuration, Page
from tests.query.drives import CHANNELS, FACTS, READINGS, SAMPLES, TABLES, define, facts, with_double_speed
from tests.query.support import KEY, as_tags, constants, in_memory, maxima, query_of, solved, store, table
from tests.support.delta_by_hand import write_with_column_mapping
from tests.support.fleet import Fleet

RAW = {"data_type": "RAW"}
ODD_NAMES = {"container_id": "Drive.Id", "channel_id": "signal-no", "tstart": "from`s", "tend": "2", "value": "Wért"}


def rle():
    return TABLES, {}


def raw_and_eav():
    return TABLES | as_tags(CHANNELS) | {"channels": READINGS.reverse()}, {"query_engine": RAW}


def renamed():
    tables = TABLES | {"channel_metrics": CHANNELS.with_columns(pl.lit("x").alias("ecu.name"))}
    tables = {name: rows.rename(ODD_NAMES, strict=False) for name, rows in tables.items()}
    settings = {name: {"column_name_mapping": {v: k for k, v in ODD_NAMES.items()}} for name in tables}
    settings["channel_metrics"]["filters"] = {"ECU.name": "x"}
    return tables, {"query_engine": {"solver_config": settings}}


def capitals_and_small_ids():
    widths = [pl.Int64, pl.Int8, pl.Int16]
    tables = {name: rows.with_columns(pl.col("^.*_id$").cast(widths.pop())) for name, rows in TABLES.items()}
    return {name: rows.rename(str.upper) for name, rows in tables.items()}, {}


def string_ids():
    hostile = pl.lit("it's \"../%\\ ") + pl.col("^.*_id$").cast(str)
    return {name: rows.with_columns(hostile.name.keep()) for name, rows in TABLES.items()}, {}


def custom_db():
    wide = READINGS.join(CHANNELS, on=KEY).pivot("channel_name", index=["container_id", "timestamp"], values="value")
    tables = {
        "readings": wide.rename({"container_id": "session_id", "timestamp": "time"}),
        "sessions": pl.DataFrame({"session_id": [1, 2, 3, 4, 5]}),
    }
    settings = {"session_table": "fleet.silver.sessions", "signals": ["rpm", "speed"]}
    return tables, {
        "source": dict.fromkeys(examples.custom_db.CONFIG["source"], "fleet.silver.readings"),
        "query_engine": RAW | {"measurement_db": "BenchDB", "measurement_db_config": settings},
    }


LAYOUTS = [rle, raw_and_eav, renamed, capitals_and_small_ids, string_ids, custom_db]


def last_digit(container):
    return int(str(container)[-1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_and_batch_size_gives_the_same_facts(fleet, layout):
    tables, sections = layout()
    store(fleet, tables)
    for channels, containers in [(500, None), (1, 1), (2, 3)] if fleet.spark is None else [(500, 3)]:
        caps = {"max_channels_per_batch": channels, "max_containers_per_batch": containers}
        report = fleet.report(**sections | {"query_engine": sections.get("query_engine", {}) | caps})
        assert facts(define(report), last_digit) == FACTS
        stored = tables.get("container_metrics", tables.get("sessions"))
        assert report.table("histogram_fact")["container_id"].dtype == stored.dtypes[0]


@pytest.mark.parametrize("name", ["the value", "*", "^t.*$"])
def test_column_names_with_blanks_or_like_patterns(embedded_fleet, name):
    channels = CHANNELS.rename({"channel_name": "Signal Name"})
    store(embedded_fleet, TABLES | {"channel_metrics": channels, "channels": SAMPLES.rename({"value": name})})
    query = query_of(embedded_fleet, channels={"column_name_mapping": {name.upper(): "value"}})
    assert maxima(query, query.channel(**{"signal name": "rpm"})) == {1: 3000, 2: 2500, 3: None, 4: 3500}


def rpm_maxima(fleet):
    query = query_of(fleet)
    return maxima(query, query.channel(channel_name="rpm"))


@pytest.mark.parametrize("layout", [["container_id"], ["channel_id", "container_id"], None])
def test_partitioned_or_shuffled(embedded_fleet, layout):
    store(embedded_fleet, {name: rows for name, rows in TABLES.items() if name != "channels"})
    for part in SAMPLES.sample(fraction=1, shuffle=True, seed=1).iter_slices(7):
        embedded_fleet.write("channels", part, "append", partition_by=layout)
    assert facts(define(embedded_fleet.report())) == FACTS


def test_column_mapping(fleet):
    for name, rows in TABLES.items():
        write_with_column_mapping(fleet.path(name), rows)
    assert rpm_maxima(fleet) == {1: 3000, 2: 2500, 3: None, 4: 3500}


def test_rows_that_are_too_mixed_to_read_by_file_and_too_many_to_hold(embedded_fleet, monkeypatch):
    spills, open_map = [], mmap.mmap
    monkeypatch.setattr(mmap, "mmap", lambda *args, **kwargs: spills.append(1) or open_map(*args, **kwargs))
    containers, length = 40, 140_000
    store(embedded_fleet, constants("name", *((at, 1, 0, "v") for at in range(containers))))
    DeltaTable(embedded_fleet.path("channels")).delete()
    for part in np.array_split(np.random.default_rng(1).permutation(containers * length), 4):
        container, time = np.divmod(part, length)
        columns = {"container_id": container, "channel_id": 1, "tstart": time, "tend": time + 1}
        embedded_fleet.write("channels", pl.DataFrame(columns | {"value": 1.0 * container + time % 2}), "append")
    query = query_of(embedded_fleet)
    signal = query.channel(name="v")
    found = solved(query, signal.mean(), signal.rising_edges().apply(len))
    assert found == {container: (container + 0.5, length / 2) for container in range(containers)}
    assert spills


def test_calculated_channels_are_a_second_reports_source(embedded_fleet):
    emit = {"emit_channel_metrics": True, "attribute_columns": ["unit"]}
    with_double_speed(store(embedded_fleet, TABLES).report(sink=True, calculated_channels=emit)).run()
    source = {
        "container_metrics_table": "fleet.gold.r_measurement_dimension",
        "channel_metrics_table": "fleet.gold.r_calculated_channel_metrics",
        "channels_uri": "fleet.gold.r_calculated_channel_fact",
    }
    second = embedded_fleet.report("second", sink=True, prefix="second", source=source)
    second.add_page(page := Page(1))
    page.add_aggregation(HistogramDuration("h", second.query.channel(channel_name="double", unit="u"), [0, 50, 200]))
    second.run()
    rows = embedded_fleet.gold("histogram_fact", "second").sort("container_id", "bin_id")
    assert rows["hist_value"].to_list() == [3, 6, 0, 0, 4, 0, 5, 2]


@pytest.mark.parametrize("kind", [pl.UInt8, pl.UInt64, pl.Categorical])
def test_id_types_that_delta_lacks(kind):
    ids = pl.col("^.*_id$").cast(str).cast(kind)
    query = in_memory({name: rows.with_columns(ids) for name, rows in TABLES.items()})
    found = maxima(query, query.channel(channel_name="rpm"))
    assert {int(container): top for container, top in found.items()} == {1: 3000, 2: 2500, 3: None, 4: 3500}


@pytest.mark.parametrize("narrow", ["channels", "channel_metrics"])
@pytest.mark.parametrize("stored", [True, False])
def test_ids_beyond_the_width_that_another_table_has(embedded_fleet, narrow, stored):
    tables = constants("name", (1, 1, 5, "v"), (300, 300, 6, "v"))
    tables[narrow] = tables[narrow].head(1).cast(dict.fromkeys(KEY, pl.Int8))
    query = query_of(store(embedded_fleet, tables)) if stored else in_memory(tables)
    assert maxima(query, query.channel(name="v")) == {1: 5, 300: None}


def test_columns_of_nulls_and_of_nested_values():
    extra = {"unit": None, "data_key": None, "sizes": [1, 2], "labels": pl.struct(a=pl.lit(1))}
    tables = {name: pl.concat([rows, rows]).with_columns(**extra) for name, rows in TABLES.items()}
    mapping = table("channel_alias source_channel data_key priority", ("n", "rpm", None, None))
    query = in_memory(tables | {"channel_mapping": mapping, "channels": SAMPLES.with_columns(value=None)})
    rpm = query.channel(channel_name="rpm")
    chain = query.channel(unit="x").with_alias(query.channel(sizes=1), query.channel_with_alias(channel_alias="n"), rpm)
    assert solved(query, chain.nan_ratio()) == {1: 1, 2: 1, 3: None, 4: 1}
    assert solved(query.where(query.metric("unit") != "x"), rpm.max()) == {}


def test_an_empty_population(fleet):
    nobody = {"metric_filters": [[{"column_name": "start_ts", "comparator": "<", "value": 0}]]}
    report = store(fleet, TABLES | as_tags(CHANNELS)).report(container_filters=nobody)
    assert facts(define(report)) == {name: [] for name in FACTS}


@pytest.mark.parametrize("eav", [False, True])
def test_a_report_without_selectors(embedded_fleet, eav):
    report = store(embedded_fleet, TABLES | (as_tags(CHANNELS) if eav else {})).report()
    report.run()
    assert sorted(report.table("measurement_dimension")["container_id"]) == [1, 2, 3, 4]


@pytest.mark.parametrize("eav", [False, True])
def test_two_thousand_selectors_in_one_sum(eav):
    tables = constants("name", *((1, at, at, f"cell {at}") for at in range(2000)))
    query = in_memory(tables | (as_tags(tables["channel_metrics"]) if eav else {}))
    assert maxima(query, sum(query.channel(name=f"cell {at}") for at in range(2000))) == {1: 1999 * 1000}


def test_twenty_thousand_containers(tmp_path):
    tables = constants("name", *((at, at % 7, at, "v") for at in range(20_000)))
    tags = tables["container_metrics"].select("container_id", key=pl.lit("n"), value=pl.col("container_id").cast(str))
    query = query_of(store(Fleet(tmp_path), tables | as_tags(tables["channel_metrics"]) | {"container_tags": tags}))
    found = maxima(query.where(query.tag("n") >= 10), query.channel(name="v"))
    assert found == {at: at for at in range(10, 20_000)}


def test_names_and_literals_are_data(fleet):
    texts = ["x' OR '1'='1", '" OR ""="', "\\", "%", "../..", "${spark.app.name}", "^.*$", "a`b"]
    tables = constants("name", *((at, 1, at, text) for at, text in enumerate(texts)))
    containers = pl.DataFrame({"container_id": range(len(texts)), "project_id": texts[0], "owner": texts})
    tags = containers.select("container_id", key=pl.lit(texts[1]), value="owner")
    channels = tables["channels"].with_columns(source=pl.lit(texts[0]))
    channels = channels.vstack(channels.with_columns(value=-1.0, source=pl.lit("x")))
    store(fleet, tables | {"container_metrics": containers, "container_tags": tags, "channels": channels})
    query = query_of(fleet, project_id=texts[0], channels={"filters": {"source": texts[0]}})
    query.where(query.tag(texts[1]) != texts[3], query.metric("owner") != texts[2])
    result = query.select(*(query.channel(name=text).max().alias(text) for text in texts)).toPandas()
    assert list(result.columns) == ["container_id", *texts]
    found = result.set_index("container_id").stack().dropna().to_dict()
    assert found == {(at, texts[at]): at for at in (0, 1, 4, 5, 6, 7)}
