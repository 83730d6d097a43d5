"""The parts of the benchmark. Each yields rows of the table."""

import itertools
import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.app_fleet_speed import app_fleet
from benchmarks.app_speed import app
from benchmarks.bench import Bench, Figures, Row, at_most, faster, least, share, under, within
from benchmarks.channel_sets import sets
from benchmarks.checksums import disagreements
from benchmarks.filters_speed import filters
from benchmarks.kpi_report import kpis
from benchmarks.requirements_speed import requirements
from benchmarks.signals_speed import signals
from benchmarks.spectra_speed import spectra
from benchmarks.startup_speed import startup
from benchmarks.trace_speed import traces

GENERAL = ("--query-engine", json.dumps({"measurement_db": "Reshaping"}))


def _agree(name: str, ours: Figures, theirs: Figures) -> Row:
    if different := disagreements(ours["checksums"], theirs["checksums"]):
        raise SystemExit(f"The checksums differ from {name}'s: {', '.join(different)}")
    return Row(f"Checksums against {name}", f"{len(ours['checksums'])} results", "equal", "equal", True)


def workload(bench: Bench) -> Iterator[Row]:
    fleet = bench.fleet("w", copy="scratch")
    floor, ours, whole, duckdb = bench.in_turn(
        partial(bench.on_warm, "scan_floor", fleet),
        partial(bench.report, fleet, "--checksums"),
        partial(bench.full_run, fleet),
        partial(bench.on_warm, "duckdb_baseline", fleet),
    )
    yield _agree("DuckDB", ours, duckdb)
    yield at_most("W's compute pass / scan floor", ours["seconds"], floor["seconds"], 1.3)
    yield faster("W's compute pass / hand-written DuckDB", ours["seconds"], duckdb["seconds"], 7)
    yield at_most("W's whole run with gold / scan floor", whole["seconds"], floor["seconds"], 1.5)
    yield under("Peak memory of the whole run", whole["peak_mib"], 500, "MiB")


def ingested(bench: Bench) -> Iterator[Row]:
    fleet = bench.fleet("ingested")
    floor, ours, as_generated = bench.in_turn(
        partial(bench.on_warm, "scan_floor", fleet),
        partial(bench.report, fleet, "--checksums", warm_up="ingested-warm-up"),
        partial(bench.report, bench.fleet("w")),
    )
    yield _agree("DuckDB, on the ingested fleet", ours, bench.on_warm("duckdb_baseline", fleet))
    yield at_most("W on the ingested fleet / its scan floor", ours["seconds"], floor["seconds"], 2)
    yield at_most("W on the ingested fleet / with Parquet's defaults", ours["seconds"], as_generated["seconds"], 1)


def threads(bench: Bench) -> Iterator[Row]:
    for label, name in (("W", "w"), ("20,000 containers of 10 s", "tiny")):
        fleet = bench.fleet(name)
        benches = [replace(bench, cores=cores) for cores in (2, 1)]
        runs = bench.in_turn(
            *(partial(one.report, fleet) for one in benches),
            *(partial(one.on_warm, "scan_floor", fleet) for one in benches),
        )
        two, one, floor_two, floor_one = (run["seconds"] for run in runs)
        row = faster(f"{label}: two cores / one", two, one, 1.7)
        yield row._replace(figures=f"{row.figures}; its floor gains {floor_one / floor_two:.1f} ×")
    run = bench.report(bench.fleet("w"), "--gil")
    yield share("W: time under the GIL / processor time", run["gil_seconds"], run["processor_seconds"], 5)


