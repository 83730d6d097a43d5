"""impulse plan"""

import argparse

from impulse.cli.arguments import Subparsers
from impulse.cli.printing import plain
from impulse.cli.scripts import add_script_options, context_for, load_reports


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "plan",
        help="say what a run would recompute and why, and write nothing",
        description="It reads no samples. It also says how they would be read, and whether a run would be refused.",
    )
    add_script_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    command = context_for(arguments)
    command.dry = True
    for report in load_reports(arguments.script, command=command, imports=arguments.imports):
        print(plain(report.plan(command.skipped.get(report))))
    return 0
