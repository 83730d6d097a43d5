"""`impulse ingest`: from log files to silver."""

import argparse

from impulse.cli.main import Subparsers, add_warehouse_option
from impulse.cli.printing import complain, plain
from impulse.cli.read_options import add_read_options, read_options
from impulse.errors import DefinitionError


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("ingest", help="store log files as silver tables")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a log file, or a folder that is searched for them")
    parser.add_argument("--into", required=True, metavar="CATALOG.SCHEMA", help="where to store them")
    parser.add_argument("--tag", action="append", default=[], metavar="KEY=VALUE", help="tag them; may be repeated")
    parser.add_argument(
        "--replace", action="store_true", help="a changed file replaces the container of its path or name"
    )
    add_warehouse_option(parser)
    add_read_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.ingestion import ingest

    summary = ingest(
        arguments.paths,
        arguments.into,
        warehouse=arguments.warehouse,
        tags=_tags(arguments.tag),
        replace=arguments.replace,
        strict=False,
        **read_options(arguments),
    )
    print(plain(summary), flush=True)
    for file in summary.failed:
        complain("error", f"{file.path}: {file.error}")
    return 1 if summary.failed else 0


def _tags(pairs: list[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = map(str.strip, pair.partition("="))
        if not equals or tags.setdefault(key, value) != value:
            raise DefinitionError(f"--tag {pair!r} must be KEY=VALUE, with one value for each key.")
    return tags
