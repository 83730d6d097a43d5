"""Puts the viewer on its screen, and connects it to the library."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from nicegui import events, ui

from impulse.app.common import BrowserTab, Screen, Work, formula_source
from impulse.app.signals.plotted import Plotted
from impulse.engines.protocol import Id
from impulse.explore import Explorer, SignalCache

_QUESTIONS = ("channels", "load", "lines", "tracks", "values", "statistics", "next_change")

_latest: dict[str, SignalCache] = {}  # Tabs share the cache of one schema, and it outlasts a reload.


class SignalViewer(ui.element, component="signal_viewer.js"):
    pass


async def build(screen: Screen) -> None:
    tab, work = screen.tab, Work(screen)
    plotted = Plotted(await screen.compute(_cache_for, tab))
    calls = {name: screen.function(getattr(plotted, name)) for name in _QUESTIONS}
    calls["recordings"] = screen.function(lambda: _recordings(tab.db(), tab.choice))
    calls["formula"] = formula_source(screen)

    async def export(event: events.GenericEventArguments) -> None:
        screen.download(await work.run("Writing the table", plotted.export, screen.scratch(), **event.args))

    viewer = SignalViewer().on("export", export)
    viewer.props.update(calls=calls, schema=tab.schema, query=screen.address.text.partition("?")[2])
    screen.on_address(lambda: None)  # The script follows it.
    screen.on_silver(partial(viewer.run_method, "silverChanged"))
    screen.on_choice(partial(viewer.run_method, "choiceChanged"))


def _cache_for(tab: BrowserTab) -> SignalCache:
    if (cache := _latest.get(tab.schema)) is None:
        _latest.clear()
        cache = _latest[tab.schema] = SignalCache(tab.db())
    return cache


def _recordings(db: Explorer, choice: Sequence[Id] | None) -> list[dict[str, Any]]:
    """Return those that were chosen, in their order, and then the others."""
    names = {one.container_id: str(one.file_name or f"Container {one.container_id}") for one in db}
    chosen = dict.fromkeys(one for one in (names if choice is None else choice) if one in names)
    return [{"id": str(one), "name": names[one], "chosen": one in chosen} for one in chosen | names]
