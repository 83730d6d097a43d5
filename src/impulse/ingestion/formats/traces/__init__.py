"""CAN traces, read by python-can and decoded like the frames of an MDF file.

## CAN traces

- **BLF**, compressed or not. Its start is the header's, in `--tz`; python-can 4.6 writes it in UTC.
- **ASC**, hex or decimal, with absolute or relative stamps, and with names for ids if lines end in `ID = 416`. Its
  start is the English or German date of the header or trigger block, in `--tz`.
- **TRC**, versions 1.0 to 2.1. Its start is the header's, in `--tz`, or in UTC if the header says so.
- **candump**: the log (`-l`, `-L`), and the screen with `-ta`. Both have Unix time, as has **python-can's CSV**.

In all of them:

- Error frames, remote frames and transmit requests are counted in the summary and left out. Other events, such as LIN
  frames and bus statistics, are passed over.
- A trace that is **cut short** gives the frames it has, with a warning. So does a BLF file, up to the place where it is
  damaged. A damaged line of text is left out, and a warning names the first. TRC, candump and CSV have no closing mark,
  so a cut between two lines does not show.
- If the clock restarts, all later frames are moved together, to follow the earlier ones.
- Frames in another tool's table or log, such as SavvyCAN's or BUSMASTER's, are refused. Save them in a format above.
- Frames wait in a scratch file in `TMPDIR`, at 18 bytes each and up to 74 for CAN FD. So memory does not grow with a
  trace, except for a message whose frames must be sorted or [joined](#obd-and-uds).
"""
