r"""A report as data: reading and writing report files, and writing a report as a script.

## Report files

A report can be a TOML file. The file and the same report as a script write the same tables, and switching between them
recomputes nothing. A file is UTF-8, with or without a byte order mark, and with any line ends. The keys without
brackets come first, above any table.

- `format` is the version of this format, and 1 if left out. A file of a newer format is refused.
- `name`, `source` and, optionally, `sink` are those of a [`Report`](#report).
- `warehouse`, optional, is the folder or URL of the tables. A relative path starts at the file's folder. `--warehouse`
  wins.
- `where`, optional, is a condition on containers, or a list of them, such as `'tag("vehicle") == "van"'` or
  `'metric("duration_ms") > 60000'`.
- `[config]` has any [other keys](config.md), such as `measurement_dimensions`.
- `[signals]` has [formulas](formulas.md) with a name. They may use each other in any order, but not in a circle.
  A loaded report has them in the dict `report.signals`.
- `[[events]]` and `[[calculated_channels]]` hold one each. The latter may leave out `kind`.
- `[[pages]]` has an optional `title`, `page_number` (by default its place in the file), `header` and `footer`.
- `[[pages.aggregations]]` is an aggregation on the page above it.

The `kind` of an [entity](entities.md) is its class, in any letter case. Its other keys are the constructor's
parameters:

- An expression is a formula. A bare name is a signal, else a channel. Between `'...'` it can hold `"` and `\`.
- An event is its name, and a duration is `"2s"` or a number of ticks.
- Bins or levels are a list of edges, or `{ from = 0, to = 1, step = 0.1 }`, which includes both ends and gives 0.3
  exactly as typed. A list may hold such ranges: `[-inf, { from = 0, to = 200, step = 10 }, inf]`.
- A dict or an `SNCurve` is a table: `curve = { slope = 5, amplitude = 90, cycles = 1e6 }`.
- What TOML has no type for is `{ formula = "None" }` or `{ formula = "timedelta(seconds=2)" }`.

A file can name any kind, DB or solver of yours whose class is defined by then, but never imports one. Import its module
before `Report.load`, or give the command `--import`. Of two classes with one name, the later counts.

A mistake raises `ReportFileError`. A mistyped signal could be a channel, so it shows only when the report is planned or
run, as a `DataError` that gives the position too.

## Saving a report as a file

`save` works on any report, and so turns a script into a file. Of a loaded file it changes only the lines that must
change: comments, order and spelling stay. The comments within an entity and right above it move and go with it; set a
comment off by an empty line to keep it in place. An entity holds its expressions, so a later change to `report.signals`
does not reach it. The config is saved whole, so keep credentials out of `measurement_db_config`.

`save` reads its text back and compares the definitions before it replaces the file, and keeps a symbolic link and the
permissions. It raises, and leaves the old file, if:

- the report holds what no text can, such as a UDF, a custom statistic or a series that you built. The error names it.
- the file has been changed since this report loaded or saved it, or is read-only.

`to_script()` leaves out the comments, and needs a class of yours at the top level of a module that can be imported.
"""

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
