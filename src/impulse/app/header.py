"""The header: the parts, the choice of recordings, the schema and the light."""

from functools import partial

from nicegui import ui

import impulse
from impulse.app.common import BrowserTab, ErrorNote, button, counted, empty_state, field, jobs, link, theme
from impulse.app.parts import PARTS
from impulse.app.setup import AppSetup, schema_name


class Header:
    def __init__(self, setup: AppSetup, tab: BrowserTab | None) -> None:
        self._setup, self._links = setup, dict[str, ui.element]()
        with ui.element("div").classes("brand"):
            ui.icon(f"img:/assets/common/{theme.LOGO.name}")
            ui.label("Impulse")
        if tab:
            self._parts(tab)
        ui.space()
        if tab:
            self._choice(tab)
            self._schemas(tab)
        light = button(icon="o_contrast", kind="quiet", tip="Switch between light and dark")
        light.on("click", js_handler="() => impulse.switchTheme()")

    def mark(self, name: str) -> None:
        for other, element in self._links.items():
            element.props["aria-current"] = "page" if other == name else "false"

    def _parts(self, tab: BrowserTab) -> None:
        with ui.element("nav").props('aria-label="Parts"'):
            for number, part in enumerate(PARTS, 1):
                self._links[part.name] = element = ui.element("a")
                element.props.update({"href": tab.link(f"/{part.name}"), "accesskey": str(number)})
                with element:
                    ui.icon(part.icon)
                    ui.label(part.name.capitalize())

    def _choice(self, tab: BrowserTab) -> None:
        with ui.element("div").classes("chip accent").props('data-role="choice"') as chip:
            with ui.link(target=tab.link("/fleet")):
                ui.tooltip("Search, Signals and the report's preview keep to these")
                count = ui.label()
            button(icon="close", on_click=lambda: tab.choose(None), kind="quiet", tip="Use all recordings again")

        def show() -> None:
            chip.visible = tab.choice is not None
            count.text = f"{counted(len(tab.choice or ()), 'recording')} chosen"

        tab.on_choose(show)
        show()

    def _schemas(self, tab: BrowserTab) -> None:
        async def fill() -> None:
            menu.clear()
            with menu:
                await _schema_list(self._setup, tab.schema)

        with button(tab.schema, icon="o_storage", kind="quiet").props('icon-right="expand_more" data-role="schema"'):
            menu = ui.menu().classes("schemas").props('anchor="bottom right" self="top right"').on("before-show", fill)


async def schema_chooser(setup: AppSetup) -> None:
    choosing = empty_state("o_storage", "Choose a schema", "Each holds the recordings of one fleet.")
    with choosing, ui.element("div").classes("schemas card"):
        await _schema_list(setup, None)


async def _schema_list(setup: AppSetup, current: str | None) -> None:
    def open_new() -> None:
        with note.catching():
            ui.navigate.to(link("/", schema=schema_name(name.value or "")))

    ui.label(setup.warehouse).classes("place muted")
    known = ui.element("div")
    name = field("New schema", placeholder="catalog.schema").on("keydown.enter", open_new)
    note = ErrorNote()
    with note.catching(), known:
        for schema in await jobs.in_thread(partial(impulse.schemas, setup.warehouse)):
            ui.link(schema, link("/", schema=schema)).props["aria-current"] = str(schema == current).lower()
