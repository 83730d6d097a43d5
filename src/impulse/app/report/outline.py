"""The list of a report's items, and what can be done with each."""

from typing import Any

from nicegui import ui

from impulse import DraftItem, DraftMistake
from impulse.app.common import confirm, counted
from impulse.app.report.picker import pick_kind
from impulse.app.report.session import Keys, ReportSession, item_id
from impulse.errors import listing

SECTIONS = {
    "signals": ("Signals", "signal"),
    "events": ("Events", "event"),
    "pages": ("Pages", "page"),
    "calculated_channels": ("Calculated channels", "calculated channel"),
    "where": ("Filters", "filter"),
}
_LAST = 10**9


class Arranger:
    def __init__(self, session: ReportSession) -> None:
        self._session = session

    async def add(self, home: Keys) -> None:
        session, kind = self._session, None
        session.flush()
        if home[-1] not in ("signals", "pages", "where") and not (kind := await pick_kind(str(home[-1]))):
            return
        if home == ("aggregations",):  # On the last page, which may have to be made.
            pages = [one.keys for one in session.items if one.home == "pages"]
            session.edit(lambda draft: draft.add((*(pages[-1] if pages else draft.add(("pages",))), *home), kind))
        else:
            session.edit(lambda draft: draft.add(home, kind))

    def duplicate(self) -> None:
        self._session.flush()
        if keys := self._session.item:
            self._session.edit(lambda draft: draft.duplicate(keys))

    def step(self, by: int) -> None:
        """Move the chosen item up or down. An aggregation goes on to the next page."""
        self._session.flush()
        keys = self._session.item
        if to := _neighbour(self._session.items, keys, by):
            self._session.edit(lambda draft: draft.move(keys, to))

    def drop(self, keys: Keys, onto: Keys) -> None:
        to = (*onto, "aggregations", _LAST) if len(keys) > len(onto) else onto
        self._session.edit(lambda draft: draft.move(keys, to))

    async def delete(self) -> None:
        session = self._session
        session.flush()
        if (item := session.find(session.item)) is None:
            return
        if await confirm(f"Delete {item.name or 'this'}?", self._consequence(item)) and item in session.items:
            above = ((), *(one.keys for one in session.items))[session.items.index(item)]
            session.edit(lambda draft: draft.delete(item.keys) or above)  # type: ignore[func-returns-value]

    def _consequence(self, item: DraftItem) -> str:
        if users := self._session.draft.users(item.keys):
            fate = "will look for a channel of that name" if item.home == "signals" else "will need another event"
            return f"{listing((one.name for one in users), 5)} {fate}."
        inner = [one for one in self._session.items if one.keys[:-2] == item.keys]
        return f"It has {counted(len(inner), 'aggregation')}." if inner else "Undo brings it back."


def _neighbour(items: list[DraftItem], keys: Keys, by: int) -> Keys | None:
    for own in (keys, keys[:-2]) if keys else ():
        peers = [one.keys for one in items if one.keys[:-1] == own[:-1]]
        if own in peers and 0 <= (at := peers.index(own) + by) < len(peers):
            return peers[at] if own == keys else (*peers[at], "aggregations", 0 if by > 0 else _LAST)
    return None


class Outline(ui.element, component="report_outline.js", default_classes="report-outline"):
    def __init__(self, session: ReportSession, arranger: Arranger) -> None:
        super().__init__()
        self._session = session
        spawn, keys_of = session.screen.spawn, session.keys_of
        self.on("choose", lambda event: session.select(keys_of(event.args)))
        self.on("add", lambda event: spawn(lambda: arranger.add(tuple(event.args["home"]))))
        self.on("place", lambda event: arranger.drop(keys_of(event.args["id"]), keys_of(event.args["onto"])))
        self.on("step", lambda event: arranger.step(event.args))
        self.on("duplicate", arranger.duplicate)
        self.on("remove", lambda: spawn(arranger.delete))
        for handlers in (session.on_text, session.on_item, session.on_mistakes):
            handlers.append(self._show)
        self._show()

    def _show(self) -> None:
        states, items = _states(self._session.mistakes), self._session.items
        sections = [
            {"home": home, "title": title, "noun": noun, "rows": [_row(one, states) for one in own]}
            for home, (title, noun) in SECTIONS.items()
            for own in [[one for one in items if one.keys[0] == home]]
        ]
        settings = {"id": item_id(()), "name": "Settings", "home": "", "state": states.get(())}
        shown = {"sections": [{"rows": [settings]}, *sections], "chosen": item_id(self._session.item)}
        if any(self.props.get(key) != value for key, value in shown.items()):
            self.props.update(shown)


def _states(mistakes: list[DraftMistake]) -> dict[Keys, str]:
    ranked = sorted(mistakes, key=lambda one: not (one.is_missing or one.follows))
    return {one.item: "Incomplete" if one.is_missing or one.follows else "Has a mistake" for one in ranked}


def _row(item: DraftItem, states: dict[Keys, str]) -> dict[str, Any]:
    row = {"id": item_id(item.keys), "keys": item.keys, "name": item.name, "home": item.home}
    return row | {"kind": item.kind and item.kind.title, "state": states.get(item.keys)}
