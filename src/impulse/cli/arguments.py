"""What the commands' parsers share."""

import argparse
from typing import TypeAlias

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_warehouse_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--warehouse", metavar="FOLDER", help="folder or URL of the tables (default: $IMPULSE_WAREHOUSE or ./warehouse)"
    )
