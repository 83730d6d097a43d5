"""The condition, and the search that it starts. The address says what is searched, and all else follows it."""

from dataclasses import dataclass
from functools import partial

from nicegui import ui

import impulse
from impulse.app.common import FormulaField, Screen, Work, button, empty_state, toolbar
from impulse.app.search.results import SearchResults

_EXAMPLES = {
    "{}": "whenever it holds",
    '({}).filter("10s")': "only for ten seconds or more",
    "({}).becomes_true()": "the moments at which it begins",
}


@dataclass
class _Attempt:
    text: str
    is_repeat: bool  # The old hits then stay until the new ones are complete, so that the reader keeps their place.
    search: impulse.Search | None = None
    mistake: impulse.FormulaError | None = None
    is_outdated: bool = False
    is_stopped: bool = False


async def build(screen: Screen) -> None:
    await SearchPart(screen).follow_address()


class SearchPart:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._address = screen, screen.address
        self._attempt: _Attempt | None = None
        with toolbar().classes("search-bar"):
            self._field = FormulaField(
                screen,
                label="Condition",
                placeholder="A condition, such as speed > 100 and gear == 3",
                on_change=self._keep_draft,
                on_submit=self._submit,
            ).classes("grow")
            button("Search", lambda: screen.spawn(self._submit), icon="search", kind="primary")
        self._field.props["autofocus"] = not self._condition
        self._work = Work(screen, on_tick=lambda: screen.spawn(self._show_progress))
        self._start = ui.element("div").classes("search-start")
        self._results = SearchResults(screen)
        screen.on_address(self.follow_address)
        screen.on_choice(self._run)
        screen.on_silver(self._silver_changed)

    @property
    def _condition(self) -> str:
        return self._address.get("condition", "")

    async def follow_address(self) -> None:
        if self._attempt and self._attempt.text == self._condition:
            return await self._results.refresh(from_top=True)
        draft = self._screen.drafts.get("typed", {})
        self._field.value = draft["text"] if draft.get("over") == self._condition else self._condition
        await self._run()

    def _keep_draft(self) -> None:
        self._screen.drafts.set("typed", {"text": self._field.value, "over": self._condition})
        self._dim_if_edited()

    def _dim_if_edited(self) -> None:
        self._results.dim(self._field.value.strip() != self._condition.strip())

    async def _submit(self) -> None:
        self._screen.drafts.set("typed", None)
        if self._field.value != self._condition:
            self._address.set(condition=self._field.value or None, recording=None, push=True)
        await self._run()

    async def _silver_changed(self) -> None:
        """An ingest changes silver again and again, so a search that is under way finishes first."""
        if self._attempt and (self._work.is_running or self._attempt.is_stopped):
            self._attempt.is_outdated = True
            self._results.mark_outdated()
        else:
            await self._run(is_repeat=self._results.is_shown)

    async def _run(self, is_repeat: bool = False) -> None:
        self._attempt = attempt = _Attempt(self._condition, is_repeat)
        self._work.discard()
        self._field.show_error(None)
        self._start.clear()
        self._dim_if_edited()
        self._results.mark_outdated() if is_repeat else self._results.hide()
        if not attempt.text.strip():
            return await self._show_start(attempt)
        try:
            await self._work.run("Searching", self._find, attempt)
        finally:
            self._screen.spawn(partial(self._finish, attempt))

    def _find(self, attempt: _Attempt) -> None:
        tab = self._screen.tab
        try:
            attempt.search = tab.db().search(tab.formula_help().check(attempt.text), recordings=tab.choice)
            attempt.search.run()
        except impulse.FormulaError as error:
            attempt.mistake = error
        except impulse.StoppedError:
            attempt.is_stopped = True

    async def _show_progress(self) -> None:
        if self._work.is_running and (attempt := self._attempt) and attempt.search and not attempt.is_repeat:
            await self._results.show_so_far(attempt.search, attempt.text)

    async def _finish(self, attempt: _Attempt) -> None:
        if attempt is not self._attempt:
            return
        if attempt.mistake:
            self._show_mistake(attempt.mistake)
        if attempt.search is None or self._work.has_failed:
            self._results.hide()
        else:
            await self._results.show(attempt.search, attempt.text, attempt.is_outdated)
        if attempt is self._attempt and attempt.is_outdated and not attempt.is_stopped:
            await self._run(is_repeat=self._results.is_shown)

    def _show_mistake(self, mistake: impulse.FormulaError) -> None:
        if mistake.text == self._field.value:
            self._field.show_error(mistake.reason, mistake.start, mistake.end)
        else:
            self._work.note.show(mistake)

    async def _show_start(self, attempt: _Attempt) -> None:
        example = await self._screen.compute(lambda: self._screen.tab.formula_help().example())
        advice = "Type a condition and press Enter. Ctrl+Space lists the channels."
        if attempt is not self._attempt:
            return
        with self._start, empty_state("o_manage_search", "Find it in every recording", advice):
            examples = ui.element("div").classes("search-examples")
        with examples:
            for form, meaning in _EXAMPLES.items() if example else ():
                formula = form.format(example)
                ui.link(formula, self._screen.tab.link("/search", condition=formula)).classes("mono")
                ui.label(meaning).classes("muted")
