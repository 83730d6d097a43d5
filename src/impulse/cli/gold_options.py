"""The options of the commands that read gold tables."""

import argparse

from impulse.cli.arguments import add_spark_option, add_warehouse_option
from impulse.time_units import TICK_UNITS


def add_gold_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prefix", metavar="CATALOG.SCHEMA.PREFIX", help="the report's sink, such as fleet.gold.report")
    parser.add_argument(
        "--time-unit", choices=TICK_UNITS, help="the unit of the timestamps, if the run did not know it"
    )
    add_warehouse_option(parser)
    add_spark_option(parser)
