"""The totals of a search, what they leave out, and what can be done with its hits."""

from collections.abc import Callable
from functools import partial

import polars as pl
from nicegui import ui

import impulse
from impulse.app.common import Screen, Work, button, counted, duration_text, toast, toolbar
from impulse.errors import listing

_FORMATS = {"CSV": "hits.csv", "Excel": "hits.xlsx", "Parquet": "hits.parquet"}


class SearchSummary:
    def __init__(self, screen: Screen, show_all: Callable[[], object]) -> None:
        self._screen = screen
        with toolbar().classes("search-summary"):
            self._figures = {name: _figure(name) for name in ("hits", "recordings", "total", "longest")}
            ui.space()
            self._choose = button("Choose these", self._choose_found, icon="o_checklist")
            self._choose.tooltip("Keep to the recordings with hits, in all parts of the app")
            with button("Export", icon="o_download") as self._export, ui.menu():
                for title, name in _FORMATS.items():
                    ui.menu_item(title, partial(screen.spawn, partial(self._save, name)))
            self._event = button("Add as event", self._add_event, icon="o_playlist_add")
            self._event.tooltip("Make the condition an event of the report")
        with ui.element("div").classes("search-remarks"):
            self.outdated = ui.label("The recordings have changed since this search").classes("chip warn")
            self._stopped, self._cut = ui.label().classes("chip warn"), ui.label().classes("chip warn")
            with ui.label().classes("chip warn") as self._lacking:
                self._which = ui.tooltip()
            with ui.element("div").classes("chip accent") as self._only:
                self._only_name = ui.label().classes("ellipsis")
                button(icon="close", on_click=show_all, kind="quiet", tip="Show the hits of all recordings")
        self._work = Work(screen)

    def show(self, search: impulse.Search, text: str, recordings: pl.DataFrame, is_running: bool) -> None:
        self._search, self._text = search, text
        self._found, count = recordings.filter(pl.col("hits") > 0), int(recordings["hits"].sum())
        total, longest = self._found.select(pl.sum("total_s"), pl.max("longest_s").fill_null(0)).row(0)
        self._set("hits", f"{count:,}", "hit" if count == 1 else "hits")
        self._set("recordings", f"{len(self._found):,}", f"of {counted(len(recordings), 'recording')}")
        self._set("total", duration_text(total), "in all", count > 0 and search.kind != "instants")
        self._set("longest", duration_text(longest), "the longest", count > 1 and search.kind == "intervals")
        is_stopped = len(recordings) < search.size and not is_running
        self._remark(self._stopped, is_stopped, f"Stopped after {len(recordings):,} of {search.size:,} recordings")
        limit = search.limit or count
        self._remark(self._cut, count > limit, f"The list and its export have the first {limit:,} hits")
        lacking = recordings.filter("is_lacking")["name"]
        self._remark(self._lacking, len(lacking) > 0, f"A channel has no data in {counted(len(lacking), 'recording')}")
        self._which.text = listing(lacking, 8)
        self._choose.enabled = self._export.enabled = count > 0 and not is_running and not is_stopped
        self._event.visible = search.kind != "recordings"

    def show_only(self, name: str | None) -> None:
        self._only.visible, self._only_name.text = name is not None, f"Only {name}"

    def _set(self, name: str, value: str, words: str, is_shown: bool = True) -> None:
        whole, number, label = self._figures[name]
        whole.visible, number.text, label.text = is_shown, value, words

    def _remark(self, chip: ui.label, is_shown: bool, text: str) -> None:
        chip.visible, chip.text = is_shown, text

    def _choose_found(self) -> None:
        self._screen.tab.choose(self._found["container_id"])
        toast(f"{counted(len(self._found), 'recording')} chosen")

    async def _save(self, name: str) -> None:
        file = self._screen.scratch() / name
        await self._work.run(f"Writing {name}", self._search.export, file)
        self._screen.download(file)

    def _add_event(self) -> None:
        """A report reads a bare name as a channel of samples, so the text is kept only if it means the same there."""
        condition = self._search.condition
        try:
            is_same = impulse.formula(self._text).digest == condition.digest
        except impulse.FormulaError:
            is_same = False
        self._screen.tab.go("/report", add_event=self._text if is_same else condition.formula())


def _figure(name: str) -> tuple[ui.element, ui.label, ui.label]:
    with ui.element("div").classes("search-figure") as whole:
        whole.props["data-figure"] = name
        return whole, ui.label().classes("figures"), ui.label().classes("muted")
