"""The start of a recording whose header has none that can be believed, from a channel of Unix or GPS time."""

from datetime import datetime

import numpy as np

from impulse.ingestion.formats.clocks import is_time_name, seconds_per
from impulse.ingestion.formats.mdf.layout import Field, Group, MdfFile
from impulse.ingestion.formats.mdf.records import read_columns
from impulse.ingestion.formats.several_clocks import FileClock, agreed_axis, channel_clock
from impulse.ingestion.normalize.clock import has_full_dates, is_real, own_times
from impulse.ingestion.reader import Axis, LogFile

_FIRST_RECORDS = 100_000


def true_start(recording: MdfFile, file: LogFile) -> np.datetime64 | datetime | None:
    """Return one start for all groups, so that they stay together."""
    start = recording.start
    moment = np.datetime64(start.replace(tzinfo=None)) if isinstance(start, datetime) else start
    if moment is not None and is_real(int(moment.astype("datetime64[ns]").astype(np.int64))):
        return start
    for group in recording.groups:
        if (master := group.master) and master.is_numeric and master.measures == "time" and group.count:
            for field in group.fields:
                is_clock = field is not master and field.is_numeric and is_time_name(field.name, field.unit)
                if is_clock and (found := _start_by(field, master, group, file)) is not None:
                    return found
    return start


def _start_by(field: Field, master: Field, group: Group, file: LogFile) -> np.datetime64 | None:
    with read_columns(group, [master, field], range(min(group.count, _FIRST_RECORDS))) as columns:
        seconds = Axis(columns.numbers(master) * (seconds_per(master.unit) or 1.0))
        invalid, numbers = columns.invalid(field), columns.numbers(field)
        absent = numbers == 0 if invalid is None else invalid | (numbers == 0)  # As before a receiver's first fix.
    absolute = channel_clock(field.name, np.where(absent, np.nan, numbers), field.unit, LogFile(file.path))
    own, _ = own_times(seconds, file)
    if len(own) < len(seconds.times) or has_full_dates(seconds, own):
        return None
    if absolute.doubt or not has_full_dates(absolute.axis, own_times(absolute.axis, file)[0]):
        return None
    counter = FileClock(master.name, Axis(own.view("timedelta64[ns]")))
    dated = agreed_axis([absolute, counter], file, chosen=counter)[1].times
    starts: np.ndarray = dated - counter.axis.times
    return np.datetime64(starts[~np.isnat(starts)][0])
