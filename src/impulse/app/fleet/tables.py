"""The table of the app, with what Fleet adds to it: coloured cells, and rows that can be ticked."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from impulse.app.common import FrameTable, Screen, TableColumn


class FleetTable(FrameTable, component="fleet_table.js"):
    """Its rows go by the text of their column `key`. With `on_tick`, each has a box to tick."""

    def __init__(
        self,
        screen: Screen,
        columns: Sequence[TableColumn],
        key: str,
        *,
        on_open: Callable[[str], object],
        on_tick: Callable[[], object] | None = None,
        sort_key: str = "sort",
    ) -> None:
        self._key, self._on_tick = key, on_tick
        self._ticked: set[str] = set()
        self._last: str | None = None
        super().__init__(screen, columns, lambda row: str(row[key]), on_open=on_open, sort_key=sort_key)
        self.props["ticked"] = [] if on_tick else None
        self.on("tick", lambda event: self._tick(**event.args))
        self.on("tick_all", lambda: self.tick([] if self._ticked else self._keys()))

    def show(self, rows: pl.DataFrame, from_top: bool = False) -> None:
        """A row that is no longer shown loses its tick, so that nothing is done to what cannot be seen."""
        super().show(rows, from_top)
        if self._ticked:
            self.tick(list(self._ticked))

    def tick(self, keys: Sequence[str]) -> None:
        self._ticked = set(keys).intersection(self._keys())
        self.props["ticked"] = sorted(self._ticked)
        if self._on_tick:
            self._on_tick()

    def values(self, only_ticked: bool) -> list[Any]:
        """Return the keys as they are stored, in the order of the rows."""
        values = self._in_order(self.props["sort"]).get_column(self._key, default=pl.Series()).to_list()
        return [one for one in values if str(one) in self._ticked] if only_ticked else values

    def _keys(self) -> list[str]:
        return list(map(str, self.values(only_ticked=False)))

    def _tick(self, key: str, is_range: bool) -> None:
        keys, changed = self._keys(), {key}
        if is_range and self._last in keys and key in keys:
            first, last = sorted((keys.index(self._last), keys.index(key)))
            changed = set(keys[first : last + 1])
        self._last = key
        self.tick(list(self._ticked - changed if key in self._ticked else self._ticked | changed))
