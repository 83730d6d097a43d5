"""What a file format has to provide. A reader hands over what the file says, in file order.

The rules that hold for every format are applied afterwards: time zones, Unix-time axes, sorting, restarts, repeated
stamps, dropouts, units in names, and telling equal names apart.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.options import ReadOptions
from impulse.series.value_texts import ValueTexts

HEAD_BYTES = 65_536
SMALL_BYTES = 32_768  # Up to here, what a file costs hardly depends on its size.
MAX_CHANNELS = 100_000
MAX_UNPACKED_BYTES = 256 * 2**30

SenderName: TypeAlias = tuple[str, str, str]  # A CAN message's name, its sender and its bus.


class NoTimeAxisError(IngestError):
    """Nothing in the file or the options times its readings."""


@dataclass(frozen=True, eq=False)
class Axis:
    """The times of some readings. Give channels with the same times the same object, one channel after another.

    `times` are seconds (any numbers) or `timedelta64` since `start`, or `datetime64` in UTC. A reading at NaN or NaT is
    dropped. `start` is a `datetime`, in the zone `tz` if it is naive, or a `datetime64` in UTC; without one the times
    count from 1970. With `local`, `datetime64` times are those of a wall clock in the zone `tz`.
    """

    times: NDArray[Any]
    start: datetime | np.datetime64 | None = None
    local: bool = False


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal, with a value for each time of its axis.

    `values` are physical numbers or booleans, or `str` (dtype `U` or `object`) for a text channel. Where `invalid` is
    true the reading becomes NaN; where `absent` is true, as for an empty cell, there is no reading at all. Without a
    `unit`, one in brackets at the end of the name counts. Numbers that are too many for memory go on in `rest`: parts
    in order of time, each of which begins with the last reading of the one before. `texts` is the file's value
    table, for the numbers as they are in `values`.
    """

    name: str
    axis: Axis
    values: NDArray[Any]
    unit: str | None = None
    group: str | None = None
    invalid: NDArray[np.bool_] | None = None
    absent: NDArray[np.bool_] | None = None
    rest: Iterable["Channel"] = ()
    texts: ValueTexts | None = None


@dataclass
class LogFile:
    """A file that is being read, and what its reader has to say about it. Tags that the user gives win over `tags`."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    tags: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)
    senders: dict[str, SenderName] = field(default_factory=dict)  # What each group of CAN signals stands for.
    name_date: date | None = None
    name_date_used: bool = False
    name_time: time | None = None
    name_time_used: bool = False
    dated_by: str = "the file's name"  # Or the option that stands in for it.

    def date_in_name(self) -> date | None:
        """Return the ISO date in the file's name. Ingest then records it among the options the file was read with."""
        self.name_date_used = True
        return self.name_date

    def start_in_name(self) -> datetime | None:
        """Return the date and time in the file's name. They are recorded as by `date_in_name`."""
        self.name_time_used = True
        day = self.date_in_name()
        return None if day is None or self.name_time is None else datetime.combine(day, self.name_time)

    def note(self, sentence: str) -> None:
        """Tell in the summary how the file was read."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def warn(self, sentence: str) -> None:
        """Tell that readings are missing, as in a file that is cut short."""
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    def skip(self, channel: str, reason: str) -> None:
        """Name a channel that cannot be stored. `reason` is a few words, such as "arrays"."""
        self.skipped.setdefault(reason, []).append(channel)

    def axis_from_rate(self, count: int, start: datetime | np.datetime64 | None = None) -> Axis:
        """Return the axis of readings that have no times, by the user's sample rate. Refuses the file without one."""
        if self.options.sample_rate is None:
            raise NoTimeAxisError(
                "It has no time axis. Name its column with --time-column, or give --sample-rate in Hz."
            )
        return Axis(np.arange(count) / self.options.sample_rate, start)


class Reader(Protocol):
    """A file format. One instance reads many files, from several threads at once.

    The rules for times, names and values are applied to what it yields. Give it to `impulse.ingest` in `readers`:

    ```python
    import numpy as np

    import impulse

    class VoltReader:
        name = "volts at 100 Hz"

        def sniff(self, head):
            return head.startswith(b"VOLT")

        def read(self, file):
            values = np.fromfile(file.path, "<f4", offset=4)
            axis = impulse.Axis(np.arange(len(values)) / 100)
            yield impulse.Channel("supply", axis, values, unit="V", invalid=values < 0)

    with open("supply.bin", "wb") as log:
        log.write(b"VOLT" + np.array([12.5, -1, 12.25], "<f4").tobytes())
    impulse.ingest("supply.bin", into="bench.silver", readers=[VoltReader()])
    ```

    A package makes its reader known to every ingest, `inspect` and the app through an entry point, which names the
    reader or its class. Such readers are asked before the built-in ones, so they may also claim a ZIP file whole.

    ```text
    [project.entry-points."impulse.readers"]
    volts = "my_package:VoltReader"
    ```
    """

    name: str

    def sniff(self, head: bytes) -> bool:
        """Tell whether a file that starts with these bytes (up to 64 KiB) has this format."""

    def read(self, file: LogFile) -> Iterator[Channel]:
        """Yield the channels one at a time, so that only one has to be in memory.

        Any exception refuses this file alone. An `IngestError` gives the cause and the way out, not the file's name.
        """
