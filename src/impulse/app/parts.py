"""The parts of the app, in the order of the header."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from impulse.app import fleet, report, search, signals
from impulse.app.common import Screen


@dataclass(frozen=True)
class AppPart:
    name: str  # Its address is /name.
    icon: str
    build: Callable[[Screen], Awaitable[None]]
    needs_data: bool = True  # Until the schema has recordings, the frame says how to add some.


PARTS: list[AppPart] = [
    AppPart("fleet", "o_folder_open", fleet.build, needs_data=False),
    AppPart("signals", "o_show_chart", signals.build),
    AppPart("search", "search", search.build),
    AppPart("report", "o_assessment", report.build),
]
