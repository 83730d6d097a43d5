"""Aliases, and the conversion of their units."""

import polars as pl
import pytest

from impulse import DataError, HistogramDuration, Page
from tests.query.support import as_tags, constants, in_memory, maxima, query_of, solver, store, table

MAPPING = "channel_alias source_channel data_key priority source_unit target_unit"
TABLES = constants(
    "channel_name data_key unit",
    (1, 1, 90, "v_gps", "TM", "km/h"),
    (1, 2, 10, "v_wheel", "TM", "m/s"),
    (1, 3, 100, "t_oil", "TM", ""),
    (2, 1, 20, "v_wheel", "TM", None),
    (2, 2, 77, "v_gps", "other", "km/h"),
    (3, 1, 55, "v_gps", None, "km/h"),
) | {
    "channel_mapping": table(
        f"{MAPPING} toolbox_id",
        ("speed", "v_wheel", "TM", 2, "m/s", "m/s", "a"),
        ("speed", "v_gps", "TM", 1, "mph", "m/s", "b"),
        ("speed", "v_gps", None, 0, "km/h", "m/s", "b"),
        ("speed_kmh", "v_wheel", "TM", None, "m/s", "km/h", "a"),
        ("speed_kmh", "v_gps", "TM", 7, "km/h", "km/h", "a"),
        ("oil", "t_oil", "TM", None, "degC", "degF", "c"),
    ),
    "unit_conversion": table(
        "group_id unit conversion_factor conversion_offset",
        ("speed", "m/s", 1.0, None),
        ("speed", "km/h", 1 / 3.6, None),
        ("heat", "K", 1.0, 0.0),
        ("heat", "degC", 1.0, 273.15),
        ("heat", "degF", 5 / 9, 459.67 * 5 / 9),
    ),
}
UNCONVERTED = {name: rows for name, rows in TABLES.items() if name != "unit_conversion"}
BY_NAME = {"join_keys": [{"mapping_col": "source_channel", "metrics_col": "channel_name"}]}


def alias(tables, name="speed", **settings):
    query = in_memory(tables)
    return maxima(query, query.channel_with_alias(channel_alias=name), solver=solver(**settings))


def test_aliases_convert_and_direct_selectors_do_not(fleet):
    query = query_of(store(fleet, TABLES), mixed_units="allow")
    aliases = [query.channel_with_alias(channel_alias=name) for name in ("speed", "speed_kmh", "oil")]
    direct = query.channel(channel_name="v_gps")
    found = maxima(query, *aliases, direct, aliases[0].with_alias(direct))
    assert found[1] == pytest.approx((25, 90, 212, 90, 25))
    assert found[2] == pytest.approx((20, 72, None, 77, 20))
    assert found[3] == (None, None, None, 55, 55)  # A null key joins nothing.


def test_the_resolution_table(fleet):
    report = store(fleet, TABLES).report()
    page = Page(1)
    for name in ("speed", "oil"):
        page.add_aggregation(HistogramDuration(name, report.query.channel_with_alias(channel_alias=name), [0, 1]))
    report.add_page(page)
    report.run()
    rows = report.table("channel_mapping_resolution_dimension").sort("container_id", "channel_id")
    assert (
        rows.to_dicts()
        == table(
            "container_id channel_id channel_name data_key channel_alias priority source_unit target_unit",
            (1, 1, "v_gps", "TM", "speed", 1, "km/h", "m/s"),
            (1, 3, "t_oil", "TM", "oil", None, "degC", "degF"),
            (2, 1, "v_wheel", "TM", "speed", 2, "m/s", "m/s"),
        ).to_dicts()
    )


def test_conversion_needs_the_table_and_both_columns():
    assert alias(UNCONVERTED)[1] == 90
    assert alias(TABLES | {"channel_mapping": TABLES["channel_mapping"].drop("source_unit")})[1] == 90


@pytest.mark.parametrize("target", [None, "", "km/h"])
def test_values_stay_without_two_different_units(target):
    mapping = table(MAPPING, ("speed", "v_gps", "TM", 1, "mph", target))
    assert alias(TABLES | {"channel_mapping": mapping, "unit_conversion": TABLES["unit_conversion"].clear()})[1] == 90


def test_offsets_are_optional():
    tables = TABLES | {"unit_conversion": TABLES["unit_conversion"].drop("conversion_offset")}
    assert alias(tables, "oil")[1] == pytest.approx(180)


def test_aliases_join_channel_metrics_in_eav_mode_too():
    tags = as_tags(TABLES["channel_metrics"])["channel_tags"].clear()
    assert alias(UNCONVERTED | {"channel_tags": tags}) == {1: 90, 2: 20, 3: None}


def test_any_column_of_the_mapping_selects():
    query = in_memory(UNCONVERTED)
    assert maxima(query, query.channel_with_alias(toolbox_id="c"))[1] == 100


