"""A report as data: reading and writing report files, and writing a report as a script."""

from impulse.report.definition.bins import GRID_KEYS, grid_code
from impulse.report.definition.content import ReportContent, settings_of
from impulse.report.definition.document import ReportFileError
from impulse.report.definition.editing import toml_string
from impulse.report.definition.reading import ReportFile
from impulse.report.definition.script import to_script, variable_name
from impulse.report.definition.writing import save

__all__ = [
    "GRID_KEYS",
    "ReportContent",
    "ReportFile",
    "ReportFileError",
    "grid_code",
    "save",
    "settings_of",
    "to_script",
    "toml_string",
    "variable_name",
]
