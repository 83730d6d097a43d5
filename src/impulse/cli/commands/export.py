"""`impulse export`: gold tables, or the samples around an event, as files."""

import argparse
from pathlib import Path

from impulse.cli.arguments import Subparsers, session_and_warehouse
from impulse.cli.gold_options import add_gold_options
from impulse.cli.printing import plain
from impulse.errors import DefinitionError

_FORMATS = ("csv", "parquet", "xlsx")


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("export", help="write gold tables, or the samples around an event, as files")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="PATH", help="a folder, or a workbook's name (.xlsx)"
    )
    parser.add_argument("--format", choices=_FORMATS, help="default: xlsx if PATH ends so, else csv")
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--table", action="append", default=[], help="only this table, such as histogram_fact; repeatable"
    )
    what.add_argument("--event", help="write the samples around each instance of this event instead")
    parser.add_argument(
        "--exposure", metavar="NAME", help="write histograms, counts and damage instead, scaled to this Exposure"
    )
    parser.add_argument(
        "--by", action="append", default=[], metavar="DIMENSION", help="group those, and pooled tables; repeatable"
    )
    cuts = parser.add_argument_group("with --event")
    cuts.add_argument("--margin", metavar="DURATION", help="how much to add before and after, such as 5s")
    cuts.add_argument(
        "--channel", action="append", default=[], help="a channel_name beside the event's own; repeatable"
    )
    cuts.add_argument("--longest", type=int, metavar="N", help="only the N longest instances")
    add_gold_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.export.cuts import export_cuts, gone_note
    from impulse.export.tables import export_scaled, export_tables
    from impulse.gold.results import stored_results
    from impulse.gold.scaled_tables import ScaledTables

    target, form = _target(arguments)
    spark, warehouse = session_and_warehouse(arguments)
    results = stored_results(arguments.prefix, warehouse, spark).with_tick(arguments.time_unit).on_driver()
    for note in results.notes:
        print(plain(f"note: {note}"))
    if arguments.event is None:
        if arguments.exposure is None:
            paths = export_tables(results, target, form, arguments.table, arguments.by)
        else:
            paths = export_scaled(
                ScaledTables(results, arguments.exposure, arguments.by), target, form, arguments.table
            )
        for path in paths:
            print(plain(path))
        return 0
    options = {"margin": _margin(arguments.margin), "channels": arguments.channel, "longest": arguments.longest}
    paths, gone = export_cuts(results, arguments.event, target, form, **options)
    if gone:
        print(plain(f"note: {gone_note(gone)} Those instances are listed without a file."))
    count = len(paths)
    files = f"{count:,} file{'' if count == 1 else 's'}" if count else "The event has no instances, so no files"
    print(plain(f"{files}, listed in {target / f'instances.{form}'}"))
    return 0


def _target(arguments: argparse.Namespace) -> tuple[Path, str]:
    target: Path = arguments.output
    suffix = target.suffix.lower().removeprefix(".")
    form = arguments.format or ("xlsx" if suffix == "xlsx" else "csv")
    is_workbook = form == "xlsx" and arguments.event is None
    if arguments.event is None and (arguments.margin or arguments.channel or arguments.longest is not None):
        raise DefinitionError("--margin, --channel and --longest need --event.")
    if arguments.event is not None and (arguments.exposure is not None or arguments.by):
        raise DefinitionError("--event writes samples, which --exposure and --by do not apply to.")
    if suffix in _FORMATS and not (is_workbook and suffix == "xlsx"):
        raise DefinitionError(f"This writes several files, so -o must name a folder, not {target}. See also --format.")
    return target / "report.xlsx" if is_workbook and suffix != "xlsx" else target, form


def _margin(text: str | None) -> str | float:
    try:
        return float(text or 0)
    except ValueError:
        return str(text)
