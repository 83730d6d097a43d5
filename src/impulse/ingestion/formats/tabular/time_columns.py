"""Finds the columns that hold time, and which other columns each belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from impulse.errors import IngestError, suggest
from impulse.ingestion.formats.clocks import unix_tick
from impulse.ingestion.formats.tabular.dates import CLOCK, respelled
from impulse.ingestion.formats.tabular.numbers import trimmed
from impulse.ingestion.formats.tabular.table import Column
from impulse.ingestion.formats.tabular.time_parts import (
    with_gps_week,
    with_half_days_joined,
    with_packed_clock,
    with_parts_joined,
)
from impulse.ingestion.formats.time_names import TIME, may_be_time, names_time, unit_of_time, unnumbered
from impulse.ingestion.normalize.clock import SECOND
from impulse.ingestion.normalize.names import words
from impulse.ingestion.reader import LogFile
from impulse.time_units import NANOSECONDS

_MOST_CLOCKS = 8


@dataclass(frozen=True)
class TimeColumn:
    """A clock, whose days and parts of a second may stand apart. One that is not `binding` may be something else."""

    column: Column
    day: Column | None = None
    fraction: Column | None = None
    binding: bool = True
    is_asked_for: bool = False


@dataclass(frozen=True)
class ColumnBlock:
    """Columns that share an axis, and the clocks among them."""

    clocks: Sequence[TimeColumn]
    columns: Sequence[Column]


def find_blocks(columns: Sequence[Column], file: LogFile) -> list[ColumnBlock]:
    if wanted := file.options.time_column:
        axes = _asked_for(wanted, columns)
    else:
        columns = columns if file.options.sample_rate else _with_times_joined(columns)
        axes = _block_axes(columns)
    if len(axes) > 1:
        file.note(f"Each of {len(axes)} time columns is the axis of the columns beside it.")
        return _split(columns, axes)
    fractions = {left: right for left, right in pairwise(columns) if _holds_fractions(right, left)}
    found = _possible_clocks([column for column in columns if column not in fractions.values()])
    days, clocks = next(filter(_holds_dates, columns), None), []
    for column in dict.fromkeys([*axes, *found]):
        binding = column in axes or found[column]
        is_of_day = not _holds_dates(column) and (column.holds_times or file.options.time_format)
        clocks.append(TimeColumn(column, days if is_of_day else None, fractions.get(column), binding, column in axes))
    return [ColumnBlock(clocks, columns)]


def holds_unix_time(column: Column) -> bool:
    numbers = _first_numbers(column)
    return len(numbers) > 0 and unix_tick(numbers[len(numbers) // 2]) is not None


def _with_times_joined(columns: Sequence[Column]) -> Sequence[Column]:
    """Beside a column that has the whole time, an hour or a month is a channel like any other."""
    columns = with_gps_week(with_packed_clock(with_half_days_joined(columns)))
    clocks = _clocks(columns)
    if any(map(_has_day, clocks)):
        return columns
    named = [column for column in columns if names_time(column.label, column.declared_unit) and column.name != "T"]
    if not clocks and not all(re.fullmatch("secs?|seconds?|millis.*", words(column.name)) for column in named):
        return columns
    return with_parts_joined(columns, has_clock=bool(clocks))


def _clocks(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.holds_times and not _holds_dates(column)]


def _holds_fractions(column: Column, before: Column) -> bool:
    """`ms` or `Time [ms]` may go on from the stamps before it. If it only rises, it is a clock of its own."""
    unit = unit_of_time(column.name, column.unit)
    is_bare = " " not in words(column.name) and unit_of_time(column.name, None)
    if unit not in ("ms", "us", "ns") or not (is_bare or names_time(column.label, column.declared_unit)):
        return False
    if not (before.holds_times or names_time(before.label, before.declared_unit)):
        return False
    numbers = _cells(column).cast(pl.Float64, strict=False)
    in_a_second = bool(numbers.is_between(0, SECOND / NANOSECONDS[unit], closed="left").all())
    return in_a_second and (not numbers.is_sorted() or numbers.n_unique() == 1)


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


def _possible_clocks(columns: Sequence[Column]) -> dict[Column, bool]:
    """Return the columns that may be clocks, and whether each surely is one."""
    named = [column for column in columns if names_time(column.label, column.declared_unit)]
    # `T` and `ts` may as well be temperatures.
    named = [column for column in named if len(column.name) > 2 or column.unit or column.name == "t" or _rises(column)]
    found = [column for column in columns if column in named or (column.holds_times and _rises(column))]
    found = [column for column in found if not _is_one_date(column)]
    finer = [column for column in found if not _holds_dates(column)]
    if finer != found and any(column.holds_times or _rises(column) for column in finer):
        found = finer  # The days go with the time of day.
    found = found or [column for column in columns[:1] if _leads_like_time(column)]
    if not found:
        return {}
    sure = found[:] if len(found) == 1 else _sure_clocks(found, named)
    found += [
        column for column in columns if column not in found and not column.holds_times and _leads_like_time(column)
    ]
    return {column: column in sure for column in sorted(found, key=lambda column: column not in sure)[:_MOST_CLOCKS]}


def _sure_clocks(found: list[Column], named: list[Column]) -> list[Column]:
    """Return those that run and are named as clocks, and the best wall clock whatever its name."""
    running = [column for column in found if _rises(column)] or found[:1]
    sure = [column for column in running if column in named]
    wall_clock = max(sure + running, key=_says_when)
    return [*sure, wall_clock] if not sure or any(_says_when(wall_clock)) else sure


def _says_when(column: Column) -> tuple[bool, bool]:
    """Tell whether it has running stamps with their day, and whether it has any times but a stopwatch's."""
    if not column.holds_times or column.dtype == pl.Duration:
        return False, False
    cells = _first_cells(column)
    is_wall = not re.match("0+:00", str(cells.first()))
    return is_wall and _has_day(column) and cells.n_unique() > 1, is_wall


