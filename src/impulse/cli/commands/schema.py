"""impulse schema"""

import argparse
import json

from impulse.cli.arguments import Subparsers


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("schema", help="print the JSON Schema of a report's config, for editors")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from impulse.report.config_schema import config_schema

    print(json.dumps(config_schema(), indent=2))
    return 0
