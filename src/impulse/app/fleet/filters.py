"""The bar that narrows the list of recordings. The address holds what it says."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date

import polars as pl
from nicegui import ui

from impulse.app.common import Screen, button, toolbar
from impulse.explore import FleetOverview

_ONLY = {"": "All recordings", "gaps": "With gaps", "faults": "With faults", "chosen": "Chosen"}


def search_field(label: str, placeholder: str) -> ui.input:
    field = ui.input(placeholder=placeholder).classes("fleet-search").props("clearable debounce=120 clear-icon=close")
    field.props["aria-label"] = label
    with field.add_slot("prepend"):
        ui.icon("search")
    return field


class FilterBar:
    def __init__(self, screen: Screen, on_change: Callable[[], object]) -> None:
        self._screen, self._address, self._on_change = screen, screen.address, on_change
        self._is_following = False
        with toolbar().classes("fleet-filters"):
            self._text = search_field("Search recordings", "Name or tag")
            self._tags = ui.select([], multiple=True, with_input=True).classes("fleet-tag-filter")
            self._tags.props('use-chips aria-label="Filter by tag" placeholder="Tags"')
            self._days = {key: ui.input().props("type=date").classes("fleet-day") for key in ("from", "to")}
            for key, field in self._days.items():
                field.props.update({"prefix": key.capitalize(), "aria-label": f"{key.capitalize()} (UTC)"})
            self._only = ui.select(_ONLY, value="").classes("fleet-only").props('aria-label="Show"')
            self._clear = button(icon="o_filter_alt_off", on_click=self.clear, kind="quiet", tip="Clear the filters")
        self.follow_address()
        for one in (self._text, self._tags, *self._days.values(), self._only):
            one.on_value_change(self._changed)

    @property
    def is_set(self) -> bool:
        return any(self._address.get(key) for key in ("text", "tag", "from", "to", "only"))

    def follow_address(self) -> None:
        self._is_following, address = True, self._address
        self._text.value = address.get("text", "")
        self._tags.set_options(sorted({*self._tags.options, *address.all("tag")}), value=address.all("tag"))
        for key, field in self._days.items():
            field.value = str(_day(address.get(key)) or "")
        self._only.value = only if (only := address.get("only", "")) in _ONLY else ""
        self._is_following, self._clear.enabled = False, self.is_set

    def offer(self, values: Mapping[str, list[str]]) -> None:
        options = sorted(
            {f"{key}={value}" for key, own in values.items() for value in own} | {*self._address.all("tag")}
        )
        if options != self._tags.options:
            self._tags.set_options(options)

    def add_tag(self, key: str, value: str) -> None:
        self._set(tag=list(dict.fromkeys([*self._address.all("tag"), f"{key}={value}"])))

    def clear(self) -> None:
        self._set(**dict.fromkeys(("text", "tag", "from", "to", "only")))

    def apply(self, overview: FleetOverview) -> pl.DataFrame:
        address, tags, only = self._address, dict[str, list[str]](), self._address.get("only")
        for key, _, value in (one.partition("=") for one in address.all("tag")):
            tags.setdefault(key, []).append(value)
        rows = overview.recordings(
            address.get("text", ""),
            tags=tags,
            first_day=_day(address.get("from")),
            last_day=_day(address.get("to")),
            among=self._screen.tab.choice if only == "chosen" else None,
        )
        return rows.filter(pl.col(only) > 0) if only in ("gaps", "faults") else rows

    def _set(self, **keys: object) -> None:
        self._address.set(push=True, **keys)
        self.follow_address()
        self._on_change()

    def _changed(self) -> None:
        if not self._is_following:
            fields = {"text": self._text, "tag": self._tags, **self._days, "only": self._only}
            self._address.set(push=False, **{key: field.value or None for key, field in fields.items()})
            self._clear.enabled = self.is_set
            self._on_change()


def _day(text: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text or "")
    return None
