"""The options that say how to read files, for all of them or for one. The library declares which there are."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from impulse import DefinitionError
from impulse.app.common import ErrorNote, Screen
from impulse.ingestion.options import flag_of
from impulse.ingestion.uploads import SEPARATOR, UPLOAD_OPTIONS, Upload, Uploads

_ALL = ""


class OptionsForm:
    def __init__(self, screen: Screen, uploads: Uploads, on_change: Callable[[], object]) -> None:
        self._screen, self._uploads, self._on_change = screen, uploads, on_change
        self._upload: Upload | None = None
        self._is_filling = False
        # By an upload's key, or for all: what was typed, also if it is wrong.
        self._typed: dict[str, dict[str, str]] = screen.drafts.get("options", {})
        self._mistakes: dict[tuple[str, str], str] = {}
        with ui.element("div").classes("fleet-whose"):
            self._whose = ui.toggle({False: "All files", True: "Only this file"}, value=False, on_change=self._fill)
        self._fields = {name: self._add_field(name) for name in UPLOAD_OPTIONS}
        for upload in (None, *uploads.logs):
            for name, text in self._typed.get(upload.key if upload else _ALL, {}).items():
                self._apply(upload, name, text)
        self._fill()

    @property
    def mistake(self) -> str | None:
        """The message for an option that is wrong, and is therefore not in force."""
        keys = {_ALL, *(one.key for one in self._uploads.logs)} if self._mistakes else set()
        return next((message for (key, _), message in self._mistakes.items() if key in keys), None)

    def show_for(self, upload: Upload | None) -> None:
        if upload is not self._upload:
            self._upload = upload
            self._whose.value = bool(upload and any(self._typed.get(upload.key, {}).values()))
            self._fill()

    def ask_for(self, name: str, for_all: bool) -> None:
        self._whose.value = not for_all
        self._fields[name][0].run_method("focus")

    @property
    def _owner(self) -> Upload | None:
        return self._upload if self._whose.value else None

    def _add_field(self, name: str) -> tuple[ui.input, ErrorNote]:
        flag = UPLOAD_OPTIONS[name]
        with ui.element("div").classes("labelled"):
            ui.label(flag_of(name)).classes("mono")
            field = ui.input(on_change=partial(self._changed, name)).props("debounce=500")
            field.props["aria-label"] = flag_of(name)
            several = f". Put {SEPARATOR} between several" * flag.repeats
            ui.label(flag.help[0].upper() + flag.help[1:] + several).classes("muted small")
            return field, ErrorNote()

    def _fill(self) -> None:
        self._is_filling, key = True, self._owner.key if self._owner else _ALL
        for name, (field, note) in self._fields.items():
            field.value = self._typed.get(key, {}).get(name, "")
            field.props["placeholder"] = self._uploads.options.get(name, "") if self._owner else ""
            note.show(self._mistakes.get((key, name), ""))
        self._is_filling = False

    def _changed(self, name: str) -> None:
        if not self._is_filling:
            (field, note), key = self._fields[name], self._owner.key if self._owner else _ALL
            self._typed.setdefault(key, {})[name] = text = field.value or ""
            self._screen.drafts.set("options", self._typed)
            note.show(self._apply(self._owner, name, text))
            self._on_change()

    def _apply(self, upload: Upload | None, name: str, text: str) -> str:
        """Return what is wrong with the text, if anything."""
        place = upload.key if upload else _ALL, name
        self._mistakes.pop(place, None)
        try:
            self._uploads.set_options({name: text}, [upload] if upload else None)
        except DefinitionError as error:
            self._mistakes[place] = str(error)
        return self._mistakes.get(place, "")
