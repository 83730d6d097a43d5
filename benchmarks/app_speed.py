"""Time a search of the fleet: as the library's call, and in Chromium from the Enter key to the drawn totals."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Figures, Row, at_most

CHANNELS = ["engine_speed", "vehicle_speed", "engine_torque"]
CONDITION = "(engine_speed > 2000 and vehicle_speed > 50 and engine_torque > 100).debounce('2s')"
_TIMED = """async field => {
    const began = performance.now(), screen = field.closest(".screen");
    const isDone = () => screen.querySelector(".search-results:not(.hidden)[data-dim=false] .search-hits .ag-cell")
        ?.textContent && !screen.querySelector(".search-summary button:disabled");
    const changed = () => new Promise(done => new MutationObserver((_, observer) => done(observer.disconnect()))
        .observe(screen, { subtree: true, childList: true, attributes: true, characterData: true }));
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    for (const state of [false, true]) while (Boolean(isDone()) != state) await changed();
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - began) / 1000;
}"""


def app(bench: Bench) -> Iterator[Row]:
    fleet, ways = bench.fleet("w"), ["library", *(["browser"] if shutil.which("chromium") else [])]
    floor, *runs = bench.in_turn(
        partial(bench.on_warm, "scan_floor", fleet, *CHANNELS),
        *(partial(bench.on_warm, "app_speed", fleet, way) for way in ways),
    )
    if len({run["hits"] for run in runs}) > 1:
        raise SystemExit("The app shows another number of hits than the library finds.")
    for label, run in zip(("`db.search`", "Search in the app"), runs, strict=False):
        yield at_most(f"{label}: {run['hits']:,} hits / scan floor", run["seconds"], floor["seconds"], 1.5)


def in_library(warehouse: Path) -> Figures:
    import impulse

    db = impulse.open("fleet.silver", warehouse=warehouse, time_unit="ns")
    db.find(CONDITION, recordings=db.containers()["container_id"][:1])  # Loads the kernels.
    began, processor = time.perf_counter(), time.process_time()
    hits = len(db.search(CONDITION).run().hits())
    return {"seconds": time.perf_counter() - began, "processor": time.process_time() - processor, "hits": hits}


def in_browser(warehouse: Path) -> Figures:
    from playwright.sync_api import sync_playwright

    from tests.app.harness import AppServer, AppTab
    from tests.support.chromium import QUIET

    options = ("fleet.silver", "--warehouse", warehouse, "--time-unit", "ns")
    with AppServer(warehouse, *options) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = AppTab(browser.new_context(), server, "/search")
        field = tab.part.get_by_label("Condition")
        for condition in (CONDITION.replace("2s", "3s"), CONDITION):  # The first loads kernels and scripts.
            field.fill(condition)
            tab.part.locator(".search-results[data-dim=true]").wait_for(state="attached")
            seconds = field.evaluate(_TIMED)
        hits = tab.part.locator("[data-figure=hits] .figures").text_content()
    return {"seconds": seconds, "hits": int(hits.replace(",", ""))}


if __name__ == "__main__":
    print(json.dumps({"library": in_library, "browser": in_browser}[sys.argv[2]](Path(sys.argv[1]))))
