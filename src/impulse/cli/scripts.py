"""Running a user's report script."""

import argparse
import os
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from impulse.cli.main import add_warehouse_option
from impulse.errors import DefinitionError, OperandError, UnknownMethodError, warn

if TYPE_CHECKING:
    from impulse.report.host import Host
    from impulse.report.report import Report


def add_script_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", type=Path, metavar="REPORT.py", help="a Python file that defines a Report")
    add_warehouse_option(parser)
    parser.add_argument("--spark", action="store_true", help="use a local Spark session")


def host_for(arguments: argparse.Namespace) -> "Host":
    from impulse.engines.warehouse import Warehouse
    from impulse.report.host import Host

    if not arguments.spark:
        return Host(warehouse=arguments.warehouse)
    from impulse.engines.spark import local_spark

    # A new session's catalog is empty, so the tables are those of the warehouse.
    return Host(local_spark(), arguments.warehouse, default_warehouse=Warehouse.at().root)


def load_reports(
    path: Path, warehouse: str | os.PathLike[str] | None = None, host: "Host | None" = None
) -> list["Report"]:
    """Run the script as Python would, and return the reports that it made."""
    from impulse.report.host import Host

    host = host or Host(warehouse=None if warehouse is None else os.fspath(warehouse))
    if not path.is_file():
        raise DefinitionError(f"There is no file {path}. `impulse init CATALOG.SCHEMA` writes a first report script.")
    try:
        with host.hosting(), _as_main(path):
            # Notebooks on a cluster find `spark` defined, and scripts that were exported from them count on it.
            runpy.run_path(str(path), {"spark": host.spark}, "__main__")
    except (Exception, SystemExit) as error:
        _handle(error, path, host)
    if not host.reports:
        raise DefinitionError(f"{path} makes no Report. It needs a line such as report = Report(name, config=config).")
    return host.reports


def _handle(error: Exception | SystemExit, path: Path, host: "Host") -> None:
    if isinstance(error, SystemExit) and not error.code:
        return
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else str(path)
    if host.skipped:  # Most likely it has tripped over the results that a dry run does not make.
        warn(f"The script stopped at {place}, with {error!r}. Reports that it makes after that are not planned.")
    elif type(error) in (DefinitionError, OperandError, UnknownMethodError):
        raise type(error)(f"{place}: {error}") from None
    else:
        raise error


@contextmanager
def _as_main(path: Path) -> Iterator[None]:
    # The folder stays importable, because a UDF may import its helpers only when it is called.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        yield
    finally:
        sys.argv = arguments
