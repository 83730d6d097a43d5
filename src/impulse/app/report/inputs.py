"""The control for each sort of form field."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nicegui import ui

from impulse import DraftMistake, FormField
from impulse.app.common import FormulaField, button
from impulse.app.report.session import ReportSession

_HINTS = {"bins": "0 to 200 step 10, or edges: 0, 10, 50, inf", "duration": "such as 2s or 500ms"}


@dataclass(frozen=True)
class InputHost:
    """What an input tells its form. Each function takes the input."""

    session: ReportSession
    changed: Callable[["FieldInput"], object]
    typing: Callable[["FieldInput"], object]  # It is not to be taken yet.
    suggest: Callable[["FieldInput"], object]


class FieldInput(ABC):
    """A label, a control, and the field's mistakes below it."""

    def __init__(self, host: InputHost, field: FormField, typed: Any) -> None:
        self.host, self.field = host, field
        self.refusal: str | None = None  # Why the draft has not taken what is typed.
        with ui.element("div").classes("labelled report-field") as self.element:
            with ui.element("div").classes("report-line"):
                ui.label(field.label)
                ui.label("needed").classes("report-needed")
                ui.space()
                if (key := field.parameter.name).casefold() not in ("", field.label.casefold().replace(" ", "_")):
                    ui.label(key).classes("report-key")  # Messages and the manual call it that.
                if field.help and field.control not in ("none", "filter"):
                    ui.icon("o_info").props("tabindex=-1").tooltip(field.help)
            self.build(typed)
            self._message = ui.label().classes("formula-mistake").props("role=alert")
        self.element.props["data-field"] = field.label
        self.offered = self.typed  # What the draft was last given.

    @abstractmethod
    def build(self, typed: Any) -> None: ...

    @property
    @abstractmethod
    def typed(self) -> Any: ...

    def show(self, mistakes: Sequence[DraftMistake]) -> None:
        unmarked = self.mark([one for one in mistakes if not one.is_missing])
        self._message.text = self.refusal or "\n".join(dict.fromkeys(one.message for one in unmarked))
        self.element.props["data-missing"] = str(any(one.is_missing for one in mistakes)).lower()

    def mark(self, mistakes: Sequence[DraftMistake]) -> Sequence[DraftMistake]:
        """Show those that it can point at, and return the others."""
        return mistakes

    def _changed(self) -> None:
        self.host.changed(self)

    def _text(self, value: str, on_change: Callable[[], object], label: str | None = None) -> ui.input:
        field = self.field
        hint = field.default_text or _HINTS.get(field.parameter.role) or ", ".join(field.options)
        element = ui.input(value=value, placeholder=hint, on_change=on_change)
        element.props["aria-label"] = label or field.label
        return element

    def _formula(self, value: str, label: str | None = None) -> FormulaField:
        session = self.host.session

        def signals() -> dict[str, Any]:
            return {name: one for name, one in session.draft.signals().items() if session.item != ("signals", name)}

        return FormulaField(
            session.screen,
            value,
            label=label or self.field.label,
            placeholder=self.field.default_text,
            signals=signals,
            is_filter=self.field.control == "filter",
            checks=False,
            on_change=self._changed,
        )


class TextInput(FieldInput):
    def build(self, typed: Any) -> None:
        self.control: Any = self._text(typed, self._changed)

    @property
    def typed(self) -> Any:
        return self.control.value or ""


class NameInput(TextInput):
    """A name is taken when it is finished, since all that uses it follows."""

    def build(self, typed: str) -> None:
        self.control = self._text(typed, lambda: self.host.typing(self))
        self.control.on("blur", self._changed).on("keydown.enter", self._changed)


class BinsInput(TextInput):
    def build(self, typed: str) -> None:
        with ui.element("div").classes("report-line"):
            self.control = self._text(typed, self._changed).classes("grow")
            button("Suggest", lambda: self.host.suggest(self), tip="Round bins for the signal's values")


