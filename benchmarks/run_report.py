"""Time one report in this process. The last line printed is JSON."""

import argparse
import json
import resource
import shutil
import time
import warnings
from pathlib import Path
from typing import Any

BEGAN = time.perf_counter()


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("warehouse", type=Path)
    options.add_argument(
        "--report", nargs="+", default=["workload_w"], help="a function of workload.py, and its numbers"
    )
    options.add_argument("--warm-up", type=Path, help="a tiny fleet on which to load the modules and kernels first")
    options.add_argument("--sink", action="store_true", help="write gold, incrementally if there is any")
    options.add_argument("--spark", type=int, default=0, metavar="RUNS", help="run on Spark, so many times")
    options.add_argument("--by-name", action="store_true", help="with --spark: look the tables up in spark_catalog")
    options.add_argument("--query-engine", type=json.loads, default={})
    options.add_argument("--gil", action="store_true", help="afterwards, sample who holds the GIL during more runs")
    options.add_argument("--checksums", action="store_true")
    options.add_argument("--page", type=Path, help="write the HTML page there afterwards")
    return options


def main(options: argparse.Namespace) -> dict[str, Any]:
    import impulse
    from benchmarks import checksums, gil, workload

    warnings.simplefilter("ignore", impulse.ImpulseWarning)
    settings = {"spark.driver.memory": "4g", "spark.sql.warehouse.dir": str(options.warehouse.parent / "catalog")}
    spark = impulse.local_spark(settings) if options.spark else None

    fleets = filter(None, [options.warm_up, options.warehouse])
    schemas = {fleet: workload.register(spark, fleet) for fleet in fleets} if options.by_name else {}

    def run(warehouse: Path) -> tuple[impulse.Report, float]:
        began = time.perf_counter()
        place = (None, spark, options.sink, schemas[warehouse]) if schemas else (warehouse, spark, options.sink)
        report = workload.blank_report(*place, **options.query_engine)
        getattr(workload, options.report[0])(report, *map(int, options.report[1:]))
        report.run()
        return report, time.perf_counter() - began

    if options.warm_up:
        shutil.rmtree(options.warm_up / "fleet" / "gold", ignore_errors=True)
        run(options.warm_up)
    figures: dict[str, Any] = {"startup_seconds": time.perf_counter() - BEGAN}
    report, first = run(options.warehouse)
    later = [run(options.warehouse)[1] for _ in range(options.spark - 1)]
    figures |= {"seconds": min(later or [first]), "first_seconds": first, "summary": str(report.summary)}
    figures["peak_mib"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KiB.
    if options.gil:
        figures["gil_seconds"], figures["processor_seconds"] = gil.held(lambda: run(options.warehouse))
    if options.checksums:
        figures["checksums"] = checksums.checksums(workload.results_of_w(report))
    if options.report[0] == "windows":
        figures["instances"] = len(report.table("event_instance_fact"))
    if options.page:
        began = time.perf_counter()
        figures |= {
            "page_bytes": report.to_html(options.page).stat().st_size,
            "page_seconds": time.perf_counter() - began,
        }
    return figures


if __name__ == "__main__":
    print(json.dumps(main(parser().parse_args())))
