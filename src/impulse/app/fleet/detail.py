"""One recording beside the list: its facts, its tags, and its channels with what is wrong with them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from nicegui import ui

from impulse.app.common import FrameTable, Screen, TableColumn, Work, button, counted, duration_text, moment_text
from impulse.app.fleet.changes import RecordingEditor
from impulse.app.fleet.texts import NAME_WITH_GROUP, range_columns
from impulse.explore import FleetOverview

_MOST_FINDINGS, _MOST_NAMES = 30, 4


def fact(name: str, value: str) -> None:
    ui.label(name).classes("muted")
    ui.label(value)


class RecordingDetail:
    def __init__(
        self, screen: Screen, changes: RecordingEditor, on_tag: Callable[[str, str], None], on_close: Callable[[], None]
    ) -> None:
        self._screen, self._changes, self._on_tag = screen, changes, on_tag
        self._shown: tuple[FleetOverview, str | None] | None = None
        columns = [TableColumn("channel_name", "Channel"), TableColumn("unit", "Unit", width=64), *range_columns(84)]
        with ui.element("aside").classes("panel fleet-detail") as self._element:
            with ui.element("div").classes("fleet-title"):
                self._name = ui.label()
                button(icon="close", on_click=on_close, kind="quiet", tip="Close the recording")
            with ui.element("div").classes("fleet-about scrolls"):
                self._about = ui.element("div").classes("fleet-stack")
                self._work = Work(screen)
                self._findings = ui.element("div").classes("fleet-findings")
            self._channels = FrameTable(screen, columns, lambda row: row["link"], sort_key="detail_sort")
        self._element.visible = False

    async def show(self, overview: FleetOverview, recording: str | None) -> None:
        if (overview, recording) == self._shown:
            return
        self._shown = shown = overview, recording
        self._work.discard()
        rows = overview.recordings(among=[recording] if recording else [])
        self._element.visible = len(rows) > 0
        if rows.is_empty():
            return
        row = rows.row(0, named=True)
        self._describe(overview, row)
        self._channels.show(pl.DataFrame(), from_top=True)
        with self._work.note.catching():
            channels = await self._screen.compute(self._read_channels, overview, row["container_id"])
            if shown is self._shown:
                self._channels.show(channels, from_top=True)
                self._list(await self._work.run("Checking", overview.findings_of, row["container_id"]))

    def _read_channels(self, overview: FleetOverview, container_id: int) -> pl.DataFrame:
        rows, link = overview.channels_of(container_id), partial(self._screen.tab.link, "/signals")
        signals = [overview.signal_for(name, group) for name, group in rows["channel_name", "group"].rows()]
        links = pl.Series([link(recording=container_id, show=one) for one in signals], dtype=pl.String)
        return rows.with_columns(link=links, channel_name=NAME_WITH_GROUP)

    def _describe(self, overview: FleetOverview, row: dict[str, Any]) -> None:
        screen, ids = self._screen, [row["container_id"]]
        self._name.text = row["name"]
        self._findings.clear()
        with self._about.clear():
            with ui.element("div").classes("fleet-buttons"):
                opening = partial(screen.tab.go, "/signals", recording=row["container_id"])
                button("Open in Signals", lambda: opening(), icon="o_show_chart", kind="primary")
                edit, remove = (partial(one, overview, ids) for one in (self._changes.edit_tags, self._changes.remove))
                button(icon="o_sell", on_click=lambda: screen.spawn(edit), tip="Edit its tags")
                button(icon="o_delete", on_click=lambda: screen.spawn(remove), tip="Remove it")
            with ui.element("div").classes("fleet-facts"):
                fact("Start", f"{moment_text(row['start'], milliseconds=True)} UTC" if row["start"] else "No date")
                if row["duration_s"] is not None:
                    fact("Duration", duration_text(row["duration_s"]))
                if row["path"]:
                    fact("File", row["path"])
            with ui.element("div").classes("fleet-chips"):
                for key, value in overview.shared_tags(ids).items():
                    chip = ui.element("button").classes("chip").props('title="List the recordings with this tag"')
                    with chip.on("click", lambda key=key, value=value: self._on_tag(key, value)):
                        ui.label(f"{key}={value}").classes("ellipsis")

    def _list(self, found: pl.DataFrame) -> None:
        """A logger that drops out does so in every channel, so channels with the same findings share a line."""
        lines = found.group_by("findings", maintain_order=True).agg("channel_name").rows()
        with self._findings.clear():
            if not lines:
                ui.icon("o_check_circle").classes("tone-pass")
                ui.label("No gaps and no faults")
            for words, names in lines[:_MOST_FINDINGS]:
                ui.icon("warning_amber").classes("tone-warn")
                with ui.element("div"):
                    ui.label(words)
                    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
                    ui.label(", ".join(names[:_MOST_NAMES]) + more).classes("muted small")
            if rest := sum(len(names) for _, names in lines[_MOST_FINDINGS:]):
                ui.icon("more_horiz")
                ui.label(f"Findings in {counted(rest, 'other channel')}: impulse check lists them.").classes("muted")
