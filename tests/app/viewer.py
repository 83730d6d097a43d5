"""The Signals part as its user sees it: pixels, figures and the mouse."""

import json

import numpy as np

_PIXELS = """(canvas, token) => {
    const [red, green, blue] = impulse.token(token).match(/\\w\\w/g).map(hex => parseInt(hex, 16));
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data, width } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const found = [];
    for (let at = 0; at < data.length; at += 4)
        if (data[at] == red && data[at + 1] == green && data[at + 2] == blue && data[at + 3] == 255)
            found.push((at / 4) % width, Math.floor(at / 4 / width));
    return found.join(" ");
}"""
_DECODED = """async bytes => {
    const picture = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const canvas = new OffscreenCanvas(picture.width, picture.height);
    canvas.getContext("2d").drawImage(picture, 0, 0);
    return canvas;
}"""
_LAYOUT = "panes => panes.map(pane => [...pane.querySelectorAll('.legend')].map(one => one.dataset.signal))"
_FIGURES = (
    "cells => Object.fromEntries(cells.map(cell => [cell.dataset.figure, cell.dataset.value ?? cell.textContent]))"
)


class Viewer:
    """Each question waits until the server has answered all that the view asks."""

    def __init__(self, tab):
        self.tab, self.page, self.mouse = tab, tab.page, tab.page.mouse
        self.settle()

    def settle(self, recording=None):
        which = "" if recording is None else f'[data-recording="{recording}"]'
        self.page.wait_for_selector(f".viewer[aria-busy=false]{which}")
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.page.wait_for_selector(f".viewer[aria-busy=false]{which}")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def _axis(self):
        self.settle()
        return {name: float(one) for name, one in self.page.locator(".ruler").evaluate("e => ({...e.dataset})").items()}

    @property
    def span(self):
        axis = self._axis()
        return axis["from"], axis["to"]

    @property
    def layout(self):
        self.settle()
        return self.page.locator(".pane").evaluate_all(_LAYOUT)

    def legend(self, signal):
        return self.page.locator(f".legend[data-signal={json.dumps(signal)}]")

    def canvas(self, pane):
        return self.page.locator(".pane").nth(pane).locator("canvas").first

    def point(self, seconds, pane=0):
        """Return where that time is on the page."""
        axis, box = self._axis(), self.canvas(pane).bounding_box()
        share = (seconds - axis["from"]) / (axis["to"] - axis["from"])
        return box["x"] + axis["left"] + share * axis["width"], box["y"] + box["height"] / 2

    def drag(self, start, end):
        self.mouse.move(*start)
        self.mouse.down()
        self.mouse.move(*end, steps=2)
        self.mouse.up()

    def drawn(self, pane, color):
        """Return the seconds and the height, from 0 to 1, of each pixel of that colour, and the seconds per pixel."""
        axis, canvas = self._axis(), self.canvas(pane)
        x, y = np.array(canvas.evaluate(_PIXELS, color).split(), float).reshape(-1, 2).T
        step, inside = (axis["to"] - axis["from"]) / (axis["width"] - 1), x >= axis["left"]
        return axis["from"] + (x[inside] - axis["left"]) * step, 1 - y[inside] / canvas.bounding_box()["height"], step

    def count_in_picture(self, file, color):
        """Return how many pixels of a PNG file have that colour."""
        return len(self.page.evaluate_handle(_DECODED, list(file.read_bytes())).evaluate(_PIXELS, color).split()) // 2

    def figures(self, signal, layer=0):
        self.settle()
        row = self.page.locator(f'tr[data-signal={json.dumps(signal)}][data-layer="{layer}"]')
        return {name: _number(text) for name, text in row.locator("td").evaluate_all(_FIGURES).items()}

    def export(self, choice):
        """Take a choice of the open Export menu, and return the path of the file."""
        with self.page.expect_download() as saved:
            self.page.get_by_role("menuitem", name=choice).click()
        return saved.value.path()

    def type_into(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        field.fill(str(text))
        field.blur()


def _number(text):
    try:
        return float(text)
    except ValueError:
        return text
