"""How long the HTML page of a report takes to write, and how large it is."""

import time
from pathlib import Path

from impulse import Report


def run(report: Report, path: str | Path) -> dict[str, float]:
    """Write the page of a report that has run. The time includes imports and the reading of traces."""
    start = time.perf_counter()
    written = report.to_html(path)
    return {"seconds": time.perf_counter() - start, "bytes": written.stat().st_size}
