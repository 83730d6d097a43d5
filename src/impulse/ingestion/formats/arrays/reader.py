"""Gives each vector the nearest time of its length, and reads those that share one as a table."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import IngestError, suggest
from impulse.ingestion.formats.arrays.hdf5 import is_hdf5, read_hdf5
from impulse.ingestion.formats.arrays.matlab import is_matlab, read_matlab
from impulse.ingestion.formats.arrays.variables import Place, Variables, Vector, columns_of
from impulse.ingestion.formats.clocks import NO_TIME, is_time_name
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.isolation import isolated
from impulse.ingestion.formats.parquet import typed_column
from impulse.ingestion.formats.tabular.channels import table_channels
from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.formats.tabular.table import LogTable, check_width
from impulse.ingestion.formats.time_names import unnumbered
from impulse.ingestion.reader import Channel, LogFile

_DATENUMS = (726_468, 767_011)  # 1989 to 2100, in MATLAB's days.


@dataclass
class ArrayReader:
    name: str
    is_format: Callable[[bytes], bool]
    variables: Callable[[LogFile, Path], Variables]

    def sniff(self, head: bytes) -> bool:
        return self.is_format(head)

    def read(self, file: LogFile) -> Iterator[Channel]:
        with tempfile.TemporaryDirectory(prefix="impulse-", ignore_cleanup_errors=True) as folder:
            variables = self.variables(file, Path(folder))
            for name, reason in variables.skipped:
                file.skip(name, reason)
            for (place, length, times), vectors in _tables(variables, file).items():
                table = _table(times, vectors, length, _preamble(variables, place), file)
                for channel in table_channels(table, file):
                    yield replace(channel, group="/".join(filter(None, [*place, channel.group])) or None)


def _hdf5(file: LogFile, folder: Path) -> Variables:
    require("h5py", "matlab")
    return isolated(read_hdf5, file.path, folder, file.options.encoding)


ARRAY_READERS = (
    ArrayReader("HDF5", is_hdf5, _hdf5),
    ArrayReader("MATLAB", is_matlab, lambda file, folder: isolated(read_matlab, file.path, folder)),
)


def _tables(variables: Variables, file: LogFile) -> dict[tuple[Place, int, tuple[Vector, ...]], list[Vector]]:
    """Return the signals by their place, their length and their times. With none, a rate must time them."""
    clocks: dict[int, list[Vector]] = defaultdict(list)
    for vector in (vector for vector in variables.vectors if len(vector.shape) == 1 and _is_time(vector, file)):
        clocks[vector.shape[0]].append(vector)
    if (wanted := file.options.time_column) and not clocks:
        raise IngestError(f"It has no vector {wanted!r}. {suggest(wanted, [one.name for one in variables.vectors])}")
    by_place: dict[tuple[int, Place], list[Vector]] = defaultdict(list)
    for length, times in clocks.items():
        for time in times:
            for depth in range(len(time.place) + 1):
                by_place[length, time.place[:depth]].append(time)
    tables, all_times = defaultdict(list), {time for times in clocks.values() for time in times}
    for vector in (vector for vector in variables.vectors if vector not in all_times):
        lengths = [side for side in vector.shape if side in clocks]
        if lengths and (nearest := _nearest(vector, lengths[0], by_place)):
            tables[vector.place, lengths[0], nearest].append(vector)
        elif not clocks and (file.options.sample_rate or _preamble(variables, vector.place).step(0)):
            tables[vector.place, max(vector.shape), ()].append(vector)
        else:
            file.skip("/".join([*vector.place, vector.name]), "no time of their length" if clocks else NO_TIME)
    return tables


def _is_time(vector: Vector, file: LogFile) -> bool:
    if wanted := file.options.time_column:
        return wanted.casefold() in (vector.name.casefold(), "/".join([*vector.place, vector.name]).casefold())
    name = vector.name if vector.name[0] == "T" and len(vector.name) < 4 else unnumbered(vector.name)
    return not file.options.sample_rate and (
        is_time_name(vector.name, vector.unit) or name in ("tout", "datenum", "time", "t", "times", "timestamps")
    )


def _nearest(vector: Vector, length: int, by_place: dict[tuple[int, Place], list[Vector]]) -> tuple[Vector, ...]:
    """A time holds for what lies beside it or below. One that lies elsewhere counts only if it is the only one."""
    for depth in reversed(range(len(vector.place) + 1)):
        below = by_place.get((length, vector.place[:depth]), [])
        beside = [time for time in below if len(time.place) == depth and vector.clock in (None, time.clock)]
        if beside:
            return tuple(beside)
    everywhere = by_place.get((length, ()), [])
    return tuple(everywhere) if len(everywhere) == 1 else ()


def _preamble(variables: Variables, place: Place) -> Preamble:
    """The single values around a vector are its header, such as `fs` or `start_time`."""
    around = (setting for setting in variables.settings if setting[0] == place[: len(setting[0])])
    return Preamble([[name, text] for _, name, text in sorted(around, key=lambda setting: len(setting[0]))])


def _table(
    times: Sequence[Vector], vectors: Sequence[Vector], length: int, preamble: Preamble, file: LogFile
) -> LogTable:
    # Variables come in no order that could say which time a signal has, so the times lead and must agree.
    labelled = [(*_time(time, file), np.load(time.file, mmap_mode="r")) for time in times]
    labelled += [(name, one.unit, values) for one in vectors for name, values in columns_of(one, length)]
    check_width(len(labelled))
    columns = []
    for at, (name, unit, values) in enumerate(labelled):
        columns.append(typed_column(at, name, unit, _series(values[:1]).dtype, partial(_series, values)))
    return LogTable(columns, preamble)


def _time(time: Vector, file: LogFile) -> tuple[str, str | None]:
    """Return a time's label and unit, as a table would have them."""
    first = np.load(time.file, mmap_mode="r")[0]
    may_count_days = first.dtype.kind == "f" and _DATENUMS[0] < first < _DATENUMS[1] and not time.unit
    if may_count_days and not file.options.time_unit and time.name.lower() in ("t", "time", "datenum"):
        raise IngestError(
            f"{time.name!r} may count MATLAB's days, or seconds. Give --time-unit datenum or --time-unit s."
        )
    if wanted := file.options.time_column:
        return wanted, time.unit
    return time.name if is_time_name(time.name, time.unit) else "time", time.unit or (
        "s" if time.name == "tout" else None
    )


def _series(values: NDArray[Any]) -> pl.Series:
    return pl.Series(np.array(values, values.dtype.newbyteorder("=")))
