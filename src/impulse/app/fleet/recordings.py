"""The list of recordings, and what can be done with those that are ticked."""

from functools import partial

import polars as pl
from nicegui import ui

from impulse.app.common import Screen, TableColumn, Work, button, counted, duration_text, empty_state, moment_text
from impulse.app.fleet.changes import RecordingEditor
from impulse.app.fleet.detail import RecordingDetail
from impulse.app.fleet.filters import FilterBar
from impulse.app.fleet.tables import FleetTable
from impulse.app.fleet.texts import count_text
from impulse.explore import FleetOverview
from impulse.explore.overview import TAG_PREFIX

# The samples of a fleet up to this size are checked unasked.
_SMALL_BYTES, _SMALL_COUNT = 100_000_000, 50
_COLUMNS = [
    TableColumn("container_id", "Id", str, 64, True),
    TableColumn("name", "Recording"),
    TableColumn("start", "Start (UTC)", moment_text, 152),
    TableColumn("duration_s", "Duration", duration_text, 104, True),
    TableColumn("channels", "Channels", "{:,}".format, 92, True),
    TableColumn("gaps", "Gaps", count_text, 70, True),
    TableColumn("faults", "Faults", count_text, 76, True),
]


class RecordingsView:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._round = screen, 0
        self._overview: FleetOverview | None = None
        self._table: FleetTable | None = None
        self._tag_keys: list[str] = []
        self._rows = pl.DataFrame()
        with ui.element("div").classes("fleet-view fleet-recordings") as self.element:
            self._filters = FilterBar(screen, lambda: screen.spawn(partial(self._fill, from_top=True)))
            self._changes = RecordingEditor(screen)
            with ui.element("div").classes("split"):
                with ui.element("div").classes("panel grow"):
                    self._add_actions()
                    self._list = ui.element("div").classes("panel grow fleet-list")
                    with empty_state("o_search_off", "No recording fits", "Loosen the filters.") as self._none:
                        button("Show all recordings", self._filters.clear)
                    self._add_check()
                self._detail = RecordingDetail(screen, self._changes, self._filters.add_tag, partial(self._open, None))

    def follow_address(self) -> None:
        self._filters.follow_address()

    async def show(self, overview: FleetOverview) -> None:
        is_new, self._overview = overview is not self._overview, overview
        if is_new:
            self._checking.discard()
        await self._fill()
        if is_new and overview is self._overview:
            self._screen.spawn(partial(self._settle, overview))
        self._show_detail()

    async def _settle(self, overview: FleetOverview) -> None:
        """Do what the list need not wait for."""
        self._screen.spawn(self._changes.resume)
        self._filters.offer(await self._screen.compute(overview.tag_values))
        is_small = len(overview) <= _SMALL_COUNT and (overview.file_bytes or _SMALL_BYTES) < _SMALL_BYTES
        if is_small and overview is self._overview:
            await self._check()

    def _add_actions(self) -> None:
        with ui.element("div").classes("toolbar fleet-actions"):
            self._count = ui.label().classes("fleet-count figures")
            self._total = ui.label().classes("muted figures")
            ui.space()
            tip = "Search, Signals and the report's preview then keep to these"
            self._choose = button("Choose these", self._choose_shown, icon="o_task_alt", tip=tip)
            self._for_ticked = [
                button("Edit tags", lambda: self._screen.spawn(self._edit_tags), icon="o_sell"),
                button("Remove", lambda: self._screen.spawn(self._remove), icon="o_delete"),
            ]

    def _add_check(self) -> None:
        with ui.element("div").classes("fleet-check small muted"):
            self._checked = ui.label().classes("ellipsis")
            self._check_button = button("Check samples", lambda: self._screen.spawn(self._check), kind="quiet")
            self._checking = Work(self._screen).classes("grow")

    async def _fill(self, from_top: bool = False) -> None:
        if (overview := self._overview) is None:
            return
        self._round = this_round = self._round + 1
        rows = await self._screen.compute(self._filters.apply, overview)
        if this_round != self._round:
            return
        self._rows = rows
        table = self._table_for(overview)
        table.show(rows, from_top)
        table.highlight(self._screen.address.get("recording"))
        self._list.visible, self._none.visible = len(rows) > 0, len(rows) == 0
        self._count_rows()
        self._say_checked()

    def _table_for(self, overview: FleetOverview) -> FleetTable:
        """Each tag is a column, so another set of tags takes another table."""
        if self._table is None or overview.tag_keys != self._tag_keys:
            ticked, rows = self._ticked(), overview.recordings()
            tags = [
                TableColumn(TAG_PREFIX + key, key, str, _width(rows[TAG_PREFIX + key], key))
                for key in overview.tag_keys
            ]
            self._list.clear()
            with self._list:
                self._table = table = FleetTable(
                    self._screen, [*_COLUMNS, *tags], "container_id", on_open=self._open, on_tick=self._count_rows
                )
            table.props["wide"], self._tag_keys = _width(rows["name"], "Recording", most=340), overview.tag_keys
            table.on("entered", lambda event: self._screen.tab.go("/signals", recording=event.args))
            table.show(self._rows)
            table.tick(list(map(str, ticked)))
        return self._table

    def _ticked(self) -> list[int]:
        return self._table.values(only_ticked=True) if self._table else []

    def _count_rows(self) -> None:
        ticked, everything = self._ticked(), len(self._overview or ())
        rows = self._rows.filter(pl.col("container_id").is_in(ticked)) if ticked else self._rows
        if ticked:
            self._count.text = f"{len(ticked):,} of {len(self._rows):,} selected"
        else:
            self._count.text = f"{len(rows):,} of " * (len(rows) < everything) + counted(everything, "recording")
        self._total.text = duration_text(float(rows["duration_s"].sum())) if rows["duration_s"].count() else ""
        self._choose.enabled = bool(ticked) or 0 < len(rows) < everything
        for one in self._for_ticked:
            one.enabled = bool(ticked)

    def _say_checked(self) -> None:
        is_checked = self._overview is not None and self._overview.is_checked
        self._check_button.visible = not (is_checked or self._checking.is_running)
        if is_checked:
            self._checked.text = (
                "Gaps are those of the channel with most. Faults are channels with NaN, one value only, or an odd unit."
            )
        elif self._rows["faults"].has_nulls():
            self._checked.text = "Gaps and faults are not known yet."
        else:
            self._checked.text = "Channels that are NaN for a while are not among the faults yet."

    async def _check(self) -> None:
        if self._overview:
            self._check_button.visible = False
            try:
                await self._checking.run("Checking", self._overview.check)
            finally:
                self._screen.spawn(self._fill)

    def _open(self, recording: str | None) -> None:
        self._screen.address.set(recording=recording)
        self._show_detail()

    def _show_detail(self) -> None:
        recording = self._screen.address.get("recording")
        if self._table and self._overview:
            self._table.highlight(recording)
            self._screen.spawn(partial(self._detail.show, self._overview, recording))

    def _choose_shown(self) -> None:
        if self._table:
            self._screen.tab.choose(self._ticked() or self._table.values(only_ticked=False))

    def _edit_tags(self) -> None:
        if self._overview:
            self._changes.edit_tags(self._overview, self._ticked())

    async def _remove(self) -> None:
        if self._overview:
            await self._changes.remove(self._overview, self._ticked())


def _width(column: pl.Series, title: str, most: int = 220) -> int:
    """Return about the pixels that its longest text takes."""
    lengths = column.cast(pl.String).str.len_chars().drop_nulls().top_k(1)
    return min(7 * max(len(title) + 3, *lengths) + 26, most)
