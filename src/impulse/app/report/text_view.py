"""The report file itself, for what no form shows: comments, and the rarer keys of the config."""

from nicegui import ui

from impulse import ReportDraft
from impulse.app.common import ErrorNote
from impulse.app.report.session import ReportSession


class TextView(ui.element):
    def __init__(self, session: ReportSession) -> None:
        super().__init__("div")
        self._session, self.is_shown, self._is_edited = session, False, False
        with self.classes("panel grow report-text"):
            self._editor = ui.codemirror(language="TOML", theme="githubLight", on_change=self._take).classes("grow")
            self._note = ErrorNote()
        session.on_item.append(self.refresh)
        session.on_mistakes.append(self._show_mistakes)

    def refresh(self) -> None:
        if self.is_shown:
            self._editor.value = self._session.draft.text
        elif self._is_edited:  # The form is of the text as it was.
            self._is_edited = False
            for handler in self._session.on_item:
                handler()

    def _take(self) -> None:
        def assign(draft: ReportDraft) -> None:
            draft.text = self._editor.value

        if self.is_shown and self._editor.value != self._session.draft.text:
            self._is_edited = True
            with self._note.catching(clears=False):
                self._session.edit(assign, typing_in=self)

    def _show_mistakes(self) -> None:
        own = sorted((one for one in self._session.mistakes if not one.follows), key=lambda one: one.line)
        self._note.show("\n".join(f"Line {one.line}: {one.message}" for one in own))
