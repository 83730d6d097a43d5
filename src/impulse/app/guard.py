"""The one check in front of every page, file, upload and socket.

Browsers send a cookie to every port of a host, so any other server on this machine may learn ours. The cookie is
therefore not the token, and opens only the empty page and its scripts. All data goes through the socket, or through
addresses that only the socket tells, and the socket wants the token itself. The page keeps that in its local storage,
which other ports cannot read.

## Who can reach the app

The app is one person's tool on their own machine. Whoever has its address can do what you can do in it.

- It listens on `127.0.0.1` only, and prints its address with a token that is new at each start.
- Every page, file, upload and socket wants the token or its cookie, a loopback `Host`, and no `Origin` but its own. No
  other page can frame it. A link from another site leads to a notice, so paste an address or bookmark it.
- Browsers send a cookie to all ports of a host. The cookie therefore opens only the empty page, and data needs the
  token itself.
- The browser is opened through a private temporary file, since other users can read a command line. If your browser may
  not read that file, as a Snap may not, open the printed address.
- It runs no Python that a page sends, and reads and writes report files only below the folder where it was started.
- It asks nothing of any other host, and a content security policy holds the page to that. A map has no tiles until you
  turn them on, because they would tell their server where a vehicle was.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 16 << 30
TILE_HOST = "https://tile.openstreetmap.org"

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_SOCKET = "/_nicegui_ws"
_TOO_LARGE = f"An upload can have {MAX_UPLOAD_BYTES >> 30} GiB. Add a larger file with `impulse ingest`."
# Vue compiles its templates in the browser, and NiceGUI's page has inline scripts.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; script-src-attr 'none'; "
    "style-src 'self' 'unsafe-inline'; font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'; img-src 'self' data: blob:"
)
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_ENTRY = """<!doctype html><meta name="color-scheme" content="light dark"><title>Impulse</title><script>
const address = new URL(location.href);
localStorage.token = address.searchParams.get("token");
address.searchParams.delete("token");
location.replace(address);
</script>"""
_LOCKED = """<!doctype html><meta name="color-scheme" content="light dark"><title>Impulse</title>
<link rel="icon" href="data:,">
<body style="font: 15px/1.5 system-ui, sans-serif; max-width: 32em; margin: 25vh auto">
<h2>Impulse is locked</h2>
<p>Open the address that <code>impulse app</code> printed in the terminal. It has a token, which is new at each start.
This tab then continues.</p>
<script>
const address = new URL(location.href);
address.searchParams.delete("token");
addEventListener("storage", (change) => change.key === "token" && location.replace(address));
</script>"""


class Guard:
    """Lets a request through only if it has the token or its cookie, a loopback `Host` and no other page's `Origin`."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self.app, self._token = app, token
        self._cookie_name, self._cookie = f"impulse-{port}", secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        answer = self._answer(request)
        if scope["type"] == "websocket":
            return await (send({"type": "websocket.close", "code": 1008}) if answer else self.app(scope, receive, send))
        await (answer or self.app)(scope, _limited(receive), _with_policy(send, request))

    def _answer(self, request: HTTPConnection) -> Response | None:
        """Return what to answer in place of the app."""
        headers, method = request.headers, request.scope.get("method")
        if not _is_own(headers, needs_origin=method not in ("GET", "HEAD")):
            return PlainTextResponse("Impulse answers only its own pages, on this machine.", 403)
        has_token = _same(request.query_params.get("token"), self._token)
        if method is None or request.scope["path"].startswith(_SOCKET):
            return None if has_token else HTMLResponse(_LOCKED, 401)
        if "token" in request.query_params:
            return self._entry() if has_token else HTMLResponse(_LOCKED, 401)
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if is_foreign or not _same(request.cookies.get(self._cookie_name), self._cookie):
            return HTMLResponse(_LOCKED, 401)
        if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            return PlainTextResponse(_TOO_LARGE, 413)
        return None

    def _entry(self) -> Response:
        response = HTMLResponse(_ENTRY, headers={"Cache-Control": "no-store"})
        response.set_cookie(self._cookie_name, self._cookie, httponly=True, samesite="strict")
        return response


def _is_own(headers: Headers, needs_origin: bool) -> bool:
    """Another `Host` is a name that was pointed at this machine. Its port may be any, as through an SSH tunnel."""
    host = ",".join(headers.getlist("host"))
    origins = headers.getlist("origin")
    return bool(_LOOPBACK.fullmatch(host)) and (origins == [f"http://{host}"] or not (origins or needs_origin))


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(), secret.encode())


def _limited(receive: Receive) -> Receive:
    """A body that comes in chunks has no length to refuse it by."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > MAX_UPLOAD_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counted


def _with_policy(send: Send, request: HTTPConnection) -> Send:
    policy = f"{_POLICY} {TILE_HOST}" if request.query_params.get("tiles") == "on" else _POLICY

    async def with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_HEADERS)
            headers.append("Content-Security-Policy", policy)  # A route's own policy can only add to it.
        await send(message)

    return with_headers
