"""How one file will be read, or why it is refused, or what became of it. Each has its way out beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import polars as pl
from nicegui import ui

from impulse.app.common import ErrorNote, Screen, TableColumn, button, duration_text, moment_text, number_text
from impulse.app.fleet.detail import fact
from impulse.app.fleet.tables import FleetTable
from impulse.app.fleet.texts import NAME_WITH_GROUP, count_text, range_columns, texts_text
from impulse.ingestion import FileResult, IngestSummary
from impulse.ingestion.options import flag_of
from impulse.ingestion.preview import channel_texts, mean_rate
from impulse.ingestion.uploads import Inspection, Upload, options_named
from impulse.series.ticks import EARLIEST_DATE

_COLUMNS = [
    TableColumn("channel_name", "Channel"),
    TableColumn("unit", "Unit", width=64),
    TableColumn("sample_count", "Readings", number_text, 92, True),
    *range_columns(84),
    TableColumn("rate", "Mean Hz", number_text, 88, True),
    TableColumn("dropout_count", "Gaps", count_text, 68, True),
    TableColumn("texts", "Texts", texts_text, 160),
]
_AGAIN = {"removed": "Add it again", "differs": "Read it again"}  # By the reason why it was skipped.


@dataclass(frozen=True)
class FileActions:
    set_option: Callable[[str], object]
    choose_database: Callable[[], object]  # Adds the button.
    replace: Callable[[Upload], object]
    keep_both: Callable[[Upload], object]
    discard: Callable[[Upload], object]


class FilePanel:
    def __init__(self, screen: Screen, actions: FileActions) -> None:
        self._screen, self._actions = screen, actions
        self._shown: tuple[object, ...] = ()
        with ui.element("div").classes("panel grow fleet-file"):
            self._title = ui.element("div").classes("fleet-title")
            self._about = ui.element("div").classes("fleet-about scrolls")
            self._channels = FleetTable(screen, _COLUMNS, "channel_id", on_open=lambda _: None, sort_key="file_sort")
        self._channels.props["wide"] = 200

    def show(self, upload: Upload | None, seen: Inspection | None, result: FileResult | None) -> None:
        if self._shown and all(a is b for a, b in zip(self._shown, (upload, seen, result), strict=True)):
            return
        self._shown, found = (upload, seen, result), seen.found if seen else None
        self._channels.visible = found is not None
        with self._title.clear():
            if upload:
                ui.label(upload.name)
                leave = partial(self._actions.discard, upload)
                button(icon="close", on_click=lambda: leave(), kind="quiet", tip="Leave this file out")
        with self._about.clear():
            if upload and result:
                self._outcome(upload, result)
            if seen:
                self._reading(seen, is_done=bool(result and not result.error))
            else:
                ui.label("It has not been read yet." if upload else "Add the logs that go with it.").classes("muted")
        if found:
            self._channels.show(_channel_rows(found["channels"]), from_top=True)

    def _outcome(self, upload: Upload, result: FileResult) -> None:
        message, actions = result.error or "", self._actions
        if result.error:
            ErrorNote().show(message)
        else:
            ui.label(_said(result)).classes("fleet-outcome")
        with ui.element("div").classes("fleet-buttons"):
            if "--keep-both" in message:
                button("Keep both", lambda: actions.keep_both(upload))
            if again := "Replace" if "--replace" in message else _AGAIN.get(result.reason or ""):
                button(again, lambda: actions.replace(upload))
            if result.container_id is not None:
                opening = partial(self._screen.tab.go, "/signals", recording=result.container_id)
                button("Open in Signals", lambda: opening(), icon="o_show_chart")
            self._ways_out(message)

    def _reading(self, seen: Inspection, is_done: bool) -> None:
        if found := seen.found:
            start, stop = found["start_ts"], found["stop_ts"]
            moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=start // 1000)
            with ui.element("div").classes("fleet-facts"):
                fact("Format", found["format"])
                fact("Start", f"{moment_text(moment, True)} UTC" if start / 1e9 > EARLIEST_DATE else "No date")
                fact("Duration", duration_text((stop - start) / 1e9))
                if found["tags"]:
                    fact("Tags", ", ".join(f"{key}={value}" for key, value in found["tags"].items()))
                if found["notes"]:
                    fact("Notes", "\n".join(found["notes"]))
            ErrorNote().warn(found["warnings"])
        else:
            ErrorNote().show(str(seen.error))
        with ui.element("div").classes("fleet-buttons"):
            self._ways_out("" if is_done else "\n".join(seen.remarks))

    def _ways_out(self, message: str) -> None:
        for name in options_named(message):
            button(f"Set {flag_of(name)}", partial(self._actions.set_option, name), icon="o_tune")
        if flag_of("dbc") in message:
            self._actions.choose_database()


def _said(result: FileResult) -> str:
    """Return the summary's words for this file alone."""
    reasons = IngestSummary("", [result]).reasons()
    done = {"added": "Added as", "replaced": "It took the place of"}.get(result.status, "Already stored as")
    first = [] if result.container_id is None else [f"{done} recording {result.container_id}."]
    return " ".join([*first, *reasons, *(result.warnings if result.status == "skipped" else [])])


def _channel_rows(channels: list[dict[str, Any]]) -> pl.DataFrame:
    rows = [one | {"rate": mean_rate(one), "texts": channel_texts(one) or None} for one in channels]
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(channel_name=NAME_WITH_GROUP)
