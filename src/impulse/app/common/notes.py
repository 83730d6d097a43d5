"""An error or a warning, shown where it arose."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from nicegui import ui

from impulse.app.common import jobs
from impulse.app.common.controls import button


class ErrorNote(ui.element):
    """Takes no room until it has something to say. `with note.catching():` shows what the block raises, and goes on."""

    def __init__(self, closable: bool = False) -> None:
        super().__init__("div")
        with self.classes("note").props('role="alert"'):
            self._icon = ui.icon("error_outline")
            self._label = ui.label().classes("note-text")
            if closable:
                button(icon="close", on_click=self.hide, kind="quiet", tip="Close")
        self.hide()

    def show(self, error: BaseException | str) -> None:
        self._say("error", error if isinstance(error, str) else jobs.explain(error))

    def warn(self, warnings: Sequence[str]) -> None:
        self._say("warning", "\n".join(dict.fromkeys(warnings)))

    def hide(self) -> None:
        self.visible = False

    @contextmanager
    def catching(self, clears: bool = True) -> Iterator[None]:
        if clears:
            self.hide()
        try:
            yield
        except Exception as error:
            self.show(error)

    def _say(self, level: Literal["error", "warning"], message: str) -> None:
        if not self.is_deleted:
            self.props["data-level"] = level
            self._icon.name = "error_outline" if level == "error" else "warning_amber"
            self._label.text, self.visible = message, bool(message)
            self._label.classes(**{"add" if "^" in message else "remove": "mono"})  # Its marks must line up.
