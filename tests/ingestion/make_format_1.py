"""Made format_1_logs.tar.xz, with the release that wrote format 1. The archive is never made again.

It holds logs, and a warehouse in which `my.silver` has them all. In `my.killed`, the ingest of a grown `berlin.csv`
failed after it had deleted the old container.
"""

import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import polars as pl
from deltalake import DeltaTable

import impulse
from impulse.ingestion.sources import LogSource
from tests.formats.make_warehouse import anonymous
from tests.support.binary_logs import write_can

RATES = [*range(20), *range(20, 141, 40), *range(141, 160)]  # Each second at rest, every 40 s under load.
LOGS = {
    "rates.csv": "time [s],current [A]\n" + "".join(f"{at},{30 * (20 <= at <= 140)}\n" for at in RATES),
    "unit.csv": "Elapsed [s],Clock,Level [mm]\n"
    + "".join(f"{250 * row},2025-06-02 14:00:{row // 4:02},{row}\n" for row in range(21)),
    "bare.csv": "Time,Force\n0,1\n4,2\n11,3\n13,4\n22,5\n29,6\n31,7\n45,8\n",
    "day 2025-06-03.csv": "time,x\n10:00:00,1\n10:00:01,2\n",
    "berlin.csv": "time,x\n2025-06-04 10:00:00,1\n2025-06-04 10:00:01,1\n2025-06-04 10:00:02,2\n",
    "pump.dbc": 'BO_ 256 Pump: 8 X\n SG_ flow : 0|8@1+ (2,0) [0|0] "l/min" X\n',
}


def fill(logs, warehouse):
    for name, text in LOGS.items():
        (logs / name).write_text(text)
    ingest = lambda paths, into="my.silver", **more: impulse.ingest(paths, into, warehouse=warehouse, **more)  # noqa: E731
    ingest([logs / name for name in list(LOGS)[:4]], tags={"rig": "a"})
    ingest(logs / "berlin.csv", tags={"rig": "b"}, tz="Europe/Berlin", max_gap="5s")
    ingest(write_can(logs / "bus.mf4", [(0, 256, "05"), (1, 256, "06")]), dbc=logs / "pump.dbc")
    ingest({"rig/1": pl.DataFrame({"time [s]": [0, 1], "x": [8, 9]})})

    (logs / "berlin.csv").write_text(LOGS["berlin.csv"].rsplit("2025", 1)[0])
    ingest(logs / "berlin.csv", "my.killed", tags={"rig": "b"})
    (logs / "berlin.csv").write_text(LOGS["berlin.csv"])
    with patch.object(DeltaTable, "create_write_transaction", side_effect=OSError), suppress(OSError):
        ingest(logs / "berlin.csv", "my.killed", tags={"rig": "b"})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "x:xz") as archive:
        (Path(folder) / "logs").mkdir()
        with patch.object(LogSource, "location", property(lambda source: str(source.path).removeprefix(folder))):
            fill(Path(folder) / "logs", Path(folder) / "warehouse")
        for file in sorted(Path(folder).rglob("[!.]*.*")):
            if file.suffix == ".json":
                file.write_text(file.read_text().replace(folder, ""))
            archive.add(file, file.relative_to(folder), filter=anonymous)
