"""Refusing a selector that matches nothing anywhere in silver, which is nearly always a typo."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from impulse.errors import DataError, listing, suggest
from impulse.expr import TimeSeriesSelector
from impulse.expr.formula import selector_call
from impulse.expr.selectors import ChannelSetSelector, ConvertedSelector
from impulse.query.planning import channels
from impulse.query.planning.aliases import mapped_anywhere
from impulse.query.planning.bindings import Input, chain, selectors_of
from impulse.query.silver.conditions import equalities, keys_of, matching, patterns
from impulse.query.silver.table import SilverTable
from impulse.query.silver.tables import CHANNEL_KEY, Silver

_MOST_HINTS = 6  # Each takes a query.


class UnknownChannelError(DataError):
    """`selector` matches no channel in silver. `each` has it and others that match none, each with a short reason."""

    def __init__(self, message: str, selector: Input | None = None, each: Sequence[tuple[Input, str]] = ()) -> None:
        super().__init__(message)
        self.selector, self.each = selector, each


def require_known(silver: Silver, found: pl.DataFrame, inputs: Sequence[Input]) -> None:
    resolved = set(found["selector_id"].unique())
    needed = {part.selector_id: part for one in inputs for part in _needed_parts(one)}.values()
    missing = [one for one in needed if not any(selector.selector_id in resolved for selector in chain(one))]
    if not missing or silver.config.unknown_channels == "empty":
        return
    known = set(matched_anywhere(silver, selectors_of(missing))["selector_id"].unique())
    unknown = [one for one in missing if not any(selector.selector_id in known for selector in chain(one))]
    if unknown and len(silver.rows(silver.unscoped("channel_metrics").apply(lambda frame: frame.head(1)))):
        first, *rest = unknown
        others = f" The same goes for {listing(map(selector_call, rest), 5)}." if rest else ""
        hints = [_hint(silver, chain(one)[0]) for one in unknown[:_MOST_HINTS]]
        reasons = [f"{selector_call(one)} matches no channel in any container." for one in unknown]
        each = list(zip(unknown, [*hints, *reasons[len(hints) :]], strict=True))
        advice = 'To read it as an empty series, set unknown_channels: "empty" in query_engine.solver_config.'
        raise UnknownChannelError(f"{reasons[0]} {hints[0]}{others} {advice}", first, each)


def _needed_parts(one: Input) -> Sequence[Input]:
    """One of several fallbacks is enough, but a set would silently lack what a mistyped pattern was meant to add."""
    one = one.source if isinstance(one, ConvertedSelector) else one
    return [ChannelSetSelector(choice) for choice in one.choices] if isinstance(one, ChannelSetSelector) else [one]


def _home(silver: Silver, selector: TimeSeriesSelector) -> str:
    if selector.uses_alias:
        return "channel_mapping"
    return "channel_tags" if silver.has("channel_tags") else "channel_metrics"


def matched_anywhere(silver: Silver, selectors: Sequence[TimeSeriesSelector]) -> pl.DataFrame:
    """Return a row per channel and selector when no filter applies."""
    by_home = defaultdict(list)
    for selector in selectors:
        by_home[_home(silver, selector)].append(selector)
    metrics, parts = silver.unscoped("channel_metrics"), []
    for home, asked in by_home.items():
        if home == "channel_mapping":
            found = mapped_anywhere(silver, asked)
        elif home == "channel_tags":
            found = channels.match_tags(silver, silver.unscoped(home), asked, None)
            found = channels.within(found, channels.listed(silver, metrics.select(*CHANNEL_KEY), found))
        else:
            found = channels.match_wide(silver, metrics, asked, None).found
        parts.append(found.select(*CHANNEL_KEY, "selector_id"))
    return pl.concat(parts, how="vertical_relaxed")


def _distinct(silver: Silver, table: SilverTable, column: str) -> list[str]:
    rows = silver.rows(table.select(column).apply(lambda frame: frame.unique()))
    return sorted(map(str, rows.to_series().drop_nulls()))


def _hint(silver: Silver, selector: TimeSeriesSelector) -> str:
    home = _home(silver, selector)
    table, eav = silver.unscoped(home), home == "channel_tags"
    keys = _distinct(silver, table, "key") if eav else list(table.stored_names)
    for key in keys_of(selector.condition):
        if not (key in keys if eav else table.has(key)):
            return f"{table.label} has no {'key' if eav else 'column'} {key!r}. {suggest(key, keys)}"

    def values_of(key: str) -> list[str]:
        return _distinct(silver, *((table.where("key", key, "a selector"), "value") if eav else (table, key)))

    for key, text in filter(None, equalities(selector.condition)):
        if text not in (values := values_of(key)):
            several = " For all that match a pattern, use channels(...)." if "*" in text else ""
            return f"No {key} is {text!r}. {suggest(text, values)}{several}"
    for key, pattern in patterns(selector.condition):
        if not matching(pl.Series(values := values_of(key), dtype=pl.String), pattern).any():
            return f"No {key} matches {pattern!r}. {suggest(pattern.strip('*?'), values)}"
    if selector.uses_alias:
        return "No row of channel_metrics has its join keys."
    return "No channel that channel_metrics lists meets all of it."
