"""Getting files from the browser onto the disk, and keeping them there over a reload."""

import asyncio
from collections.abc import Callable
from functools import partial

import anyio
from nicegui import ui
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from impulse.app.common import Screen, button, scratch
from impulse.app.common.controls import ButtonKind
from impulse.app.guard import MAX_UPLOAD_BYTES
from impulse.ingestion import Uploads

LIMIT = f"{MAX_UPLOAD_BYTES >> 30} GiB"
_KEPT_SECONDS = 120

_left_behind: dict[str, tuple[Uploads, asyncio.TimerHandle]] = {}


def uploads_of(screen: Screen) -> Uploads:
    """Return the files that this tab had before a reload. Those of a tab that does not come back are deleted."""
    if left := _left_behind.pop(screen.drafts.get("uploads", ""), None):
        left[1].cancel()
    uploads = left[0] if left else Uploads(scratch.new_folder())
    screen.drafts.set("uploads", key := uploads.folder.name)

    def forget() -> None:
        del _left_behind[key]
        scratch.remove(uploads.folder)

    def leave() -> None:
        _left_behind[key] = uploads, asyncio.get_running_loop().call_later(_KEPT_SECONDS, forget)

    screen.on_close(leave)
    return uploads


class LogDrop(ui.element, component="log_drop.js"):
    """Takes what is dropped anywhere on the screen, and shows how far it is sent.

    `before` runs ahead of each file, and `on_change` when files have arrived or `is_sending` has changed.
    """

    def __init__(
        self, screen: Screen, uploads: Uploads, before: Callable[[], None], on_change: Callable[[], None]
    ) -> None:
        super().__init__()
        self._screen, self._uploads, self._before = screen, uploads, before
        self.props.update(address=screen.endpoint(self._receive), most=MAX_UPLOAD_BYTES, limit=LIMIT)
        self.is_sending = False

        def follow(is_sending: bool) -> None:
            self.is_sending = is_sending
            on_change()

        self.on("began", lambda: follow(True)).on("arrived", on_change, throttle=0.5).on("ended", lambda: follow(False))

    def choosers(self, kind: ButtonKind) -> None:
        with ui.element("div").classes("fleet-buttons"):
            self.chooser("Choose files", kind)
            self.chooser("Choose a folder", folder=True)

    def chooser(self, text: str, kind: ButtonKind = "plain", folder: bool = False) -> ui.button:
        """Return a button that opens the browser's dialog, which only a click in the page may do."""
        element = button(text, icon="o_drive_folder_upload" if folder else "o_upload_file", kind=kind)
        return element.on("click", js_handler=f"() => getElement({self.id}).choose({str(folder).lower()})")

    async def _receive(self, request: Request) -> Response:
        self._before()
        file = self._uploads.new_file(name := request.query_params.get("name", ""))
        try:
            async with await anyio.open_file(file, "wb") as copy:
                async for chunk in request.stream():
                    await copy.write(chunk)
            upload = await self._screen.compute(partial(self._uploads.add, name, file))
        except (Exception, asyncio.CancelledError):
            if not any(one.file == file for one in (*self._uploads.logs, *self._uploads.databases)):
                file.unlink(missing_ok=True)  # A file that broke off must not be taken for a short recording.
            raise
        return JSONResponse(upload is not None)
