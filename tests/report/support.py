"""A small report, and what it should give."""

import textwrap
from datetime import UTC, datetime

import impulse as im
from tests.support import gold

PAST, FUTURE = datetime(2020, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
INCREMENTAL = {"incremental": {"enabled": True}}
BINS = {1: [2, 2], 2: [1, 0]}


def record(fleet, container, speed, **metrics):
    fleet.record(container, {"timestamp": PAST} | metrics, speed=speed)


def capped(size):
    return {"query_engine": {"max_containers_per_batch": size}}


def with_entities(report, *entities):
    report.add_page(page := im.Page(1))
    for entity in entities:
        if isinstance(entity, im.Event):
            report.add_event(entity)
        elif isinstance(entity, im.CalculatedChannel):
            report.add_calculated_channel(entity)
        else:
            page.add_aggregation(entity)
    return report


def speed_of(report):
    return report.query.channel(channel_name="speed")


def overspeed(fleet, bins=(0, 100, 200), udf=None, **settings):
    """An event and a histogram, incremental unless the settings say otherwise."""
    report = fleet.report(**{"sink": True, **INCREMENTAL, **settings})
    speed = speed_of(report) if udf is None else speed_of(report).apply(udf)
    return with_entities(report, im.BasicEvent("fast", speed > 100), im.HistogramDuration("speeds", speed, bins))


def ran(report, *arguments, **options):
    report.run(*arguments, **options)
    return report


def bins_in(facts):
    rows = facts.sort("container_id", "bin_id").group_by("container_id", maintain_order=True).agg("hist_value")
    return dict(rows.rows())


def stored_bins(fleet, prefix="r"):
    return bins_in(fleet.gold("histogram_fact", prefix))


def gold_files(fleet):
    """Spark's staging tables lie in the same schema, and are no part of gold."""
    return {
        path: stamp for path, stamp in gold.files(fleet.path("", "gold")).items() if "__impulse_temp_" not in str(path)
    }


def engine_options(fleet):
    """The command's options for the fleet. On Spark, a test also needs the `scripts` fixture."""
    return ["--warehouse", str(fleet.warehouse), *(["--spark"] if fleet.spark else [])]


def script(fleet, body="", udf="return speed", **sections):
    """Write a script with the report of `overspeed` and a function in it, followed by `body`."""
    path = fleet.warehouse.with_name("report.py")
    path.write_text(f"""\
import impulse
report = impulse.Report("r", config={fleet.config(**{"sink": True, **INCREMENTAL, **sections})!r})
def shaped(speed):
    {udf}
speed = report.query.channel(channel_name="speed").apply(shaped)
report.add_event(impulse.BasicEvent("fast", speed > 100))
report.add_page(page := impulse.Page(1))
page.add_aggregation(impulse.HistogramDuration("speeds", speed, [0, 100, 200]))
{textwrap.dedent(body)}
""")
    return path
