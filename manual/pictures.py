"""Makes a page's picture from its examples: `python -m manual.pictures [PAGE ...]`.

All examples before `![...](pictures/PAGE.png)` are run. The picture shows the HTML page that they wrote, or else the
Plotly figure that is their last expression, or else what they printed. Of an HTML page it shows the requirements and
the charts, or what a comment before the picture selects: `<!-- picture: #events .card -->`. The comment can also set
*Compare by*, as in `<!-- picture: by vehicle -->`. `<!-- picture: kept -->` marks one that is made in another way.
"""

import contextlib
import html
import io
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from impulse.demo import fleet
from manual import DOCS
from manual.examples import Session, examples_in

WIDTH = 1000
MAX_HEIGHT = 900
MAX_LINES = 30
_CHARTS = '#limits .card, section[id^="page-"] .card'
_EVENTS = "#events .card"
_OFFLINE = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
_TERMINAL = """<meta charset="utf-8"><pre style="display: inline-block; margin: 0; padding: 14px 18px; color: #e6edf3;
background: #1f2430; font: 14px/1.45 'DejaVu Sans Mono', monospace; min-width: 600px; max-width: 1100px;
white-space: pre-wrap">{}</pre>"""
_BOUNDS = """all => {
    const boxes = all.map(one => one.getBoundingClientRect()).filter(box => box.width);
    const [left, top] = ["left", "top"].map(side => Math.min(...boxes.map(box => box[side])));
    const [right, bottom] = ["right", "bottom"].map(side => Math.max(...boxes.map(box => box[side])));
    return {x: left + scrollX, y: top + scrollY, width: right - left, height: bottom - top};
}"""


def before_picture(page: Path) -> str | None:
    """Return a page's text up to the picture that has its name, or None if it has none to be made."""
    text, found, _ = page.read_text(encoding="utf-8").partition(f"pictures/{page.stem}.png)")
    return text if found and _wish(text) != "kept" else None


def _wish(text: str) -> str:
    return found[1] if (found := re.search(r"<!-- picture: (.*?) -->", text)) else ""


def _result(page: Path, text: str, folder: Path) -> tuple[Path, str | None]:
    """Run the examples. Return an HTML file with their result, and the part to show unless it is a report's page."""
    session, printed = Session(page.name), io.StringIO()
    value: Any = None
    with contextlib.chdir(folder), contextlib.redirect_stdout(printed):
        for example in examples_in(text):
            value = session.run(example)
    shown = folder / "picture.html"
    if written := list(folder.rglob("*.html")):
        return max(written, key=lambda file: file.stat().st_mtime_ns), None
    if isinstance(value, go.Figure):
        value.write_html(shown, config={"displayModeBar": False}, default_height="480px")
        return shown, ".plotly-graph-div"
    output = printed.getvalue() + ("" if value is None else str(value))
    lines = output.replace(f"{folder}{os.sep}", "").rstrip().splitlines()
    if not lines:
        sys.exit(f"The examples before the picture of {page.name} write no page, give no figure and print nothing.")
    lines[MAX_LINES:] = ["…"] * (len(lines) > MAX_LINES)
    shown.write_text(_TERMINAL.format(html.escape("\n".join(lines))), encoding="utf-8")
    return shown, "pre"


def _part_of_report(tab: Page, wish: str) -> str:
    selector, *dimension = re.split(r"(?:^| )by ", wish)
    if dimension:
        tab.select_option("#compare", label=dimension[0])
    tab.add_style_tag(content="#choice { position: static }")
    return selector or (_CHARTS if tab.locator(_CHARTS).count() else _EVENTS)


def _photograph(browser: Browser, file: Path, selector: str | None, wish: str) -> bytes:
    with browser.new_page(viewport={"width": 1200 if selector == "pre" else WIDTH, "height": 4000}) as tab:
        tab.goto(file.as_uri())
        selector = selector or _part_of_report(tab, wish)
        tab.wait_for_selector(selector)
        tab.wait_for_timeout(1500)  # Plotly draws in later frames, and tells nobody when all charts are done.
        box = tab.eval_on_selector_all(selector, _BOUNDS)
        return tab.screenshot(clip=box | {"height": min(box["height"], MAX_HEIGHT)}, full_page=True)


def _save_small(picture: bytes, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    colours = Image.open(io.BytesIO(picture)).convert("RGB")
    colours.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(path, optimize=True)


def main(names: list[str]) -> None:
    texts = {page: text for page in sorted(DOCS.rglob("*.md")) if (text := before_picture(page))}
    if unknown := set(names) - {page.stem for page in texts}:
        sys.exit(f"No picture to make for {', '.join(sorted(unknown))}. A page PAGE.md must show pictures/PAGE.png.")
    if not (program := shutil.which("chromium")):
        sys.exit("The pictures need chromium on PATH.")
    os.environ.pop("IMPULSE_WAREHOUSE", None)
    with tempfile.TemporaryDirectory() as scratch:
        demo = Path(scratch, "demo-fleet")
        fleet.load(demo / "logs", demo / "warehouse")
        results = {
            page: _result(page, text, shutil.copytree(demo, Path(scratch, page.stem)))
            for page, text in texts.items()
            if not names or page.stem in names
        }
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
            for page, (file, selector) in results.items():
                path = DOCS / "pictures" / f"{page.stem}.png"
                _save_small(_photograph(browser, file, selector, _wish(texts[page])), path)
                print(f"{path.relative_to(DOCS.parent)}: {path.stat().st_size // 1024} KiB")


if __name__ == "__main__":
    main(sys.argv[1:])
