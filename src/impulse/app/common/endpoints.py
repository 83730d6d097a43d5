"""Addresses at which a tab's scripts fetch and send data. They are secret, since the cookie is not: see guard.py."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from nicegui import app
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from impulse.app.common import jobs

RequestHandler: TypeAlias = Callable[[Request], Awaitable[Response]]

_handlers: dict[str, RequestHandler] = {}


def add(handler: RequestHandler) -> str:
    _handlers[address := f"/_tab/{secrets.token_urlsafe(24)}"] = handler
    return address


def remove(address: str) -> None:
    _handlers.pop(address, None)


def install() -> None:
    app.add_route("/_tab/{key}", _answer, ["GET", "POST"])


async def _answer(request: Request) -> Response:
    response = await _response(request)
    response.headers["Cache-Control"] = "no-store"
    return response


async def _response(request: Request) -> Response:
    """A mistake in a formula is an answer and no failure of HTTP, so `impulse.call` finds it by its header."""
    try:
        if handler := _handlers.get(request.url.path):
            return await handler(request)
    except HTTPException:
        raise
    except (asyncio.CancelledError, ClientDisconnect):
        pass
    except Exception as error:
        return JSONResponse(jobs.explain(error), headers={"Impulse-Error": "true"})
    return Response(status_code=204, headers={"Impulse-Gone": "true"})
