"""The small controls, as all parts draw them. Whatever text they are given stays text."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from nicegui import ui

ButtonKind: TypeAlias = Literal["plain", "primary", "quiet", "danger"]


def button(
    text: str = "",
    on_click: Callable[..., Any] | None = None,
    *,
    icon: str | None = None,
    kind: ButtonKind = "plain",
    tip: str | None = None,
) -> ui.button:
    """One with only an icon needs a `tip`, which is also its name for screen readers."""
    element = ui.button(text, on_click=on_click, icon=icon, color=None).classes(kind if text else f"{kind} icon-only")
    if tip:
        element.tooltip(tip).props["aria-label"] = text or tip
    return element


def field(label: str, value: str = "", *, placeholder: str | None = None) -> ui.input:
    """A line of text below its label."""
    with ui.element("div").classes("labelled"):
        ui.label(label)
        element = ui.input(value=value, placeholder=placeholder)
    element.props["aria-label"] = label
    return element


def toolbar() -> ui.element:
    return ui.element("div").classes("toolbar")


def empty_state(icon: str, title: str, advice: str) -> ui.element:
    """Fills its parent, and says what to do next. Buttons go inside it."""
    with ui.element("div").classes("empty") as element:
        ui.icon(icon)
        ui.label(title).classes("empty-title")
        ui.label(advice).classes("empty-advice")
    return element


async def confirm(question: str, consequence: str, action: str = "Delete") -> bool:
    """Ask before something is lost. Cancel has the focus."""
    with ui.dialog() as dialog, ui.element("div").classes("dialog"):
        ui.label(question).classes("dialog-title")
        ui.label(consequence).classes("muted")
        with ui.element("div").classes("dialog-buttons"):
            button("Cancel", dialog.close).props("autofocus")
            button(action, lambda: dialog.submit(True), kind="danger")
    dialog.on("hide", dialog.delete)
    return bool(await dialog)


def toast(message: str) -> None:
    """Say briefly that something has worked. Errors stay in place: see `ErrorNote`."""
    ui.notify(message, position="bottom-right", timeout=3000, classes="toast", icon="check")
