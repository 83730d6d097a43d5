"""The one page of the app. It keeps each part that was visited, so that work goes on and Back is instant."""

import asyncio
from functools import partial

from nicegui import Client, background_tasks, ui

import impulse
from impulse.app.common import Address, BrowserTab, ErrorNote, Screen, button, empty_state, jobs
from impulse.app.header import Header, schema_chooser
from impulse.app.parts import PARTS, AppPart
from impulse.app.setup import AppSetup, schema_name

_POLL_SECONDS = 1.0
_FIRST_SCHEMA = "fleet.silver"


def install(setup: AppSetup) -> None:
    async def page(client: Client) -> None:
        frame = AppFrame(setup)
        ui.on("navigated", lambda event: frame.navigated(Address.parse(event.args)))
        ui.on("recorded", lambda event: frame.recorded(Address.parse(event.args)))
        await client.connected()  # Until then, the page must hold nothing of the user's: see guard.py.
        if not client.is_deleted:
            await frame.start(Address.parse(str(client.request.url)))

    for path in ("/", *(f"/{part.name}" for part in PARTS)):
        ui.page(path)(page)


class AppFrame:
    def __init__(self, setup: AppSetup) -> None:
        self._setup = setup
        self._screens: dict[str, Screen] = {}
        self._current: Screen | None = None
        self._polling = asyncio.Lock()

    async def start(self, address: Address) -> None:
        top = ui.element("header").classes("frame-header")
        self._note = ErrorNote(closable=True).classes("frame-note")
        self._main = ui.element("main").classes("frame-main")
        ui.on_exception(self._note.show)
        schema = None
        with self._note.catching():
            schema = await self._schema(address.get("schema"))
        if schema is None:
            with top:
                Header(self._setup, None)
            with self._main:
                return await schema_chooser(self._setup)
        self._tab = tab = BrowserTab(self._setup, schema, self._poll)
        tab.on_close(self._close)
        tab.on_choose(self._poll_soon)
        await self._poll()
        with top:
            self._header = Header(self._setup, tab)
        self._show(self._first_address() if address.path == "/" else address)
        ui.timer(_POLL_SECONDS, self._poll, immediate=False)

    def navigated(self, address: Address) -> None:
        if self._current is None or address.get("schema", self._tab.schema) != self._tab.schema:
            return ui.navigate.reload()
        self._note.hide()
        self._show(address)
        self._poll_soon()

    def recorded(self, address: Address) -> None:
        if screen := self._screens.get(address.path):
            screen.address.keys = _with_schema(address, self._tab.schema).keys

    async def _schema(self, named: str | None) -> str | None:
        if named or self._setup.schema:
            return schema_name(named) if named else self._setup.schema
        known = await jobs.in_thread(partial(impulse.schemas, self._setup.warehouse))
        return None if len(known) > 1 else next(iter(known), _FIRST_SCHEMA)

    def _first_address(self) -> Address:
        if (file := self._setup.file) and self._setup.schema in (None, self._tab.schema):
            return Address("/report", {"file": [file.as_posix()]})
        return Address(next((f"/{part.name}" for part in PARTS), "/"), {})

    def _show(self, address: Address) -> None:
        """Show the part that the address names. It is built anew if it cannot follow to that address."""
        part = next((part for part in PARTS if f"/{part.name}" == address.path), None)
        if part is None:
            return
        address, screen = _with_schema(address, self._tab.schema), self._screens.get(address.path)
        if self._current:
            self._current.set_shown(False)
        self._current = screen = screen if screen and screen.take(address) else self._build(part, address)
        screen.set_shown(True)
        self._tab.call_script("impulse.shown", address.text)
        self._header.mark(part.name)
        ui.page_title(f"{part.name.capitalize()} · {self._tab.schema} · Impulse")

    def _build(self, part: AppPart, address: Address) -> Screen:
        if old := self._screens.get(address.path):
            old.close()
            old.element.delete()
        with self._main:
            screen = self._screens[address.path] = Screen(self._tab, part.name, address)
        if part.needs_data and not self._tab.has_data:
            self._wait_for_data(part, screen)
        else:
            screen.spawn(partial(part.build, screen))
        return screen

    def _wait_for_data(self, part: AppPart, screen: Screen) -> None:
        def build() -> None:
            if self._tab.has_data:
                with self._main:
                    self._build(part, screen.address).set_shown(screen.is_shown)
                    self._current = self._screens[screen.address.path] if screen.is_shown else self._current

        advice = "Add logs in Fleet, or run impulse ingest in a terminal. They show up here by themselves."
        with screen.element, empty_state("o_folder_open", f"{self._tab.schema} has no recordings yet", advice):
            button("Add logs", lambda: self._tab.go("/fleet"), kind="primary")
        screen.on_silver(build)

    async def _poll(self) -> None:
        async with self._polling:
            with self._note.catching(clears=False):
                await self._tab.read_versions()
                if self._current:
                    await self._current.look_for_changes()

    def _poll_soon(self) -> None:
        background_tasks.create(self._poll(), context=self._main)

    def _close(self) -> None:
        for screen in self._screens.values():
            screen.close()


def _with_schema(address: Address, schema: str) -> Address:
    return Address(address.path, {**address.keys, "schema": [schema]})
