"""Time the app's Fleet view in Chromium, from asking for its address to the drawn rows, on ingested recordings."""

import json
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Figures, Row, at_most

SIZES = (100, 10_000)
CHANNELS = 20
_WHEN_DRAWN = """window.opened = new Promise(done => new MutationObserver((_, observer) => {
    if (!document.querySelector(".fleet-recordings:not(.hidden) .ag-cell[col-id=gaps]")?.textContent) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000)));
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true }));"""


def app_fleet(bench: Bench) -> Iterator[Row]:
    if not shutil.which("chromium"):
        yield Row("The app's Fleet view", "left out, because there is no Chromium")
        return
    few, many = bench.in_turn(*(partial(bench.call, "app_fleet_speed", bench.folder, size) for size in SIZES))
    yield at_most("Opening Fleet in the app: 10,000 recordings / 100", many["seconds"], few["seconds"], 2)


def ingested(folder: Path, size: int) -> Path:
    """Each recording has a gap and three tags."""
    if (warehouse := folder / f"ingested-{size}").exists():
        return warehouse
    import numpy as np
    import polars as pl

    import impulse

    unfinished, random = folder / f"{warehouse.name}.unfinished", np.random.default_rng(size)
    shutil.rmtree(unfinished, ignore_errors=True)
    times = np.datetime64("2025-01-01", "ms") + np.r_[0:20, 100:120] * np.timedelta64(1, "s")
    frames = {
        f"car{at % 40}_route{at % 7}_run{at}.csv": pl.DataFrame(
            random.normal(size=(len(times), CHANNELS)), [f"signal_{one} [V]" for one in range(CHANNELS)]
        ).insert_column(0, pl.Series("time", times + np.timedelta64(at, "h")))
        for at in range(size)
    }
    impulse.ingest(frames, "fleet.silver", warehouse=unfinished, name_pattern="{vehicle}_{route}_{run}")
    return unfinished.rename(warehouse)


def in_browser(warehouse: Path, size: int) -> Figures:
    from playwright.sync_api import sync_playwright

    from tests.app.harness import AppServer, AppTab
    from tests.support.chromium import QUIET

    with AppServer(warehouse, "fleet.silver", "--warehouse", warehouse) as server, sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_context()
        context.add_init_script(_WHEN_DRAWN)
        tab, runs = AppTab(context, server, "/fleet"), []
        for _ in range(4):  # The first also fetches the scripts. Each reads the tables anew.
            runs.append(tab.page.evaluate("opened"))
            if (shown := tab.part.locator(".fleet-count").first.text_content()) != f"{size:,} recordings":
                raise SystemExit(f"Fleet shows {shown!r}, but there are {size:,}.")
            tab.page.wait_for_selector(".screen[aria-busy=false]")
            tab.reload()
    return {"seconds": min(runs[1:]), "runs": runs}


if __name__ == "__main__":
    print(json.dumps(in_browser(ingested(Path(sys.argv[1]), int(sys.argv[2])), int(sys.argv[2]))))
