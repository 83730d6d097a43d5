"""Print the benchmark table. The fleets take about 25 GB, and are kept for the next run."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.sections import SECTIONS

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
parser.add_argument("--folder", type=Path, default=Path("build/benchmark"), help="where the fleets are kept")
parser.add_argument("--repeats", type=int, default=3, help="each figure is the least of so many runs")
parser.add_argument("--seed", type=int, default=0, help="of the fleets of drives. Each has a folder of its own")
options = parser.parse_args()
if unknown := set(options.sections) - SECTIONS.keys():
    parser.error(f"there is no section {', '.join(unknown)}")

folder = options.folder / f"seed-{options.seed}" if options.seed else options.folder
bench = Bench(folder.absolute(), options.repeats, options.seed)
print(
    f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}, least of {bench.repeats} runs\n"
)
print("| Measure | Figures | Result | Target | Met |\n|---|---|---|---|---|")
for section in options.sections or SECTIONS:
    for *cells, met in SECTIONS[section](bench):
        print("|", " | ".join([*cells, {True: "yes", False: "**no**", None: ""}[met]]), "|", flush=True)
