"""Choosing the kind of a new entity."""

from itertools import groupby

from nicegui import ui

from impulse import EntityKind, entity_kinds
from impulse.app.common import button

_TITLES = {"events": "Add an event", "aggregations": "Add a chart, a table or a requirement"}


async def pick_kind(home: str) -> str | None:
    """Return the name of its class, or None if the user has thought better of it."""
    kinds = entity_kinds(home)
    if len(kinds) == 1:
        return kinds[0].name

    def narrow() -> list[EntityKind]:
        words = search.value.casefold().split()
        texts = {one: f"{one.title} {one.name} {one.summary} {one.topic}".casefold() for one in kinds}
        found = [one for one, text in texts.items() if all(word in text for word in words)]
        for one, element in options.items():
            element.visible = one in found
        nothing.visible = not found
        return sorted(found, key=lambda one: not one.title.casefold().startswith(" ".join(words)))

    def take_first() -> None:
        if first := next((one for one in narrow() if not one.refusal), None):
            dialog.submit(first.name)

    options: dict[EntityKind, ui.element] = {}
    with ui.dialog() as dialog, ui.element("div").classes("dialog report-picker"):
        with ui.element("div").classes("report-line"):
            ui.label(_TITLES.get(home, "Add a calculated channel")).classes("dialog-title grow")
            search = ui.input(placeholder="Find", on_change=narrow).props("autofocus aria-label=Find")
            search.on("keydown.enter", take_first)
            button(icon="close", on_click=dialog.close, kind="quiet", tip="Close")
        with ui.element("div").classes("scrolls"):
            for topic, members in groupby(kinds, key=lambda one: one.topic):
                with ui.element("div").classes("report-topic"):
                    ui.label(topic).classes("heading").set_visibility(kinds[0].topic != kinds[-1].topic)
                    options |= {one: _option(one, dialog) for one in members}
            nothing = ui.label("No kind has these words. impulse app --import FILE.py adds your own.").classes("muted")
    narrow()
    dialog.on("hide", dialog.delete)
    chosen: str | None = await dialog
    return chosen


def _option(kind: EntityKind, dialog: ui.dialog) -> ui.element:
    with ui.element("button").classes("report-kind") as element:
        ui.label(kind.title).classes("report-kind-title")
        ui.label(kind.refusal or kind.summary).classes("muted")
    element.props.update({"type": "button", "data-kind": kind.name, "disabled": bool(kind.refusal)})
    return element.on("click", lambda: dialog.submit(kind.name))
