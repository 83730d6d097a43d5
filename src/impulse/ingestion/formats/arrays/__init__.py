"""MATLAB and HDF5 files: named arrays, of which some are times.

## MATLAB and HDF5

A vector is a channel if a time of its length lies beside it or in a struct or group around it, or is the only one in
the file. The structs around it are its `group`.

- The time is a vector called `time`, `t`, `tout` or the like, or the one that `--time-column` names. It is read by the
  [usual rules](#which-column-is-the-time), and two beside each other must agree.
- MATLAB's day numbers need `--time-unit datenum`, and give times to 0.1 ms.
- A matrix with one side as long as the time gives `name[1]`, `name[2]` and so on; a square one by its columns.
- A table of records in HDF5 is read as a struct of vectors.
- A struct with `Data` or `values`, as dSPACE and Simulink save, is one channel, with its `Name` or `label`, `Unit` and
  `XIndex`.
- The attribute `unit` or `units` is the unit.
- Single values such as `Fs`, `dt` or `start_time` count as the lines of a header; a rate only if there is no time.

The summary names what is not stored: objects such as `timeseries`, `table` and `datetime`, sparse and complex matrices,
arrays of more dimensions, datasets that were not written to their end, and links. Data that lies in other files is
never read.
"""
