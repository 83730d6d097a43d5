"""`impulse app`: look at signals, search the fleet and build a report in a browser."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from impulse.cli.arguments import Subparsers, add_warehouse_option
from impulse.cli.scripts import add_import_option, import_modules
from impulse.errors import DefinitionError
from impulse.time_units import TICK_UNITS

if TYPE_CHECKING:
    from impulse.app.setup import AppSetup


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "app",
        help="look at signals, search the fleet and build a report in a browser",
        description="It needs the extra `app`, and Ctrl-C ends it. A report file is opened with its schema. With "
        "nothing named, it opens the warehouse's schema: with several you choose, and with none it starts empty.",
    )
    parser.add_argument(
        "target", nargs="?", metavar="CATALOG.SCHEMA | REPORT.toml", help="what to open (default: choose in the app)"
    )
    parser.add_argument("--port", type=int, help="the port on 127.0.0.1 (default: 8737, or else a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--time-unit", choices=TICK_UNITS, help="the unit of the timestamps, if silver does not say it")
    add_import_option(parser)
    add_warehouse_option(parser)
    parser.set_defaults(run=run, reads_logs=True)


def run(arguments: argparse.Namespace) -> int:
    if find_spec("nicegui") is None:
        raise DefinitionError('The app needs the package nicegui. In your clone of Impulse, run: pip install ".[app]"')
    if not 0 <= (arguments.port or 0) <= 65535:
        raise DefinitionError(f"--port takes a number up to 65535, not {arguments.port}.")
    from impulse.app.server import serve
    from impulse.report.command_context import CommandContext

    import_modules(arguments.imports, CommandContext(warehouse=arguments.warehouse))
    serve(_setup(arguments), arguments.port, opens_browser=not arguments.no_browser)


def _setup(arguments: argparse.Namespace) -> "AppSetup":
    from impulse.app.setup import AppSetup

    target, folder = arguments.target, Path.cwd().resolve()
    if target and (target.lower().endswith((".toml", ".py")) or Path(target).is_file()):
        return AppSetup.for_report(Path(target), folder, arguments.warehouse, arguments.time_unit)
    return AppSetup.for_schema(target, folder, arguments.warehouse, arguments.time_unit)
