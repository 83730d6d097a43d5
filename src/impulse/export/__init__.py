"""Gold tables, and the samples around events, as files for other programs.

## Exported tables

`impulse export` writes the gold tables as the last run left them: a CSV or Parquet file each, or one workbook. With
`--exposure NAME` it writes tables that are scaled to that `Exposure` instead. `--by DIMENSION` gives those, and the
table of each profile, spectrum and count of states, rows for each group.

Fact tables gain the names and units of their aggregations and events, and their containers' `measurement_dimensions`.
Rows about an instance gain its bounds and, if the tick is known, `start_time` (UTC) and `duration_s`. Each overlay has
a table of its median and envelope; a workbook has `overlay_fact` and `spectrum_fact` only if `--table` names them.

- **CSV.** UTF-8 with a byte order mark. Text that begins with `=`, `+`, `-`, `@`, a tab or a return gets a `'` in
  front, so that no spreadsheet takes it for a formula. Lists and maps are JSON.
- **XLSX.** Text is never a formula, and is cut with `…` at 32,767 characters. A column with integers of over 15 digits,
  such as instance ids, is text. A container's `start_ts` and `stop_ts` have date cells beside them, `start_ts_utc` and
  `stop_ts_utc`, if their unit is known. A table of over 1,048,575 rows is refused.
- **Parquet.** Everything exactly as stored.

## Samples around an event

With `--event`, `impulse export` writes a file for each instance into a new or empty folder, and `instances.csv`, which
lists them. The samples are read [as traces are](#when-the-tables-have-changed). An instance whose samples are gone is
listed without a file, with a note; if all are, that is an error.

A row is a stretch in which no channel changes: `tstart` and `tend` in ticks, `seconds` from the instance's start,
`in_event`, and a column per channel, which is empty in a gap.
"""
