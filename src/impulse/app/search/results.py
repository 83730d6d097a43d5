"""What a search has found: its totals, the recordings with hits, and the hits."""

import time
from datetime import datetime
from typing import Any

import polars as pl
from nicegui import ui

import impulse
from impulse.app.common import FrameTable, Screen, TableColumn, duration_text, empty_state, moment_text, number_text
from impulse.app.search.summary import SearchSummary
from impulse.series.ticks import EARLIEST_DATE

_MARGIN_SECONDS = 5.0
_NAME = pl.coalesce("file_name", pl.format("Container {}", "container_id")).alias("name")


class SearchResults:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._search: impulse.Search | None = None
        self._shows: list[str] = []
        self._kind, self._round, self._next_look = "", 0, 0.0
        with ui.element("div").classes("search-results") as self._element:
            self._summary = SearchSummary(screen, self._show_all)
            self._none = ui.element("div").classes("search-start")
            self._lists = ui.element("div").classes("split")
        self.hide()

    @property
    def is_shown(self) -> bool:
        return bool(self._element.visible)

    def hide(self) -> None:
        self._search, self._element.visible = None, False
        self._next_look = time.monotonic() + 0.5

    def dim(self, is_dim: bool) -> None:
        self._element.props["data-dim"] = str(is_dim).lower()

    def mark_outdated(self) -> None:
        self._summary.outdated.visible = True

    async def show_so_far(self, search: impulse.Search, text: str) -> None:
        """Listing takes processor time from the search, so it is done once a second, and less often if it is slow."""
        if search.searched and (began := time.monotonic()) > self._next_look:
            self._next_look = float("inf")
            try:
                await self._take(search, text, is_running=True)
            finally:
                self._next_look = began + max(1.0, 5 * (time.monotonic() - began))

    async def show(self, search: impulse.Search, text: str, is_outdated: bool) -> None:
        await self._take(search, text, is_running=False)
        self._summary.outdated.visible = is_outdated

    async def _take(self, search: impulse.Search, text: str, is_running: bool) -> None:
        is_new = self._search is None
        self._search, self._text, self._is_running = search, text, is_running
        if is_new:
            self._summary.outdated.visible = False
        await self.refresh(from_top=is_new)

    async def refresh(self, from_top: bool = False) -> None:
        if (search := self._search) is None:
            return
        self._round = this_round = self._round + 1
        only = self._screen.address.get("recording")
        recordings, hits = await self._screen.compute(self._read, search, only)
        if search is not self._search or this_round != self._round:
            return
        found = recordings.filter(pl.col("hits") > 0)
        self._shows = [
            *([self._text] if search.kind != "recordings" else []),
            *(one.formula() for one in search.channels),
        ]
        self._summary.show(search, self._text, recordings, self._is_running)
        self._summary.show_only(None if only is None else _name_of(recordings, only))
        self._make_lists(search.kind)
        self._recordings.show(found, from_top and only is None)
        self._recordings.highlight(only)
        self._hits.show(hits, from_top)
        self._lists.visible, self._element.visible = len(found) > 0, True
        self._none.clear()
        if not len(found) and not self._is_running:
            with self._none:
                empty_state("o_search_off", "No hits", self._advice(search))

    def _read(self, search: impulse.Search, only: str | None) -> tuple[pl.DataFrame, pl.DataFrame]:
        recordings, hits = search.recordings(), search.hits()
        if only is not None:
            is_it = pl.col("container_id").cast(pl.String) == only
            hits, own = hits.filter(is_it), recordings.filter(is_it)
            if len(hits) < min(own["hits"].sum(), search.limit or 0):  # Its hits are past the end of the list.
                hits = self._screen.tab.db().search(search.condition, recordings=own["container_id"]).run().hits()
        return recordings.with_columns(_NAME), hits.with_columns(_NAME)

    def _advice(self, search: impulse.Search) -> str:
        if search.searched < search.size:
            return "There were none before it was stopped. Search again to finish."
        if self._screen.tab.choice is not None:
            return "It holds in none of the chosen recordings. Loosen it, or use all recordings again."
        return "It holds in no recording. Loosen it, or look up the channels' ranges in Fleet."

    def _make_lists(self, kind: str) -> None:
        if kind == self._kind:
            return
        self._kind = kind
        self._lists.clear()
        name = TableColumn("name", "Recording")
        totals = [name, TableColumn("hits", "Hits", number_text, 76, True)]
        totals += [TableColumn("total_s", "Total time", duration_text, 104, True)] if kind == "intervals" else []
        columns = [name, TableColumn("start", "Start (UTC)", _moment, 172)]
        columns += [TableColumn("offset_s", "Offset (s)", _seconds, 108, True)] if kind != "recordings" else []
        columns += [TableColumn("duration_s", "Duration (s)", _seconds, 112, True)] if kind != "instants" else []
        with self._lists:
            with ui.element("div").classes("panel search-recordings") as beside:
                self._recordings = FrameTable(
                    self._screen, totals, lambda row: str(row["container_id"]), on_open=self._show_only, sort_key="by"
                )
            with ui.element("div").classes("panel grow search-hits"):
                self._hits = FrameTable(self._screen, columns, self._link)
        beside.visible = kind != "recordings"

    def _link(self, hit: dict[str, Any]) -> str:
        around: dict[str, float] = {}
        if self._kind != "recordings" and (start := hit["offset_s"]) is not None:
            length = hit["duration_s"]
            margin = max(length / 2, min(_MARGIN_SECONDS, 50 * length)) or _MARGIN_SECONDS
            around = {"from": round(max(start - margin, 0), 9), "to": round(start + length + margin, 9)}
        return self._screen.tab.link("/signals", recording=hit["container_id"], **around, show=self._shows)

    def _show_only(self, recording: str | None) -> None:
        address = self._screen.address
        address.set(recording=None if recording == address.get("recording") else recording, push=True)
        self._screen.spawn(lambda: self.refresh(from_top=True))

    def _show_all(self) -> None:
        self._show_only(None)


def _name_of(recordings: pl.DataFrame, recording: str) -> str:
    names = recordings.filter(pl.col("container_id").cast(pl.String) == recording)["name"]
    return str(names[0]) if len(names) else f"Container {recording}"


def _moment(moment: datetime) -> str:
    return moment_text(moment, milliseconds=True) if moment.timestamp() > EARLIEST_DATE else "no date"


def _seconds(seconds: float) -> str:
    return f"{seconds:.3g}" if 0 < seconds < 0.001 else f"{seconds:,.3f}"
