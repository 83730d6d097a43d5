"""impulse run"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from impulse.cli.arguments import Subparsers
from impulse.cli.printing import plain, print_table
from impulse.cli.scripts import add_script_options, context_for, load_reports
from impulse.errors import DefinitionError

if TYPE_CHECKING:
    from impulse.report.report import Report

_SHOWN = 20


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("run", help="run the report that a script or a report file defines")
    add_script_options(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the results as one HTML page")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a limit fails or has no data")
    parser.add_argument("--take-over-prefix", action="store_true", help="replace gold tables of another report")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    command = context_for(arguments)
    command.take_over_prefix = arguments.take_over_prefix
    reports = load_reports(arguments.script, command=command, imports=arguments.imports)
    if arguments.html and len(reports) > 1:
        raise DefinitionError(f"--html takes a script with one report, not {len(reports)}. Use `impulse html` on each.")
    limited = _with_limits(reports) if arguments.check else []
    for report in reports:
        if report.summary is None:  # Otherwise the script has run it.
            report.run()
        print(plain(report.summary))
        if report._run and report._run.is_written:
            print(plain(f"Gold tables: {report.get_sink_config()}_*"))
        elif report.sink:
            print("Nothing was written, because the script computes a pass and does not persist it.")
    if arguments.html:
        print(plain(f"Page: {reports[0].to_html(arguments.html)}"))
    return max(map(_check, limited), default=0)


def _with_limits(reports: list["Report"]) -> list["Report"]:
    from impulse.report.verdicts import with_verdicts

    limited = [one for one in reports if with_verdicts(one)]
    if not limited:
        raise DefinitionError("--check needs a Limit in the report; without one it would always pass.")
    return limited


def _check(report: "Report") -> int:
    import polars as pl

    from impulse.report.verdicts import verdicts

    run = report._run
    if run is None or run.batch.later or not (run.is_written or run.plan.full or run.plan.up_to_date):
        raise DefinitionError(f"--check needs all results of {report.name!r}, but the script left some out. Use run().")
    results = verdicts(report)
    results = results.filter(~pl.col("container_id").cast(pl.String).is_in(run.resolved.state.kept_ids))
    missed = results.filter(pl.col("status") != "pass").sort("name", "container_id")
    print(plain(f"Limits of {report.name}: {len(results) - len(missed):,} of {len(results):,} passed"))
    print_table(missed.head(_SHOWN).to_dicts())
    if len(missed) > _SHOWN:
        print(f"and {len(missed) - _SHOWN:,} more")
    return int(results.is_empty() or not missed.is_empty())
