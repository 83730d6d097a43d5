"""Says what silver has in place of the values that filters ask for."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from impulse.errors import suggest
from impulse.expr import MetricSelector, TagSelector
from impulse.query.silver.conditions import terms
from impulse.query.silver.tables import Silver

_TABLES = ("container_metrics", "container_tags")


def filter_hints(silver: Silver, conditions: Sequence[Any]) -> str:
    """Return a few sentences on why no container passes the conditions and the solver's own filters."""
    tables = {name: silver.unscoped(name) for name in _TABLES if silver.has(name)}
    rows = {name: silver.rows(table) for name, table in tables.items()}
    if rows["container_metrics"].is_empty():
        return "Silver has no containers."
    asked = []  # A column, a comparison, a value, and the values that there are.
    for name, table in tables.items():
        for key, text in {"project_id": silver.config.project_id, **getattr(silver.config, name).filters}.items():
            if text is not None and table.has(key):
                asked.append((key, "eq", text, rows[name][table.column(key, "a filter")]))
    for selector, op, value in (found for condition in conditions for found in _comparisons(condition)):
        if isinstance(selector, TagSelector):
            values = rows["container_tags"].filter(pl.col("key") == selector.key)["value"]
        else:
            values = rows["container_metrics"][tables["container_metrics"].column(selector.key, "a filter")]
        asked.append((selector.key, op, value, values))
    hints = dict.fromkeys(filter(None, (_hint(*one) for one in asked)))
    return " ".join(list(hints)[:5]) or "Each value occurs, but no container meets all filters at once."


def _comparisons(condition: Any) -> Iterator[tuple[TagSelector | MetricSelector, str, Any]]:
    if condition.op in ("and_", "or_"):
        for term in terms(condition, condition.op):
            yield from _comparisons(term)
    elif isinstance(condition.left, TagSelector | MetricSelector):
        yield condition.left, condition.op, condition.right


def _hint(key: str, op: str, value: Any, values: pl.Series) -> str | None:
    if (values := values.drop_nulls().unique().sort()).is_empty():
        return f"No container has a value for {key!r}."
    if op != "eq" or not isinstance(value, str):
        numbers = values.cast(pl.Float64, strict=False) if values.dtype == pl.String else values
        values = values if numbers.has_nulls() else values.gather(numbers.arg_sort())
        return f"The values of {key} run from {values[0]} to {values[-1]}."
    texts = values.cast(pl.String)
    return None if value in texts else f"No {key} is {value!r}. {suggest(value, texts)}"
