"""`impulse remove`: delete containers from silver."""

import argparse

from impulse.cli.arguments import Subparsers, add_warehouse_option


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("remove", help="delete containers from silver")
    parser.add_argument("schema", metavar="CATALOG.SCHEMA")
    parser.add_argument("containers", nargs="+", metavar="CONTAINER", help="its id, or its file's name or path")
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.errors import listing
    from impulse.ingestion import remove

    ids = remove(arguments.schema, arguments.containers, warehouse=arguments.warehouse)
    print(f"Removed from {arguments.schema}: container{'s' * (len(ids) > 1)} {listing(ids)}.")
    return 0