def spark(bench: Bench) -> Iterator[Row]:
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        yield Row("The Spark baseline and the Spark engine", "left out, because there is no Java")
        return
    fleet, with_deletes = bench.fleet("w"), bench.fleet("with-deletes")
    baseline = bench.on_warm("spark_baseline", fleet)
    [ours] = bench.in_turn(partial(bench.report, fleet, "--checksums"))
    yield _agree("the Spark baseline", ours, baseline)
    yield faster("W's compute pass / warm Spark baseline", ours["seconds"], baseline["seconds"], 12)

    def on_spark(fleet: Path, *way: object) -> Figures:
        _agree("the Spark baseline", run := bench.report(fleet, "--spark", 4, "--checksums", *way), baseline)
        return run

    general = on_spark(fleet, *GENERAL)  # Right after the baseline, which it is close to.
    for label, run in (
        ("by path", direct := on_spark(fleet)),
        ("by name in `spark_catalog`", on_spark(fleet, "--by-name")),
        ("by name, with deletion vectors", on_spark(with_deletes, "--by-name")),
    ):
        yield faster(f"W on Spark, {label} / Spark baseline, both warm", run["seconds"], baseline["seconds"], 8)
    yield at_most("W on Spark, general way / Spark baseline, both warm", general["seconds"], baseline["seconds"], 1)
    firsts = " / ".join(f"{run['first_seconds']:.1f}" for run in (direct, general, baseline))
    yield Row("First run on Spark: direct / general / baseline", f"{firsts} s")


def _increments(bench: Bench, name: str, minutes: int, *arguments: object) -> list[Figures]:
    """Time a full run, one with nothing changed, and one with a new container."""
    fleet, ids = bench.fleet(name, copy="scratch"), itertools.count(5001)

    def with_one_more() -> Figures:
        bench.call("fleets", bench.folder, "scratch", "--add", next(ids), minutes)
        return bench.report(fleet, "--sink")

    runs = bench.in_turn(
        partial(bench.full_run, fleet, *arguments), partial(bench.report, fleet, "--sink"), with_one_more
    )
    for run, expected in zip(runs, ("full run", "up to date", "1 new container"), strict=True):
        if expected not in run["summary"]:
            raise SystemExit(f"Expected {expected!r}, but the run says: {run['summary']}")
    return runs


def incremental(bench: Bench) -> Iterator[Row]:
    full, same, one = (run["seconds"] for run in _increments(bench, "w", 25))
    yield share("100 containers: nothing changed / full run", same, full, 15)
    yield share("100 containers: one new container / full run", one, full, 35)


def scale(bench: Bench) -> Iterator[Row]:
    [small] = bench.in_turn(partial(bench.full_run, bench.fleet("hundred", copy="scratch")))
    full, same, one = _increments(bench, "thousand", 10, "--page", bench.folder / "scratch" / "page.html")
    yield at_most("Whole run: 1,000 containers / 100", full["seconds"], small["seconds"], 11)
    yield at_most("Peak memory: 1,000 containers / 100", full["peak_mib"], small["peak_mib"], 1.3, "MiB")
    yield share("1,000 containers: nothing changed / full run", same["seconds"], full["seconds"], 5)
    yield share("1,000 containers: one new container / full run", one["seconds"], full["seconds"], 5)
    yield at_most("1,000 containers: writing the page / full run", full["page_seconds"], full["seconds"], 1)
    yield under("1,000 containers: size of the page", full["page_bytes"] / 1e6, 20, "MB")


def shapes(bench: Bench) -> Iterator[Row]:
    five = [f"signal_{at}" for at in range(0, 2000, 400)]
    raw = "--query-engine", json.dumps({"data_type": "RAW"})
    for label, name, limit, mib, channels, arguments, warm_up in (
        ("1,500 containers of 10 s", "few-tiny", 2, 700, [], (), "warm-up"),
        ("20,000 containers of 10 s", "tiny", 2, 700, [], (), "warm-up"),
        ("2 containers of 50 million rows", "huge", 2.5, 2048, [], (), "warm-up"),
        ("5 of 2,000 channels", "wide", 2.5, 1024, five, ("--report", "five_channels"), "wide-warm-up"),
        ("RAW data", "raw", 2.5, 1024, [], raw, "raw-warm-up"),
        ("Compacted files that mix containers", "compacted", 2.5, 1024, [], (), "warm-up"),
        ("A custom DB", "w", 2.5, 1024, [], GENERAL, "warm-up"),
    ):
        fleet = bench.fleet(name)
        ours, floor = bench.in_turn(
            partial(bench.report, fleet, *arguments, warm_up=warm_up),
            partial(bench.on_warm, "scan_floor", fleet, *channels),
        )
        yield within(at_most(f"{label} / its scan floor", ours["seconds"], floor["seconds"], limit), ours, mib)


