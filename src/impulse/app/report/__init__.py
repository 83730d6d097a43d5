"""Report: build one from forms, try it on a few recordings, run it and read its page.

## Report

What you build is a [report file](reports.md#report-files), which `impulse run` takes too. An empty report offers to
start from the channels, as `impulse init` does. The preview draws an item on five recordings, and **Run** computes it
for all.

- **Build**: the outline, the form of the chosen item, and its preview. Every [kind](entities.md) has a form, and so do
  [your own](../how-to/extending.md) with `--import`. An argument that takes a function needs a script.
- **Results**: what a run would recompute and why, its progress, and the [page](page.md). The button before a row opens
  that instance in Signals.
- **Text**: the file itself, for comments and the rarer keys of `[config]`.

Type bins as `0 to 200 step 10`, or as edges such as `0, 10, 50, inf`, or both: `-inf, 0 to 200 step 10, inf`. A
duration is `2s` or `500ms`, and on silver with no unit of time `20 ticks`. Change a name and press Enter, and whatever
uses that signal or event follows.

| Key | Does |
|---|---|
| ↑ ↓, and Enter | In the outline: chooses an item, and goes to its form |
| Alt+↑ ↓, Ctrl+D, Delete | In the outline: moves, duplicates and deletes. Items can also be dragged |
| Ctrl+S, Ctrl+Enter, Ctrl+Z | Saves, runs and undoes |

- The menu under the file's name opens and saves files, and exports the script or the page. Saving keeps comments, and
  asks before it replaces another file or one that has changed on disk. Unsaved edits last until their tab or the app is
  closed.
- A run asks before it deletes the results of an item or a recording, or takes over another report's tables.
- A file has no say in where the app reads and writes. The app's warehouse wins over the file's, and `impulse app FILE`
  takes one from outside its folder only with `--warehouse`. `measurement_db_config` is refused, except that of the file
  on the command line for a DB that you `--import`.
"""

from impulse.app.report.part import build

__all__ = ["build"]
