"""What the commands' parsers share."""

import argparse
from typing import Any, TypeAlias

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_schema_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("schema", metavar="CATALOG.SCHEMA", help="the silver tables, such as fleet.silver")


def add_warehouse_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--warehouse", metavar="FOLDER", help="folder or URL of the tables (default: $IMPULSE_WAREHOUSE or ./warehouse)"
    )


def add_spark_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--spark", action="store_true", help="use a local Spark session")


def session_and_warehouse(arguments: argparse.Namespace) -> tuple[Any, str | None]:
    """A new session's catalog is empty, so with `--spark` too the tables are those of the warehouse."""
    if not arguments.spark:
        return None, arguments.warehouse
    from impulse.engines.spark import local_spark
    from impulse.engines.warehouse import Warehouse

    return local_spark(), Warehouse.at(arguments.warehouse).root
