"""Search: where a condition holds in the chosen recordings.

## Search

Type a condition and press Enter. [Hits](explore.md#explorerfind) appear as their recordings are done, and **Stop**
keeps those found so far. The totals count every hit; the list and its export have a
[limit](limits.md#limits-that-stop-nothing).

- Click a hit, or press Enter on it, to see it in Signals with the condition as a lane. Ctrl+click opens a new tab.
- Click a column's title to sort, and a recording in the left list to see only its hits.
- **Choose these** goes on with only the recordings that have hits.
- **Export** writes the hits as CSV, Excel or Parquet, and **Add as event** puts the condition into the report.
"""

from impulse.app.search.part import build

__all__ = ["build"]
