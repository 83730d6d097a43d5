"""A fleet and a report on it, with all the ways in which either can change."""

import itertools
import shutil
from datetime import UTC, datetime, timedelta

import narwhals as nw
import polars as pl
import pyarrow as pa
from deltalake import DeltaTable

import impulse as im
from tests.support import gold
from tests.support.fleet import Fleet
from tests.support.further_kinds import SETTINGS, further_aggregations

CHANNEL_IDS = {"speed": 1, "rpm": 2, "gps_speed": 3}
# Each thing that can be edited in the report, with its choices. The first is the one to start from.
CHOICES = {
    "threshold": [50, 90],
    "event_name": ["fast", "quick", "Fast"],
    "bins": [[0, 50, 100, 200], [0, 100]],
    "udf": ["x * 2", "x * 3", "x * GAIN"],
    "gain": [0.5, 4],
    "spread": ["histogram", "map", "statistics", "limit", None],  # One name that moves between tables.
    "weight_type": [None, "time"],
    "statistics": [["min", "mean"], ["max"], None],
    "other_event": [None, "container", "windows", "points"],
    "calculated": [["power"], ["power", "slip"], ["slip"], []],
    "label": ["kW", "W"],
    "metrics": [{"attribute_columns": ["unit"]}, {"kpis": ["max"]}, {"emit_channel_metrics": False}],
    "dimensions": [["container_id", "stop_ts"], ["mass", "container_id"], ["mass"]],
    "filter": [None, "vehicle", "mass", "nobody"],
    "alias": ["everywhere", "calculated", "nowhere"],
    "reading": [{}, {"channels": {"filters": {"channel_id": "1"}}}],
    "max_containers": [None, 1, 2],
    "max_channels": [500, 1],
    "mode": ["incremental", "forced", "full"],
    "further": [*range(SETTINGS + 1), None],  # How many arguments of the further kinds are edited. None drops them.
}
SILVER_CHANGES = [
    *("append", "edit", "shorten", "extend", "retag", "reweigh", "relabel_unit", "unlist_channel", "unlist", "delete"),
    *("compact", "vacuum", "restore", "recreate", "remap", "reconvert"),
]
GOLD_CHANGES = ["drop_gold_table", "delete_gold_rows", "compact_gold"]
_FILTERS = {
    "vehicle": {"tag_filters": [[{"tag_name": "vehicle", "comparator": "==", "value": "a"}]]},
    "mass": {"metric_filters": [[{"column_name": "mass", "comparator": ">", "value": 1}]]},
    "nobody": {"metric_filters": [[{"column_name": "mass", "comparator": "<", "value": 0}]]},
}


class ScaledConfig(im.MeasurementDBConfig):
    def configured_table_uris(self):
        return [*super().configured_table_uris(), "fleet.silver.gains"]


@im.register_measurement_db("ScaledDB", ScaledConfig)
class ScaledDB(im.MeasurementDB):
    """Reshapes the samples with a table of its own."""

    def channels(self, spark):
        gains = nw.from_native(self._read_table(spark, "fleet.silver.gains"))
        samples = nw.from_native(super().channels(spark)).join(gains, on="channel_id")
        return samples.with_columns(value=nw.col("value") * nw.col("gain")).drop("gain")


