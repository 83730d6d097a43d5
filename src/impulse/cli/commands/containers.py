"""`impulse containers`: what is stored."""

import argparse
from typing import Any

from impulse.cli.arguments import Subparsers, add_schema_argument, add_warehouse_option
from impulse.cli.printing import add_json_option, duration, print_json, print_table

_BOOKKEEPING = {"time_unit", "timestamp", "file_path", "file_size", "file_hash", "file_start_ts", "read_options"}


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("containers", help="list the recordings in silver, with times and tags")
    add_schema_argument(parser)
    add_json_option(parser)
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse import explore

    rows = explore.open(arguments.schema, warehouse=arguments.warehouse).containers().to_dicts()
    if arguments.json:
        print_json(rows)
    else:
        print_table([_for_people(row) for row in rows], None if rows else "There are no containers.")
    return 0


def _for_people(row: dict[str, Any]) -> dict[str, Any]:
    from impulse.ingestion.normalize.clock import as_text

    if "file_hash" not in row:
        return row
    first = {
        "id": row.pop("container_id"),
        "file": row.pop("file_name"),
        "start (UTC)": as_text(row["start_ts"])[:19],
        "length": duration((row.pop("stop_ts") - row.pop("start_ts")) / 1e9),
        "channels": row.pop("num_channels"),
    }
    tags = {key: value for key, value in row.items() if key not in _BOOKKEEPING | {"duration_ms"}}
    return first | {f"{key} (tag)" if key in first else key: value for key, value in tags.items()}
