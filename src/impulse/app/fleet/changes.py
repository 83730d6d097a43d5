"""Editing the tags of recordings, and removing them."""

from collections.abc import Mapping, Sequence
from typing import Any

from nicegui import ui

import impulse
from impulse.app.common import Screen, Work, button, confirm, counted, toast
from impulse.app.fleet.tag_rows import TagRows
from impulse.explore import FleetOverview

_MOST_NAMES = 5


class RecordingEditor:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._work = screen, Work(screen)
        self._unfinished = screen.drafts.get("editing")

    async def remove(self, overview: FleetOverview, ids: Sequence[int]) -> None:
        tab, names = self._screen.tab, _names(overview, ids)
        listed = ", ".join(names[:_MOST_NAMES]) + f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
        consequence = f"{listed}. Samples and tags are deleted from {tab.schema}. Your log files stay as they are."
        if ids and await confirm(f"Remove {counted(len(ids), 'recording')}?", consequence, "Remove"):
            await self._work.run("Removing", impulse.remove, tab.schema, ids, warehouse=tab.warehouse)
            toast(f"Removed {counted(len(ids), 'recording')}")
            await tab.refresh()

    def edit_tags(self, overview: FleetOverview, ids: Sequence[int]) -> None:
        if ids:
            names, before = _names(overview, ids), overview.shared_tags(ids)
            pairs = [(key, value or "") for key, value in before.items()] or [("", "")]
            whose = names[0] if len(names) == 1 else counted(len(ids), "recording")
            self._ask({"whose": whose, "ids": ids, "before": before, "pairs": pairs})

    def resume(self) -> None:
        """Open the tags that were being edited when the page was reloaded."""
        draft, self._unfinished = self._unfinished, None
        if draft:
            self._ask(draft)

    def _ask(self, draft: dict[str, Any]) -> None:
        screen, tab, before = self._screen, self._screen.tab, draft["before"]

        async def save() -> None:
            if work.is_running:
                return
            with work.note.catching():
                if changed := _changed(before, rows.tags()):
                    await work.run("Saving", impulse.tag, tab.schema, draft["ids"], changed, warehouse=tab.warehouse)
                    toast(f"Saved the tags of {counted(len(draft['ids']), 'recording')}")
                dialog.close()
                await tab.refresh()

        with ui.dialog().props("no-backdrop-dismiss") as dialog, ui.element("div").classes("dialog fleet-tags"):
            ui.label(f"Tags of {draft['whose']}").classes("dialog-title")
            mixed = [key for key, value in before.items() if value is None]
            rows = TagRows(
                draft["pairs"], lambda: screen.drafts.set("editing", draft | {"pairs": rows.pairs}), before, mixed
            )
            rows.on("keydown", lambda: screen.spawn(save), js_handler=_ON_ENTER)
            work = Work(screen)
            with ui.element("div").classes("dialog-buttons"):
                button("Cancel", dialog.close)
                button("Save", lambda: screen.spawn(save), kind="primary")
        dialog.on("hide", lambda: screen.drafts.set("editing", None)).on("hide", dialog.delete)
        dialog.open()


_ON_ENTER = "(key) => key.key === 'Enter' && key.target.tagName === 'INPUT' && emit()"


def _names(overview: FleetOverview, ids: Sequence[int]) -> list[str]:
    return overview.recordings(among=ids)["name"].to_list()


def _changed(before: Mapping[str, str | None], typed: Mapping[str, str]) -> dict[str, str | None]:
    """Return only what was edited, so that a change from elsewhere to another tag stays.

    >>> _changed({"same": "a", "mixed": None, "gone": None, "emptied": "b"}, {"same": "a", "mixed": "", "emptied": ""})
    {'gone': None, 'emptied': None}
    """
    edited = {key: value or None for key, value in typed.items() if value != (before.get(key) or "").strip()}
    return dict.fromkeys(key for key in before if key not in typed) | edited
