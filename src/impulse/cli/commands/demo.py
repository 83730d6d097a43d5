"""`impulse demo`: the whole way from log files to a report, on a simulated fleet."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

from impulse.cli.arguments import Subparsers
from impulse.cli.printing import as_argument, plain, print_table


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="simulate a small fleet, ingest its logs and run a report",
        description="The folder gets `logs`, `warehouse` with the schemas `demo.silver` and `demo.gold`, `report.py` "
        "and `report.html`. A `report.py` that is there already is kept, and run as it is.",
    )
    parser.add_argument("folder", nargs="?", default="impulse-demo", type=Path, help="where to work (impulse-demo)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from importlib.resources import files

    from impulse.cli.scripts import load_reports
    from impulse.demo import digest, fleet

    folder: Path = arguments.folder
    logs, warehouse, script, page = (folder / name for name in ("logs", "warehouse", "report.py", "report.html"))
    print(plain(f"1. Simulating three vehicles' logs in {logs}, and ingesting them"), flush=True)
    print(plain(fleet.load(logs, warehouse)))
    if not script.exists():
        script.write_bytes(files("impulse.demo").joinpath("report.py.txt").read_bytes())
    print(
        plain(f"\n2. Running {script} (the first run after installing also compiles, which takes a while)"), flush=True
    )
    for report in load_reports(script, warehouse=warehouse.absolute()):
        report.run()
        for title, rows in digest.sections(report):
            print()
            print_table(rows, title)
        if report.sink:
            report.to_html(page)
    _print_next_steps(folder)
    if page.exists():
        print(plain(f"\nThe report with its charts: {page}"))
    return 0


def _print_next_steps(folder: Path) -> None:
    program, where = _program(), " --warehouse warehouse" if os.environ.get("IMPULSE_WAREHOUSE") else ""
    needs = "" if find_spec("nicegui") else ' (after pip install ".[app]" in your clone)'
    steps = {
        f"{program} app demo.silver{where}": f"Plot, search and build reports in a browser{needs}",
        f"{program} channels demo.silver{where}": "See what there is to select",
        f"{program} check demo.silver{where}": "Find gaps and stuck sensors",
        f"{program} plan report.py{where}": "Edit report.py, then see what that would recompute",
        f"{program} run report.py{where}": "Recompute just that",
        f"{program} html demo.gold.fleet -o report.html{where}": "Draw the charts again",
    }
    print(plain(f"\n3. Try next\n  cd {as_argument(folder)}"))
    for command, purpose in steps.items():
        print(plain(f"{purpose}:\n  {command}"))  # cmd.exe would take a comment for arguments.


def _program() -> str:
    """Return a way to call this command from any folder, also if its environment is not activated."""
    import shutil
    import sys
    import sysconfig

    own, found = shutil.which("impulse", path=sysconfig.get_path("scripts")), shutil.which("impulse")
    if own and found and Path(found).is_absolute() and Path(found).samefile(own):
        return "impulse"
    return as_argument(own) if own else f"{as_argument(sys.executable)} -m impulse.cli"
