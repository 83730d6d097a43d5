"""Whole processes, from the start of Python to its end."""

import compileall
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.bench import Bench, Figures, Row, at_most

PROGRAM = Path(sysconfig.get_path("scripts"), "impulse")


def _timed(*command: object, without: Path | None = None, **environment: str) -> Figures:
    if without:
        shutil.rmtree(without, ignore_errors=True)
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
    return {"seconds": time.perf_counter() - began}


def startup(bench: Bench) -> Iterator[Row]:
    compileall.compile_dir(Path(find_spec("impulse").origin).parent, quiet=1)  # As installing does.
    ours, polars = bench.in_turn(
        partial(_timed, PROGRAM, "--help"), partial(_timed, sys.executable, "-c", "import polars")
    )
    yield at_most("`impulse --help` / importing Polars", ours["seconds"], polars["seconds"], 2)
    with tempfile.TemporaryDirectory() as folder:
        cache, demo = Path(folder, "cache"), Path(folder, "demo")
        timed = partial(_timed, NUMBA_CACHE_DIR=str(cache))
        w = sys.executable, "-m", "benchmarks.run_report", bench.fleet("warm-up")
        first, later = bench.in_turn(partial(timed, *w, without=cache), partial(timed, *w))
        yield at_most(
            "W on two containers: first run after installing / later", first["seconds"], later["seconds"], 2.5
        )
        timed(PROGRAM, "demo", demo)
        run = PROGRAM, "run", demo / "report.py", "--warehouse", demo / "warehouse"
        imports, full, same = bench.in_turn(
            partial(timed, sys.executable, "-c", "import polars, pyarrow, deltalake, numba"),
            partial(timed, *run, without=demo / "warehouse" / "demo" / "gold"),
            partial(timed, *run),
        )
    for label, ours in (("a later full run", full), ("nothing changed", same)):
        yield at_most(
            f"The demo, {label} / importing Polars, PyArrow, delta-rs and Numba", ours["seconds"], imports["seconds"], 2
        )
