"""Starts the server on loopback, behind the guard, and ends it."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import NoReturn

import nicegui
import uvicorn
from fastapi import FastAPI
from nicegui import ui

from impulse.app import frame
from impulse.app.common import endpoints, jobs, scratch, theme
from impulse.app.guard import Guard
from impulse.app.setup import AppSetup
from impulse.errors import StorageError

_USUAL_PORT = 8737  # Tried first, so that bookmarks outlast a restart.
_MAX_REQUEST_HEAD = 1 << 20  # An address can hold long formulas.


def serve(setup: AppSetup, port: int | None, opens_browser: bool) -> NoReturn:
    """Run the app until Ctrl-C, and then end the process."""
    listener, token = _listen(port), secrets.token_urlsafe(32)
    port = listener.getsockname()[1]
    config = uvicorn.Config(
        Guard(application(setup), token, port),
        log_level="warning",
        http="h11",
        ws="wsproto",
        h11_max_incomplete_event_size=_MAX_REQUEST_HEAD,
        proxy_headers=False,
    )
    _Server(config, f"http://127.0.0.1:{port}/?token={token}", opens_browser).run([listener])
    sys.exit(1)


def application(setup: AppSetup) -> FastAPI:
    """Return every route of the app, still unguarded."""
    theme.install()
    endpoints.install()
    jobs.install()
    frame.install(setup)
    nicegui.app.config.socket_io_js_transports = ["websocket"]
    routes = FastAPI(openapi_url=None)
    ui.run_with(
        routes,
        title="Impulse",
        favicon=theme.LOGO,
        language="en-US",
        tailwind=False,
        reconnect_timeout=30,
        gzip_middleware_factory=None,
        cache_control_directives="private, max-age=31536000, immutable",
    )
    return routes


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", _USUAL_PORT))
    try:
        return socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise StorageError(f"Cannot use port {port}: {cause}. Choose another, or leave --port out.") from None


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, address: str, opens_browser: bool) -> None:
        super().__init__(config)
        self._address, self._opens_browser = address, opens_browser

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        print(f"Impulse is running. Press Ctrl-C to end it.\n\n    {self._address}\n", flush=True)
        if self._opens_browser:
            threading.Thread(target=_open_browser, args=(self._address,), daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Wait for no connection, and for work only briefly. Tables are written so that a kill leaves them whole."""
        await jobs.stop_all(patience=0.5)
        nicegui.run.tear_down()
        scratch.remove_all()
        sys.stdout.flush()
        os._exit(0)  # Python would wait for the threads.


def _open_browser(address: str) -> None:
    """Go by way of a private file, since other users of the machine can read a browser's command line."""
    page = scratch.new_folder() / "impulse.html"
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
    webbrowser.open(page.as_uri())
