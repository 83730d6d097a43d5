"""Which stored channel a selector means in each container."""

import polars as pl
import pytest

from impulse import DataError, DefinitionError, ImpulseWarning, SeriesValueType, TagSelector, TimeSeriesSelector
from tests.query.support import (
    as_tags,
    constants,
    in_memory,
    maxima,
    query_of,
    solved,
    solver,
    store,
    table,
)

WIDE = constants(
    "name unit bus",
    (1, 1, 11, "speed", "km/h", 1),
    (1, 2, 12, "rpm", "1/min", 1),
    (1, 3, 13, "temp", "C", 1),
    (1, 4, 14, "temp", "C", 2),
    (2, 2, 22, "speed", "km/h", 2),
    (2, 1, 21, "temp", "C", 1),
    (3, 1, 31, "gps", None, 1),
)


@pytest.fixture(params=["wide", "eav"])
def tables(request):
    return WIDE | (as_tags(WIDE["channel_metrics"]) if request.param == "eav" else {})


def test_each_selector_is_resolved_on_its_own(fleet, tables):
    query = query_of(store(fleet, tables))
    speed, gps = query.channel(name="speed"), query.channel(name="gps")
    selectors = speed, query.channel(name="speed", unit="km/h"), query.channel(name="temp", bus=2)
    assert maxima(query, *selectors, speed.with_alias(query.channel(name="absent"), gps)) == {
        1: (11, 11, 14, 11),
        2: (22, 22, None, 22),
        3: (None, None, None, 31),
    }


def test_a_selector_can_be_any_tag_condition(tables):
    name, bus = TagSelector("name"), TagSelector("bus", "int")
    selector = TimeSeriesSelector(((name == "temp") | (name == "speed")) & (bus > 1))
    assert maxima(in_memory(tables), selector, solver=solver(mixed_units="allow")) == {1: 14, 2: 22, 3: None}


def test_column_names_ignore_case_but_tag_keys_and_values_do_not():
    query = in_memory(WIDE)
    assert maxima(query, query.channel(NAME="rpm"), query.channel(channel_id=4))[1] == (12, 14)
    with pytest.raises(DataError, match=r"No name is 'RPM'. Did you mean 'rpm'"):
        maxima(query, query.channel(name="RPM"))
    with pytest.raises(DataError, match=r"has no key 'NAME'. Did you mean 'name'"):
        maxima(in_memory(WIDE | as_tags(WIDE["channel_metrics"])), query.channel(NAME="rpm"))


def test_with_a_tag_table_only_tags_match_and_only_listed_channels_count():
    tags = table("container_id channel_id key value", (1, 1, "role", "x"), (1, 9, "role", "x"), (1, 9, "role", "y"))
    query = in_memory(WIDE | {"channel_tags": tags})
    assert maxima(query, query.channel(role="x"))[1] == 11
    with pytest.raises(DataError, match="has no key 'name'"):
        maxima(query, query.channel(name="rpm"))


def test_a_listed_channel_without_rows_is_empty_and_ends_a_chain(tables):
    query = in_memory(tables | {"channels": WIDE["channels"].filter(pl.col("value") != 11)})
    assert maxima(query, query.channel(name="speed").with_alias(query.channel(name="rpm")))[1] is None


def test_several_matches(tables):
    query = in_memory(tables)
    temp = query.channel(name="temp")
    message = r"""channel\(name="temp"\) matches 2 channels in container 1: channel_id is 3, 4; bus is .*"lowest_id"""
    with pytest.raises(DataError, match=message):
        maxima(query, temp)
    assert maxima(query, temp, solver=solver(ambiguous_channels="lowest_id")) == {1: 13, 2: 21, 3: None}
    either = query.channel(name="rpm").with_alias(temp)
    assert maxima(query, either, solver=solver(mixed_units="allow")) == {1: 12, 2: 21, 3: None}
    assert maxima(query.where(query.metric("container_id") > 1), temp) == {2: 21, 3: None}


@pytest.mark.parametrize(
    ("keywords", "hint"),
    [
        ({"name": "sped"}, "Did you mean 'speed'"),
        ({"nme": "speed"}, "Did you mean 'name'"),
        ({"name": "speed", "bus": "one"}, "No bus is 'one'"),
        ({"name": "speed", "unit": "C"}, "meets all of it"),
    ],
)
def test_no_match_anywhere(tables, keywords, hint):
    query = in_memory(tables)
    with pytest.raises(DataError, match=f'matches no channel in any container.*{hint}.*unknown_channels: "empty"'):
        maxima(query, query.channel(**keywords))
    assert set(maxima(query, query.channel(**keywords), solver=solver(unknown_channels="empty")).values()) == {None}


