"""Opening, saving and exporting a report, and noticing that its file has changed."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from nicegui import ui

from impulse import OverwriteError, ReportDraft
from impulse.app.common import ErrorNote, button, confirm, field, toast
from impulse.app.report.session import ReportSession


class Files(ui.element):
    """Shows as a line only while the file on disk differs from what was opened."""

    def __init__(self, session: ReportSession) -> None:
        super().__init__("div")
        self._session, self._screen = session, session.screen
        self._is_saving = False
        with self.classes("note frame-note report-disk").props('data-level="warning" role="alert"'):
            ui.icon("warning_amber")
            self._message = ui.label().classes("note-text")
            self._load = button("Load it", partial(self._screen.spawn, self.revert))
        self.visible = False

    def disk_state(self) -> object:
        with suppress(OSError):
            if path := self._session.draft.path:
                return path, (stat := path.stat()).st_mtime_ns, stat.st_size
        return None

    async def compare_with_disk(self) -> None:
        """Follow the file, unless that would lose edits."""
        session, draft = self._session, self._session.snapshot()
        differs = await self._screen.compute(draft.has_changed_on_disk)
        if self._is_saving or (draft.path, draft.stored) != (session.draft.path, session.draft.stored):
            return
        is_there = bool(draft.path and draft.path.is_file())
        if differs and is_there and session.draft.is_saved:
            await self._reload()
            return toast(f"{session.file} has changed on disk, and was loaded again")
        what = "has changed on disk since you began to edit it" if is_there else "is no longer on disk"
        self._message.text, self._load.visible, self.visible = f"{session.file} {what}.", is_there, differs

    async def revert(self) -> None:
        if await confirm(f"Load {self._session.file} again?", "Your unsaved changes go.", "Load"):
            await self._reload()

    async def _reload(self) -> None:
        session, file = self._session, self._session.file
        draft = await self._screen.compute(ReportDraft.open, session.folder.locate(str(file)), **session.options)
        if file == session.file:
            session.take(draft, file)
            self.visible = False

    async def new(self) -> None:
        session = self._session
        question = "Discard the untitled report?", "It has not been saved.", "Discard"
        if not session.has_edits(None) or await confirm(*question):
            draft = await session.blank()
            session.forget(None)
            self._screen.address.set(file=None, item=None, view=None, push=True)
            session.take(draft, None)
            self.visible = False

    async def open(self) -> None:
        session = self._session
        names = await self._screen.compute(session.folder.names)
        with self._screen.element, ui.dialog() as dialog, ui.element("div").classes("dialog report-open"):
            ui.label("Open a report file").classes("dialog-title")
            ui.label(f"Below {session.folder.root}").classes("muted small")
            with ui.element("div").classes("scrolls"):
                for name in [None] * session.has_edits(None) + names:
                    with ui.element("button").classes("report-file").props("type=button") as row:
                        ui.label(name or "Untitled").classes("ellipsis grow")
                        ui.label("edited").classes("chip").set_visibility(session.has_edits(name))
                    row.on("click", partial(dialog.submit, [name]))
            if not names:
                ui.label("There is none yet. Save makes one, and so does: impulse init -o report.toml").classes("muted")
            with ui.element("div").classes("dialog-buttons"):
                button("Cancel", dialog.close)
        dialog.on("hide", dialog.delete)
        if chosen := await dialog:
            self._screen.address.set(file=chosen[0], item=None, push=True)
            await session.open(chosen[0])
            await self.compare_with_disk()

    async def save(self) -> None:
        self._session.flush()
        await (self._save_to(self._session.file) if self._session.file else self.save_as())

    async def save_as(self) -> None:
        async def accept() -> None:
            with note.catching():
                typed = name.value.strip()
                if await self._save_to(typed if Path(typed).suffix else f"{typed}.toml"):
                    dialog.close()

        self._session.flush()
        with self._screen.element, ui.dialog() as dialog, ui.element("div").classes("dialog report-open"):
            ui.label("Save as a report file").classes("dialog-title")
            name = field("File", self._session.file or "report.toml").props("autofocus").on("keydown.enter", accept)
            ui.label(f"Below {self._session.folder.root}").classes("muted small")
            note = ErrorNote()
            with ui.element("div").classes("dialog-buttons"):
                button("Cancel", dialog.close)
                button("Save file", accept, kind="primary")
        dialog.on("hide", dialog.delete).open()

    async def _save_to(self, name: str) -> bool:
        if self._is_saving:
            return False
        session, self._is_saving = self._session, True
        try:
            edited, draft = session.draft, session.snapshot()
            text = draft.text
            if not await self._write(draft, name):
                return False
        finally:
            self._is_saving = False
        assert draft.path is not None
        name = session.folder.name_of(draft.path)
        if edited is session.draft:
            draft.text = draft.text if edited.text == text else edited.text  # Typing has gone on.
            self._take_saved(draft, name)
        toast(f"Saved {name}")
        return True

    async def _write(self, draft: ReportDraft, name: str) -> bool:
        locate = self._session.folder.locate
        try:
            await self._screen.compute(draft.save, locate(name))
        except OverwriteError as error:
            if not await confirm(f"Replace {name}?", f"{error} What it holds now would be lost.", "Replace"):
                return False
            await self._screen.compute(draft.save, locate(name), overwrite=True)
        return True

    def _take_saved(self, draft: ReportDraft, name: str) -> None:
        session, self.visible = self._session, False
        if name == session.file:
            session.draft = draft
            session.keep()
        else:
            session.forget(session.file)
            session.take(draft, name)

    async def export(self) -> None:
        self._session.flush()
        script = await self._screen.compute(self._session.snapshot().to_script)
        (file := self._screen.scratch() / "report.py").write_text(script, encoding="utf-8")
        self._screen.download(file, f"{Path(self._session.file or 'report').stem}.py")
