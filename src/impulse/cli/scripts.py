"""Getting the reports of a user's script or report file."""

import argparse
import importlib
import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from impulse.cli.arguments import add_spark_option, add_warehouse_option, session_and_warehouse
from impulse.errors import DefinitionError, OperandError, UnknownMethodError, warn

if TYPE_CHECKING:
    from impulse.report.command_context import CommandContext
    from impulse.report.report import Report


def add_script_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", type=Path, metavar="REPORT", help="a Python script, or a report file (.toml)")
    add_import_option(parser)
    add_warehouse_option(parser)
    add_spark_option(parser)


def add_import_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import this module or .py file, which has kinds, DBs or solvers of your own",
    )


def context_for(arguments: argparse.Namespace) -> "CommandContext":
    from impulse.report.command_context import CommandContext

    spark, warehouse = session_and_warehouse(arguments)
    return CommandContext(spark, arguments.warehouse, default_warehouse=warehouse)


def load_reports(
    path: Path,
    warehouse: str | os.PathLike[str] | None = None,
    command: "CommandContext | None" = None,
    imports: Sequence[str] = (),
) -> list["Report"]:
    """Run the script as Python would, and return the reports that it made. A report file makes one."""
    from impulse.report.command_context import CommandContext
    from impulse.report.report import Report

    command = command or CommandContext(warehouse=None if warehouse is None else os.fspath(warehouse))
    if not path.is_file():
        raise DefinitionError(f"There is no file {path}. `impulse init CATALOG.SCHEMA` writes a first report script.")
    import_modules(imports, command)
    if ".toml" in path.name.lower() and path.suffix != ".py":  # Notepad saves report.toml.txt.
        with command.active():
            return [Report.load(path)]
    try:
        with command.active(), _as_main(path):
            # Notebooks on a cluster find `spark` defined, and scripts that were exported from them count on it.
            runpy.run_path(str(path), {"spark": command.spark}, "__main__")
    except (Exception, SystemExit) as error:
        _handle(error, path, command)
    if not command.reports:
        raise DefinitionError(f"{path} makes no Report. It needs a line such as Report(name, source='fleet.silver').")
    return command.reports


def import_modules(names: Sequence[str], command: "CommandContext") -> None:
    with replace(command, dry=True, reports=[], skipped={}).active():  # A module may make and run a report of its own.
        for name in names:
            _import(name)


def _import(name: str) -> None:
    file = Path(name) if name.endswith(".py") else None
    if file and not file.is_file():
        raise DefinitionError(f"--import {name}: there is no such file.")
    _make_importable(file.resolve().parent if file else Path.cwd())
    module = file.stem if file else name
    try:
        found = getattr(importlib.import_module(module), "__file__", None)
    except ModuleNotFoundError as error:
        raise DefinitionError(f"--import {name}: there is no module {error.name}.") from None
    if file and not (found and file.samefile(found)):
        raise DefinitionError(f"--import {name}: Python has another module named {module}. Rename the file.")


def _make_importable(folder: Path) -> None:
    # It stays so, because a UDF may import its helpers only when it is called.
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _handle(error: Exception | SystemExit, path: Path, command: "CommandContext") -> None:
    if isinstance(error, SystemExit) and not error.code:
        return
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else str(path)
    if command.skipped:  # Most likely it has tripped over the results that a dry run does not make.
        warn(f"The script stopped at {place}, with {error!r}. Reports that it makes after that are not planned.")
    elif type(error) in (DefinitionError, OperandError, UnknownMethodError):
        raise type(error)(f"{place}: {error}") from None
    else:
        raise error


@contextmanager
def _as_main(path: Path) -> Iterator[None]:
    _make_importable(path.resolve().parent)
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        yield
    finally:
        sys.argv = arguments