def test_a_match_that_filters_remove_is_no_typo(tables):
    query = in_memory(tables)
    rpm = query.channel(name="rpm")
    home, filters = ("channel_tags", {"key": "x"}) if "channel_tags" in tables else ("channel_metrics", {"bus": "2"})
    assert maxima(query, rpm, solver=solver(**{home: {"filters": filters}})) == {1: None, 2: None, 3: None}
    assert maxima(query.where(query.metric("container_id") == 3), rpm) == {3: None}


def test_a_source_without_channels_raises_nothing(tables):
    query = in_memory({name: rows if name == "container_metrics" else rows.clear() for name, rows in tables.items()})
    assert maxima(query, query.channel(name="sped")) == {1: None, 2: None, 3: None}


def test_rows_of_a_channel_must_agree_only_in_what_is_read():
    rows = WIDE["channel_metrics"]
    query = in_memory(WIDE | {"channel_metrics": pl.concat([rows, rows, rows.head(1).with_columns(pl.col("bus") + 1)])})
    assert maxima(query, query.channel(name="speed"))[1] == 11
    assert maxima(query, query.channel(bus=1, name="rpm"))[1] == 12
    with pytest.raises(DataError, match="different rows for container_id 1, channel_id 1: bus is"):
        maxima(query, query.channel(name="speed", bus=1))


def test_two_values_for_a_channels_tag_are_refused():
    eav = as_tags(WIDE["channel_metrics"])
    tags = pl.concat([eav["channel_tags"], table("container_id channel_id key value", (1, 1, "name", "velocity"))])
    query = in_memory(WIDE | eav | {"channel_tags": tags})
    with pytest.raises(DataError, match="channel_id 1, key 'name': value is"):
        maxima(query, query.channel(name="speed"))


def test_selectors_that_make_no_sense():
    query = in_memory(WIDE)
    for call in (query.channel, query.poi_channel, lambda: query.poi_channel("int", name="x")):
        with pytest.raises(DefinitionError):
            call()
    with pytest.raises(DefinitionError, match="channel_mapping_table"):
        query.channel_with_alias(channel_alias="speed")
    with pytest.raises(TypeError, match="one type"):
        query.channel(name="rpm").with_alias(query.poi_channel(name="rpm"))


POINTS = WIDE | {
    "channel_metrics": table("container_id channel_id name", (1, 1, "speed"), (1, 7, "knock"), (1, 8, "code")),
    "poi_channels": table(
        "container_id channel_id timestamp value_double value_string ecu",
        (1, 7, 5, 2.0, None, "a"),
        (1, 7, 5, 1.0, None, "a"),
        (1, 7, 5, 1.0, None, "a"),
        (1, 7, None, 9.0, None, "a"),
        (1, 7, 3, 4.0, None, "a"),
        (1, 7, 4, 4.0, None, "b"),
        (1, 8, 6, None, "P0301", "a"),
        (1, 8, 2, None, "P0420", "a"),
    ),
}


def test_points_are_sorted_and_never_merged(fleet):
    query = query_of(store(fleet, POINTS), poi_channels={"filters": {"ecu": "a"}})
    knock, code = query.poi_channel(name="knock"), query.poi_channel(dtype=SeriesValueType.STRING, name="code")
    assert solved(query, knock, code, code == "P0301", query.channel(name="speed").where(knock > 3))[1] == (
        [[3, 4], [5, 1], [5, 1], [5, 2]],
        [{"tstart": 2, "value": "P0420"}, {"tstart": 6, "value": "P0301"}],
        [6],
        [[3, 11]],
    )


def test_a_selector_of_one_kind_refuses_channels_of_the_other():
    query = in_memory(POINTS)
    with pytest.raises(DataError, match=r"Select them with channel\(\.\.\.\)"):
        solved(query, query.poi_channel(name="speed").count())
    with pytest.raises(DataError, match=r"Select them with poi_channel\(\.\.\.\)"):
        solved(query, query.channel(name="knock").max())


def test_dtype_must_name_the_filled_column():
    query = in_memory(POINTS)
    with pytest.raises(DataError, match='dtype="string"'):
        solved(query, query.poi_channel(name="code"))
    numbers_only = in_memory(POINTS | {"poi_channels": POINTS["poi_channels"].drop("value_string")})
    assert solved(numbers_only, query.poi_channel(name="knock").count())[1] == 5
    with pytest.raises(DataError, match="lacks the column 'value_string'"):
        solved(numbers_only, query.poi_channel("string", name="code"))


def test_points_take_the_type_of_the_sample_times():
    query = in_memory(POINTS | {"channels": WIDE["channels"].cast({"tstart": float, "tend": float})})
    result = query.select(query.poi_channel(name="knock").to_points_in_time().alias("t")).solve()
    assert result.schema["t"] == pl.List(pl.Float64)


def test_without_a_table_points_are_empty():
    query = in_memory(WIDE)
    with pytest.warns(ImpulseWarning, match="poi_channels_uri"):
        assert solved(query, query.poi_channel(name="knock"))[1] == []
