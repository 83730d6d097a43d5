"""`impulse check`: what in silver may spoil a report."""

import argparse
from typing import Any

from impulse.cli.arguments import Subparsers, add_schema_argument, add_warehouse_option
from impulse.cli.printing import add_json_option, print_json, print_table


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "check",
        help="list gaps, NaN, constant channels and differing units in silver",
        description="A row is a channel of a container that has gaps, NaN time, a value that never changes, or "
        "another unit than most containers have under that name.",
    )
    add_schema_argument(parser)
    add_json_option(parser)
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.ingestion.catalog import Catalog
    from impulse.ingestion.health import findings
    from impulse.ingestion.summary import counted

    catalog = Catalog(arguments.schema, arguments.warehouse)
    rows = findings(catalog).to_dicts()
    if arguments.json:
        print_json(rows)
    else:
        print_table([_for_people(row) for row in rows])
        print(f"Checked {counted(len(catalog.containers), 'container')}: findings in {counted(len(rows), 'channel')}.")
    return 0


def _for_people(row: dict[str, Any]) -> dict[str, Any]:
    from impulse.ingestion.health import in_words

    return {
        "id": row["container_id"],
        "file": row.get("file_name"),
        "channel": row["channel_name"],
        "group": row["group"],
        "findings": in_words(row),
    }
