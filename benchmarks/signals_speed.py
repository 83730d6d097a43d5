"""Time Signals in Chromium on the real server: four channels of 10 million samples, from a key to the drawn frame."""

import json
import shutil
import statistics
import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.bench import Bench, Figures, Row, at_most, share

CHANNELS, READINGS = ["a", "b", "c", "d"], 10_000_000
# In by halves, along, and out again: from thousands of samples in a pixel to several pixels for a sample.
_ZOOMS = ["+"] * 14 + ["ArrowRight"] + ["-"] * 13
_TIMED = """async key => {
    const viewer = document.querySelector(".viewer"), began = performance.now();
    const answered = new Promise(done => {
        const observer = new MutationObserver(() => viewer.ariaBusy == "false" && done(observer.disconnect()));
        observer.observe(viewer, { attributeFilter: ["aria-busy"] });
    });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await answered;
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - began) / 1000;
}"""


def signals(bench: Bench) -> Iterator[Row]:
    if not (shutil.which("chromium") and find_spec("playwright") and find_spec("nicegui")):
        yield Row("Signals in the app", "left out, because it needs Chromium, Playwright and NiceGUI")
        return
    warehouse = bench.folder / "signals" / "warehouse"
    if not warehouse.exists():
        bench.call("signals_speed", warehouse, "record")
    floor, ours = bench.in_turn(
        partial(bench.on_warm, "scan_floor", warehouse, *CHANNELS), partial(bench.on_warm, "signals_speed", warehouse)
    )
    yield at_most("Signals: first plot of 4 × 10 million samples / scan floor", ours["seconds"], floor["seconds"], 2)
    yield share("Signals: a zoom, median of 28 / scan floor", ours["zoom_seconds"], floor["seconds"], 10)
    yield Row("Signals: the slowest of those zooms", f"{ours['slowest_seconds']:.2f} s")


def record(warehouse: Path) -> None:
    """Ingest a short recording and a long one, at 10 kHz. Noise leaves no two readings to be joined."""
    import numpy as np
    import polars as pl

    import impulse

    random = np.random.default_rng(0)
    for name, count in (("short", 1000), ("long", READINGS)):
        at = np.arange(count)
        waves = {one: 10 * np.sin(at * k * 3e-6) + random.normal(0, 1, count) for k, one in enumerate(CHANNELS, 1)}
        log = pl.DataFrame({"time": np.datetime64("2025-01-01", "us") + at * 100, **waves})
        impulse.ingest({name: log}, "fleet.silver", warehouse=warehouse)


def _use_memory() -> None:
    """A virtual machine gives up what lies free for seconds, as while the app starts, and is slow to get it back.

    The floor follows the previous measurement at once, so it never pays for that.
    """
    import numpy as np

    np.ones(3 << 30, np.uint8)


def look(warehouse: Path) -> Figures:
    """Open the short recording, which loads the page and the kernels, and step to the long one."""
    from playwright.sync_api import sync_playwright

    from tests.app.harness import AppServer, AppTab
    from tests.app.viewer import Viewer
    from tests.support.chromium import QUIET

    with AppServer(warehouse.parent) as server, sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_context()
        viewer = Viewer(AppTab(context, server, "/signals", 1600, 900))
        _use_memory()
        first = viewer.page.evaluate(_TIMED, "PageDown")
        if viewer.layout != [[name] for name in CHANNELS] or viewer.span[1] < 999:
            raise SystemExit("Signals does not show the four channels of the long recording.")
        zooms = [viewer.page.evaluate(_TIMED, key) for key in _ZOOMS]
        if viewer.tab.faults or not all(len(viewer.drawn(at, f"signal-{at}")[0]) for at in range(4)):
            raise SystemExit(f"Signals has not drawn its lines. {viewer.tab.faults}")
    return {"seconds": first, "zoom_seconds": statistics.median(zooms), "slowest_seconds": max(zooms)}


if __name__ == "__main__":
    print(json.dumps((record if sys.argv[2:] else look)(Path(sys.argv[1]))))
