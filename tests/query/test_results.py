"""The frames that ad-hoc queries return."""

import math
import zlib

import polars as pl
import pytest

from impulse import CalculatedSelection, DataError, DefinitionError, SampleSeries
from tests.query.support import constants, in_memory, query_of, store, table
from tests.support.fleet import eager

T = 2**60 + 1  # No double holds it.
TABLES = {
    "container_metrics": table("container_id", (1,), (2,)),
    "channel_metrics": table("container_id channel_id name", (1, 1, "v")).cast({"channel_id": pl.Int32}),
    "channels": table(
        "container_id channel_id tstart tend value", (1, 1, T, T + 2, 1.0), (1, 1, T + 2, T + 5, 3.0)
    ).cast({"channel_id": pl.Int32}),
}


def every_kind(query):
    v = query.channel(name="v")
    kinds = {"number": v.max(), "flag": v.max() > 2, "series": v, "intervals": v > 2, "points": v.rising_edges()}
    kinds |= {"values": v.where(v.rising_edges()), "bins": v.histogram([0, 2, 4])}
    kinds |= {"cells": v.histogram2d(-v, [0, 2, 4], [-4, -2, -1.5, 0])}
    return query.select(*(expression.alias(name) for name, expression in kinds.items()))


EXPECTED = {
    "container_id": 1,
    "number": 3,
    "flag": 1,
    "intervals": [[T + 2, T + 5]],
    "points": [T + 2],
    "bins": {"H": [2, 3], "bin_edges": [0, 2, 4]},
    "cells": {"H": [[0, 0, 2], [3, 0, 0]], "xedges": [0, 2, 4], "yedges": [-4, -2, -1.5, 0]},
}


def test_solve(module_fleet):
    result = every_kind(query_of(store(module_fleet, TABLES))).solve()
    assert isinstance(result, pl.DataFrame) == (module_fleet.spark is None)
    rows, doubles = eager(result).sort("container_id"), pl.List(pl.Float64)
    assert list(rows.schema.values()) == [
        pl.Int64,
        pl.Float64,
        pl.Float64,
        pl.Binary,
        pl.List(pl.List(pl.Int64)),
        pl.List(pl.Int64),
        pl.List(doubles),
        pl.Struct({"H": doubles, "bin_edges": doubles}),
        pl.Struct({"H": pl.List(doubles), "xedges": doubles, "yedges": doubles}),
    ]
    full, empty = rows.to_dicts()
    assert SampleSeries.deserialize(full.pop("series")).get_data() == [[T, T + 2, 1], [T + 2, T + 5, 3]]
    assert full == EXPECTED | {"values": [[float(T + 2), 3]]}
    assert (empty["number"], empty["intervals"], empty["bins"]["H"]) == (None, [], [0, 0])


def test_to_pandas(module_fleet):
    frame = every_kind(query_of(store(module_fleet, TABLES))).toPandas().sort_values("container_id")
    full, empty = frame.to_dict("records")
    assert full.pop("series").get_data() == [[T, T + 2, 1], [T + 2, T + 5, 3]]
    assert full == EXPECTED | {"values": [[T + 2, 3]]}
    assert math.isnan(empty["number"]) and len(empty["series"]) == 0


def test_an_empty_population_keeps_the_columns():
    query = every_kind(in_memory(TABLES))
    columns = query.solve().schema
    query.where(query.metric("container_id") > 9)
    assert query.solve().equals(columns.to_frame())
    assert (len(query.toPandas()), query.toPandas()["number"].dtype) == (0, float)


def test_columns_are_named_by_alias_or_text():
    query = in_memory(TABLES)
    top = query.channel(name="v").max()
    assert query.select(top).select(top.alias("a"), top.alias("b"), top).solve().columns == [
        "container_id",
        "a",
        "b",
        "TimeSeriesOp<max(TimeSeriesSelector<TagOp<eq(TagSelector<name>,v)>>)>",
    ]
    for selections in ([top, top], [top.alias("a"), top.alias("A")], [top.alias("container_id")]):
        with pytest.raises(DefinitionError, match="share the names"):
            query.select(*selections).solve()


def test_what_cannot_be_selected():
    query = in_memory(TABLES)
    v = query.channel(name="v")
    for wrong in (v.rolling_stats(2), "v", query.tag("a") == "b", CalculatedSelection(v, {"a": 1})):
        with pytest.raises(TypeError):
            query.select(wrong).solve()


def test_one_containers_value():
    query = in_memory(TABLES)
    assert query.series(query.channel(name="v") > 2, 1).get_data() == [[T + 2, T + 5]]
    with pytest.raises(DataError, match="no container 7"):
        query.series(query.channel(name="v"), 7)


def test_calculated_channels(module_fleet):
    query = query_of(store(module_fleet, TABLES))
    v = query.channel(name="v")
    query.select(CalculatedSelection(v * 2, {"channel_name": "delta"}), CalculatedSelection(v.where(v > 2), {"n": 1}))
    rows = eager(query.solve_calculated_channels()).sort("value")
    assert rows.columns == ["container_id", "channel_id", "tstart", "tend", "value", "identity"]
    assert rows.dtypes == [pl.Int64, pl.Int32, pl.Int64, pl.Int64, pl.Float64, pl.Map(pl.String, pl.String)]
    assert rows.rows() == [
        (1, 730878555, T, T + 2, 2, {"channel_name": "delta"}),
        (1, zlib.crc32(b"n=1") & 0x7FFFFFFF, T + 2, T + 5, 3, {"n": "1"}),
        (1, 730878555, T + 2, T + 5, 6, {"channel_name": "delta"}),
    ]


def test_what_is_no_calculated_channel():
    query = in_memory(constants("name", (1, "a", 5, "v")))
    v = query.channel(name="v")
    one = CalculatedSelection(v, {"a": 1})
    for selections, message in [
        ([], "needs select"),
        ([one, v], "only those"),
        ([one, one], "one channel_id"),
        ([one], "int or"),
    ]:
        with pytest.raises(ValueError, match=message):
            query.select(*selections).solve_calculated_channels()
    with pytest.raises(ValueError, match="SampleSeries"):
        CalculatedSelection(v > 1, {"a": 1})
