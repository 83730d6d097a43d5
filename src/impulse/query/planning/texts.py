"""The value tables of the matched channels, and refusing a text that none has, which is nearly always a typo."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DataError, suggest
from impulse.expr import Program
from impulse.expr.formula import selector_call
from impulse.query.planning import channels
from impulse.query.planning.bindings import Input, chain
from impulse.query.planning.typos import matched_anywhere
from impulse.query.silver.table import find_column
from impulse.query.silver.tables import CHANNEL_KEY, Silver
from impulse.series.value_texts import MAX_STATES, texts_from_json

if TYPE_CHECKING:
    from impulse.query.planning.plan import QueryPlan

_COLUMN = "value_texts"
_NO_TEXTS = (
    "It has no texts at all. Ingest keeps the value tables of MDF and DBC files, but for the codes that it stores as "
    "NaN. If an earlier release stored the files, ingest them again."
)


class StoredTexts(NamedTuple):
    """A channel's value table, as channel_metrics has it."""

    table: str
    is_text: bool  # Its numbers only stand for the texts.


def _column(rows: pl.DataFrame, name: str) -> pl.Expr:
    found = find_column(name, rows.columns)
    return (pl.col(found) if found else pl.lit(None)).cast(pl.String).alias(name)


def has_table(details: pl.DataFrame) -> pl.Expr:
    return _column(details, _COLUMN).is_not_null()


def stored_texts(details: pl.DataFrame, among: pl.DataFrame) -> dict[Id, dict[Id, StoredTexts]]:
    """Return by container and channel the tables that these rows of channel_metrics have for those `among`."""
    is_text = _column(details, "value_type").eq_missing("string")
    # Not a filter: Polars fails on a constant one if a large frame is in several pieces.
    rows = details.with_columns(_column(details, _COLUMN), is_text).drop_nulls(_COLUMN)
    rows = channels.within(rows, among) if len(rows) else rows
    found: dict[Id, dict[Id, StoredTexts]] = {}
    for container, channel, *texts in rows[*CHANNEL_KEY, _COLUMN, "value_type"].iter_rows():
        found.setdefault(container, {})[channel] = StoredTexts(*texts)
    return found


def require_held(bindings: pl.DataFrame, details: pl.DataFrame, inputs: Sequence[Input]) -> None:
    """Refuse to read as a signal a text channel that ingest has stored as points only. It would be empty."""
    points = details.filter(pl.col("value_type") == "string", pl.col("sample_count") > 0)
    points = points.with_columns(_column(details, _COLUMN)).filter(pl.col(_COLUMN).is_null())
    signals = {one.selector_id: one for one in inputs if one.value_type is None}
    found = channels.within(bindings, points).filter(pl.col("input").is_in(list(signals))).sort("container_id")
    for container, one in found["container_id", "input"].head(1).rows():
        raise DataError(
            f"{selector_call(signals[one])} holds text in container {container!r}, and not as states: it has over "
            f"{MAX_STATES:,} different texts, or an earlier release stored it. In that case, ingest its file again. "
            'Otherwise select it with poi_channel(..., dtype="string"), or add value_type="double" to the selector '
            "to take only the containers in which it has numbers."
        )


def require_known_texts(plan: "QueryPlan", program: Program) -> None:
    """Check the texts that a program, once probed, compares its channels with.

    As for a channel's name, all of silver counts. So it is no matter which containers are chosen or recomputed.
    """
    for index, asked in program.asked_texts.items() if plan.silver.config.unknown_texts == "error" else ():
        one = program.inputs[index]
        chosen = channels.within(plan.channel_details, plan.bindings.filter(input=one.selector_id))
        if _texts_in(chosen).issuperset(asked) or (everywhere := _everywhere(plan.silver, one)).is_empty():
            continue
        known = _texts_in(everywhere)
        for text in (text for text in asked if text not in known):
            hint = suggest(text, known) if known else _NO_TEXTS
            raise DataError(
                f"{selector_call(one)} has the text {text!r} in no container. {hint} If that state has just not come "
                'up yet, set unknown_texts: "allow" in query_engine.solver_config.'
            )


def _texts_in(details: pl.DataFrame) -> set[str]:
    tables = details.with_columns(_column(details, _COLUMN))[_COLUMN].drop_nulls().unique()
    return {text for table in tables for text in texts_from_json(table).names}


def _everywhere(silver: Silver, one: Input) -> pl.DataFrame:
    """Return the channels that it matches when no filter applies, with their tables."""
    metrics = silver.unscoped("channel_metrics")
    metrics = metrics.select(*CHANNEL_KEY, *filter(metrics.has, [_COLUMN]))
    return channels.listed(silver, metrics, matched_anywhere(silver, chain(one)))
