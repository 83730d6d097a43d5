"""Selectors that find their channels, and would still give wrong numbers."""

from collections.abc import Sequence

import narwhals as nw
import polars as pl

from impulse.errors import DataError
from impulse.expr.formula import selector_call
from impulse.expr.formula.tokens import quoted
from impulse.query.planning.bindings import Input
from impulse.query.planning.texts import has_table, require_held
from impulse.query.planning.units import units_of
from impulse.query.silver.tables import CHANNEL_KEY, Silver
from impulse.units.spellings import usual_spelling


def is_ingested(silver: Silver) -> bool:
    """Tell whether `channel_metrics` has the meaning that ingest gives it."""
    return all(map(silver.unscoped("channel_metrics").has, ["value_type", "sample_count", "dropout_count"]))


def require_one_unit(silver: Silver, bindings: pl.DataFrame, details: pl.DataFrame, inputs: Sequence[Input]) -> None:
    """Values in km/h and in mph must not end up in one result."""
    unconverted = [one for one in inputs if not one.target_unit]
    rows = bindings.filter(pl.col("input").is_in([one.selector_id for one in unconverted]), pl.len().over("input") > 1)
    if silver.config.mixed_units == "allow" or rows.is_empty():
        return
    units = rows.with_columns(unit=units_of(silver, rows, details)).drop_nulls("unit").sort("container_id", "member")
    units = units.unique(["input", "unit"], keep="first", maintain_order=True)
    found: dict[int, dict[str, tuple[str, str]]] = {one.selector_id: {} for one in unconverted}
    for selector, unit, container, member in units["input", "unit", "container_id", "member"].rows():
        if spelling := usual_spelling(unit):
            place = f"{'' if member is None else f'{member!r} of '}container {container!r}"
            found[selector].setdefault(spelling, (unit, f"{unit!r} in {place}"))
    for one in unconverted:
        if len(examples := list(found[one.selector_id].values())) > 1:
            raise DataError(
                f"{selector_call(one)} has different units: {', '.join(text for _, text in examples[:5])}. Convert "
                f"them with .to({quoted(examples[0][0])}), or choose one with unit= in the selector. If they are one "
                'unit, or your own code converts them, set mixed_units: "allow" in query_engine.solver_config.'
            )


def require_right_kind(silver: Silver, bindings: pl.DataFrame, details: pl.DataFrame, inputs: Sequence[Input]) -> None:
    """Refuse a selector whose channels all lie in the table that it does not read. It would be empty everywhere."""
    if is_ingested(silver):
        require_held(bindings, details, inputs)
        is_text = pl.col("value_type") == "string"
        kinds = details.select(
            *CHANNEL_KEY, is_points=pl.when(~(is_text & has_table(details))).then(is_text)
        )  # Or both.
    elif silver.has("poi_channels"):
        kinds = _stored_kinds(silver, bindings, inputs)
    else:
        return
    found = bindings.select(*CHANNEL_KEY, "input").join(kinds, on=CHANNEL_KEY, how="left")
    sides = dict(found.group_by("input").agg(pl.col("is_points").unique()).rows())
    for one in inputs:
        if sides.get(one.selector_id) != [one.value_type is None]:
            continue
        if one.value_type is not None:
            raise DataError(f"{selector_call(one)} matches only channels of samples. Select them with channel(...).")
        call = 'poi_channel(..., dtype="string")' if is_ingested(silver) else "poi_channel(...)"
        table = "" if silver.has("poi_channels") else ", and set source.poi_channels_uri"
        raise DataError(
            f"{selector_call(one)} matches only channels of text or points. Select them with {call}{table}."
        )


def _stored_kinds(silver: Silver, bindings: pl.DataFrame, inputs: Sequence[Input]) -> pl.DataFrame:
    """Look in the tables themselves. One channel mostly clears a selector, so that is tried first."""
    reads_points = pl.col("input").is_in([one.selector_id for one in inputs if one.value_type is not None])
    firsts = bindings.unique("input", keep="first", maintain_order=True)
    doubts = _marked(silver, "poi_channels", firsts).filter(pl.col("poi_channels") != reads_points)
    rest = bindings.join(doubts, on="input", how="semi")
    rest = _marked(silver, "channels", _marked(silver, "poi_channels", rest))
    in_one = rest.filter(pl.col("poi_channels") != pl.col("channels"))
    return in_one.select(*CHANNEL_KEY, is_points="poi_channels").unique()


def _marked(silver: Silver, name: str, channels: pl.DataFrame) -> pl.DataFrame:
    """Add a column of that name, which tells whether the table has rows of each channel."""
    if channels.is_empty():
        return channels.with_columns(pl.lit(False).alias(name))
    among = [nw.col(key).is_in(channels[key].unique().to_list()) for key in CHANNEL_KEY]
    stored = silver.rows(silver.table(name).select(*CHANNEL_KEY).apply(lambda frame: frame.filter(*among).unique()))
    marks = stored.with_columns(pl.lit(True).alias(name))
    return channels.join(marks, on=CHANNEL_KEY, how="left").with_columns(pl.col(name).fill_null(False))
