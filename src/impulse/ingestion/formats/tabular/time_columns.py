"""Finds the columns that hold time, and which other columns each belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from impulse.errors import IngestError, suggest
from impulse.ingestion.clock import SECOND
from impulse.ingestion.formats.tabular.dates import CLOCK, respelled
from impulse.ingestion.formats.tabular.numbers import trimmed
from impulse.ingestion.formats.tabular.table import Column
from impulse.ingestion.formats.tabular.time_parts import with_half_days_joined, with_packed_clock, with_parts_joined
from impulse.ingestion.formats.time_names import TIME, may_be_time, names_time, unit_of_time, unnumbered
from impulse.ingestion.names import words
from impulse.ingestion.reader import LogFile
from impulse.series.ticks import NANOSECONDS


@dataclass(frozen=True)
class Block:
    """A time column and the columns that it is the axis of. Days and parts of a second may stand apart."""

    time: Column | None
    columns: Sequence[Column]
    day: Column | None = None
    fraction: Column | None = None
    wall_clock: "Block | None" = None  # A coarser one, which tells when `time` began to count.


def find_blocks(columns: Sequence[Column], file: LogFile) -> list[Block]:
    if wanted := file.options.time_column:
        axes = _asked_for(wanted, columns)
    else:
        columns = columns if file.options.sample_rate else _with_times_joined(columns)
        axes = _block_axes(columns) or _only_axis(columns, file)
    if len(axes) > 1:
        file.note(f"Each of {len(axes)} time columns is the axis of the columns beside it.")
        return _split(columns, axes)
    time = axes[0] if axes else None
    days, clocks = next(filter(_holds_dates, columns), None), _clocks(columns)
    day = days if time and not _holds_dates(time) and (time.holds_times or file.options.time_format) else None
    wall_clock = Block(clocks[0], (), days) if time and not time.holds_times and clocks and _rises(clocks[0]) else None
    fraction = next((right for left, right in pairwise(columns) if left is time and _holds_fractions(right)), None)
    return [
        Block(time, [column for column in columns if column not in (time, day, fraction)], day, fraction, wall_clock)
    ]


def _with_times_joined(columns: Sequence[Column]) -> Sequence[Column]:
    """Beside a column that has the whole time, an hour or a month is a channel like any other."""
    columns = with_packed_clock(with_half_days_joined(columns))
    clocks = _clocks(columns)
    if any(column.dtype != pl.Time and not re.match(CLOCK, str(_cells(column).first())) for column in clocks):
        return columns
    named = [column for column in columns if names_time(column.label, column.declared_unit) and column.name != "T"]
    if not clocks and not all(re.fullmatch("secs?|seconds?|millis.*", words(column.name)) for column in named):
        return columns
    return with_parts_joined(columns, has_clock=bool(clocks))


def _clocks(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.holds_times and not _holds_dates(column)]


def _holds_fractions(column: Column) -> bool:
    unit = unit_of_time(column.name, None)
    if unit not in ("ms", "us", "ns") or " " in words(column.name):
        return False
    numbers = _cells(column).cast(pl.Float64, strict=False)
    return bool(numbers.is_between(0, SECOND / NANOSECONDS[unit], closed="left").all()) and not numbers.is_sorted()


def _asked_for(wanted: str, columns: Sequence[Column]) -> list[Column]:
    for spell in (str.strip, str.casefold):
        if found := [column for column in columns if spell(wanted) in (spell(column.name), spell(column.label))]:
            return found
    raise IngestError(f"It has no column {wanted!r}. {suggest(wanted, [column.name for column in columns])}")


def _block_axes(columns: Sequence[Column]) -> list[Column]:
    """Return the time columns if there are several of a kind: `t1, a, t2, b`, or `time_a, a, time_b, b`."""
    axes = []
    for at, column in enumerate(columns):
        if not may_be_time(column.label, column.declared_unit) or (column.unit and not _is_timelike(column)):
            continue
        rest = unnumbered(column.name)
        for neighbour in [*columns[at + 1 : at + 2], *columns[max(at - 1, 0) : at]]:
            if not names_time(rest):
                rest = re.sub(rf"\b{re.escape(unnumbered(neighbour.name))}\b", "", rest).strip()
        if names_time(rest):
            axes.append((column, (rest, rest == unnumbered(column.name))))
    alike = [column for column, style in axes if style == axes[0][1]]
    if len(alike) < 2:
        # `Time CAN, a, b, Time GPS, c`, where no column is just `Time`.
        alike = [column for column in columns if re.match(rf"(?:{TIME})(?: ?stamps?)? \w", words(column.name))]
        if len(alike) < 2 or alike[0] is not columns[0] or names_time(alike[0].label):
            return []
    apart = all(right.position - left.position > 1 for left, right in pairwise(alike))
    return alike if apart and all(map(_rises, alike)) else []


def _only_axis(columns: Sequence[Column], file: LogFile) -> list[Column]:
    named = [column for column in columns if names_time(column.label, column.declared_unit)]
    # `T` and `ts` may as well be temperatures.
    named = [column for column in named if len(column.name) > 2 or column.unit or column.name == "t" or _rises(column)]
    found = [column for column in columns if column in named or (column.holds_times and _rises(column))]
    found = [column for column in found if not _is_one_date(column)]
    if not found:
        found = [column for column in columns[:1] if _leads_like_time(column)]
    if _clocks(found):
        found = [column for column in found if not _holds_dates(column)]  # The days go with the time of day.
    if len(found) > 1:
        filled = {column: _cells(column) for column in found}
        most = max(map(len, filled.values()))
        full = [column for column in found if len(filled[column]) >= 0.9 * most]
        # The finest clock tells readings apart; of equally fine ones, the one with a date or a time of day is best.
        distinct = {column: filled[column].head(10_000).n_unique() for column in full}
        fine = [column for column in full if distinct[column] >= 0.9 * max(distinct.values())]
        found = [max(fine, key=lambda column: (*_merit(column), column in named, "gps" not in words(column.name)))]
        file.note(f"Of several time columns, {found[0].name!r} is the axis (--time-column).")
    return found


def _merit(column: Column) -> tuple[bool, bool, bool]:
    is_unix = bool(re.fullmatch(r"[12]\d{9}(?:\d{3})*(?:[.,]\d*)?", str(_cells(column).last())))
    return not _holds_dates(column), column.holds_times, is_unix


def _leads_like_time(column: Column) -> bool:
    says_so = may_be_time(column.label) or unit_of_time("", column.unit) is not None
    return says_so and (not column.unit or _is_timelike(column)) and _rises(column)


def _is_timelike(column: Column) -> bool:
    return column.holds_times or unit_of_time("", column.unit) is not None


def _cells(column: Column) -> pl.Series:
    cells = column.load()
    return (trimmed(cells) if cells.dtype == pl.String else cells).drop_nulls()


def _rises(column: Column) -> bool:
    cells = _cells(column).head(10_000)
    if cells.dtype == pl.String and not column.holds_times:
        cells = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).drop_nulls()
    if len(cells) < 2 or cells.dtype.is_nested():
        return column.holds_times or len(cells) == 1
    ups, downs = (cells[1:] > cells[:-1]).sum(), (cells[1:] < cells[:-1]).sum()
    return bool(ups > 3 * downs or (column.holds_times and (downs > 3 * ups or ups == downs == 0)))


def _holds_dates(column: Column) -> bool:
    """Whether it holds days without a time of day."""
    if column.dtype == pl.String and column.holds_times:
        return not respelled(_cells(column).head(100)).str.contains(":").any()
    return column.dtype == pl.Date


def _is_one_date(column: Column) -> bool:
    return _holds_dates(column) and len(days := _cells(column)) > days.n_unique() == 1


def _split(columns: Sequence[Column], axes: Sequence[Column]) -> list[Block]:
    """Each axis leads its block, unless the table ends in one and does not start with one."""
    trailing = axes[-1] is columns[-1] and axes[0] is not columns[0]
    members: dict[Column, list[Column]] = {axis: [] for axis in axes}
    current = members[axes[-1 if trailing else 0]]
    for column in reversed(columns) if trailing else columns:
        if column in members:
            current = members[column]
        else:
            current.append(column)
    return [Block(axis, sorted(own, key=lambda column: column.position)) for axis, own in members.items()]
