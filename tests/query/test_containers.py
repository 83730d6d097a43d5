"""Choosing containers by tags, metrics and scopes."""

import operator
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce

import polars as pl
import pytest

from impulse import DataError, DefinitionError, ImpulseWarning, MetricSelector, TagSelector
from tests.query.support import constants, in_memory, population, query_of, solved, solver, store, table
from tests.support.fleet import Fleet

tag, metric = TagSelector, MetricSelector
NOON = datetime(2025, 4, 27, 12, tzinfo=UTC)
TABLES = constants("name", (1, 1, 0, "v")) | {
    "container_metrics": pl.DataFrame(
        {
            "container_id": [1, 2, 3, 4],
            "project_id": ["p", "p", "q", "p"],
            "km": [5, 20, 20, None],
            "limit_km": [9.5, 9.5, float("nan"), 1.0],
            "start_dt": [NOON - timedelta(hours=1), NOON, NOON + timedelta(hours=1), None],
            "local_dt": [datetime(2025, 4, 27, 12, 0, second, 250) for second in range(4)],
            "day": [date(2025, 4, day) for day in (26, 27, 28, 29)],
            "valid": [True, False, True, None],
            "ratio": pl.Series([0.1, 0.2, 0.3, None], dtype=pl.Float32),
            "price": [Decimal("1.10"), Decimal("2.20"), Decimal("3.30"), None],
            "start_ns": [2**60, 2**60 + 1, 2**60 + 2, None],
        }
    ),
    "container_tags": table(
        "container_id key value parent_id project_id",
        (1, "make", "Seat", "a", "p"),
        (1, "size", "9", "a", "p"),
        (1, "since", "2025-04-27T13:00:00+02:00", "b", "p"),
        (1, "ok", "TRUE", "b", "p"),
        (2, "make", "Audi", "b", "p"),
        (2, "size", " 10 ", "b", "p"),
        (2, "since", "2025-04-27 12:00:00", "b", "p"),
        (2, "ok", "false", "b", "p"),
        (2, "load", "1.5", "b", "p"),
        (3, "make", None, "a", "q"),
        (99, "size", "not listed, so never read", "a", "p"),
    ),
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return store(Fleet(tmp_path_factory.mktemp("warehouse")), TABLES)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (None, [1, 2, 3, 4]),
        (tag("make") == "Seat", [1]),
        (tag("make") == "seat", []),
        (tag("make") != "Seat", [2]),
        ((tag("load") == "x") | (tag("make") == "Seat"), [1]),
        ((tag("make") == "Seat") & (tag("size") == "10"), []),
        (tag("size") > "10", [1]),
        (tag("size", "int") > 9, [2]),
        (tag("size", "long") <= "9", [1]),
        (tag("size") >= 10, [2]),
        (tag("size") < 9.5, [1]),
        (tag("size", "int") < 9.5, [1]),
        (tag("size") < 10**30, [1, 2]),
        (tag("load", "float") == 1.5, [2]),
        (tag("load") == Decimal("1.5"), [2]),
        (tag("size", "double") > tag("load"), [2]),
        (tag("ok", "boolean") == True, [1]),  # noqa: E712
        (tag("ok") == False, [2]),  # noqa: E712
        (tag("since", "timestamp") < "2025-04-27T12:00:00Z", [1]),
        (tag("since") == NOON.astimezone(timezone(timedelta(hours=-5))), [2]),
        (tag("since", "date") == date(2025, 4, 27), [1, 2]),
        (tag("make") != None, []),  # noqa: E711
        (metric("km") == 20, [2, 3]),
        (metric("KM") != 20, [1]),
        (metric("km") < "6", [1]),
        (metric("km") > 5.5, [2, 3]),
        (metric("km") > metric("limit_km"), [2]),
        (metric("limit_km") > 2, [1, 2]),
        (metric("start_dt") >= "2025-04-27T12:00:00.000Z", [2, 3]),
        (metric("start_dt") < datetime(2025, 4, 27, 12), [1]),
        (metric("local_dt") > "2025-04-27 12:00:02", [3, 4]),
        (metric("day") > "2025-04-27", [3, 4]),
        (metric("valid") == "true", [1, 3]),
        (metric("ratio") == 0.1, [1]),
        (metric("ratio") <= "0.2", [1, 2]),
        (metric("price") == 2.2, [2]),
        (metric("price") > "2.195", [2, 3]),
        (metric("start_ns") == 2**60 + 1, [2]),
        (metric("start_ns") > float(2**60), [2, 3]),
        ((metric("km") == 5) | (metric("project_id") == "q"), [1, 3]),
    ],
    ids=str,
)
def test_condition(condition, expected):
    assert population(in_memory(TABLES), condition) == expected


