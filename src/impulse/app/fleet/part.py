"""The three views of Fleet, and the overview that they show. It is read anew whenever silver changes."""

from nicegui import ui

from impulse.app.common import ErrorNote, Screen, Work, button, empty_state
from impulse.app.fleet.adding import AddingView
from impulse.app.fleet.channels import ChannelsView
from impulse.app.fleet.recordings import RecordingsView
from impulse.demo import fleet as demo
from impulse.explore import FleetOverview

_VIEWS = {"recordings": "Recordings", "channels": "Channels", "add": "Add logs"}


async def build(screen: Screen) -> None:
    await FleetPart(screen).load()


class FleetPart:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._round = screen, 0
        self._overview: FleetOverview | None = None
        self._is_empty = False
        with ui.element("div").classes("toolbar fleet-views"), ui.tabs() as self._tabs:
            for name, title in _VIEWS.items():
                ui.tab(name, title)
        self._tabs.value = self._view
        self._tabs.on_value_change(lambda: self._open(str(self._tabs.value)))
        self._note = ErrorNote().classes("frame-note")
        self._demo = Work(screen)
        self._recordings, self._channels = RecordingsView(screen), ChannelsView(screen)
        self._adding = AddingView(screen, self._open)
        advice = "Drop log files or folders here: text logs, workbooks, MDF, CAN traces and more. Or look around first."
        self._empty = empty_state("o_folder_open", f"{screen.tab.schema} has no recordings yet", advice)
        with self._empty, ui.element("div").classes("fleet-buttons"):
            self._adding.drop.chooser("Choose files", kind="primary")
            self._demo_button = button("Make the demo fleet", lambda: screen.spawn(self._make_demo))
        self._arrange()
        screen.on_address(self._follow_address)
        screen.on_silver(self.load)
        screen.on_choice(self._refresh)

    @property
    def _view(self) -> str:
        return view if (view := self._screen.address.get("view", "")) in _VIEWS else "recordings"

    async def load(self) -> None:
        self._round = this_round = self._round + 1
        overview, failure = None, None
        try:
            overview = await self._screen.compute(self._read)
        except Exception as error:
            failure = error
        if this_round != self._round:
            return
        self._note.show(failure) if failure else self._note.warn(overview.warnings if overview else [])
        self._overview, self._is_empty = overview, not (overview or failure)
        await self._refresh()

    def _read(self) -> FleetOverview | None:
        return FleetOverview(self._screen.tab.db()) if self._screen.tab.has_data else None

    def _open(self, view: str) -> None:
        if view != self._view:
            self._screen.address.set(view=None if view == "recordings" else view, push=True)
            self._screen.spawn(self._refresh)

    async def _follow_address(self) -> None:
        self._recordings.follow_address()
        self._channels.follow_address()
        await self._refresh()

    async def _refresh(self) -> None:
        """A view is filled before it is shown, so that it never shows what was."""
        self._tabs.value = self._view
        if self._overview and self._view != "add":
            await (self._channels if self._view == "channels" else self._recordings).show(self._overview)
        self._arrange()

    def _arrange(self) -> None:
        self._recordings.element.visible = bool(self._overview) and self._view == "recordings"
        self._channels.element.visible = bool(self._overview) and self._view == "channels"
        self._adding.element.visible = self._view == "add"
        self._empty.visible = self._is_empty and self._view != "add"

    async def _make_demo(self) -> None:
        tab = self._screen.tab
        self._demo_button.disable()
        try:
            await self._demo.run("Simulating three vehicles", demo.load, self._screen.scratch(), tab.warehouse)
        finally:
            self._demo_button.enable()
        await tab.refresh()
        tab.go("/fleet", schema=demo.SCHEMA)
