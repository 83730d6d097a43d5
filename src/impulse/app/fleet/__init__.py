"""Fleet: the recordings and channels that there are, and adding more.

## Fleet

Filter by name, tag, day and fault, and click a column's title to sort. Several values of one tag widen the list, and
different tags narrow it. A recording fits a range of days if it runs during it.

- Click a recording, or press Enter on it, to see its channels and what `impulse check` finds in it. Double-click it, or
  click one of its channels, to open it in Signals.
- Tick recordings, or press Space, to select them. Shift takes a range, and the box in the header all that are listed.
- **Choose these** makes the selected, or else the listed, the scope of the other parts. **Edit tags** and **Remove**
  change and delete the selected.
- **Channels** finds a channel by name, group, unit or text. A click opens it in a recording that has it.

**Gaps** counts the dropouts of the channel that has most. **Faults** counts the channels that have NaN, never change,
or have another unit than in most recordings. The list starts from what ingest noted, which leaves out channels that are
NaN for only a while. **Check samples** adds those. In a fleet of up to 50 recordings and 100 MB it runs by itself.

A script gets the same list from `impulse.explore.FleetOverview`:

```python
import impulse
from impulse.explore import FleetOverview

vans = FleetOverview(impulse.open("demo.silver")).recordings(tags={"vehicle": ["van"]})
assert vans.filter(gaps=1)["name"].to_list() == ["van_2025-03-04_country.csv"]
```

## Adding logs

Drop files, folders or archives anywhere on Fleet, with a DBC, ARXML, KCD or SYM file beside raw CAN logs. Each file is
first read as `impulse inspect` would, and nothing is stored until you press **Add**. If a file is refused, the button
under the message leads to the option that it names, which you can set for that file or for all. Options that name a
path are not offered. In a script, `impulse.ingestion.Uploads` does the same.

[Ingest's rules](ingest.md#ingesting-again) decide about a file that is known. A changed one waits for **Replace** or
**Keep both**.

- A browser does not tell where a file lies, so its `file_path` is `upload:NAME`, with the folders that you dropped. If
  it replaces a recording of that name, the stored path stays.
- A single file with a stored name, other content and no date counts as changed, whichever folder the stored one came
  from.
- A CAN database is not kept. Drop it again with a log that has grown.
- The copies wait in `TMPDIR`. They outlast a reload, and are deleted two minutes after their tab is closed.
"""

from impulse.app.fleet.part import build

__all__ = ["build"]
