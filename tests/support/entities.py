"""Run some entities as a report, and look at one entity's rows."""

from functools import cache

import polars as pl
import xxhash

from impulse import CalculatedChannel, Event, Page


def channels(report, *names):
    return [report.query.channel(channel_name=name) for name in names]


def instance_id(text):
    return int.from_bytes(xxhash.xxh64_digest(text.encode(), seed=42), signed=True)


def outcome_of(report, *entities):
    """Add the entities and the aggregations' events, run the report, and return its tables."""
    page = Page(1)
    events = [event for entity in entities if (event := getattr(entity, "event", None))]
    for entity in dict.fromkeys([*events, *entities]):
        if isinstance(entity, Event):
            report.add_event(entity)
        elif isinstance(entity, CalculatedChannel):
            report.add_calculated_channel(entity)
        else:
            page.add_aggregation(entity)
    report.add_page(page)
    report.run()
    return Tables(report)


class Tables:
    """The results of a report that has run, by the name of an entity."""

    def __init__(self, report):
        self.report, self.table = report, cache(report.table)
        aggregations = [aggregation for page in report.pages for aggregation in page.aggregations]
        self.entities = {one.name: one for one in (*report.events, *aggregations, *report.calculated_channels)}

    def rows(self, table, name, container=None):
        entity, rows = self.entities[name], self.table(table)
        rows = rows.filter(pl.col(entity.id_column) == entity.get_id())
        return rows if container is None else rows.filter(container_id=container)

    def dimension(self, name):
        [row] = self.rows(self.entities[name].dimension_table, name).to_dicts()
        return row

    def spans(self, name, container=1, columns=("start_ts", "end_ts")):
        return sorted(self.rows("event_instance_fact", name, container).select(columns).rows())

    def bins(self, name, container=1):
        return self.rows("histogram_fact", name, container).sort("bin_id")["hist_value"].to_list()

    def cells(self, name, container=1):
        """Return the cells that are not 0."""
        rows = self.rows("histogram2d_fact", name, container).select("x_bin_id", "y_bin_id", "hist_value").rows()
        return {(x, y): value for x, y, value in rows if value != 0}

    def statistics(self, name, container=1):
        """Return `{channel: {label: values}}`, with the values in the order of their instances."""
        rows, found = self.rows("stats_aggregator_fact", name, container), {}
        if self.entities[name].event:
            instances = self.table("event_instance_fact").select("event_instance_id", "start_ts", "end_ts")
            rows = rows.join(instances, on="event_instance_id").sort("start_ts", "end_ts")
        for channel, label, value in rows.select("channel_name", "aggregation_label", "statistic_value").rows():
            found.setdefault(channel, {}).setdefault(label, []).append(value)
        return found