def _has_day(column: Column) -> bool:
    return column.dtype != pl.Time and not re.match(CLOCK, str(_first_cells(column).first()))


def _leads_like_time(column: Column) -> bool:
    if not column.unit and re.fullmatch(r"(?:unnamed.*|index|date|datum)?", words(column.label)):
        return holds_unix_time(column) and _rises(column)
    says_so = may_be_time(column.label) or unit_of_time("", column.unit) is not None
    return says_so and (not column.unit or _is_timelike(column)) and _rises(column)


def _is_timelike(column: Column) -> bool:
    return column.holds_times or unit_of_time("", column.unit) is not None


def _cells(column: Column) -> pl.Series:
    cells = column.load()
    return (trimmed(cells) if cells.dtype == pl.String else cells).drop_nulls()


def _first_cells(column: Column) -> pl.Series:
    cells = column.load().drop_nulls().head(10_000)
    return trimmed(cells).drop_nulls() if cells.dtype == pl.String else cells


def _first_numbers(column: Column) -> pl.Series:
    cells = _first_cells(column)
    if cells.dtype == pl.String:
        return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).drop_nulls()
    return cells if cells.dtype.is_numeric() else pl.Series(dtype=pl.Float64)


def _rises(column: Column) -> bool:
    cells = _first_cells(column) if column.holds_times else _first_numbers(column)
    if cells.dtype == pl.String:
        cells = cells.filter(cells.str.contains(r"\d\D+\d"))  # Not the words of a footer.
    if len(cells) < 2:
        return column.holds_times or len(cells) == 1
    ups, downs = (cells[1:] > cells[:-1]).sum(), (cells[1:] < cells[:-1]).sum()
    return bool(ups > 3 * downs or (column.holds_times and (downs > 3 * ups or ups == downs == 0)))


def _holds_dates(column: Column) -> bool:
    """Whether it holds days without a time of day."""
    if column.dtype == pl.String and column.holds_times:
        cells = column.load().drop_nulls().head(100)
        return not any(":" in cell for cell in cells) and not respelled(trimmed(cells)).str.contains(":").any()
    return column.dtype == pl.Date


def _is_one_date(column: Column) -> bool:
    return _holds_dates(column) and len(days := _cells(column)) > days.n_unique() == 1


def _split(columns: Sequence[Column], axes: Sequence[Column]) -> list[ColumnBlock]:
    """Each axis leads its block, unless the table ends in one and does not start with one."""
    trailing = axes[-1] is columns[-1] and axes[0] is not columns[0]
    members: dict[Column, list[Column]] = {axis: [] for axis in axes}
    current = members[axes[-1 if trailing else 0]]
    for column in reversed(columns) if trailing else columns:
        if column in members:
            current = members[column]
        else:
            current.append(column)
    return [
        ColumnBlock([TimeColumn(axis)], sorted(own, key=lambda column: column.position))
        for axis, own in members.items()
    ]
