"""The channels of the whole fleet. Each opens in Signals, in a recording that has it."""

from functools import partial
from typing import Any

from nicegui import ui

from impulse.app.common import ErrorNote, FrameTable, Screen, TableColumn, counted, empty_state, number_text, toolbar
from impulse.app.fleet.filters import search_field
from impulse.app.fleet.texts import range_columns, texts_text
from impulse.explore import FleetOverview

_COLUMNS = [
    TableColumn("channel_name", "Channel"),
    TableColumn("group", "Group", width=130),
    TableColumn("unit", "Unit", width=84),
    *range_columns(104),
    TableColumn("containers", "Recordings", number_text, 104, True),
    TableColumn("sample_count", "Readings", number_text, 116, True),
    TableColumn("texts", "Texts", texts_text),
]


class ChannelsView:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._round = screen, 0
        self._overview: FleetOverview | None = None
        self._columns: list[TableColumn] = []
        with ui.element("div").classes("fleet-view fleet-channels") as self.element:
            with toolbar():
                self._text = search_field("Search channels", "Name, group, unit or text")
                self._count = ui.label().classes("fleet-count figures")
                ui.space()
                ui.label("Click a channel to see it in Signals").classes("muted")
            self._note = ErrorNote().classes("frame-note")
            self._list = ui.element("div").classes("panel grow")
            self._none = empty_state("o_search_off", "No channel fits", "Try fewer words, or a part of the name.")
        self.follow_address()
        self._text.on_value_change(self._typed)

    def follow_address(self) -> None:
        self._text.value = self._screen.address.get("channel", "")

    async def show(self, overview: FleetOverview, from_top: bool = False) -> None:
        self._round = this_round = self._round + 1
        self._overview, text = overview, self._text.value or ""
        with self._note.catching():
            rows = await self._screen.compute(overview.channels, text, prefer=self._screen.tab.choice or ())
            if this_round == self._round:
                self._set_columns([one for one in _COLUMNS if one is _COLUMNS[0] or overview.totals[one.key].count()])
                self._table.show(rows, from_top)
                self._list.visible, self._none.visible = len(rows) > 0, len(rows) == 0
                self._count.text = f"{counted(len(rows), 'channel')} in {counted(len(overview), 'recording')}"

    def _set_columns(self, columns: list[TableColumn]) -> None:
        if columns != self._columns:
            self._columns = columns
            with self._list.clear():
                self._table = FrameTable(self._screen, columns, self._link, sort_key="channel_sort")

    def _typed(self) -> None:
        self._screen.address.set(channel=self._text.value or None)
        if self._overview:
            self._screen.spawn(partial(self.show, self._overview, from_top=True))

    def _link(self, row: dict[str, Any]) -> str:
        assert self._overview is not None  # It has given the row.
        signal = self._overview.signal_for(row["channel_name"], row["group"])
        return self._screen.tab.link("/signals", recording=row["container_id"], show=signal)
