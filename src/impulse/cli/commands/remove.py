"""`impulse remove`: delete containers from silver."""

import argparse

from impulse.cli.arguments import Subparsers, add_schema_argument, add_warehouse_option


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "remove",
        help="delete containers from silver",
        description="Later ingests skip their files, unless they have `--replace`.",
    )
    add_schema_argument(parser)
    parser.add_argument("containers", nargs="+", metavar="CONTAINER", help="its id, or its file's name or path")
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.errors import listing
    from impulse.ingestion import remove
    from impulse.ingestion.catalog import Catalog

    ids = remove(arguments.schema, arguments.containers, warehouse=arguments.warehouse)
    left = set(Catalog(arguments.schema, arguments.warehouse).containers["container_id"])
    for what, own in (("", [one for one in ids if one not in left]), ("parts of ", sorted(left.intersection(ids)))):
        if own:
            print(f"Removed from {arguments.schema}: {what}container{'s' * (len(own) > 1)} {listing(own)}.")
    return 0
