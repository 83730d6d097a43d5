"""A table of any length. The rows stay on the server, which sorts them and sends those that are in view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from nicegui import ui

from impulse.app.common.screen import Screen

_MAX_BLOCK = 500


@dataclass(frozen=True)
class TableColumn:
    key: str  # Its name in the frame.
    title: str
    text: Callable[[Any], str] = str  # Null is blank.
    width: int | None = None  # In pixels. Those without share the rest.
    is_number: bool = False


class FrameTable(ui.element, component="frame_table.js", default_classes="grid"):
    """Shows a Polars frame. The address keeps its order, under `sort_key`.

    A click or Enter on a row follows the address `link(row)`, or else gives that text to `on_open`.
    """

    def __init__(
        self,
        screen: Screen,
        columns: Sequence[TableColumn],
        link: Callable[[dict[str, Any]], str],
        *,
        on_open: Callable[[str], object] | None = None,
        sort_key: str = "sort",
    ) -> None:
        super().__init__()
        self._address, self._columns, self._link, self._sort_key = screen.address, columns, link, sort_key
        self._rows = pl.DataFrame()
        self._sorted: tuple[pl.DataFrame, str, pl.DataFrame] | None = None
        self.props["columns"] = [[one.key, one.title, one.width, one.is_number] for one in columns]
        self.props.update(source=screen.function(self._block), round=0, follows=on_open is None)
        self.on("sorted", lambda event: self._set_order(event.args))
        if on_open:
            self.on("opened", lambda event: on_open(event.args))
        self.show(self._rows)

    def show(self, rows: pl.DataFrame, from_top: bool = False) -> None:
        """Without `from_top`, the reader keeps their place, as when rows were added."""
        self._rows = rows
        self.props.update(count=len(rows), round=self.props["round"] + 1, sort=self._address.get(self._sort_key, ""))
        if from_top:
            self.props["top"] = self.props["round"]

    def highlight(self, link: str | None) -> None:
        """Highlight the row with that link."""
        self.props["marked"] = link

    def _set_order(self, sort: str) -> None:
        self.props["sort"] = sort
        self._address.set(push=False, **{self._sort_key: sort or None})

    def _in_order(self, sort: str) -> pl.DataFrame:
        rows, known, key = self._rows, self._sorted, sort.removeprefix("-")
        if key not in rows:
            return rows
        if not (known and known[0] is rows and known[1] == sort):
            ordered = rows.sort(key, descending=key != sort, nulls_last=True, maintain_order=True)
            known = self._sorted = rows, sort, ordered
        return known[2]

    def _block(self, start: int, end: int, sort: str) -> dict[str, Any]:
        rows = self._in_order(sort)
        block = rows.slice(start, min(end - start, _MAX_BLOCK)).iter_rows(named=True)
        return {"count": len(rows), "rows": [{"cells": self._cells(row), "link": self._link(row)} for row in block]}

    def _cells(self, row: dict[str, Any]) -> list[str]:
        return ["" if row[one.key] is None else one.text(row[one.key]) for one in self._columns]
