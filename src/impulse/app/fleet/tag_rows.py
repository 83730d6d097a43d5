"""Tags to be typed, a line each."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from nicegui import ui

from impulse.app.common import button
from impulse.ingestion.settings import check_tag_keys


class TagRows(ui.element):
    """The keys in `stored` cannot be changed. Those in `mixed` stand for several values until one is typed."""

    def __init__(
        self,
        pairs: Sequence[Sequence[str]],
        on_change: Callable[[], object],
        stored: Collection[str] = (),
        mixed: Collection[str] = (),
    ) -> None:
        super().__init__("div")
        self._on_change, self._stored, self._mixed = on_change, stored, mixed
        self._fields: dict[ui.element, tuple[ui.input, ui.input]] = {}
        with self.classes("fleet-stack"):
            self._lines = ui.element("div").classes("fleet-stack")
            button("Add a tag", lambda: self._add(focus=True), icon="add", kind="quiet").classes("fleet-left")
        for key, value in pairs:
            self._add(key, value)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(key.value or "", value.value or "") for key, value in self._fields.values()]

    def tags(self) -> dict[str, str]:
        """Return the lines that are not blank, or raise the library's error."""
        pairs = [(key.strip(), value.strip()) for key, value in self.pairs if (key + value).strip()]
        check_tag_keys([key for key, _ in pairs])
        return dict(pairs)

    def _add(self, key: str = "", value: str = "", focus: bool = False) -> None:
        with self._lines, ui.element("div").classes("fleet-tag") as line:
            name = ui.input(value=key, placeholder="Name", on_change=self._on_change)
            text = ui.input(value=value, on_change=self._on_change)
            button(icon="close", on_click=partial(self._remove, line), kind="quiet", tip="Take this tag away")
        name.props.update({"aria-label": "Tag name", "readonly": key in self._stored, "autofocus": focus})
        text.props["aria-label"] = f"Value of {key}" if key in self._stored else "Tag value"
        text.props["placeholder"] = "Several values, which stay" if key in self._mixed else "Value"
        self._fields[line] = name, text

    def _remove(self, line: ui.element) -> None:
        del self._fields[line]
        line.delete()
        self._on_change()
