"""`impulse init`: a first report, as a script or a report file."""

import argparse
from pathlib import Path

from impulse.cli.arguments import Subparsers, add_schema_argument, add_warehouse_option
from impulse.cli.printing import as_argument, plain
from impulse.errors import StorageError


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("init", help="write a first report for the channels in silver")
    add_schema_argument(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default="report.py",
        metavar="FILE",
        help="a .py or .toml file (report.py)",
    )
    add_warehouse_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.draft.starter import starter

    path: Path = arguments.output
    text = starter(arguments.schema, arguments.warehouse, path)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise StorageError(f"{path} exists already, and is left as it is. Name another file with -o.") from None
    print(plain(f"Wrote {path}. Next: impulse run {as_argument(path)} --html report.html"))
    return 0
