"""Adding logs: the place to drop them, and the files that wait there."""

from collections.abc import Callable

from nicegui import ui

from impulse.app.common import Screen, empty_state
from impulse.app.fleet.receiving import LIMIT, LogDrop, uploads_of
from impulse.app.fleet.waiting_files import WaitingFiles

_ADVICE = (
    "CSV and other text logs, workbooks, MDF, CAN traces, TDMS, MATLAB, HDF5 and Parquet, also in gzip or ZIP, "
    f"up to {LIMIT} each. "
    "Drop a DBC, ARXML, KCD or SYM file beside raw CAN logs. "
    "You see how each file will be read before anything is stored."
)


class AddingView:
    def __init__(self, screen: Screen, open_view: Callable[[str], None]) -> None:
        self._screen, self._uploads, self._open_view = screen, uploads_of(screen), open_view
        self._files: WaitingFiles | None = None  # Its many controls are made only when they are needed.
        self.drop = LogDrop(screen, self._uploads, before=self._make_room, on_change=self._follow)
        self.drop.on("began", lambda: open_view("add"))
        self.element = ui.element("div").classes("fleet-view fleet-adding")
        with self.element, empty_state("o_upload_file", "Drop log files or folders here", _ADVICE):
            self.drop.choosers("primary")
        self._follow()

    def _make_room(self) -> None:
        if self._files:
            self._files.clear_stored()

    def _follow(self) -> None:
        if self._files is None and (self._uploads.logs or self._uploads.databases):
            with self.element:
                self._files = WaitingFiles(
                    self._screen, self._uploads, self.drop, lambda: self._open_view("recordings")
                )
        if self._files:
            self._files.read_soon()
