"""A few lines on what a report found, read from its gold tables. It copes with whatever the user made of the script."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import polars as pl

from impulse.errors import ImpulseError
from impulse.report.report import Report

Section: TypeAlias = tuple[str, list[dict[str, Any]]]

_BAR_WIDTH = 30


def sections(report: Report) -> Iterator[Section]:
    """Yield a title and rows for each table to print."""
    containers = _table(report, "measurement_dimension")
    if "container_id" not in containers:
        return
    owners = containers.select("container_id", vehicle="vehicle" if "vehicle" in containers else "container_id")
    yield from _histograms(report)
    if len(instances := _table(report, "event_instance_fact")):
        events = instances.join(_table(report, "event_dimension"), "event_id").join(owners, "container_id")
        seconds = (pl.col("end_ts") - pl.col("start_ts")) / 1e9
        totals = events.group_by(event="event_name", vehicle="vehicle").agg(
            times=pl.len(), minutes=(seconds.sum() / 60).round(1), **{"longest (s)": seconds.max().round()}
        )
        yield "Events", totals.sort("event", "vehicle").to_dicts()
    yield from _peaks(report, owners)


def _table(report: Report, name: str) -> pl.DataFrame:
    try:
        return pl.DataFrame(report.table(name))
    except ImpulseError:  # The report has nothing of that kind.
        return pl.DataFrame()


def _histograms(report: Report) -> Iterator[Section]:
    facts = _table(report, "histogram_fact")
    for histogram in _table(report, "histogram_dimension").to_dicts():
        own = facts.filter(visual_id=histogram["visual_id"])
        bins = own.group_by("bin_id", "lower_bound", "upper_bound").agg(pl.col("hist_value").sum()).sort("bin_id")
        if (highest := max(bins["hist_value"], default=0)) > 0:
            rows = [
                {
                    histogram["bins_unit"] or "bin": f"{low:g} to {high:g}",
                    histogram["values_unit"] or "total": round(total, 1),
                    "": "#" * round(_BAR_WIDTH * total / highest),
                }
                for _, low, high, total in bins.iter_rows()
            ]
            yield f"Histogram {histogram['name']}, whole fleet", rows


def _peaks(report: Report, owners: pl.DataFrame) -> Iterator[Section]:
    facts = _table(report, "stats_aggregator_fact")
    for statistics in _table(report, "stats_aggregator_dimension").to_dicts():
        own = facts.filter(visual_id=statistics["visual_id"], aggregation_label="max").join(owners, "container_id")
        if len(own):
            peaks = own.sort("channel_name").pivot(
                "channel_name", index="vehicle", values="statistic_value", aggregate_function="max"
            )
            rounded = peaks.with_columns(pl.selectors.float().round(1))
            yield f"Highest values in {statistics['name']}", rounded.sort("vehicle").to_dicts()