def test_a_tag_that_no_container_has_is_a_warning():
    with pytest.warns(ImpulseWarning, match=r"No container has the tag 'MAKE'.*Did you mean 'make'"):
        assert population(in_memory(TABLES), tag("MAKE") == "Seat") == []


def test_a_container_must_pass_every_filter(stored):
    assert population(query_of(stored).where(tag("size") > 0).filter(tag("make") == "Audi")) == [2]
    assert population(query_of(stored).havingTag(make="Seat", ok=False)) == []
    assert population(query_of(stored), tag("size") > 0, metric("km") < 9) == [1]


def test_config_filters_are_an_or_of_ands(module_fleet):
    def by_tag(name, comparator, value, cast="string"):
        return {"tag_name": name, "comparator": comparator, "value": value, "cast_type": cast}

    def by_metric(name, comparator, value, kind=None):
        return {"column_name": name, "comparator": comparator, "value": value, "value_type": kind}

    store(module_fleet, TABLES)
    tags = [[by_tag("make", "!=", "x"), by_tag("size", ">", 9, "int")], [], [by_tag("size", "<", 9.5, "double")]]
    metrics = [[by_metric("start_dt", ">=", "2025-04-27T12:00:00.000Z", "timestamp"), by_metric("valid", "==", False)]]
    metrics += [[by_metric("km", "==", 20, "int"), by_metric("project_id", "==", "q", "string")]]
    for filters, expected in [
        ({"tag_filters": tags}, [1, 2]),
        ({"tag_filters": [[]], "metric_filters": metrics}, [2, 3]),
        ({"tag_filters": tags, "metric_filters": metrics}, [2]),
    ]:
        assert population(module_fleet.report(container_filters=filters).query) == expected


def test_a_reports_filters_are_not_on_the_dbs_query(stored):
    filters = {"metric_filters": [[{"column_name": "km", "comparator": "==", "value": 5}]]}
    assert population(stored.report(container_filters=filters).db.query) == [1, 2, 3, 4]


def test_long_and_deep_conditions():
    chosen = reduce(operator.or_, (tag("size", "int") == size for size in range(10, 2010)))
    nested = reduce(lambda inner, at: (inner & (metric("km") > 0)) | (metric("km") < -at), range(600), metric("km") < 9)
    assert population(in_memory(TABLES), chosen) == [2]
    assert population(in_memory(TABLES), nested) == [1]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (tag("load", "int") == 1, "'load'.*'1.5' is not a valid int"),
        (tag("make") > 3, "'Seat' is not a valid int"),
        (metric("km") == "1_0", "'1_0' is not a valid int"),
        (metric("start_dt") > "yesterday", "'yesterday' is not a valid timestamp"),
        (metric("start_dt") > 5, "Cannot compare 'start_dt'"),
        (metric("kms") > 5, "no column 'kms'.*Did you mean 'km'"),
    ],
)
def test_condition_that_cannot_be_tested(condition, message):
    with pytest.raises(DataError, match=message):
        population(in_memory(TABLES), condition)


def test_tags_need_their_table(embedded_fleet):
    store(embedded_fleet, constants("name", (1, 1, 0, "v")))
    with pytest.raises(DefinitionError, match="container_tags_table"):
        population(query_of(embedded_fleet), tag("make") == "Seat")
    with pytest.raises(DefinitionError, match="container_tags_table"):
        embedded_fleet.report(container_filters={"tag_filters": [[{"tag_name": "a", "comparator": "==", "value": ""}]]})


def test_where_takes_only_container_conditions():
    query = in_memory(TABLES)
    for wrong in (query.channel(name="v") > 1, "make = 'Seat'", tag("make"), True):
        with pytest.raises(TypeError, match="where"):
            query.where(wrong)
    with pytest.raises(TypeError):
        (tag("make") == "Seat") & (metric("km") > 1)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"project_id": "p"}, [1, 2]),  # It narrows the tag table too, so 4, which has no tags, goes.
        ({"container_tags": {"filters": {"parent_id": "a"}}}, [1, 3]),
        ({"container_metrics": {"filters": {"km": "20", "VALID": "true"}}}, [3]),
        ({"container_metrics": {"column_name_mapping": {"km": "far"}, "filters": {"far": 5}}}, [1]),
    ],
)
def test_scope(stored, settings, expected):
    assert population(query_of(stored, **settings)) == expected


def test_filter_literals_take_the_columns_type(module_fleet):
    store(module_fleet, TABLES)
    filters = {"start_dt": "2025-04-27T14:00:00+02:00", "local_dt": "2025-04-27 12:00:01.00025", "day": "2025-04-27"}
    filters |= {"valid": "false", "ratio": "0.2", "price": "2.2", "start_ns": str(2**60 + 1)}
    assert population(query_of(module_fleet, project_id="p", container_metrics={"filters": filters})) == [2]


