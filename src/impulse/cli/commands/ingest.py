"""`impulse ingest`: from log files to silver."""

import argparse

from impulse.cli.arguments import Subparsers, add_warehouse_option
from impulse.cli.commands.tag import parse_tags
from impulse.cli.printing import complain, plain
from impulse.cli.read_options import add_read_options, read_options


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "ingest",
        help="store log files as silver tables",
        description="Each file becomes one container. A bad file stops no other: it gets a message with the cause, and "
        "the exit status is 1. Without `--replace` an ingest only adds, so it can be repeated.",
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a log file, or a folder that is searched for them")
    parser.add_argument("--into", required=True, metavar="CATALOG.SCHEMA", help="where to store them")
    parser.add_argument(
        "--tag", action="append", default=[], metavar="KEY=VALUE", help="tag new files; may be repeated"
    )
    changed = parser.add_mutually_exclusive_group()
    changed.add_argument(
        "--replace", action="store_true", help="let these files, options and tags replace what is stored"
    )
    changed.add_argument(
        "--keep-both", action="store_true", help="store a changed file with a known name as a new container"
    )
    add_warehouse_option(parser)
    add_read_options(parser)
    parser.set_defaults(run=run, reads_logs=True)


def run(arguments: argparse.Namespace) -> int:
    from impulse.ingestion import ingest

    summary = ingest(
        arguments.paths,
        arguments.into,
        warehouse=arguments.warehouse,
        tags=parse_tags(arguments.tag),
        replace=arguments.replace,
        keep_both=arguments.keep_both,
        strict=False,
        **read_options(arguments),
    )
    print(plain(summary), flush=True)
    for file in summary.failed:
        complain("error", f"{file.path}: {file.error}")
    return 1 if summary.failed else 0
