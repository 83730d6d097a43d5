"""A page as its reader sees it."""

import json


class Tab:
    def __init__(self, chromium, path, width):
        self.page, self.faults, address = chromium.new_page(viewport={"width": width, "height": 850}), [], path.as_uri()
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("request", lambda sent: sent.url.startswith((address, "data:")) or self.faults.append(sent.url))
        self.page.goto(address)
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]", state="attached")

    def card(self, name):
        return self.page.locator(f"[data-name={json.dumps(name)}]")

    def choose(self, words):
        self.page.click("#chooser summary")
        self.page.fill("#search", words)
        self.page.click("#choose-found")
        self.page.keyboard.press("Escape")
        self.settle()

    def compare(self, dimension):
        self.page.select_option("#compare", label=dimension)
        self.settle()

    def shares(self):
        self.page.check("[value=shares]")
        self.settle()

    def traces(self, name):
        """Return what Plotly draws in a card."""
        return self.card(name).locator(".chart").evaluate_all("charts => charts.flatMap(chart => chart.data)")

    def figure(self, label, card=None):
        within = self.card(card) if card else self.page.locator("#tiles")
        return float(within.locator(f"[data-figure={json.dumps(label)}] strong").get_attribute("data-value"))

    def rows(self, name, part=""):
        """Return the values behind the cells of a card's tables."""
        read = "rows => rows.map(row => [...row.cells].map(cell => cell.dataset.value ?? null))"
        return [list(map(_number, row)) for row in self.card(name).locator(f"{part} tbody tr").evaluate_all(read)]


def _number(text):
    try:
        return float(text)
    except (TypeError, ValueError):
        return text