def test_a_filter_on_times_in_another_zone():
    local = TABLES["container_metrics"].with_columns(pl.col("start_dt").dt.convert_time_zone("Europe/Berlin"))
    at_noon = solver(container_metrics={"filters": {"start_dt": "2025-04-27T12:00:00Z"}})
    assert population(in_memory(TABLES | {"container_metrics": local}), solver=at_noon) == [2]


def test_project_id_scopes_only_the_tables_that_have_it():
    tables = TABLES | {"container_tags": TABLES["container_tags"].drop("project_id")}
    assert population(in_memory(tables), solver=solver(project_id="p")) == [1, 2, 4]
    tables["container_metrics"] = TABLES["container_metrics"].drop("project_id")
    with pytest.raises(DataError, match="project_id is set, but none"):
        population(in_memory(tables), solver=solver(project_id="p"))


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"filters": {"valid": "maybe"}}, "'maybe' is not a valid boolean"),
        ({"filters": {"vallid": "true"}}, "no column 'vallid'.*'valid'"),
        ({"column_name_mapping": {"km": "Ratio"}}, "cannot rename 'km' to 'Ratio'"),
        ({"column_name_mapping": {"km": "far"}, "filters": {"km": "5"}}, "no column 'km'"),
    ],
)
def test_section_that_does_not_fit(stored, section, message):
    with pytest.raises(DataError, match=rf"container_metrics \(fleet.silver.container_metrics\).*{message}"):
        population(query_of(stored, container_metrics=section))


def test_renames_apply_in_order_and_skip_absent_columns(stored):
    swap = {"absent": "km", "km": "spare", "limit_km": "km", "spare": "limit_km"}
    assert population(query_of(stored, container_metrics={"column_name_mapping": swap}), metric("km") == 1) == [4]


def test_given_containers_stand_in_for_the_table(stored):
    given = table("id km", (2, 1), (7, 1), (1, 2))
    query = query_of(stored, container_metrics={"column_name_mapping": {"id": "container_id"}, "filters": {"km": "1"}})
    assert population(query, pre_filtered_containers_df=given) == [2, 7]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [("container_metrics", {"km": 6}, "container_id 1: km is"), ("container_tags", {"value": "VW"}, "key 'make'")],
)
def test_repeated_rows_count_once_and_different_ones_are_refused(name, change, message):
    rows = TABLES[name]
    assert population(in_memory(TABLES | {name: pl.concat([rows, rows])}), tag("make") == "Seat") == [1]
    other = rows.head(1).with_columns(**{column: pl.lit(value) for column, value in change.items()})
    clashing = TABLES | {name: pl.concat([rows, other], how="vertical_relaxed")}
    with pytest.raises(DataError, match=message):
        population(in_memory(clashing), tag("make") == "Seat")
    assert population(in_memory(clashing), tag("size") == 10) == [2]  # That query does not use those rows.


def test_functions_get_tags_and_metrics_from_the_scoped_tables(stored):
    def figure(series, container_tags, container_metrics):
        return len(container_tags["size"] or "") + 100 * (container_metrics["km"] or 0)

    query = query_of(stored, container_tags={"filters": {"parent_id": "b"}})
    signal = query.channel(name="v")
    assert solved(query, signal.apply(figure, ["size"], ["km"])) == {1: 500, 2: 2004}
    with pytest.raises(ValueError, match="no column 'mass'"):
        solved(query, signal.apply(lambda series, container_metrics: 0, container_metrics=["mass"]))
    without_tags = in_memory(constants("name", (1, 1, 0, "v")))
    with pytest.raises(ValueError, match="container_tags_table"):
        solved(without_tags, signal.apply(lambda series, container_tags: 0, ["size"]))


@pytest.mark.parametrize(
    ("units", "configured", "outcome"),
    [
        (["ms", "ms"], None, [[0, 2010]]),
        ([None, None], "ms", [[0, 2010]]),
        (["s", None], "s", [[0, 12]]),
        ([None, None], None, "channel_time_unit"),
        (["ms", "s"], None, "different time units"),
        (["ms", None], None, "different time units"),
        (["ms", "ms"], "s", "channel_time_unit is 's'"),
        (["sec", "sec"], None, "must be s, ms, us or ns"),
    ],
)
def test_the_tick(units, configured, outcome):
    tables = constants("name", (1, 1, 5, "v"), (2, 1, 5, "v"))
    query = in_memory(tables | {"container_metrics": pl.DataFrame({"container_id": [1, 2], "time_unit": units})})
    longer, reading = (query.channel(name="v") > 0).expand_right("2s"), solver(channel_time_unit=configured)
    if isinstance(outcome, str):
        with pytest.raises(ValueError, match=outcome):
            solved(query, longer, solver=reading)
    else:
        assert solved(query, longer, solver=reading) == {1: outcome, 2: outcome}
