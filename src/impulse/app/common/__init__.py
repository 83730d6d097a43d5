"""What all parts of the app share. A part is a function that fills a `Screen`."""

from impulse.app.common.address import Address, link
from impulse.app.common.controls import button, confirm, empty_state, field, toast, toolbar
from impulse.app.common.formula_field import FormulaField, formula_source
from impulse.app.common.notes import ErrorNote
from impulse.app.common.screen import Screen
from impulse.app.common.tab import BrowserTab, Drafts
from impulse.app.common.table import FrameTable, TableColumn
from impulse.app.common.texts import duration_text, moment_text, number_text
from impulse.app.common.work import Work
from impulse.ingestion.summary import counted

__all__ = [
    "Address",
    "BrowserTab",
    "Drafts",
    "ErrorNote",
    "FormulaField",
    "FrameTable",
    "Screen",
    "TableColumn",
    "Work",
    "button",
    "confirm",
    "counted",
    "duration_text",
    "empty_state",
    "field",
    "formula_source",
    "link",
    "moment_text",
    "number_text",
    "toast",
    "toolbar",
]
