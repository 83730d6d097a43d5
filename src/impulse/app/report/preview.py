"""Beside the form: the chosen item on a few recordings, or the recordings that the report takes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from impulse import HostedPage, ReportDraft
from impulse.app.common import FrameTable, TableColumn, Work, button, counted, empty_state
from impulse.app.report.outline import Arranger
from impulse.app.report.page_frame import PageFrame
from impulse.app.report.session import Keys, ReportSession

_COLUMNS = [TableColumn("id", "Id", is_number=True, width=70), TableColumn("name", "Recording")]


class PreviewPane(ui.element):
    def __init__(self, session: ReportSession, arranger: Arranger, open_file: Callable[[], object]) -> None:
        super().__init__("div")
        self._session, self._arranger, self._open_file = session, arranger, open_file
        self._wanted: object = None  # All that decides what is shown.
        self.is_shown = False
        screen = session.screen
        with self.classes("panel grow report-preview"):
            with ui.element("div").classes("report-bar"):
                ui.label("Preview").classes("report-title")
                self._scope = ui.label().classes("muted ellipsis grow report-scope")
            self._work = Work(screen)
            with ui.element("div").classes("grow report-stack"):
                self._frame = PageFrame(screen, "Preview")
                self._table = FrameTable(screen, _COLUMNS, self._link)
                self._advice = ui.element("div").classes("report-advice")
        self._set("advice")
        session.on_text.append(self._doubt)
        session.on_item.append(self.refresh)
        session.on_read.append(self.refresh)
        screen.on_choice(self.refresh)
        screen.spawn(self._load)

    async def _load(self) -> None:
        self._frame.load(await self._session.screen.compute(HostedPage.cards_html))

    def _link(self, row: dict[str, Any]) -> str:
        return self._session.screen.tab.link("/signals", schema=self._session.draft.source, recording=row["id"])

    def _set(self, shown: str) -> None:
        self.props.update({"data-stale": "false", "data-shows": shown})

    def _state(self) -> object:
        session = self._session
        return session.draft.text, session.item, session.among, session.screen.tab.versions

    def _doubt(self) -> None:
        """What is there stays until there is something newer, but is marked as out of date."""
        if self._state() != self._wanted:
            self._wanted, self.props["data-stale"] = None, "true"

    def refresh(self) -> None:
        self._doubt()
        if self.is_shown and self._wanted is None:
            self._wanted = self._state()
            self._session.screen.spawn(partial(self._show, self._wanted))

    async def _show(self, wanted: object) -> None:
        session, draft, item = self._session, self._session.snapshot(), self._session.item
        self._work.discard()
        mistakes = await session.screen.compute(draft.mistakes)
        if wanted is not self._wanted:
            return
        self._scope.text = ""
        own = [one for one in mistakes if one.item == item or one.item[:1] in ((), ("where",))]
        if not (session.items or own):
            return self._start()
        if own:
            return self._explain(item, own[0].item, all(one.is_missing for one in own))
        if item[:-1] == ("pages",) and not any(one.keys[:-2] == item for one in session.items):
            self._advise("o_article", "This page is empty", "Add a chart, a table or a requirement to it.")
            return
        try:
            await (self._recordings if item[:1] in ((), ("where",)) else self._cards)(draft, item, wanted)
        finally:
            if wanted is self._wanted and self.props["data-stale"] == "true":  # It has failed, or was stopped.
                self._set("nothing")

    async def _cards(self, draft: ReportDraft, item: Keys, wanted: object) -> None:
        among = self._session.among
        preview = await self._work.run("Computing", draft.preview, item, among)
        if wanted is self._wanted:
            rows, chosen = preview.recordings, "" if among is None else ", from those chosen in Fleet"
            names = rows.get_column("file_name", default=rows["container_id"])
            self._scope.text = f"on {len(rows)} of {counted(preview.population, 'recording')}{chosen}"
            self._scope.props["title"] = "\n".join(map(str, names))
            self._frame.show(preview.page, draft.source)
            self._set("cards")

    async def _recordings(self, draft: ReportDraft, item: Keys, wanted: object) -> None:
        rows = await self._work.run("Filtering", draft.recordings)
        if wanted is self._wanted:
            ids = rows["container_id"]
            self._table.show(rows.select(id=ids, name=rows.get_column("file_name", default=ids)), from_top=True)
            self._scope.text = f"A run takes {counted(len(rows), 'recording')}"
            self._scope.props["title"] = ""
            self._set("recordings")

    def _advise(self, icon: str, title: str, advice: str) -> ui.element:
        self._advice.clear()
        self._set("advice")
        with self._advice:
            return empty_state(icon, title, advice)

    def _explain(self, item: Keys, at_fault: Keys, is_incomplete: bool) -> None:
        if at_fault != item:
            title = f"There is a mistake in {'a filter' if at_fault else 'the settings'}"
            with self._advise("error_outline", title, "That leaves open which recordings are meant."):
                button("Show it", partial(self._session.select, at_fault))
        elif is_incomplete:
            self._advise("o_edit", "Fill in what is needed", "The result on a few recordings then shows up here.")
        else:
            self._advise("error_outline", "The form has a mistake", "The preview is back once that is corrected.")

    def _start(self) -> None:
        advice = (
            "Start with events, histograms and key figures for the main channels, and change them from there. Or add "
            "things one by one."
        )
        spawn = self._session.screen.spawn
        with self._advise("o_assessment", "This report is empty", advice), ui.element("div").classes("report-line"):
            button("Start from the channels", partial(spawn, self._add_starter), kind="primary")
            button("Add a chart", partial(spawn, partial(self._arranger.add, ("aggregations",))))
            button("Open a file", self._open_file)

    async def _add_starter(self) -> None:
        draft, before = self._session.snapshot(), self._session.draft.text
        await self._work.run("Looking at the channels", draft.add_starter)
        if before == self._session.draft.text:
            self._session.set_text(draft.text, next(one.keys for one in draft.items() if one.home == "aggregations"))
