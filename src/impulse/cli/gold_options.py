"""The options of the commands that read gold tables."""

import argparse

from impulse.cli.main import add_warehouse_option


def add_gold_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prefix", metavar="CATALOG.SCHEMA.PREFIX", help="the report's unity_sink")
    parser.add_argument(
        "--time-unit", choices=("s", "ms", "us", "ns"), help="the unit of the timestamps, if the run did not know it"
    )
    add_warehouse_option(parser)
