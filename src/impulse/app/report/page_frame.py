"""The report's page, or some of its cards, in a frame that can reach nothing of the app."""

import json
from typing import Any

from nicegui import ui
from starlette.requests import Request
from starlette.responses import HTMLResponse

from impulse import HostedPage
from impulse.app.common import Screen


class PageFrame(ui.element, component="report_frame.js", default_classes="report-frame"):
    def __init__(self, screen: Screen, title: str) -> None:
        super().__init__()
        self._screen, self._html = screen, ""
        self._page: HostedPage | None = None
        self._schema = screen.tab.schema
        self._address = screen.endpoint(self._send)
        self.props.update(label=title, source=None, cards=None, round=0)
        self.on("link", lambda event: self._follow(event.args))

    def load(self, html: str) -> None:
        self._html = html
        self.props.update(source=self._address, round=self.props["round"] + 1)

    def show(self, page: HostedPage, schema: str | None, html: str | None = None) -> None:
        """Without `html`, the cards go into the page that is loaded."""
        self._page, self._schema = page, schema or self._screen.tab.schema
        if html is None:
            self.props["cards"] = json.dumps(page.data, allow_nan=False)
        else:
            self.load(html)

    async def _send(self, _: Request) -> HTMLResponse:
        return HTMLResponse(self._html)

    def _follow(self, link: dict[str, Any]) -> None:
        if self._page:
            place = self._page.place(link["key"], link["container"], link.get("offset"), link.get("length"))
            times = {"from": place.start, "to": place.end}
            self._screen.tab.go(
                "/signals", schema=self._schema, recording=place.recording, show=place.formulas, **times
            )
