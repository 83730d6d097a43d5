"""`impulse find`: where in the fleet a condition holds."""

import argparse

from impulse.cli.arguments import (
    Subparsers,
    add_schema_argument,
    add_spark_option,
    add_warehouse_option,
    session_and_warehouse,
)
from impulse.cli.printing import add_json_option, print_json, print_table
from impulse.time_units import TICK_UNITS


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "find",
        help="list the times at which a condition holds, in all recordings",
        description="A row is an interval in which it holds, an instant such as an edge, or a whole recording if the "
        "condition is on a number such as a maximum. Within the condition, put texts in single quotes.",
    )
    add_schema_argument(parser)
    parser.add_argument("formula", metavar="FORMULA", help='a condition, such as "engine_speed > 4000"')
    parser.add_argument("--time-unit", choices=TICK_UNITS, help="the unit of the timestamps, if silver does not say it")
    add_json_option(parser)
    add_warehouse_option(parser)
    add_spark_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse import explore
    from impulse.ingestion.summary import counted

    spark, warehouse = session_and_warehouse(arguments)
    db = explore.open(arguments.schema, spark, warehouse=warehouse, time_unit=arguments.time_unit)
    hits = db.find(arguments.formula)
    # As text, since Python's datetimes end at microseconds.
    starts = hits["start"].dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ" if arguments.json else "%Y-%m-%d %H:%M:%S%.3f")
    hits = hits.with_columns(starts)
    if arguments.json:
        print_json(hits.to_dicts())
    else:
        print_table(hits.rename({"container_id": "id", "file_name": "file", "start": "start (UTC)"}).to_dicts())
        recordings = counted(hits["container_id"].n_unique(), "recording")
        print(f"{counted(len(hits), 'hit')} in {recordings}." if len(hits) else "There are no hits.")
    return 0
