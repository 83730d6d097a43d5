"""NI TDMS.

## TDMS

A channel's `group` is its TDMS group. Values are scaled by the channel's scale, else its group's, else the file's. The
unit is `unit_string` or `NI_UnitDescription`. The times come from the first of these that applies:

1. The channel that `--time-column` names, as `name` or `group/name`.
2. The waveform properties, with each channel's own start. A later segment with a new `wf_start_time` starts anew there.
3. A channel that is as long and holds timestamps, or numbers under a name such as `Time`. Of several in the group, it
   is the nearest one before. Numbers are seconds unless their unit or `--time-unit` says otherwise; seconds since 1904
   are recognised.
4. `--sample-rate`.

A file in which no channel has times is refused. Spectra, complex numbers and channels with a kind of scale that npTDMS
lacks are left out and named. A truncated file is read up to the cut, with a warning. `.tdms_index` files are not used.
"""
