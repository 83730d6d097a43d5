"""From stored rows, RLE or RAW, to series; and the checks on the tables."""

from decimal import Decimal
from math import nan

import numpy as np
import polars as pl
import pytest

from impulse import DataError, DefaultSolver, ImpulseWarning, SampleSeries, SolverConfig, TableNotFoundError
from tests.query.support import constants, in_memory, maxima, query_of, solved, store, table

BASE = constants("name", (1, 1, 5, "v"))
# Readings as time:value, with ! for an implausible one; then the samples of INTERVAL and of RLE.
ENCODINGS = [
    ("3:7 0:5 2:5", [(0, 2, 5), (2, 3, 5), (3, 3, 7)], [(0, 3, 5), (3, 3, 7)]),
    ("0:5 2:7 3:7", [(0, 2, 5), (2, 3, 7), (3, 3, 7)], [(0, 2, 5), (2, 3, 7)]),
    ("4:5", [(4, 4, 5)], [(4, 4, 5)]),
    ("0:5 1:5 1:5 2:7", [(0, 1, 5), (1, 2, 5), (2, 2, 7)], [(0, 2, 5), (2, 2, 7)]),
    ("0:5 1:6 1:9 3:6", [(0, 1, 5), (1, 1, 9), (1, 3, 6), (3, 3, 6)], [(0, 1, 5), (1, 1, 9), (1, 3, 6)]),
    ("0:5 1: 2:nan 3:5", [(0, 1, 5), (1, 2, nan), (2, 3, nan), (3, 3, 5)], [(0, 1, 5), (1, 3, nan), (3, 3, 5)]),
    ("0:5 1:5 2:5! 3:5 4:5", [(0, 1, 5), (1, 2, 5), (3, 4, 5), (4, 4, 5)], [(0, 2, 5), (3, 4, 5)]),
    ("0:9! 1:5 2:9!", [(1, 2, 5)], [(1, 2, 5)]),
    (":1 0:5 1:6? 2:7", [(0, 1, 5), (2, 2, 7)], [(0, 1, 5), (2, 2, 7)]),  # No time; unknown plausibility.
    ("0:5! 0:5 2:7", [(0, 2, 5), (2, 2, 7)], [(0, 2, 5), (2, 2, 7)]),
    ("0:1! 0:5 0:nan 2:7", [(0, 0, nan), (0, 2, 5), (2, 2, 7)], [(0, 0, nan), (0, 2, 5), (2, 2, 7)]),
]


def readings(text, container=1):
    def row(reading):
        time, value = reading.rstrip("!?").split(":")
        plausible = {"!": False, "?": None}.get(reading[-1], True)
        return container, 1, int(time) if time else None, float(value) if value else None, plausible

    return table("container_id channel_id timestamp value is_plausible", *map(row, text.split()))


def samples(*rows):
    return table("tstart tend value", *rows).with_columns(container_id=1, channel_id=1)


def data(query, **arguments):
    found = solved(query, query.channel(name="v"), **arguments)
    return {container: list(map(tuple, SampleSeries.deserialize(one).get_data())) for container, one in found.items()}


@pytest.mark.parametrize(("encoder", "column"), [("INTERVAL", 1), (None, 2)])
def test_raw_encoding(fleet, encoder, column):
    tables = constants("name", *((at, 1, 0, "v") for at in range(len(ENCODINGS))))
    store(fleet, tables | {"channels": pl.concat(readings(case[0], at) for at, case in enumerate(ENCODINGS))})
    query = query_of(fleet, {"data_type": "RAW", "raw_encoder": encoder, "drop_implausible_data": True})
    np.testing.assert_equal(data(query), {at: case[column] for at, case in enumerate(ENCODINGS)})


def test_plausibility_is_ignored_unless_asked_for():
    rows = readings("0:5 1:6! 2:7?")
    assert data(in_memory(BASE | {"channels": rows}), solver=DefaultSolver(is_raw_data=True))[1][1] == (1, 2, 6)
    dropping = DefaultSolver(is_raw_data=True, drop_implausible_data=True)
    with pytest.raises(DataError, match="lacks the column 'is_plausible'"):
        data(in_memory(BASE | {"channels": rows.drop("is_plausible")}), solver=dropping)


def test_a_filter_bridges_raw_readings_and_leaves_a_gap_in_rle(embedded_fleet):
    source, live = pl.Series("source", ["live", "replay", "live"]), {"filters": {"source": "live"}}
    store(embedded_fleet, BASE | {"channels": samples((0, 1, 5), (1, 2, 6), (2, 2, 7)).with_columns(source)})
    assert data(query_of(embedded_fleet, channels=live)) == {1: [(0, 1, 5), (2, 2, 7)]}
    embedded_fleet.write("channels", readings("0:5 1:6 2:7").with_columns(source))
    with pytest.warns(ImpulseWarning, match="before encoding") as caught:
        assert data(query_of(embedded_fleet, {"data_type": "RAW"}, channels=live)) == {1: [(0, 2, 5), (2, 2, 7)]}
    assert len(caught) == 1


