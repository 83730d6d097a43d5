"""Converting each container's channel from its own unit to the one that `to` asks for."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from impulse.errors import DataError
from impulse.expr.formula import selector_call
from impulse.expr.formula.tokens import quoted
from impulse.expr.selectors import ConvertedSelector, Leaf
from impulse.query.planning.attributes import attribute
from impulse.query.planning.units import UnitTable, units_of
from impulse.query.silver.tables import CHANNEL_KEY, Silver
from impulse.units.conversion import Conversion, UnitError, conversion
from impulse.units.spellings import meanings

_FACTORS = pl.Schema({"input": pl.Int64, "own unit": pl.String, "next scale": pl.Float64, "next offset": pl.Float64})


def in_wanted_units(
    silver: Silver, bindings: pl.DataFrame, details: pl.DataFrame, inputs: Sequence[Leaf]
) -> pl.DataFrame:
    """Change `scale` and `offset` so that they lead on from any conversion by an alias."""
    converted = {one.selector_id: one for one in inputs if isinstance(one, ConvertedSelector)}
    if not converted:
        return bindings
    is_converted, table = pl.col("input").is_in(list(converted)), UnitTable(silver)
    rows = bindings.filter(is_converted).sort(CHANNEL_KEY)
    rows = rows.with_columns(units_of(silver, rows, details).fill_null("").alias("own unit"))
    examples = rows.unique(["input", "own unit"], keep="first", maintain_order=True)
    examples = examples.with_columns(name=attribute(silver, examples, details, "channel_name"))
    factors = [
        (key, *found)
        for (key,), group in examples.group_by("input", maintain_order=True)
        for found in _factors(converted[key], group.to_dicts(), table)
    ]
    rows = rows.join(pl.DataFrame(factors, _FACTORS, orient="row"), on=["input", "own unit"])
    scale = pl.col("scale").fill_null(1) * pl.col("next scale")
    offset = pl.col("offset").fill_null(0) * pl.col("next scale") + pl.col("next offset")
    changes = (scale != 1) | (offset != 0)
    rows = rows.with_columns(scale=pl.when(changes).then(scale), offset=pl.when(changes).then(offset))
    return pl.concat([bindings.filter(~is_converted), rows.select(bindings.columns)])


def _factors(
    one: ConvertedSelector, channels: Sequence[dict[str, Any]], table: UnitTable
) -> Iterator[tuple[str, float, float]]:
    """Yield the unit, the scale and the offset for each of the channels, which differ in their units."""
    settled: tuple[frozenset[Any], dict[str, Any]] | None = None
    for channel in channels:
        found = _conversion(one, channel, table)
        if found.kinds:  # "g" may stand for a mass or an acceleration, but not for one here and the other there.
            kinds, other = settled or (found.kinds, channel)
            if not kinds & found.kinds:
                cause = f"It is in {channel['own unit']!r}, and {_place(other)} is in {other['own unit']!r}."
                raise _refusal(one, channel, f"{cause} Those measure different things, so narrow the selector.")
            settled = kinds & found.kinds, other if kinds <= found.kinds else channel
        yield channel["own unit"], found.scale, found.offset


def _conversion(one: ConvertedSelector, channel: dict[str, Any], table: UnitTable) -> Conversion:
    stored = channel["own unit"]
    is_missing = not meanings(stored)
    unit = one.assumed.get(stored) or (one.assumed.get("") if is_missing else stored)
    if unit is None:
        way_out = f'to({quoted(one.target_unit)}, assume="...")'
        raise _refusal(one, channel, f"It has no unit. Name the one that such channels are in: {way_out}.")
    if listed := table.conversion(unit, one.target_unit):
        return Conversion(*listed)
    try:
        return conversion(unit, one.target_unit)
    except UnitError as error:
        way_out = f'to({quoted(one.target_unit)}, assume={{{quoted(stored)}: "..."}})'
        advice = f"If it is the right channel, name the unit that it is in: {way_out}. Otherwise narrow the selector."
        raise _refusal(one, channel, f"{error} {advice}") from None


def _place(channel: dict[str, Any]) -> str:
    return f"channel {channel['name'] or channel['channel_id']!r} of container {channel['container_id']!r}"


def _refusal(one: ConvertedSelector, channel: dict[str, Any], reason: str) -> DataError:
    return DataError(f"{selector_call(one)} cannot convert {_place(channel)}. {reason}")
