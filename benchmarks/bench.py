"""Runs each measurement in a fresh process. It imports nothing heavy, since a child inherits its peak memory."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Figures = dict[str, Any]


class Row(NamedTuple):
    measure: str
    figures: str
    result: str = ""
    target: str = ""
    met: bool | None = None


def at_most(measure: str, ours: float, base: float, limit: float, unit: str = "s") -> Row:
    return Row(measure, _pair(ours, base, unit), f"{ours / base:.2f} ×", f"at most {limit:g} ×", ours <= limit * base)


def faster(measure: str, ours: float, base: float, limit: float) -> Row:
    result = f"{base / ours:#.3g} × faster"
    return Row(measure, _pair(ours, base, "s"), result, f"at least {limit:g} ×", base >= limit * ours)


def share(measure: str, ours: float, base: float, percent: float) -> Row:
    return Row(
        measure,
        _pair(ours, base, "s"),
        f"{100 * ours / base:.1f} %",
        f"at most {percent:g} %",
        100 * ours <= percent * base,
    )


def within(row: Row, run: Figures, mib: int) -> Row:
    """Add a run's peak memory to its row, and a limit for that."""
    figures, target = f"{row.figures}, {run['peak_mib']:,.0f} MiB", f"{row.target}, in {mib:,} MiB"
    return row._replace(figures=figures, target=target, met=row.met and run["peak_mib"] <= mib)


def under(measure: str, ours: float, limit: float, unit: str) -> Row:
    return Row(measure, "", f"{ours:,.0f} {unit}", f"under {limit:,g} {unit}", ours < limit)


def _pair(ours: float, base: float, unit: str) -> str:
    digits = 2 if unit == "s" else 0
    return f"{ours:.{digits}f} / {base:.{digits}f} {unit}"


def least(runs: list[Figures]) -> Figures:
    """Return the quickest run, with the greatest peak memory of all."""
    return min(runs, key=lambda run: run["seconds"]) | {"peak_mib": max(run.get("peak_mib", 0) for run in runs)}


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeats: int
    seed: int = 0
    cores: int | None = None  # That a measurement may use.

    def call(self, module: str, *arguments: object) -> Any:
        """Run a module of this package, and return the JSON that it prints last."""
        command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
        if self.cores:
            command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[: self.cores])), *command]
        output = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=True, cwd=Path(__file__).parents[1]
        ).stdout
        return json.loads(output.splitlines()[-1])

    def on_warm(self, module: str, fleet: Path, *arguments: object) -> Figures:
        """Call a module on a fleet whose files are in the page cache."""
        with Path(os.devnull).open("wb") as nowhere:
            for path in (fleet / "fleet" / "silver").rglob("*.parquet"):
                with path.open("rb") as file:
                    shutil.copyfileobj(file, nowhere, 1 << 20)
        return self.call(module, fleet, *arguments)

    def fleet(self, name: str, copy: str = "") -> Path:
        """Return a fleet's warehouse. With `copy`, a new copy under that name, which may be written to."""
        return Path(self.call("fleets", self.folder, name, "--seed", self.seed, *(["--copy", copy] if copy else [])))

    def report(self, fleet: Path, *arguments: object, warm_up: str = "warm-up") -> Figures:
        return self.on_warm("run_report", fleet, "--warm-up", self.fleet(warm_up), *arguments)

    def full_run(self, fleet: Path, *arguments: object) -> Figures:
        shutil.rmtree(fleet / "fleet" / "gold", ignore_errors=True)
        return self.report(fleet, "--sink", *arguments)

    def in_turn(self, *measurements: Any) -> list[Figures]:
        """Take the measurements by turns, so that a slow spell of the machine hits them all."""
        rounds = [[measure() for measure in measurements] for _ in range(self.repeats)]
        return [least(list(runs)) for runs in zip(*rounds, strict=True)]
