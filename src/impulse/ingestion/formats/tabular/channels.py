"""From a table's columns to channels: a column each (wide), or a row per reading (long)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.axes import advances
from impulse.ingestion.formats.tabular.numbers import to_values, trimmed
from impulse.ingestion.formats.tabular.table import Column, LogTable
from impulse.ingestion.formats.tabular.time_columns import find_blocks
from impulse.ingestion.formats.tabular.timing import block_axis, without_doubled_rows
from impulse.ingestion.normalize.clock import SECOND, Mask, has_full_dates
from impulse.ingestion.normalize.names import words
from impulse.ingestion.normalize.timeline import continued
from impulse.ingestion.reader import MAX_CHANNELS, Axis, Channel, LogFile

_ROLES = {
    "name": r"(?:channel|signal|sensor|variable|parameter|param|metric|tag|pid|kanal)(?: name| id)?|name|key|field",
    "value": r"(?:(?:physical|phys|signal|sensor) )?(?:values?|val|wert|messwert|reading)",
    "quality": r"quality|status|valid|validity|qualität",
    "unit": r"units?|einheit|uom",
    "group": r"group|message(?: name)?|source|device(?: id)?|bus|ecu|vehicle(?: id)?|container(?: id)?",
}
_BAD = r"(?i)^(?:bad|invalid|error|ungültig)"


def table_channels(table: LogTable, file: LogFile) -> Iterator[Channel]:
    for block in find_blocks(table.columns, file):
        time, axis = block_axis(block, table, file)
        own = (time.column, time.day, time.fraction) if time and time.binding else ()
        columns = [column for column in block.columns if column not in own]
        if time is None or axis is None:
            yield from _without_times(time.column if time else None, columns, table, file)
            continue
        kept = without_doubled_rows(axis, columns, _rows_with_time(axis, time.column, columns, file), file)
        axis = axis if kept is None else replace(axis, times=axis.times[kept.to_numpy()])
        if roles := _roles(columns, axis, kept):
            yield from _long(columns, roles, axis, kept, table, file)
            continue
        if not advances(axis) and not file.options.time_column:
            if file.options.sample_rate is None:
                raise IngestError(
                    f"The times in {time.column.name!r} do not advance. Give --time-column or --sample-rate."
                )
            axis = file.axis_from_rate(len(axis.times), table.preamble.start(file))
        for column in columns:
            if kept is None and column.floats is not None:
                yield Channel(column.label or column.name, axis, column.floats, column.declared_unit)
            else:
                yield from _channel(column, _load(column, kept), axis, table, file)


def _load(column: Column, kept: pl.Series | None) -> pl.Series:
    return column.load() if kept is None else column.load().filter(kept)


def _channel(
    column: Column, cells: pl.Series, axis: Axis, table: LogTable, file: LogFile, group: str | None = None
) -> Iterator[Channel]:
    beside = None
    if cells.dtype == pl.String:
        cells, beside = to_values(cells, column.name, table.decimal, file)
    if cells.dtype in (pl.Categorical, pl.Enum) or cells.dtype.is_temporal():
        cells = cells.dt.total_seconds(fractional=True) if cells.dtype == pl.Duration else cells.cast(pl.String)
    if cells.dtype != pl.String and not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
        return file.skip(column.name, "neither numbers nor text")
    if column.label in ("", "Comment") and cells.count() == 0:
        return
    absent = cells.is_null().to_numpy() if cells.has_nulls() else None
    values = (cells if cells.dtype in (pl.String, pl.Float32) else cells.cast(pl.Float64)).to_numpy()
    unit = column.declared_unit or (None if column.unit else beside)
    yield Channel(column.label or column.name, axis, values, unit, group, absent=absent)


def _rows_with_time(axis: Axis, time: Column, columns: Sequence[Column], file: LogFile) -> pl.Series | None:
    """Return which rows have a time, unless all do. Others, such as totals and remarks, are left out."""
    if not (lacking := np.isnat(axis.times)).any():
        return None
    untimed = pl.Series(lacking)
    lost = np.zeros(int(untimed.sum()), np.bool_)
    for column in columns:
        cells = column.load().filter(untimed)
        valued = cells.str.contains(r"^\W*\d") if cells.dtype == pl.String else cells.is_not_null()
        lost |= valued.fill_null(False).to_numpy()
    if count := int(lost.sum()):
        example = time.load().filter(untimed).cast(pl.String)[int(lost.argmax())]
        fault = f"Rows with values but no time in {time.name!r}: {count}, such as {(example or '')[:40]!r}."
        if count > 3 + 0.1 * len(untimed):
            raise IngestError(f"{fault} Give --time-column or --time-format.")
        file.warn(f"{fault} They are left out.")
    return ~untimed


def _without_times(time: Column | None, columns: Sequence[Column], table: LogTable, file: LogFile) -> Iterator[Channel]:
    """Time the rows by the header's step or the user's rate. Empty rows and rows of repeated headers do not count."""
    kept = pl.Series([False])
    for column in columns:
        cells = column.load()
        if cells.dtype == pl.String:
            cells = trimmed(cells).replace(column.label, None)
        kept = cells.is_not_null() | kept
    if time and (labelled := trimmed(time.load()).drop_nulls()).len():
        if len(labelled) > kept.sum() / 2 and file.options.sample_rate is None and table.preamble.step(1) is None:
            raise IngestError(f"The time {labelled[0][:40]!r} in {time.name!r} is unclear. Give --time-format.")
        if time.load().count() < len(kept):
            kept &= trimmed(time.load()).is_null()
            file.note("The header repeats; the parts are put one after another, in file order.")
    count, start = int(kept.sum()), table.preamble.start(file)
    axes: dict[tuple[float | None, float], Axis] = {}
    for column in columns:
        key = step, offset = table.preamble.step(column.position), table.preamble.offset(column.position)
        if key not in axes and step and not file.options.sample_rate:
            axes = {key: Axis(offset + step * np.arange(count), start)}
            file.note("The time axis comes from the step in the header.")
        elif key not in axes:
            axes = {key: file.axis_from_rate(count, start)}
        yield from _channel(column, _load(column, kept), axes[key], table, file)


def _roles(columns: Sequence[Column], axis: Axis, kept: pl.Series | None) -> dict[str, Column]:
    """Return the columns that say what a row is a reading of, or nothing if the table is wide."""
    roles = {role: column for column in reversed(columns) for role in _roles_of(column.name)}
    if "name" in roles and "value" in roles:
        return roles
    texts = [column for column in columns if isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)]
    for column in (column for column in texts[:3] if column is not roles.get("unit")):
        rest = [other for other in columns if other not in (column, roles.get("unit"))]
        if not rest or not _may_be_names(names := trimmed(_load(column, kept))):
            continue
        if column is roles.get("name") or _take_turns(names, axis, _load(rest[0], kept)):
            if len(rest) > 1 or (column is roles.get("group") and "value" not in roles):
                return {"group": column}
            return {"name": column, "value": rest[0]} | ({"unit": roles["unit"]} if "unit" in roles else {})
    return {}


@lru_cache(maxsize=4096)
def _roles_of(name: str) -> list[str]:
    return [role for role, pattern in _ROLES.items() if re.fullmatch(pattern, words(name))]


def _may_be_names(cells: pl.Series) -> bool:
    is_value = cells.head(100).str.contains(r"(?i)^(?:[^a-z]*|true|false|on|off|nan|[+-]?\d.*)$")
    return not cells.has_nulls() and not is_value.any() and 1 < cells.n_unique() <= len(cells) / 2


def _take_turns(names: pl.Series, axis: Axis, values: pl.Series) -> bool:
    """Tell the names of several things from the states of one: they share times, or each has values of its own."""
    numbers = values.cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
    rows = pl.DataFrame({"time": axis.times.view(np.int64), "name": names, "value": numbers})
    share_times = (pl.col("time").n_unique() <= 0.6 * len(rows)) & (pl.struct("time", "name").is_unique().mean() > 0.9)
    alternate = (pl.len() >= 20) & (pl.col("name").rle_id().last() > 0.6 * len(rows))
    jump = pl.col("value").diff().abs()
    return bool(rows.select(share_times | (alternate & (5 * jump.over("name").median() < jump.median()))).item())


def _long(
    columns: Sequence[Column],
    roles: dict[str, Column],
    axis: Axis,
    kept: pl.Series | None,
    table: LogTable,
    file: LogFile,
) -> Iterator[Channel]:
    keys = pl.DataFrame({role: trimmed(_load(column, kept)) for role, column in roles.items() if role != "value"})
    invalid = _flagged(keys.drop_in_place("quality"), roles["quality"]) if "quality" in roles else None
    if "unit" in keys.columns:
        keys = keys.with_columns(pl.col("unit").forward_fill().backward_fill().over(pl.exclude("unit")))
    parts = keys.with_row_index("rows").group_by(keys.columns, maintain_order=True).agg("rows")
    if len(parts) > MAX_CHANNELS:
        raise IngestError(f"It names {len(parts):,} channels, and the limit is {MAX_CHANNELS:,}. Split it.")
    file.note(f"Each row is a reading of what {roles.get('name', roles.get('group', columns[0])).name!r} names.")
    axis = _continued_together(axis, parts["rows"], file)
    for column in (column for column in columns if column not in roles.values() or column is roles.get("value")):
        if "value" in roles and column is not roles["value"]:
            file.skip(column.name, "neither name, value nor unit")
            continue
        cells = _load(column, kept)
        for key, rows in zip(parts.drop("rows").iter_rows(named=True), parts["rows"], strict=True):
            if key.get("name", "") is not None:
                unit = key.get("unit") or column.unit
                own = replace(column, label=key.get("name", column.label), declared_unit=unit)
                own_axis = replace(axis, times=axis.times[rows.to_numpy()])
                for channel in _channel(own, cells.gather(rows), own_axis, table, file, key.get("group")):
                    yield channel if invalid is None else replace(channel, invalid=invalid[rows.to_numpy()])
            elif cells.gather(rows).count():
                file.warn(f"Rows with nothing in {roles['name'].name!r} are left out: {len(rows)}.")


def _flagged(cells: pl.Series, column: Column) -> Mask:
    pattern = rf"{_BAD}|^(?:0|false|no)$" if words(column.name).startswith("valid") else _BAD
    return cells.str.contains(pattern).fill_null(False).to_numpy()


def _continued_together(axis: Axis, rows_by_channel: pl.Series, file: LogFile) -> Axis:
    """After a restart, every channel must move by the same amount, or they drift apart."""
    ticks = axis.times.view(np.int64)
    if axis.local or has_full_dates(axis, ticks) or np.datetime_data(axis.times.dtype)[0] != "ns":
        return axis
    if not any(np.any(np.diff(ticks[rows.to_numpy()]) <= -SECOND) for rows in rows_by_channel):
        return axis
    one_after_another = all(rows[-1] - rows[0] + 1 == len(rows) for rows in rows_by_channel)
    return axis if one_after_another else replace(axis, times=continued(ticks, file).view(axis.times.dtype))
