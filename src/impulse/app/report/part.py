"""The Report part as a whole: its toolbar, its three views and its address."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from impulse import ImpulseError
from impulse.app.common import ErrorNote, Screen, button, counted, toolbar
from impulse.app.report.files import Files
from impulse.app.report.form import ItemForm
from impulse.app.report.outline import Arranger, Outline
from impulse.app.report.preview import PreviewPane
from impulse.app.report.results import ResultsView
from impulse.app.report.session import ReportSession
from impulse.app.report.text_view import TextView

_VIEWS = {"build": "Build", "results": "Results", "text": "Text"}


class ReportKeys(ui.element, component="report_keys.js"):
    """The part's keyboard shortcuts."""


async def build(screen: Screen) -> None:
    await ReportPart(screen).start()


class ReportPart:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._session = session = ReportSession(screen)
        self._is_open = False
        bar, arranger = toolbar(), Arranger(session)
        self._note, self._notice = (ErrorNote(closable=one).classes("frame-note") for one in (True, False))
        self._files = Files(session)
        with ui.element("div").classes("grow report-views") as self._views:
            with ui.element("div").classes("split report-build"):
                Outline(session, arranger).classes("panel scrolls")
                ItemForm(session, arranger)
                self._preview = PreviewPane(session, arranger, self._does(self._files.open))
            self._results, self._text = ResultsView(session), TextView(session)
        with bar:
            self._build_toolbar()
        actions = {"save": self._files.save, "run": self._run, "undo": session.undo, "redo": session.redo}
        keys = ReportKeys()
        for name, action in actions.items():
            keys.on(name, self._does(action))
        session.on_text.append(self._show_state)
        session.on_mistakes.append(self._show_state)
        session.on_item.append(lambda: self._set_view(screen.address.get("view", "build")))

    async def start(self) -> None:
        screen = self._screen
        await self._follow_address()
        screen.on_address(self._follow_address)
        screen.on_silver(self._recheck)
        await screen.follow(self._results.gold_versions, self._recheck)
        await screen.follow(self._files.disk_state, self._files.compare_with_disk)

    def _does(self, action: Callable[[], object]) -> Callable[[], None]:
        return lambda: self._screen.spawn(action)

    def _build_toolbar(self) -> None:
        files, session = self._files, self._session
        with button(icon="o_description").props("icon-right=expand_more").classes(remove="icon-only") as self._name:
            self._name.classes("report-file-name").props["aria-label"] = "File"
            entries = {"New": files.new, "Open…": files.open, "Save as…": files.save_as, "Export script": files.export}
            entries["Export page"] = self._results.export
            with ui.menu():
                for title, action in entries.items():
                    ui.menu_item(title, self._does(action))
        self._save = button("Save", self._does(files.save), tip="Ctrl+S")
        self._undo = button(icon="undo", on_click=session.undo, kind="quiet", tip="Undo")
        self._redo = button(icon="redo", on_click=session.redo, kind="quiet", tip="Redo")
        self._edited = ui.label("Not saved").classes("muted report-edited")
        with ui.element("div").classes("report-switch").props("role=group aria-label=View"):
            self._switch = {view: button(title, partial(self._go, view)) for view, title in _VIEWS.items()}
        self._status = (
            ui.element("button").classes("chip report-status").props("type=button").on("click", self._to_status)
        )
        with self._status:
            self._status_text = ui.label()
        self._start = button("Run", self._does(self._run), icon="play_arrow", kind="primary", tip="Ctrl+Enter")

    async def _follow_address(self) -> None:
        address, session = self._screen.address, self._session
        formula, file = address.get("add_event"), address.get("file")
        if formula is not None and file is None:  # It is meant for the report that is being built.
            file = self._screen.drafts.get("file")
        if not self._is_open or file != session.file:
            await self._open(file)
        if formula is not None:
            draft = session.snapshot()
            with self._note.catching(clears=False):
                keys = await self._screen.compute(draft.add_event, formula)
                address.set(add_event=None, file=session.file)
                session.set_text(draft.text, keys)
        session.select(session.keys_of(address.get("item")))
        self._set_view(address.get("view", "build"))

    async def _open(self, file: str | None) -> None:
        self._note.hide()
        try:
            await self._session.open(file)
        except ImpulseError as error:
            self._note.show(error)
            if file is not None:
                await self._session.open(self._session.file)
        self._is_open = True
        await self._files.compare_with_disk()

    def _go(self, view: str) -> None:
        self._session.flush()
        self._screen.address.set(view=None if view == "build" else view, push=True)
        self._set_view(view)

    def _set_view(self, view: str) -> None:
        view = view if view in _VIEWS else "build"
        view = view if self._session.draft.is_toml else "text"  # Only there can it be repaired.
        self._views.props["data-view"] = view
        for name, one in self._switch.items():
            one.props["aria-pressed"] = str(name == view).lower()
        for name, pane in (("text", self._text), ("build", self._preview), ("results", self._results)):
            pane.is_shown = name == view
            pane.refresh()

    def _recheck(self) -> None:
        self._session.recheck()
        self._show_state()

    async def _run(self) -> None:
        self._go("results")
        await self._results.run()

    def _to_status(self) -> None:
        mistakes = sorted(self._session.mistakes, key=lambda one: one.follows)
        others = [one.item for one in mistakes if one.item != self._session.item]
        self._go("build" if mistakes else "results")
        if others:
            self._session.select(others[0])

    def _show_state(self) -> None:
        session = self._session
        self._name.text = session.file or "Untitled"
        self._edited.visible = session.has_edits(session.file)
        self._undo.enabled, self._redo.enabled = bool(session.undone), bool(session.redone)
        self._start.enabled = not self._results.is_running
        self._status_text.text, tone = _status(session, self._results.is_running)
        self._status.classes(replace=f"chip report-status {tone}")
        self._notice.warn(_notices(session))


def _status(session: ReportSession, is_running: bool) -> tuple[str, str]:
    if is_running or session.check is None:
        return ("Running", "accent") if is_running else ("Checking", "")
    if plan := session.check.plan:
        if not session.items:
            return "Empty", ""
        if plan.up_to_date:
            return "Up to date", "pass"
        work = {"item": len(plan.entities) + len(plan.removed_entities)}
        work["recording"] = len(plan.containers) + len(plan.removed_containers)
        parts = " and ".join(counted(count, noun) for noun, count in work.items() if count)
        return ("Ready to run" if plan.full or not parts else f"{parts} to update"), "accent"
    wrong = sum(not (one.is_missing or one.follows) for one in session.mistakes)
    return (counted(wrong, "mistake"), "fail") if wrong else ("Incomplete", "warn")


def _notices(session: ReportSession) -> list[str]:
    draft, tab, notices = session.draft, session.screen.tab, []
    if draft.named_warehouse not in (None, tab.warehouse):
        notices.append(f"The file names the warehouse {draft.named_warehouse}, but the app uses {tab.warehouse}.")
    if session.check and session.check.plan and draft.source != tab.schema:
        notices.append(f"This report reads {draft.source}. Completion and the other parts show {tab.schema}.")
    return notices
