"""From what users type to the signal or the recording that they mean."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import polars as pl

from impulse.errors import DataError, OperandError, listing, suggest
from impulse.explore.reading import SilverReading
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import FormulaError, is_name, parse, write

_FORMULA_SIGNS = re.compile(r"""[<>=&|~*+"']|\w\(| [-/] """)


def expression_of(
    signal: object, reading: SilverReading, signals: Mapping[str, TimeSeriesExpression] | None = None
) -> TimeSeriesExpression:
    """Take text for a channel's name if there is such a channel, and otherwise for a formula. `signals` come first."""
    if isinstance(signal, TimeSeriesExpression):
        return signal
    if not isinstance(signal, str):
        hint = " Write *signals to pass a list." if isinstance(signal, list | tuple) else ""
        raise OperandError(f"Give an expression, a formula or a channel's name, not {type(signal).__name__}.{hint}")
    known, signals = reading.channel_names, signals or {}
    if (name := signal if signal in known else signal.strip()) in known and name not in signals:
        return channel_of(reading, known[name], channel_name=name)
    points = {name: channel_of(reading, True, channel_name=name) for name, is_points in known.items() if is_points}
    try:
        return parse(signal, {name: one for name, one in points.items() if is_name(name)} | dict(signals))
    except FormulaError as error:
        if _FORMULA_SIGNS.search(signal):
            raise _with_advice(error, reading) from None
        reason = f"It is neither a formula nor a channel of {reading.name}. {suggest(signal[:200], known)}"
        raise FormulaError(reason, signal, 0, len(signal)) from None


def channel_of(reading: SilverReading, is_points: bool, **keywords: str) -> TimeSeriesExpression:
    return reading.selectors.poi_channel("string", **keywords) if is_points else reading.selectors.channel(**keywords)


def _with_advice(error: FormulaError, reading: SilverReading) -> FormulaError:
    """Point at a channel's name that stands bare in the formula, and cannot."""
    for name in sorted(reading.channel_names, key=len, reverse=True):
        bare = not is_name(name) and re.search(rf"""(?<![\w"']){re.escape(name)}(?![\w"'])""", error.text)
        if bare and bare.start() <= error.start <= bare.end():
            call = write(channel_of(reading, reading.channel_names[name], channel_name=name))
            return FormulaError(f"In a formula, write this channel as {call}.", error.text, *bare.span())
    return error


def every_channel(reading: SilverReading) -> list[TimeSeriesExpression]:
    """Select each channel of one container. Those that share a name are told apart by their group."""
    is_points = pl.col("value_type").eq_missing("string") & pl.col("value_texts").is_null()
    rows = reading.channels.drop_nulls("channel_name").select("channel_name", "group", is_points).rows()
    counts = Counter(name for name, _, _ in rows)
    return [
        channel_of(reading, points, channel_name=name, group=group).alias(f"{name} ({group})")
        if counts[name] > 1 and group
        else channel_of(reading, points, channel_name=name).alias(name)
        for name, group, points in rows
    ]


def distinct_names(wanted: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number the names that are in use.

    >>> distinct_names(["a", "time", "a", "a_2"], taken=["time"])
    ['a', 'time_2', 'a_3', 'a_2']
    """
    names, used = list(wanted), set(taken)
    reserved = set(names)
    for at, name in enumerate(names):
        number = 1
        while names[at] in used or (number > 1 and names[at] in reserved):
            number += 1
            names[at] = f"{name}_{number}"
        used.add(names[at])
    return names


def containers_called(key: object, containers: pl.DataFrame) -> pl.DataFrame:
    """An id of the right type comes first, so that each recording can be reached by the id that `find` gives."""
    if isinstance(key, bool) or not isinstance(key, Integral | str):
        raise OperandError(f"A recording goes by its file's name or its container_id, not by a {type(key).__name__}.")
    as_id = pl.col("container_id").cast(pl.String)
    files = [pl.col(name).cast(pl.String) for name in ("file_name", "file_path") if name in containers]
    stems = [name.str.replace(r"\.[^.]*$", "") for name in files[:1]]
    if not isinstance(key, str):
        ways = [as_id]
    else:
        ways = [*files, as_id, *stems] if containers["container_id"].dtype.is_integer() else [as_id, *files, *stems]
    return next((rows for way in ways if len(rows := containers.filter(way == str(key)))), containers.clear())


def container_of(key: object, reading: SilverReading) -> dict[str, Any]:
    containers = reading.containers
    found = containers_called(key, containers)
    if len(found) == 1:
        return found.row(0, named=True)
    if len(found):
        rows = found.head(5).iter_rows(named=True)
        which = ", ".join(f"{row['container_id']!r} ({row.get('file_path') or row.get('file_name')})" for row in rows)
        raise DataError(f"{len(found)} recordings are called {key!r}. Choose one by its container_id: {which}.")
    ids = containers["container_id"]
    known = [*containers.get_column("file_name", default=[]), *(() if ids.dtype.is_integer() else ids)]
    names = [str(name) for name in known if name is not None]
    hint = suggest(key, names) if isinstance(key, str) and names else f"The ids are {listing(ids)}."
    raise DataError(f"{reading.name} has no recording {key!r}. {hint}")
