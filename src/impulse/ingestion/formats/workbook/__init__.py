"""Workbooks. Each sheet is written out as delimited text, and read by the rules for that.

## Workbooks

`.xlsx`, `.xlsm`, `.xlsb`, `.xls` and `.ods` need no extra. A sheet is read by the [rules for text](#text-logs), with
the same options. Rows count as the spreadsheet shows them, and `--columns` from the first that has a cell.

- Where several sheets have cells, each sheet of readings is a `group`, and the summary names the others. `--sheet NAME`
  chooses. A sheet with times that cannot be read refuses the file, and so do sheets of which only some have a date.
- A number keeps all its digits, whatever its format shows, and a date or time its milliseconds.
- A formula gives the result that was saved with it. An error such as `#DIV/0!` is NaN.

Nothing in a workbook, a MATLAB or an HDF5 file is executed. They are parsed in a process of their own, so a damaged
file that crashes a parser is refused and stops no other.
"""