def growth(bench: Bench) -> Iterator[Row]:
    fleet = bench.fleet("hundred", copy="scratch")
    few, many = bench.in_turn(*(partial(bench.full_run, fleet, "--report", "histograms", count) for count in (50, 500)))
    yield at_most("Whole run: 500 aggregations / 50", many["seconds"], few["seconds"], 10)
    few, many = bench.in_turn(*(partial(bench.full_run, fleet, "--report", "windows", length) for length in (580, 58)))
    yield at_most(
        f"Whole run: {many['instances']:,} event instances / {few['instances']:,}", many["seconds"], few["seconds"], 10
    )


def ingest(bench: Bench) -> Iterator[Row]:
    figures = bench.call("ingest_speed", bench.folder)
    for kind in ("csv", "mdf"):
        run = figures[kind]
        yield at_most(
            f"Ingesting {run['file_mb']} MB of {kind.upper()} / its floor", run["seconds"], run["floor_seconds"], 2
        )
    yield at_most(
        "Ingesting 5,000 tiny logs / their floor", figures["tiny"]["seconds"], figures["tiny"]["floor_seconds"], 2
    )
    large = figures["large_mdf"]
    yield under(f"Peak memory on {large['file_mb']:,} MB of MDF", large["peak_mib"], 1536, "MiB")


def rainflow(bench: Bench) -> Iterator[Row]:
    for signal, (ours, theirs) in bench.call("rainflow_speed").items():
        yield at_most(f"Rainflow count of 10 million samples of {signal} / pyLife", ours, theirs, 1)


def profile(bench: Bench) -> Iterator[Row]:
    run = bench.call("profile_speed")
    yield at_most("Profile2D of 10 million readings / SciPy's binned mean", run["seconds"], run["scipy_seconds"], 1)


def responses(bench: Bench) -> Iterator[Row]:
    rounds = [bench.call("responses_speed", bench.folder) for _ in range(bench.repeats)]
    runs = {name: least([one[name] for one in rounds]) for name in rounds[0]}
    for label, name in (("Step responses", "steps"), ("Overlay", "overlay")):
        many, few = runs[f"{name} 1"], runs[f"{name} 10"]
        yield at_most(f"{label}: 30,000 triggers / 3,000", many["seconds"], few["seconds"], 12)
    yield at_most("Overlay: a window 100 times as long", runs["long overlay"]["seconds"], many["seconds"], 1.5)
    yield at_most("Overlay: writing the page, 30,000 triggers / 3,000", many["page_seconds"], few["page_seconds"], 12)
    yield under("Overlay: size of the page with 30,000 triggers", many["page_bytes"] / 1e6, 10, "MB")


def states(bench: Bench) -> Iterator[Row]:
    rounds = [bench.call("states_speed", bench.folder) for _ in range(bench.repeats)]
    seconds = {name: least([one[name] for one in rounds])["seconds"] for name in rounds[0]}
    yield at_most("States that change at every reading / a histogram", seconds["numbers"], seconds["histogram"], 3)
    yield at_most("States as text / as numbers", seconds["texts"], seconds["numbers"], 1.25)
    yield at_most("States: 20,000,000 changes / 2,000,000", seconds["texts"], seconds["slow"], 12)


SECTIONS = {one.__name__: one for one in (workload, ingested, threads, spark, incremental, scale, shapes, growth)}
SECTIONS |= {"startup": startup, "ingest": ingest}
SECTIONS |= {"rainflow": rainflow, "filters": filters, "spectra": spectra, "profile": profile, "responses": responses}
SECTIONS |= {"requirements": requirements, "kpis": kpis, "sets": sets, "states": states, "traces": traces}
SECTIONS |= {"app": app, "app-fleet": app_fleet, "signals": signals}
