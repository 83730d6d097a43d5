"""ASAM MDF 2, 3 and 4.

## MDF

Versions 2, 3 and 4 are read. A channel's `group` is the acquisition name of its channel group, else that group's
comment or number. A start time with no zone is taken in `--tz`.

- Linear, rational, table and range conversions give the physical value. So does a formula, in which `^` is a power. A
  channel whose conversion is not understood is left out, with a warning.
- A table of texts, such as 0 = "off", alone or with a scale of 1 and 0, gives the number with its text, or NaN for a
  [code that is no value](#codes-that-are-no-value). With another scale, all codes that have a text are NaN.
- A reading with its invalidation bit set is NaN.
- A structure gives a channel for each member, and strings give a channel of text.
- A channel of maximum length has the bytes that its size channel counts. A number that lacks some is NaN.
- Arrays, byte arrays, images, and LIN, FlexRay and Ethernet frames are left out. The summary names them.

**Angle, distance or no master.** Such a group takes its times from the channel that `--time-column` names, else from
one that is marked or named as time, else from `--sample-rate`. The angle or distance is then a channel like the others.
Without any of these the group is left out and named in the summary.

**Unfinalised files**, which start with `UnFinMF`, are read up to their last whole record. A file that is **cut short**
within its data gives the readings it has and a warning. If the cut took the description of its channels, it is refused.

**Large files** are read in one pass, through a scratch file in the temporary folder (`TMPDIR`). It needs as much room
as the largest group unpacked, and for unsorted files as the whole file besides. See also the [limits](limits.md).
"""
