"""What the parts of one browser tab share: the schema, the choice of recordings, and what was typed."""

import json
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from nicegui import app, ui
from starlette.requests import Request
from starlette.responses import Response

import impulse
from impulse.app.common import endpoints, jobs
from impulse.app.common.address import link
from impulse.app.setup import AppSetup
from impulse.engines.protocol import Id

T = TypeVar("T")


class Drafts:
    """Values that outlast a reload of their tab. They are kept as JSON, so changing one takes `set`."""

    def __init__(self, store: MutableMapping[str, str], prefix: str) -> None:
        self._store, self._prefix = store, prefix

    def get(self, key: str, default: Any = None) -> Any:
        text = self._store.get(self._prefix + key)
        return default if text is None else json.loads(text)

    def set(self, key: str, value: Any) -> None:
        """None forgets the key."""
        if value is None:
            self._store.pop(self._prefix + key, None)
        else:
            self._store[self._prefix + key] = json.dumps(value)


class BrowserTab:
    def __init__(self, setup: AppSetup, schema: str, refresh: Callable[[], Awaitable[None]]) -> None:
        self.setup, self.schema, self.warehouse = setup, schema, setup.warehouse
        self.refresh = refresh  # Notices changed tables now, and not within a second.
        self.versions: dict[str, tuple[int, int]] = {}  # Of silver's tables.
        self._client, self._store = ui.context.client, app.storage.tab
        self._opened: dict[str, Any] = {}  # What holds for these versions.
        self._on_choose: list[Callable[[], object]] = []
        self._on_close: list[Callable[[], object]] = []
        chosen = self.drafts("tab").get("choice")
        self.choice: tuple[Id, ...] | None = None if chosen is None else tuple(chosen)  # None stands for all.
        # A socket that ends may come back, so NiceGUI waits. A page that is left says so itself.
        farewell = endpoints.add(self._left)
        self.on_close(partial(endpoints.remove, farewell))
        self._client.on_delete(self._close)
        self.call_script("impulse.begin", schema, farewell)

    @property
    def has_data(self) -> bool:
        return "container_metrics" in self.versions

    def db(self) -> impulse.Explorer:
        """Return the schema's recordings. Like its methods, this reads tables, so call it off the event loop."""
        return self._kept("db", partial(self.setup.open, self.schema))

    def formula_help(self) -> impulse.FormulaHelp:
        return self._kept("formula_help", lambda: self.db().formula_help())

    def _kept(self, key: str, make: Callable[[], T]) -> T:
        opened = self._opened  # Silver may change meanwhile, and what was made before must then not be kept.
        if key not in opened:
            opened[key] = make()
        return cast(T, opened[key])

    async def read_versions(self) -> None:
        versions = await jobs.in_thread(partial(impulse.table_versions, self.schema, self.warehouse))
        if versions != self.versions:
            self.versions, self._opened = versions, {}
            with suppress(impulse.BusyError):  # The end of that ingest will be another change.
                await self._forget_removed()

    async def _forget_removed(self) -> None:
        if (chosen := self.choice) and self.has_data:
            known = await jobs.in_thread(lambda: {one.container_id for one in self.db()})
            if chosen is self.choice and not known.issuperset(chosen):
                self.choose(one for one in chosen if one in known)

    def choose(self, ids: Iterable[Id] | None) -> None:
        """Make these recordings, in this order, the scope of the other parts. None chooses all."""
        choice = None if ids is None else tuple(ids)
        if choice != self.choice:
            self.choice = choice
            self.drafts("tab").set("choice", choice)
            for handler in self._on_choose:
                handler()

    def on_choose(self, handler: Callable[[], object]) -> None:
        self._on_choose.append(handler)

    def drafts(self, owner: str) -> Drafts:
        return Drafts(self._store, f"{self.schema}/{owner}/")

    def link(self, path: str, /, **keys: object) -> str:
        """Return an address that also works in a new tab."""
        return link(path, **{"schema": self.schema, **keys})

    def go(self, path: str, /, **keys: object) -> None:
        """Follow a link. With no keys, the part is as it was left. `schema=` switches to another schema."""
        self.call_script("impulse.go", self.link(path, **keys))

    def call_script(self, function: str, *arguments: object) -> None:
        """Call a function of the page. The arguments stay data, whatever they hold."""
        self._client.run_javascript(f"{function}(...{json.dumps(arguments)})")

    def on_close(self, handler: Callable[[], object]) -> None:
        self._on_close.append(handler)

    async def _left(self, _: Request) -> Response:
        self._close()
        return Response(status_code=204)

    def _close(self) -> None:
        while self._on_close:
            self._on_close.pop()()