def test_the_solver_enforces_the_raw_rules_too():
    with pytest.raises(ValueError, match="RAW"):
        DefaultSolver(drop_implausible_data=True)
    config = SolverConfig(channels={"filters": {"is_plausible": "true"}})
    with pytest.raises(ValueError, match="drop_implausible_data"):
        DefaultSolver(config=config, is_raw_data=True)
    assert DefaultSolver(config=config).config is config


def test_rle_rows_are_sorted_and_not_joined():
    rows = samples((5, 6, None), (2, 3, 1), (2, 2, 9), (0, 2, 1), (2, 3, 1), (5, 6, None))
    strangers = [samples((1, 0, 0)).with_columns(**{key: 9}) for key in ("container_id", "channel_id")]
    found = data(in_memory(BASE | {"channels": pl.concat([rows, *strangers])}))
    np.testing.assert_equal(found, {1: [(0, 2, 1), (2, 2, 9), (2, 3, 1), (5, 6, nan)]})


@pytest.mark.parametrize("bad", [(None, 70, 1), (70, None, 1), (70.0, nan, 1), (70, 60, 1), (5, 70, 1), (0, 70, 2)])
def test_bad_rle_rows_are_refused(bad):
    with pytest.raises(DataError, match=r"Channel 1 of container 1 .*70"):
        data(in_memory(BASE | {"channels": samples((0, 10, 1), bad)}))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pl.Series([Decimal("1.25"), None]), [1.25, nan]),
        (pl.Series([True, False]), [1, 0]),
        (pl.Series([0.1, None], dtype=pl.Float32), [float(np.float32(0.1)), nan]),
        (pl.Series([-3, None], dtype=pl.Int8), [-3, nan]),
    ],
)
def test_any_number_is_read_as_a_double(embedded_fleet, values, expected):
    store(embedded_fleet, BASE | {"channels": samples((0, 1, 0), (1, 2, 0)).with_columns(value=values)})
    np.testing.assert_equal([value for *_, value in data(query_of(embedded_fleet))[1]], expected)


@pytest.mark.parametrize("start", [2**62 + 1, -5, 0.25])
def test_times_are_never_rescaled_or_rounded(start):
    rows = [(start, start + 1, 5)]
    assert data(in_memory(BASE | {"channels": samples(*rows)})) == {1: rows}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("channels", lambda rows: rows.drop("tend"), "lacks the column 'tend'. Its columns are .*'tstart'"),
        ("channels", lambda rows: rows.cast({"value": str}), "'value' of type String, where a number is needed"),
        ("channels", lambda rows: rows.cast({"tstart": pl.Datetime}), "'tstart' of type Datetime"),
        ("channels", lambda rows: readings("0:5"), 'It fits query_engine.data_type "RAW"'),
        ("channels", lambda rows: rows.cast({"channel_id": str}), "integer in all tables, or a string in all"),
        ("channel_metrics", lambda rows: rows.drop("channel_id"), "lacks the column 'channel_id'"),
        ("container_metrics", lambda rows: rows.cast({"container_id": float}), "an integer or a string"),
        ("container_metrics", lambda rows: rows.vstack(rows.clear(1)), "row without a container_id"),
    ],
)
def test_a_table_that_does_not_fit(embedded_fleet, name, change, message):
    query = query_of(store(embedded_fleet, BASE | {name: change(BASE[name])}))
    with pytest.raises(DataError, match=rf"{name} \(fleet.silver.{name}\).*{message}"):
        data(query)


def test_an_rle_table_is_not_raw():
    with pytest.raises(DataError, match='data_type "RLE"'):
        data(in_memory(BASE), solver=DefaultSolver(is_raw_data=True, raw_encoder="INTERVAL"))


def test_a_missing_table_is_named(embedded_fleet):
    source = store(embedded_fleet, BASE).config()["source"] | {"channels_uri": "fleet.silver.chanels"}
    report = embedded_fleet.report(source=source)
    for attempt in (report.run, lambda: maxima(report.query, report.query.channel(name="v"))):
        with pytest.raises(TableNotFoundError, match=r"fleet.silver.chanels.*Did you mean 'channels'"):
            attempt()


def test_a_channel_of_many_row_groups_is_put_together_in_order(embedded_fleet):
    count, keys = 4_500_000, {"container_id": 1, "channel_id": 1}
    embedded_fleet.write("container_metrics", {"container_id": [1], "time_unit": "s"})
    embedded_fleet.write("channel_metrics", [keys | {"channel_name": "ramp"}])
    at, ids = pl.int_range(count), {name: pl.lit(one, pl.Int64) for name, one in keys.items()}
    embedded_fleet.write("channels", pl.select(**ids, tstart=at, tend=at + 1, value=at * 0.5))
    query = embedded_fleet.report().query
    ramp = query.series(query.channel(channel_name="ramp"), 1)
    assert np.array_equal([ramp.tstarts, ramp.tends - 1, ramp.values * 2], [np.arange(count)] * 3)
