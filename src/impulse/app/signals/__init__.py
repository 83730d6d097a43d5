"""Signals: one recording's channels and formulas over time. The view is the browser's, and the server answers it.

## Signals

Click channels in the list, or write a formula above the panes. Drag across a pane to zoom, click for cursor A, and
Shift+click for B. **?** lists the keys.

- **Compare signals in one pane.** Drag one onto the other's pane. One in another unit gets its own axis; the menu at
  its name changes that, or fixes the axis.
- **See when a condition holds.** Add it as a formula. In a pane with signals, it shades them too.
- **Name a formula.** End it with `.alias("Power")`.
- **Find a peak.** Put the cursors around it, and click its Min or Max.
- **Go through the recordings.** Page Up and Page Down. The layout stays, and a channel that one lacks says so.
- **Compare with another recording.** **Overlay**. Type its offset, or put A on a feature of this one and B on the same
  of the other, and align them.
- **See where it was.** The track appears if channels are named like latitude and longitude; else press M and choose
  them. A click on it puts cursor A.
- **Keep the range.** **Export**, as a picture or as [a table](explore.md#recordingviewframe) with the overlays.

What you see:

- A line keeps every spike at every zoom. A value is drawn held until the next. A gap or NaN breaks the line, and one
  that is too brief to see has an amber mark. A lane is hatched where its state or condition is unknown.
- Figures come from the samples. Statistics weigh them by their time, from the earlier cursor up to the later. A figure
  is pale until the server has it for where the cursor is now.
- The axis counts seconds from the start, or shows the clock in UTC or in your browser's zone.
- A signal takes about 24 bytes a sample. The server holds those that are shown, and up to 2 GiB of the latest. **Stop**
  goes back to the view before, while a read that has begun runs to its end.

A link such as `/signals?recording=7&from=60&to=90&show=engine_speed&show=vehicle_speed` opens that view. `recording` is
a `container_id` or a file's name.
"""

from impulse.app.signals.part import build

__all__ = ["build"]
