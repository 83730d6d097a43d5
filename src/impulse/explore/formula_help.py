"""Completing and checking formulas against the channels of a schema."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import polars as pl

from impulse.errors import ImpulseError, suggest
from impulse.explore import names
from impulse.explore.completion import Completion, Completions, Vocabulary, complete
from impulse.explore.reading import SilverReading
from impulse.explore.usual_names import most_telling
from impulse.expr import MetricOp, TagOp, TimeSeriesExpression, TimeSeriesSelector
from impulse.expr.formula import FormulaError, label, parse_filter, write
from impulse.expr.formula.cursor import Cursor, lexemes
from impulse.expr.formula.tokens import is_name, quoted
from impulse.expr.nodes import walk
from impulse.expr.selectors import ConvertedSelector, Leaf
from impulse.query.silver.conditions import equalities, keys_of
from impulse.query.silver.table import find_column

Signals = Mapping[str, TimeSeriesExpression]


class FormulaHelp:
    """Completes and checks formulas as they are typed. `db.formula_help()` returns it.

    It knows the channels and tags that silver had then, and reads no samples. `signals` are further names, such as
    those of a report. Places in a text count its characters from 0.
    """

    def __init__(self, reading: SilverReading) -> None:
        self._reading = reading

    def check(self, text: str, signals: Signals | None = None) -> TimeSeriesExpression:
        """Return the expression, as `find` and `plot` read the text, or raise `FormulaError`.

        Unlike `impulse.formula`, it also refuses a channel that no recording has, and says where it stands.
        """
        expression = names.expression_of(text, self._reading, signals)
        known = self._reading.channel_names
        if known and self._reading.settings.unknown_channels != "empty":
            for choices in map(_names_of, walk([expression])):
                if choices and known.keys().isdisjoint(choices) and (place := _place(text, choices[0])):
                    hint = suggest(choices[0], [*known, *(signals or ())])
                    raise FormulaError(f"No recording has the channel {choices[0]!r}. {hint}", text, *place)
        return expression

    def complete(self, text: str, at: int | None = None, signals: Signals | None = None) -> Completions:
        """Return what can be typed at a place, by default at the end. No text is an error.

        That is signals, channels and functions; after a point, the methods of the type before it; and in quotes, the
        names of channels or the texts of a channel of states. There are 50 options at most.
        """
        own = [Completion(name, name, "signal", doc=label(one)) for name, one in (signals or {}).items()]
        channels = [one for one in self._channels if one.insert not in (signals or {})]
        read = partial(names.expression_of, reading=self._reading, signals=signals)
        named = dict.fromkeys(["channel", "channels", "poi_channel"], self._channel_names)
        words = Vocabulary([*own, *channels], named, partial(self._states, signals=signals), read)
        return complete(Cursor(text, len(text) if at is None else at), words)

    def example(self) -> str | None:
        """Return a first condition to try: that a telling channel is near the top of its range."""
        rows = self._totals.filter(
            pl.col("min") < pl.col("max"), (pl.col("max") - pl.col("min")).is_finite(), pl.col("texts").is_null()
        )
        rows = rows.sort("containers", descending=True, maintain_order=True).rename({"channel_name": "name"})
        for name in most_telling(rows.with_columns(signal="name"), 1):
            low, high = rows.filter(name=name)["min", "max"].row(0)
            level = round(low + 0.8 * (high - low), -math.floor(math.log10((high - low) / 5)))
            return f"{write(names.channel_of(self._reading, False, channel_name=name))} > {level:g}"
        return None

    def check_filter(self, text: str) -> TagOp | MetricOp:
        """Return the choice of recordings that a text such as `tag("vehicle") == "van"` makes, as `check` does."""
        condition = parse_filter(text)
        noun, known = ("tag", [*self._tag_values]) if isinstance(condition, TagOp) else ("column", self._columns)
        for key in keys_of(condition):
            is_known = key in known if noun == "tag" else find_column(key, known)
            if not is_known and (place := _place(text, key)):
                raise FormulaError(f"No recording has the {noun} {key!r}. {suggest(key, known)}", text, *place)
        return condition

    def complete_filter(self, text: str, at: int | None = None) -> Completions:
        """Return what can be typed in such a text: tags, their values, and the columns of container_metrics."""
        tags = [Completion(key, f"tag({quoted(key)})", "tag") for key in self._tag_values]
        columns = [name for name in self._columns if name not in self._tag_values]
        metrics = [Completion(name, f"metric({quoted(name)})", "metric") for name in columns]
        words = Vocabulary([*tags, *metrics], {"tag": tags, "metric": metrics}, self._values, None)
        return complete(Cursor(text, len(text) if at is None else at), words)

    @property
    def _columns(self) -> list[str]:
        return self._reading.containers.columns

    @cached_property
    def _totals(self) -> pl.DataFrame:
        return self._reading.channel_totals().drop_nulls("channel_name")

    @cached_property
    def _channel_names(self) -> list[Completion]:
        by_name: dict[str, list[dict[str, Any]]] = {}
        for row in self._totals.iter_rows(named=True):
            by_name.setdefault(row["channel_name"], []).append(row)
        return [self._channel(name, name, rows) for name, rows in by_name.items()]

    @cached_property
    def _channels(self) -> list[Completion]:
        """A name that one recording has twice needs its group."""
        twice = self._reading.channels.filter(pl.struct("container_id", "channel_name").is_duplicated())
        rows = self._totals.join(twice, on=["channel_name", "group"], how="semi", maintain_order="left")
        groups = rows.partition_by("channel_name", "group", as_dict=True)
        return self._channel_names + [
            self._channel(f"{name} ({group})", str(name), part.to_dicts(), group=str(group))
            for (name, group), part in groups.items()
        ]

    def _channel(self, shown: str, name: str, rows: list[dict[str, Any]], **keywords: str) -> Completion:
        is_points, insert = self._reading.channel_names[name], name
        if is_points or keywords or not is_name(name):
            insert = write(names.channel_of(self._reading, is_points, channel_name=name, **keywords))
        units = ", ".join(dict.fromkeys(row["unit"] for row in rows if row["unit"]))
        return Completion(shown, insert, "channel", units, "\n".join(map(self._about, rows[:5])))

    def _about(self, row: dict[str, Any]) -> str:
        count, group = f"{row['containers']:,} of {len(self._reading.containers):,}", row["group"]
        where = f"In {count} recordings{f', group {group}' if group else ''}"
        if row["texts"]:
            return f"{where}: {', '.join(row['texts'][:12])}{', …' if len(row['texts']) > 12 else ''}"
        if row["min"] is None or row["max"] is None:
            return where
        return f"{where}: {row['min']:,.6g} to {row['max']:,.6g} {row['unit'] or ''}".rstrip()

    def _states(self, operand: str, signals: Signals | None) -> Iterable[str]:
        with suppress(ImpulseError):
            choices = _names_of(names.expression_of(operand, self._reading, signals))
            tables = self._totals.filter(pl.col("channel_name").is_in(choices))["texts"].drop_nulls()
            return dict.fromkeys(text for table in tables for text in table)
        return ()

    @cached_property
    def _tag_values(self) -> dict[str, list[str]]:
        values = self._reading.tags().group_by("key").agg(pl.col("value").unique().sort())
        return dict(values.sort("key").rows())

    def _values(self, operand: str) -> Iterable[str]:
        wanted = "".join(one.text for one in lexemes(operand.replace("'", '"')))
        return next((values for key, values in self._tag_values.items() if wanted == f"tag({quoted(key)})"), ())


def _names_of(node: object) -> list[str]:
    """Return the names that a selector tries in turn, or none if it may find a channel in another way."""
    node = node.source if isinstance(node, ConvertedSelector) else node
    if not isinstance(node, Leaf) or node.is_set:
        return []
    found = [name for one in node._selectors() if (name := _name_of(one)) is not None]
    return found if len(found) == len(node._selectors()) else []


def _name_of(selector: TimeSeriesSelector) -> str | None:
    return None if selector.uses_alias else dict(filter(None, equalities(selector.condition))).get("channel_name")


def _place(text: str, name: str) -> tuple[int, int] | None:
    spans = ((one.start, one.start + len(one.text)) for one in lexemes(text) if name in (one.text, one.text[1:-1]))
    return next(spans, None)
