"""The files that have arrived: they are read on trial, and stored only when the user says so."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import polars as pl
from nicegui import ui

from impulse.app.common import Screen, TableColumn, Work, button, confirm, counted, toolbar
from impulse.app.fleet.file_panel import FileActions, FilePanel
from impulse.app.fleet.options_form import OptionsForm
from impulse.app.fleet.receiving import LogDrop
from impulse.app.fleet.tables import FleetTable
from impulse.app.fleet.tag_rows import TagRows
from impulse.app.fleet.texts import size_text
from impulse.ingestion.options import flag_of
from impulse.ingestion.uploads import Upload, Uploads

_COLUMNS = [
    TableColumn("name", "File"),
    TableColumn("size", "Size", size_text, 76, True),
    TableColumn("status", "Status", width=84),
]
_TONES = {"Refused": "fail", "Warning": "warn", "Waiting": "muted", "Added": "pass", "Replaced": "pass"}


class WaitingFiles:
    def __init__(self, screen: Screen, uploads: Uploads, drop: LogDrop, on_done: Callable[[], object]) -> None:
        self._screen, self._uploads, self._drop = screen, uploads, drop
        self._picked: Upload | None = None
        self._shown: Upload | None = None
        self._is_reading = False
        with ui.element("div").classes("fleet-view") as self._element:
            self._add_bar(on_done)
            with ui.element("div").classes("split") as self._panels:
                self._add_panels()

    def _add_bar(self, on_done: Callable[[], object]) -> None:
        with toolbar():
            self._drop.choosers("plain")
            self._clear = button("Clear the list", self._clear_all, kind="quiet")
            self._reading = Work(self._screen, self._refresh).classes("grow")
            self._counts = ui.label().classes("muted ellipsis fleet-statuses")
            self._read_on = button("Read the rest", self.read_soon)
            self._add = button("Add", lambda: self._screen.spawn(self._store_ready), icon="add", kind="primary")
        self._storing = Work(self._screen).classes("fleet-storing")
        with ui.element("div").classes("fleet-summary").props('role="status"') as self._outcome:
            self._summary = ui.label().classes("grow scrolls")
            button("Show recordings", on_done)
        self._outcome.visible = False

    def _add_panels(self) -> None:
        screen = self._screen
        with ui.element("div").classes("panel fleet-files"):
            self._files = FleetTable(screen, _COLUMNS, "key", on_open=self._pick, sort_key="files_sort")
            self._files.props.update(tones=_TONES, wide=100)
            self._databases = ui.element("div").classes("fleet-chips")
        self._listed: list[Upload] = []
        actions = FileActions(
            set_option=self._ask_for,
            choose_database=partial(self._drop.chooser, "Choose a CAN database"),
            replace=lambda upload: screen.spawn(partial(self._replace, upload)),
            keep_both=lambda upload: screen.spawn(partial(self._store, [upload], keep_both=True)),
            discard=self._discard,
        )
        self._panel = FilePanel(screen, actions)
        with ui.element("div").classes("panel scrolls fleet-options"):
            ui.label("Tags for new recordings").classes("heading")
            self._tags = TagRows(screen.drafts.get("tags", []), lambda: screen.drafts.set("tags", self._tags.pairs))
            ui.label("How to read").classes("heading")
            self._form = OptionsForm(screen, self._uploads, self._read_anew)

    def _status(self, upload: Upload) -> str:
        if result := self._uploads.result(upload):
            return "Refused" if result.error else result.status.capitalize()
        if not (seen := self._uploads.inspection(upload)):
            return "Waiting"
        return "Refused" if seen.found is None else "Warning" if seen.found["warnings"] else "Ready"

    def _refresh(self) -> None:
        uploads, logs = self._uploads, list(self._uploads.logs)
        rows = [(one.key, one.name, one.size, self._status(one)) for one in logs]
        self._files.show(pl.DataFrame(rows, ["key", "name", "size", "status"], orient="row"))
        self._element.visible = bool(logs or uploads.databases)
        self._show_picked(logs, [row[-1] for row in rows])
        self._list_databases()
        counts, ready, is_storing = Counter(row[-1] for row in rows), len(uploads.ready()), self._storing.is_running
        self._counts.text = " · ".join(f"{count:,} {status.lower()}" for status, count in sorted(counts.items()))
        if mistake := self._form.mistake:
            self._counts.text = mistake
        self._read_on.visible = "Waiting" in counts and not (self._is_reading or is_storing)
        self._add.text = f"Add {counted(ready, 'log')}" if ready else "Add"
        self._add.enabled = bool(ready) and not (self._drop.is_sending or self._is_reading or is_storing or mistake)
        self._clear.enabled = not is_storing
        self._panels.props("inert") if is_storing else self._panels.props(remove="inert")

    def _show_picked(self, logs: list[Upload], statuses: list[str]) -> None:
        """Until the user picks a file, the first that needs their attention is shown."""
        refused = (one for one, status in zip(logs, statuses, strict=True) if status == "Refused")
        self._shown = shown = self._picked if self._picked in logs else next(refused, logs[0] if logs else None)
        self._files.highlight(shown.key if shown else None)
        self._form.show_for(shown)
        if shown:
            self._panel.show(shown, self._uploads.inspection(shown), self._uploads.result(shown))
        else:
            self._panel.show(None, None, None)

    def _list_databases(self) -> None:
        if self._listed != self._uploads.databases:
            self._listed = list(self._uploads.databases)
            with self._databases.clear():
                for one in self._listed:
                    with ui.element("div").classes("chip accent"):
                        ui.label(one.name).classes("ellipsis")
                        button(icon="close", on_click=partial(self._discard, one), kind="quiet", tip="Leave it out")

    def _pick(self, key: str) -> None:
        self._picked = next((one for one in self._uploads.logs if one.key == key), None)
        self._refresh()

    def _ask_for(self, name: str) -> None:
        """The option is for all files only if each of them names it."""
        seen = [self._uploads.inspection(one) for one in self._uploads.logs]
        self._picked = self._shown
        self._form.ask_for(name, all(one and flag_of(name) in "".join(one.remarks) for one in seen))

    def _discard(self, upload: Upload) -> None:
        self._uploads.discard(upload)
        self.read_soon()

    def _clear_all(self) -> None:
        self._reading.stop()
        for one in (*self._uploads.logs, *self._uploads.databases):
            self._uploads.discard(one)
        self._outcome.visible = False
        self._refresh()

    def clear_stored(self) -> None:
        """Make room for new files, so that their options do not touch those that are done."""
        if self._outcome.visible and not self._storing.is_running:
            self._outcome.visible = False
            for one in [
                one for one in self._uploads.logs if (result := self._uploads.result(one)) and not result.error
            ]:
                self._uploads.discard(one)

    def _read_anew(self) -> None:
        self._picked = self._shown
        self.read_soon()

    def read_soon(self) -> None:
        self._screen.spawn(self._read)

    async def _read(self) -> None:
        if self._is_reading:  # The loop below sees what has changed.
            return self._refresh()
        try:
            while not all(map(self._uploads.inspection, self._uploads.logs)):
                self._is_reading = True
                self._refresh()
                await self._reading.run("Reading", self._uploads.inspect)
        finally:
            self._is_reading = False
            self._screen.spawn(self._refresh)

    async def _store_ready(self) -> None:
        if not self._form.mistake:
            await self._store(self._uploads.ready())

    async def _replace(self, upload: Upload) -> None:
        result = self._uploads.result(upload)
        consequence = f"Its samples give way to those of {upload.name}, as it is read now. Its id and other tags stay."
        if (result and result.reason == "removed") or await confirm("Replace the recording?", consequence, "Replace"):
            await self._store([upload], replace=True)

    async def _store(self, logs: list[Upload], **how: bool) -> None:
        if self._storing.is_running or not logs:
            return
        tab, self._outcome.visible, self._picked = self._screen.tab, False, None
        self._screen.spawn(self._refresh)
        with self._storing.note.catching():
            tags = {key: value for key, value in self._tags.tags().items() if value}
            store = partial(self._uploads.ingest, logs, tab.schema, warehouse=tab.warehouse, tags=tags, **how)
            try:
                self._summary.text = str(await self._storing.run("Adding", store))
                self._outcome.visible = True
            finally:
                self._screen.spawn(self._refresh)
                self._screen.spawn(tab.refresh)
