"""What a run would do, running it, and the page of its results."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from nicegui import ui

import impulse
from impulse import HostedPage, ImpulseError, Report, ReportDraft, RunPlan, TableNotFoundError
from impulse.app.common import ErrorNote, Work, confirm, counted, empty_state, toast
from impulse.app.report.page_frame import PageFrame
from impulse.app.report.session import ReportSession
from impulse.errors import listing


class ResultsView(ui.element):
    def __init__(self, session: ReportSession) -> None:
        super().__init__("div")
        self._session, self.is_shown, self.is_running = session, False, False
        self._unstored: tuple[str, Report] | None = None  # A report without a sink that has run, and its text.
        self._wanted: object = None
        self._gold: object = None
        with self.classes("panel grow report-results"):
            with ui.element("div").classes("report-plan"):
                self._headline = ui.label().classes("report-title")
                self._lines = ui.label().classes("muted report-plan-lines")
            self._work, self._outcome, self._note = Work(session.screen), ErrorNote(closable=True), ErrorNote()
            with ui.element("div").classes("grow report-stack"):
                self._frame = PageFrame(session.screen, "Results")
                with ui.element("div").classes("report-advice"):
                    empty_state("o_play_circle", "There are no results yet", "Run computes them for all recordings.")
        self.props.update({"data-shows": "nothing", "data-stale": "false"})
        session.on_text.append(self._show_plan)
        session.on_mistakes += [self._show_plan, self.refresh]

    def gold_versions(self) -> object:
        """Return something that changes whenever the report's tables do."""
        schema, _, prefix = (self._session.draft.sink or "").rpartition(".")
        with suppress(ImpulseError):
            versions = impulse.table_versions(schema, self._session.screen.tab.warehouse)
            self._gold = {name: one for name, one in versions.items() if name.startswith(f"{prefix}_")}
            return self._gold
        return None

    def _show_plan(self) -> None:
        check = self._session.check
        if check is None:
            self._headline.text, lines = "Checking", []
        elif check.plan is None:
            self._headline.text, lines = "The report cannot run yet", [one.message for one in check.mistakes]
        else:
            self._headline.text, lines = _headline(check.plan), [*check.plan.lines(), *check.plan.notes]
        self._lines.text = "\n".join(dict.fromkeys([*lines, *(self._session.warnings if check else ())]))

    def _ran(self) -> Report | None:
        return self._unstored[1] if self._unstored and self._unstored[0] == self._session.draft.text else None

    async def export(self) -> None:
        """Have the browser save the page as it is for mailing."""
        screen, draft, ran = self._session.screen, self._session.snapshot(), self._ran()
        file = screen.scratch() / f"{Path(self._session.file or 'report').stem}.html"
        await screen.compute(lambda: file.write_text(draft.results(ran).html(links=False), "utf-8", newline="\n"))
        screen.download(file)

    def refresh(self) -> None:
        draft = self._session.snapshot()
        ran = self._ran()
        wanted = draft.sink, self._gold, self._session.screen.tab.versions, ran, draft.text
        if self.is_shown and not self.is_running and wanted != self._wanted:
            self._wanted, self.props["data-stale"] = wanted, "true"
            self._session.screen.spawn(partial(self._show_page, draft, ran, wanted))

    async def _show_page(self, draft: ReportDraft, ran: Report | None, wanted: object) -> None:
        def read() -> tuple[HostedPage, str] | None:
            with suppress(TableNotFoundError):
                return (page := draft.results(ran), page.html()) if ran or draft.sink else None
            return None

        found, failure = None, None
        try:
            found = await self._session.screen.compute(read)
        except Exception as error:
            failure = error
        if wanted is self._wanted:
            self._note.show(failure or "")
            if found:
                self._frame.show(found[0], draft.source, found[1])
            shown = "cards" if found else "nothing" if failure else "advice"
            self.props.update({"data-shows": shown, "data-stale": "false"})

    async def run(self) -> None:
        if self.is_running:
            return
        self.is_running, self._wanted, self.props["data-stale"] = True, None, "true"
        self._session.keep()
        self._outcome.hide()
        try:
            await self._run(self._session.snapshot())
        finally:
            await self._session.screen.compute(self.gold_versions)  # Or the page would be loaded once more for those.
            self.is_running = False
            self._session.recheck()
            self._session.keep()

    async def _run(self, draft: ReportDraft) -> None:
        check = await self._work.run("Planning", draft.check)
        if check.plan is None or not await _is_agreed(check.plan, str(draft.sink)):
            return

        def run() -> Report:
            (report := draft.report()).run(take_over_prefix=bool(check.plan and check.plan.other_owners))
            return report

        try:
            report = await self._work.run("Running", run)
        except BaseException:
            if not self._work.has_failed:
                self._outcome.warn(["The run was stopped, and the tables are whole. Run again to finish it."])
            raise
        self._unstored = None if report.sink else (draft.text, report)
        toast("The results are up to date")


def _headline(plan: RunPlan) -> str:
    if plan.up_to_date:
        return f"Up to date for {counted(plan.population, 'recording')}"
    return f"A run would compute everything, because {plan.full}" if plan.full else "What a run would change"


async def _is_agreed(plan: RunPlan, sink: str) -> bool:
    """Ask before a run deletes results."""
    if plan.other_owners:
        owners = " and ".join(plan.other_owners)
        return await confirm(f"Replace {sink}?", f"Its tables belong to {owners}, whose results go.", "Replace")
    going = [listing((plan.names[key] for key in plan.removed_entities), 8)] if plan.removed_entities else []
    going += [counted(len(plan.removed_containers), "recording")] if plan.removed_containers else []
    consequence = f"{sink} has results for {' and '.join(going)}, which the report no longer takes."
    return not going or await confirm("Delete stored results?", consequence, "Delete and run")