class World:
    """A silver change takes a number, which picks the container and the variant. Only `extend` sets a new stamp."""

    def __init__(self, warehouse, custom_db=False, text_ids=False, spark=None, further_kinds=False):
        self.fleet, self.custom_db, self.text_ids = Fleet(warehouse, spark), custom_db, text_ids
        self.further_kinds = further_kinds  # Each table slows a run, so few worlds have them.
        self.chosen = {name: choices[0] for name, choices in CHOICES.items()}
        self.containers, self._ticks = 0, 0

    def start(self):
        self.append(0, count=3)
        self.remap(0)
        self.reconvert(0)
        return self

    def copy(self, warehouse, spark=None):
        shutil.copytree(self.fleet.warehouse, warehouse)
        other = World(warehouse, self.custom_db, self.text_ids, spark or self.fleet.spark, self.further_kinds)
        other.chosen, other.containers, other._ticks = dict(self.chosen), self.containers, self._ticks
        return other

    def change(self, name, number=1):
        """In the report, move on by so many choices."""
        if choices := CHOICES.get(name):
            step = 1 + (number - 1) % (len(choices) - 1)
            self.chosen[name] = choices[(choices.index(self.chosen[name]) + step) % len(choices)]
        else:
            getattr(self, name)(number)

    def _id(self, number):
        return f"o'{number % self.containers}" if self.text_ids else number % self.containers

    def _is(self, number):
        return "container_id = " + (
            "'{}'".format(self._id(number).replace("'", "''")) if self.text_ids else str(self._id(number))
        )

    def _tick(self):
        self._ticks += 1
        return self._ticks

    def _table(self, name):
        return DeltaTable(self.fleet.path(name))

    def _add_samples(self, rows):
        self.fleet.write(
            "channels",
            [dict(zip(("container_id", "channel_id", "tstart", "tend", "value"), row, strict=True)) for row in rows],
            "append",
        )

    def append(self, number, count=1):
        self.containers += count
        new = range(self.containers - count, self.containers)
        names = {one: ["speed", "rpm", "gps_speed"][: 3 - (one + number) % 4 // 2] for one in new}
        self._add_samples(
            (self._id(one), CHANNEL_IDS[name], 2 * at, 2 * at + 2, float((37 * at + 23 * one + 11 * len(name)) % 130))
            for one in new
            for name, at in itertools.product(names[one], range(6))
        )
        listed = [
            {"container_id": self._id(one), "channel_id": CHANNEL_IDS[name], "channel_name": name, "data_key": "k"}
            | {"unit": "rpm" if name == "rpm" else "km/h"}
            for one in new
            for name in names[one]
        ]
        self.fleet.write("channel_metrics", listed, "append")
        tags = [{"container_id": self._id(one), "key": "vehicle", "value": "ab"[one % 2]} for one in new]
        self.fleet.write("container_tags", tags, "append")
        metrics = [{"container_id": self._id(one), "start_ts": 0, "stop_ts": 12, "mass": one + 1} for one in new]
        self.fleet.write("container_metrics", [row | {"timestamp": self._stamp()} for row in metrics], "append")

    def _stamp(self):
        return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=self._tick())

    def edit(self, number):
        self._table("channels").update({"value": "130 - value"}, predicate=f"{self._is(number)} AND tstart > 2")

    def shorten(self, number):
        self._table("channels").delete(f"{self._is(number)} AND tstart >= {2 * (number % 4)}")

    def extend(self, number):
        start = 100 * self._tick()
        self._add_samples([(self._id(number), channel, start, start + 3, 95.0) for channel in (1, 2)])
        if self.custom_db:  # Behind which only the stamp tells whose rows were appended.
            self._table("container_metrics").update(new_values={"timestamp": self._stamp()}, predicate=self._is(number))

    def retag(self, number):
        flipped = {"value": "CASE WHEN value = 'a' THEN 'b' ELSE 'a' END"}
        self._table("container_tags").update(flipped, predicate=self._is(number))

    def reweigh(self, number):
        self._table("container_metrics").update({"mass": "(mass + 1) % 4"}, predicate=self._is(number))

    def relabel_unit(self, number):
        flipped = {"unit": "CASE WHEN unit = 'mph' THEN 'km/h' ELSE 'mph' END"}
        self._table("channel_metrics").update(flipped, predicate=f"{self._is(number)} AND channel_id != 2")

    def unlist_channel(self, number):
        self._table("channel_metrics").delete(f"{self._is(number)} AND channel_id = {1 + number % 2}")

    def unlist(self, number):
        self._table("container_metrics").delete(self._is(number))

    def delete(self, number):
        for table in ("container_metrics", "container_tags", "channel_metrics", "channels"):
            self._table(table).delete(self._is(number))

    def compact(self, number):
        for table in ("container_metrics", "channel_metrics", "channels"):
            self._table(table).optimize.compact()

    def vacuum(self, number):
        self._table("channels").vacuum(0, dry_run=False, enforce_retention_duration=False)

    def restore(self, number):
        table = self._table("channels")
        if table.version():
            earlier = max(0, table.version() - 1 - number % 2)
            files = DeltaTable(table.table_uri, version=earlier).file_uris()
            if all(self.fleet.path("channels").joinpath(name.rpartition("/")[2]).exists() for name in files):
                table.restore(earlier)

    def recreate(self, number):
        rows = pa.table(self._table("channels").scan())
        shutil.rmtree(self.fleet.path("channels"))
        self.fleet.write("channels", pl.DataFrame(rows).sort(pl.all()).slice(number % 3))

    def remap(self, number):
        order = ["speed", "gps_speed"][:: -1 if number % 2 else 1]
        units = {"source_unit": "km/h", "target_unit": ["km/h", "mph"][number // 2 % 2]}
        rows = [{"source_channel": name, "priority": at + number // 4} for at, name in enumerate(order)]
        self.fleet.write("channel_mapping", [row | {"channel_alias": "v", "data_key": "k"} | units for row in rows])

    def reconvert(self, number):
        factors = {"group_id": [1, 1], "unit": ["km/h", "mph"], "conversion_factor": [1.0, 1.5 + number / 4]}
        self.fleet.write("unit_conversion", factors)
        if self.custom_db:
            self.fleet.write("gains", {"channel_id": [1, 2, 3], "gain": [1.0, 1.0 + number % 2, 1.0]})

    def _gold_folder(self, number):
        folders = list(gold.folders(self.fleet).values())
        return folders[number % len(folders)] if folders else None

    def drop_gold_table(self, number):
        if folder := self._gold_folder(number):
            shutil.rmtree(folder)

    def delete_gold_rows(self, number):
        if folder := self._gold_folder(number):
            names = [field.name for field in DeltaTable(folder).schema().fields]
            DeltaTable(folder).delete(self._is(number) if "container_id" in names else None)

    def compact_gold(self, number):
        for folder in gold.folders(self.fleet).values():
            DeltaTable(folder).optimize.compact()

    def report(self, prefix="r", fleet=None, **overrides):
        chosen = self.chosen | overrides | ({} if self.further_kinds else {"further": None})
        tick = {"channel_time_unit": "s", "container_time_unit": "s"} if self.further_kinds else {}
        engine = {
            "max_containers_per_batch": chosen["max_containers"],
            "max_channels_per_batch": chosen["max_channels"],
            "solver_config": {"unknown_channels": "empty", "mixed_units": "allow", **tick, **chosen["reading"]},
            "measurement_db": "ScaledDB" if self.custom_db else "MeasurementDB",
        }
        report = (fleet or self.fleet).report(
            sink=True,
            prefix=prefix,
            query_engine=engine,
            incremental={"enabled": chosen["mode"] != "full"},
            full_recalculation={"aggregations": ["weighted"] if chosen["mode"] == "forced" else []},
            container_filters=_FILTERS.get(chosen["filter"]),
            calculated_channels={"emit_channel_metrics": True} | chosen["metrics"],
            measurement_dimensions=chosen["dimensions"],
            missing_containers=chosen.get("missing_containers", "delete"),  # Or some changes would be refused.
        )
        _add_entities(report, chosen)
        return report

    def fresh(self):
        """Return the gold that a first, full run writes on the embedded engine."""
        self.report("fresh", self.fleet.embedded(), mode="full", max_containers=None, max_channels=500).run()
        tables = gold.content(self.fleet, "fresh")
        for folder in gold.folders(self.fleet, "fresh").values():
            shutil.rmtree(folder)
        return tables

    def run_and_check(self, fresh=None):
        (report := self.report()).run()
        gold.assert_same(gold.content(self.fleet), fresh or self.fresh())
        assert self.report(fleet=self.fleet.embedded(), mode="incremental").plan().up_to_date
        return report.summary


def _function(chosen):
    """The same name and place each time, as when a script is edited."""
    source = f"""
def shaped(x, container_metrics, container_tags):
    return {chosen["udf"]} + offset(container_metrics, container_tags)

def offset(metrics, tags):
    return (metrics["mass"] or 0) + (7 if tags["vehicle"] == "b" else 0)
"""
    exec(source, script := {"GAIN": chosen["gain"], "__name__": "__main__"})
    return im.udf(container_metrics=["mass"], container_tags=["vehicle"])(script["shaped"])


def _add_entities(report, chosen):
    rpm, direct = (report.query.channel(channel_name=name) for name in ("rpm", "speed"))
    aliased = direct if chosen["alias"] == "nowhere" else report.query.channel_with_alias(channel_alias="v")
    speed, shaped, bins = aliased if chosen["alias"] == "everywhere" else direct, _function(chosen)(rpm), chosen["bins"]
    report.add_event(fast := im.BasicEvent(chosen["event_name"], speed > chosen["threshold"], desc=chosen["label"]))
    others = {
        "container": im.ContainerEvent("other"),
        "windows": im.TimeWindowEvent("other", 5),
        "points": im.PointsInTimeEvent("other", (rpm > 60).start_points()),
    }
    if other := others.get(chosen["other_event"]):
        report.add_event(other)
    spreads = {
        "histogram": im.HistogramDuration("spread", speed, bins, fast),
        "map": im.Histogram2DDuration("spread", speed, rpm, bins, [0, 60, 200]),
        "statistics": im.PointValueAggregator("spread", [speed], ["v"], other)
        if chosen["other_event"] == "points"
        else im.StatsAggregator("spread", [speed], ["v"], ["mean"], other),
        "limit": im.Limit("spread", speed.max() < 120),
    }
    aggregations = [
        spreads.get(chosen["spread"]),
        im.HistogramCustomWeights("weighted", rpm, shaped, [0, 60, 200], weight_type=chosen["weight_type"]),
        chosen["statistics"] and im.StatsAggregator("stats", [rpm], ["rpm"], chosen["statistics"], fast),
        *([] if chosen["further"] is None else further_aggregations(speed, rpm, fast, chosen["further"])),
    ]
    report.add_page(page := im.Page(1))
    for aggregation in filter(None, aggregations):
        page.add_aggregation(aggregation)
    calculated = {
        "power": (shaped.where(rpm > chosen["threshold"]), {"channel_name": "power"}),
        "slip": (aliased - rpm, {"channel_name": "slip", "data_key": "k"}),
    }
    for name in chosen["calculated"]:
        report.add_calculated_channel(
            im.CalculatedChannel(name, *calculated[name], attributes={"unit": chosen["label"]})
        )
