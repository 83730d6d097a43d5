"""Small recordings of the channels `a` and `b`, written as text."""

import math

import polars as pl

import impulse as im

A, B = (im.TimeSeriesSelector(im.TagSelector("channel_name") == name) for name in "ab")


def timed(fleet, unit="s"):
    return fleet.report(query_engine={"solver_config": {"channel_time_unit": unit}})


def levels(text):
    """A sample per character and tick: a digit, `n` for NaN, or `_` for a gap. A last `.` repeats as a last reading."""
    rows = [(at, at + 1, math.nan if one == "n" else int(one)) for at, one in enumerate(text.rstrip(".")) if one != "_"]
    return [*rows[:-1], (rows[-1][0], rows[-1][0], rows[-1][2])] if text.endswith(".") else rows


def record(fleet, *containers, start=0, metrics=None):
    """Write all at once what `Fleet.record` would, from a dict of channels per container."""
    rows = [
        {"container_id": number, "channel_id": "ab".index(name) + 1, "channel_name": name}
        | {"tstart": start + begin, "tend": start + end, "value": float(value)}
        for number, container in enumerate(containers, 1)
        for name, samples in container.items()
        for begin, end, value in (levels(samples) if isinstance(samples, str) else samples)
    ]
    rows = pl.DataFrame(rows, schema_overrides={"channel_id": pl.Int32})
    fleet.write("channels", rows.drop("channel_name"))
    fleet.write("channel_metrics", rows.select("container_id", "channel_id", "channel_name").unique())
    bounds = rows.group_by("container_id").agg(start_ts=pl.col("tstart").min(), stop_ts=pl.col("tend").max())
    fleet.write("container_metrics", [row | (metrics or {}) for row in bounds.to_dicts()])


def answers(within="3s", **options):
    return im.Response("r", (A > 0).becomes_true(), B > 0, within, **options)
