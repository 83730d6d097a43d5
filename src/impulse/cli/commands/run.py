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
    from impulse.report.verdicts import Verdicts


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "run",
        help="run the report that a script or a report file defines",
        description="It computes what has changed, writes the gold tables and prints what it did. With `--check` it "
        "also prints what missed a requirement, where and when.",
    )
    add_script_options(parser)
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the results as one HTML page")
    parser.add_argument(
        "--check", action="store_true", help="exit with 1 if a requirement fails, has no data or is never triggered"
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the verdicts as JUnit XML")
    parser.add_argument("--take-over-prefix", action="store_true", help="replace gold tables of another report")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    command = context_for(arguments)
    command.take_over_prefix = arguments.take_over_prefix
    reports = load_reports(arguments.script, command=command, imports=arguments.imports)
    if arguments.html and len(reports) > 1:
        raise DefinitionError(f"--html takes a script with one report, not {len(reports)}. Use `impulse html` on each.")
    option = "--check" if arguments.check else arguments.junit and "--junit"
    judged = _with_requirements(reports, option) if option else []
    for report in reports:
        if report.summary is None:  # Otherwise the script has run it.
            report.run()
        print(plain(report.summary))
        if report._run and report._run.is_written:
            print(plain(f"Gold tables: {report.get_sink_config()}_*"))
        elif report.sink:
            print("Nothing was written, because the script computes a pass and does not persist it.")
    verdicts = _judge(judged, arguments.junit) if judged else []
    if arguments.html:
        print(plain(f"Page: {reports[0].to_html(arguments.html)}"))
    for one in verdicts if arguments.check else ():
        _print(one)
    return int(arguments.check and not all(verdicts))


def _with_requirements(reports: list["Report"], option: str) -> list["Report"]:
    from impulse.report.verdicts import with_verdicts

    judged = [one for one in reports if with_verdicts(one)]
    if not judged:
        raise DefinitionError(f"{option} needs a Limit, Response or Always in the report, or it would always pass.")
    return judged


def _judge(reports: list["Report"], junit: Path | None) -> list["Verdicts"]:
    from impulse.report.junit import write_junit
    from impulse.report.verdicts import Verdicts

    verdicts = list(map(Verdicts, reports))
    if junit:
        write_junit(junit, [suite for one in verdicts for suite in one._suites()])
        print(plain(f"JUnit: {junit}"))
    return verdicts


def _print(verdicts: "Verdicts") -> None:
    from impulse.report.verdicts import NEVER_TRIGGERED

    shown, more = verdicts._first_missed()
    print(plain(verdicts.headline()))
    print_table(shown.drop("instances", "failed", "undecided", strict=False).to_dicts())
    if more:
        print(f"and {more:,} more")
    for row in shown.iter_rows(named=True):
        if verdicts._view(row).per_instance:  # Of the others, the table tells all.
            print(plain("\n".join(verdicts.explain(row))))
    for name in verdicts.untriggered:
        print(plain(f"{name}: {NEVER_TRIGGERED}"))