class FormulaInput(TextInput):
    def build(self, typed: str) -> None:
        self.control = self._formula(typed)
        if self.field.control == "filter":
            ui.label(self.field.help).classes("muted small")

    def mark(self, mistakes: Sequence[DraftMistake]) -> Sequence[DraftMistake]:
        return _marked(self.control, mistakes)


class ChoiceInput(TextInput):
    def build(self, typed: str) -> None:
        field = self.field
        unset = "Choose" if field.parameter.required else field.default_text or "None"
        others = [one for one in dict.fromkeys([*field.options, typed]) if one and (one != field.default_text or typed)]
        self.control = ui.select({"": unset} | {one: one for one in others}, value=typed, on_change=self._changed)
        self.control.props["aria-label"] = field.label
        if field.parameter.role == "event" and not field.options:
            self.control.tooltip("The report has no events yet.")


class WordsInput(TextInput):
    def build(self, typed: list[str]) -> None:
        options = list(dict.fromkeys([*self.field.options, *typed]))
        self.control = ui.select(options, value=typed, multiple=True, new_value_mode="add-unique")
        self.control.on_value_change(self._changed).props("use-chips").props["aria-label"] = self.field.label
        self.control.props["placeholder"] = "" if typed else self.field.default_text

    @property
    def typed(self) -> Any:
        return list(self.control.value)


class NoInput(FieldInput):
    def build(self, typed: str) -> None:
        ui.label(self.field.help).classes("muted small")

    @property
    def typed(self) -> Any:
        return ""


class RowsInput(FieldInput):
    def build(self, typed: list[list[str]]) -> None:
        self._rows: list[tuple[ui.input | None, Any]] = []
        self._box = ui.element("div").classes("report-rows")
        for name, value in typed or [["", ""]] * self.field.parameter.required:
            self._add(name, value)
        add = button("Add", lambda: self._add("", "", focused=True), icon="add", kind="quiet").classes("report-add")
        add.props["aria-label"] = f"Add to {self.field.label}"

    @property
    def typed(self) -> Any:
        return [[name.value if name else "", value.value] for name, value in self._rows]

    def mark(self, mistakes: Sequence[DraftMistake]) -> Sequence[DraftMistake]:
        places = self.field.row_keys(self.typed)
        unmarked = [one for one in mistakes if one.keys not in places]
        for keys, (name, value) in zip(places, self._rows, strict=True):
            own = [one for one in mistakes if one.keys == keys]
            unmarked += _marked(value, own) if isinstance(value, FormulaField) else own
            if name:
                name.props["placeholder"] = self.field.name_for(value.value) or "Name"
        return unmarked

    def _add(self, name: str, value: str, focused: bool = False) -> None:
        def remove() -> None:
            self._rows.remove(row)
            line.delete()
            self._changed()

        label, is_formula = f"{self.field.label} {len(self._rows) + 1}", self.field.parameter.role == "expression"
        with self._box, ui.element("div").classes("report-pair") as line:
            named = self._text(name, self._changed, f"Name of {label}") if self.field.has_names else None
            row = named, self._formula(value, label) if is_formula else self._text(value, self._changed, label)
            button(icon="close", on_click=remove, kind="quiet", tip=f"Remove {label}")
        if named:
            named.classes("report-row-name").props["placeholder"] = self.field.name_for(value) or "Name"
        if focused:
            (row[1] if is_formula else named or row[1]).props("autofocus")
        self._rows.append(row)


def _marked(control: FormulaField, mistakes: Sequence[DraftMistake]) -> Sequence[DraftMistake]:
    first = next(iter(mistakes), None)
    control.show_error(first.message if first else None, *(first.span if first and first.span else (0, 0)))
    return mistakes[1:]


INPUTS: Mapping[str, type[FieldInput]] = {
    "name": NameInput,
    "text": TextInput,
    "bins": BinsInput,
    "formula": FormulaInput,
    "filter": FormulaInput,
    "choice": ChoiceInput,
    "words": WordsInput,
    "rows": RowsInput,
    "none": NoInput,
}
