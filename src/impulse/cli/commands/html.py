"""`impulse html`: gold tables as one page."""

import argparse
from pathlib import Path

from impulse.cli.arguments import Subparsers, session_and_warehouse
from impulse.cli.gold_options import add_gold_options
from impulse.cli.printing import plain


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("html", help="write a report's gold tables as one page that works offline")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="where to write (default: PREFIX.html)")
    add_gold_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.html import write_gold_html

    path = arguments.output or f"{arguments.prefix.rpartition('.')[2].strip('`')}.html"
    spark, warehouse = session_and_warehouse(arguments)
    written = write_gold_html(arguments.prefix, path, spark=spark, warehouse=warehouse, time_unit=arguments.time_unit)
    print(plain(f"Page: {written}"))
    return 0