def test_the_mapping_is_scoped():
    assert alias(UNCONVERTED, channel_mapping={"filters": {"toolbox_id": "a"}})[1] == 10
    renamed = {"column_name_mapping": {"toolbox_id": "project_id"}}
    assert alias(UNCONVERTED, channel_mapping=renamed, project_id="b") == {1: 90, 2: None, 3: None}
    assert set(alias(UNCONVERTED, channel_mapping=renamed, project_id="c").values()) == {None}


def test_a_single_join_key():
    assert alias(UNCONVERTED, channel_mapping=BY_NAME) == {1: 90, 2: 77, 3: 55}


def test_keys_with_other_names_are_renamed_or_named():
    tables = UNCONVERTED | {
        "channel_mapping": TABLES["channel_mapping"].rename({"data_key": "mapping_data_key"}),
        "channel_metrics": TABLES["channel_metrics"].rename({"data_key": "metrics_data_key"}),
    }
    renames = {
        f"channel_{side}": {"column_name_mapping": {f"{side}_data_key": "data_key"}} for side in ("mapping", "metrics")
    }
    keys = [*BY_NAME["join_keys"], {"mapping_col": "mapping_data_key", "metrics_col": "metrics_data_key"}]
    assert alias(tables, **renames) == alias(tables, channel_mapping={"join_keys": keys}) == {1: 90, 2: 20, 3: None}
    with pytest.raises(DataError, match=r"channel_mapping lacks the column 'data_key'.*join_keys"):
        alias(tables)


def test_a_tie_is_refused():
    tables = UNCONVERTED | {"channel_mapping": TABLES["channel_mapping"].drop("priority")}
    with pytest.raises(DataError, match=r"2 channels in container 1: .*channel_name is 'v_gps', 'v_wheel'"):
        alias(tables)
    assert alias(tables, ambiguous_channels="lowest_id")[1] == 90
    units = table(MAPPING, ("speed", "v_gps", "TM", 1, None, "m/s"), ("speed", "v_gps", "TM", 1, None, "km/h"))
    with pytest.raises(DataError, match="one channel with different units in container 1: target_unit is"):
        alias(TABLES | {"channel_mapping": units})
    assert alias(UNCONVERTED | {"channel_mapping": units})[1] == 90


def test_an_alias_that_leads_nowhere():
    with pytest.raises(DataError, match=r"No channel_alias is 'sped'. Did you mean 'speed'"):
        alias(TABLES, "sped")
    with pytest.raises(DataError, match="No row of channel_metrics has its join keys"):
        alias(TABLES | {"channel_mapping": table(MAPPING, ("speed", "v_radar", "TM", 1, None, None))})


def with_units(*rows):
    return TABLES | {"unit_conversion": table("group_id unit conversion_factor conversion_offset", *rows)}


def test_the_group_that_holds_both_units_is_used():
    tables = with_units(("x", "km/h", 7.0, 0.0), ("speed", "km/h", 1.0, 0.0), ("speed", "m/s", 3.6, 0.0))
    assert alias(tables)[1] == pytest.approx(25)


@pytest.mark.parametrize(
    "groups", [{"km/h": "a"}, {"km/h": "a", "m/s": "b"}, {"km/h": "ab", "m/s": "ab"}, {"km/h": [None], "m/s": [None]}]
)
def test_exactly_one_group_must_hold_both(groups):
    rows = [(group, unit, 1.0, 0.0) for unit, its_groups in groups.items() for group in its_groups]
    with pytest.raises(DataError, match="alias 'speed' in container 1 from 'km/h' to 'm/s'"):
        alias(with_units(*rows))


@pytest.mark.parametrize(
    ("factor", "offset"), [(0.0, 0.0), (-1.0, 0.0), (None, 0.0), (float("inf"), 0.0), (1.0, float("nan"))]
)
def test_any_bad_row_of_the_unit_table_is_refused(factor, offset):
    with pytest.raises(DataError, match="gives 'unused' the conversion_factor"):
        alias(with_units(*TABLES["unit_conversion"].rows(), ("x", "unused", factor, offset)))


def test_the_unit_table_is_renamed_and_filtered():
    units = TABLES["unit_conversion"].rename({"conversion_factor": "factor"})
    both = pl.concat([units.with_columns(edition=1), units.with_columns(pl.col("factor") ** 2, edition=2)])
    renames = {"column_name_mapping": {"factor": "conversion_factor"}}
    tables = TABLES | {"unit_conversion": both}
    assert alias(tables, unit_conversion=renames | {"filters": {"edition": "1"}})[1] == pytest.approx(25)
    with pytest.raises(DataError, match="different rows for group_id"):
        alias(tables, unit_conversion=renames)
