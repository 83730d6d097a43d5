"""`impulse channels`: what there is to select."""

import argparse

from impulse.cli.arguments import Subparsers, add_schema_argument, add_warehouse_option
from impulse.cli.printing import add_json_option, print_json, print_table, some_texts


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("channels", help="list the channels in silver, with units, ranges and texts")
    add_schema_argument(parser)
    add_json_option(parser)
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse import explore

    rows = explore.open(arguments.schema, warehouse=arguments.warehouse).channels().to_dicts()
    if arguments.json:
        print_json(rows)
    else:
        print_table(
            [row | {"texts": some_texts(row["texts"])} for row in rows], None if rows else "There are no channels."
        )
    return 0
