"""The form of the chosen item."""

from contextlib import suppress
from functools import partial
from typing import Any

from nicegui import ui

from impulse import DraftItem, DraftMistake, FormField, ImpulseError
from impulse.app.common import ErrorNote, button
from impulse.app.report.inputs import INPUTS, FieldInput, InputHost, TextInput
from impulse.app.report.outline import Arranger
from impulse.app.report.session import Keys, ReportSession, item_id

_ABOUT = {
    "": ("Settings", "What the report reads, and where its results go. The Text view has all other keys."),
    "signals": ("Signal", "A formula with a name, which other formulas can use. It is not stored."),
    "pages": ("Page", "Charts and tables that are shown together."),
    "where": ("Filter", "A recording must pass all filters."),
}
_UNKNOWN = ("Unknown kind", "Correct its kind, or start the app with --import.")
_GROUPS = {"labels": "Labels", "more": "More"}


class ItemForm(ui.element):
    def __init__(self, session: ReportSession, arranger: Arranger) -> None:
        super().__init__("div")
        self._session, self._arranger = session, arranger
        self._host = InputHost(session, self._take, self._remember, self._suggest)
        self._inputs: list[FieldInput] = []
        self._folds: dict[str, ui.expansion] = {}
        self._note: ErrorNote | None = None
        self.classes("panel report-form")
        session.on_item.append(self._build)
        session.on_mistakes.append(self._show_mistakes)
        session.on_flush.append(self._take_all)

    def _build(self) -> None:
        session, self._inputs, self._folds = self._session, [], {}
        self.clear()
        if not session.draft.is_toml:
            self._note = None
            return
        fields, item = session.draft.fields(session.item), session.find(session.item)
        with self:
            self._heading(item)
            with ui.element("div").classes("report-fields scrolls grow"):
                self._summary(item)
                self._note = ErrorNote()
                self._add([one for one in fields if one.group == "main"])
                self._folded(fields, item)
        self.props["data-item"] = item_id(session.item)
        for one in self._inputs:
            if _key(one.field) in self._untaken:
                self._take(one)
        self._show_mistakes()
        if not session.item:
            session.screen.spawn(self._offer_dimensions)

    def _heading(self, item: DraftItem | None) -> None:
        with ui.element("div").classes("report-bar"):
            ui.label(item.kind.title if item and item.kind else _about(item)[0]).classes("report-title ellipsis grow")
            if item:
                arranger, spawn = self._arranger, self._session.screen.spawn
                for icon, action, tip in (
                    ("arrow_upward", partial(arranger.step, -1), "Move up"),
                    ("arrow_downward", partial(arranger.step, 1), "Move down"),
                    ("o_content_copy", arranger.duplicate, "Duplicate"),
                    ("o_delete", arranger.delete, "Delete"),
                ):
                    button(icon=icon, on_click=partial(spawn, action), kind="quiet", tip=tip)

    def _summary(self, item: DraftItem | None) -> None:
        ui.label(item.kind.summary if item and item.kind else _about(item)[1]).classes("muted")
        if item and item.home == "pages":
            add = partial(self._session.screen.spawn, partial(self._arranger.add, (*item.keys, "aggregations")))
            button("Add a chart, a table or a requirement", add, icon="add").classes("report-last")

    def _folded(self, fields: list[FormField], item: DraftItem | None) -> None:
        for group, title in _GROUPS.items():
            if own := [one for one in fields if one.group == group]:
                is_used = any(self._session.draft.get(one.keys) is not None for one in own)
                with _fold(title, is_used) as self._folds[group]:
                    self._add(own)
        if item and item.kind and item.kind.details:
            with _fold("How it counts", False):
                for paragraph in item.kind.details.replace("`", "").replace("\n- ", "\n\n• ").split("\n\n"):
                    ui.label(paragraph.replace("- ", "• ", paragraph.startswith("- "))).classes("muted")

    def _add(self, fields: list[FormField]) -> None:
        for field in fields:
            typed = self._untaken.get(_key(field), self._session.draft.typed(field))
            self._inputs.append(INPUTS[field.control](self._host, field, typed))

    @property
    def _untaken(self) -> dict[str, Any]:
        """What is typed into fields and is not in the draft. It outlasts a reload."""
        found: dict[str, Any] = self._session.screen.drafts.get("typed", {})
        return found

    def _remember(self, source: FieldInput, is_untaken: bool = True) -> None:
        untaken, key = self._untaken, _key(source.field)
        untaken = {name: one for name, one in untaken.items() if name != key}
        self._session.screen.drafts.set("typed", untaken | ({key: source.typed} if is_untaken else {}))

    def _take_all(self) -> None:
        for one in self._inputs:
            if one.typed != one.offered:
                self._take(one)

    def _take(self, source: FieldInput) -> None:
        if source not in self._inputs:  # Its form has gone since the key was pressed.
            return
        session, was_refused, source.refusal = self._session, source.refusal, None
        source.offered = source.typed
        is_name = source.field.control == "name"
        before = [session.draft.typed(one.field) for one in self._inputs] if is_name else []
        try:
            session.edit(lambda draft: draft.fill(source.field, source.typed), typing_in=source)
        except ImpulseError as error:
            source.refusal = str(error)
        self._remember(source, source.refusal is not None)
        if is_name and not source.refusal:
            self._follow_name(before)
        if source.refusal or was_refused:
            source.show([])

    def _follow_name(self, before: list[Any]) -> None:
        """A new name may be part of the fields' keys, and may have changed their values."""
        draft = self._session.draft
        fields = {one.label: one for one in draft.fields(self._session.item)}
        for one, old in zip(self._inputs, before, strict=True):
            one.field = fields.get(one.field.label, one.field)
            if one.field.control != "name" and draft.typed(one.field) != old:
                self._session.screen.spawn(self._build)

    def _show_mistakes(self) -> None:
        if self._note is None:
            return
        left = [one for one in self._session.mistakes if one.item == self._session.item]
        for one in self._inputs:
            own = [] if one.field.control == "name" and self._session.item[0] == "signals" else _at(one.field, left)
            left = [mistake for mistake in left if mistake not in own]
            one.show(own)
            if own and one.field.group in self._folds:
                self._folds[one.field.group].open()
        self._note.show("\n".join(dict.fromkeys(one.message for one in left)))

    def _suggest(self, source: FieldInput) -> None:
        async def suggest() -> None:
            session = self._session
            assert isinstance(source, TextInput)
            try:
                text = await session.screen.compute(session.snapshot().suggest_bins, source.field, session.among)
                source.control.value = text
            except ImpulseError as error:
                source.refusal = str(error)
                source.show([])
                source.refusal = None

        self._session.screen.spawn(suggest)

    async def _offer_dimensions(self) -> None:
        words = [one for one in self._inputs if one.field.control == "words" and isinstance(one, TextInput)]
        with suppress(ImpulseError):  # The preview says what is wrong.
            columns = (await self._session.screen.compute(self._session.snapshot().recordings)).columns
            for one in (one for one in words if not one.control.is_deleted):  # Another form may have come.
                one.control.set_options(list(dict.fromkeys([*one.typed, *columns])))


def _key(field: FormField) -> str:
    return f"{field.control} {item_id(field.keys)}"


def _about(item: DraftItem | None) -> tuple[str, str]:
    return _ABOUT.get(item.home if item else "", _UNKNOWN)


def _fold(title: str, is_open: bool) -> ui.expansion:
    return ui.expansion(title, value=is_open).props("dense switch-toggle-side :duration=0").classes("report-fold")


def _at(field: FormField, mistakes: list[DraftMistake]) -> list[DraftMistake]:
    places: list[Keys] = [field.keys, *filter(None, [field.names_at])]
    return [one for one in mistakes if any(one.keys[: len(keys)] == keys for keys in places)]
