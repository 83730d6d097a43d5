"""One part of the app, as one browser tab shows it."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from nicegui import background_tasks, json, ui
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from impulse import Watch
from impulse.app.common import endpoints, jobs, scratch
from impulse.app.common.address import Address
from impulse.app.common.notes import ErrorNote
from impulse.app.common.tab import BrowserTab

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Followed:
    read: Callable[[], object]
    value: object
    handler: Callable[[], object]


class Screen:
    """A part fills it, and keeps it while other parts are shown. Handlers may be plain or `async`, and take nothing."""

    def __init__(self, tab: BrowserTab, name: str, address: Address) -> None:
        self.tab, self.name, self.address = tab, name, address
        self.drafts = tab.drafts(name)
        self.is_shown = self.is_closed = False
        self._watches: set[Watch] = set()
        self._followed: list[_Followed] = []
        self._on_address: Callable[[], object] | None = None
        self._on_close: list[Callable[[], object]] = []
        self._reads = 0
        address.on_set = self.record
        with ui.element("section").classes(f"screen {name}-screen") as self.element:
            self._note = ErrorNote(closable=True).classes("frame-note")
        self.element.props["data-part"] = name

    async def compute(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call the library off the event loop, for a short wait. If the screen closes, the caller ends here.

        Warnings are dropped, so a call whose warnings matter belongs in a `Work`.
        """
        self._count_reads(1)
        try:
            return await self.run_watched(partial(function, *args, **kwargs), Watch(), [])
        finally:
            self._count_reads(-1)

    async def run_watched(self, function: Callable[[], T], watch: Watch, warned: list[str]) -> T:
        self._end_if_closed()
        self._watches.add(watch)
        try:
            return await jobs.in_thread(function, watch, warned)
        finally:
            self._watches.discard(watch)
            self._end_if_closed()

    def spawn(self, handler: Callable[[], object]) -> None:
        """Run a handler without waiting for it. An error that it lets through is shown at the top."""

        async def run() -> None:
            with self._note.catching(clears=False):
                if not self.is_closed and inspect.isawaitable(result := handler()):
                    await result

        background_tasks.create(run(), context=self.element)

    def on_address(self, handler: Callable[[], object]) -> None:
        """Be told when a link or Back has changed `address`. Without a handler, the part is built anew."""
        self._on_address = handler

    def on_silver(self, handler: Callable[[], object]) -> None:
        """Be told when a table of the schema has changed. A hidden part is told when it is next shown."""
        self._followed.append(_Followed(lambda: self.tab.versions, self.tab.versions, handler))

    def on_choice(self, handler: Callable[[], object]) -> None:
        """Likewise, when other recordings were chosen."""
        self._followed.append(_Followed(lambda: self.tab.choice, self.tab.choice, handler))

    async def follow(self, read: Callable[[], object], handler: Callable[[], object]) -> None:
        """Likewise, when `read` gives another value, such as gold's `table_versions`. It is called every second."""
        self._followed.append(_Followed(read, await self.compute(read), handler))

    def on_close(self, handler: Callable[[], object]) -> None:
        self._on_close.append(handler)

    def endpoint(self, handler: endpoints.RequestHandler) -> str:
        """Return an address for GET and POST that lasts as long as the screen, such as for an upload or a frame."""
        self.on_close(partial(endpoints.remove, address := endpoints.add(handler)))
        return address

    def function(self, function: Callable[..., Any]) -> str:
        """Return an address for the page's `impulse.call(address, {keywords})`. The function runs off the event loop.

        It returns bytes, which arrive as an ArrayBuffer, or whatever JSON can hold.
        """

        def answer(body: bytes) -> Response:
            result = function(**json.loads(body.decode()))
            if isinstance(result, bytes):
                return Response(result, media_type="application/octet-stream")
            return Response(json.dumps(result), media_type="application/json")

        async def handle(request: Request) -> Response:
            return await self.run_watched(partial(answer, await request.body()), Watch(), [])

        return self.endpoint(handle)

    def scratch(self) -> Path:
        """Return a new private folder, which is removed with the screen."""
        self.on_close(partial(scratch.remove, folder := scratch.new_folder()))
        return folder

    def download(self, file: Path, name: str | None = None) -> None:
        """Have the browser save a file, such as one that was written into `scratch()`."""

        async def send(_: Request) -> Response:
            return FileResponse(file, media_type="application/octet-stream", filename=name or file.name)

        ui.download.from_url(self.endpoint(send))

    def take(self, address: Address) -> bool:
        """For the frame: follow the browser to this address, or say that the part must be built anew."""
        if address.keys != self.address.keys:
            if self._on_address is None:
                return False
            self.address.keys = address.keys
            self.spawn(self._on_address)
        return True

    def record(self, push: bool = False) -> None:
        if not self.is_closed:
            self.tab.call_script("impulse.remember", self.address.text, push)

    def set_shown(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        self.element.props(remove="inert") if is_shown else self.element.props("inert")

    async def look_for_changes(self) -> None:
        followed = list(self._followed)
        values = await jobs.in_thread(lambda: [one.read() for one in followed])
        changed = []
        for one, value in zip(followed, values, strict=True):
            if value != one.value:
                one.value = value
                changed.append(one.handler)
        for handler in dict.fromkeys(changed):
            self.spawn(handler)

    def close(self) -> None:
        self.is_closed = True
        for watch in self._watches:
            watch.stop()
        while self._on_close:
            self._on_close.pop()()

    def _count_reads(self, change: int) -> None:
        self._reads += change
        if not self.is_closed:
            self.element.props["aria-busy"] = str(self._reads > 0).lower()

    def _end_if_closed(self) -> None:
        if self.is_closed:
            raise asyncio.CancelledError
