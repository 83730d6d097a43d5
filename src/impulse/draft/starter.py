"""Writing a first report that fits a silver schema."""

import json
import math
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from impulse.draft.bins import round_bins
from impulse.engines.warehouse import Warehouse
from impulse.errors import DataError
from impulse.expr.formula import is_name, selector_call
from impulse.ingestion.catalog import Catalog
from impulse.ingestion.tables import CHANNELS, CONTAINERS, SCHEMAS
from impulse.query.builder import QueryBuilder
from impulse.query.silver.discovery import find_tables
from impulse.report.definition import grid_code, toml_string, variable_name
from impulse.report.definition.bins import grid_edges
from impulse.report.report import Report

_CHOSEN = 4
_FAMILIAR = ("(?i)speed|rpm|veloc", "(?i)torque", "(?i)coolant")
_TAKEN = ("impulse", "report", "page", "is_high", "high", "rises", "math", "signals", "names", "columns")


def starter(schema: str, warehouse: str | None, path: Path, filled: bool = True) -> str:
    """Return the text for `path`: a report file if its name ends in .toml, and else a script.

    A report file that is not `filled` has only its settings.
    """
    catalog = Catalog(schema, warehouse)
    catalog_name, name = catalog.schema.split(".")
    is_raw = "tstart" not in catalog.engine.schema(catalog.engine.scan(f"{catalog.schema}.{CHANNELS}")).names
    config: dict[str, Any] = {"query_engine": {"data_type": "RAW"}} if is_raw else {}
    if "channel_tags_table" in find_tables(catalog.engine, catalog.schema):  # The names come from channel_metrics.
        config["source"] = {"channel_tags_table": None}
    query = Report("init", config=config, source=catalog.schema, warehouse=warehouse).query
    channels = _with_ranges(_candidates(catalog).head(3 * _CHOSEN).to_dicts(), query)[:_CHOSEN] if filled else []
    if filled and not channels:
        raise DataError(f"{catalog.schema} has no channel of numbers with a name of its own. See `impulse channels`.")
    taken = set(_TAKEN)
    for channel in channels:
        channel["variable"] = _variable(channel["channel_name"], taken)
    is_file = path.suffix.lower() == ".toml"
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"literal": toml_string if is_file else _literal, "code": grid_code}
    template = files("impulse.draft").joinpath("starter.toml.txt" if is_file else "starter.py.txt")
    return environment.from_string(template.read_text("utf-8")).render(
        file=path.name if re.fullmatch(r"[\w.-]+", path.name) else "FILE",
        schema=catalog.schema,
        name=f"{catalog_name}_{name}",
        config=config,
        sink=f"{catalog_name}.gold.{'report' if name == 'silver' else name}",
        dimensions=_dimensions(catalog.containers),
        warehouse=warehouse and Warehouse.at(warehouse).root,
        channels=channels,
        others=filled and catalog.stored_channels()["channel_name"].n_unique() - len(channels),
        knows_tick="time_unit" in catalog.containers and not catalog.containers["time_unit"].has_nulls(),
    )


def _candidates(catalog: Catalog) -> pl.DataFrame:
    """Return selectors that match at most one channel of a container, and in one unit. The most useful come first."""
    rows = catalog.stored_channels().drop_nulls("channel_name")
    name = "channel_name"
    rows = rows.with_columns(
        by_group=pl.when(pl.struct("container_id", name).is_duplicated().any().over(name)).then("group"),
        by_unit=pl.when(pl.col("unit").drop_nulls().n_unique().over(name) > 1).then("unit"),
    )
    needs = {key: pl.col(key).is_not_null() | pl.col(key).is_null().all().over(name) for key in ("by_group", "by_unit")}
    found = rows.filter(*needs.values()).group_by(name, "by_group", "by_unit")
    totals = found.agg(
        pl.col("unit").drop_nulls().first(),
        pl.col("min").min(),
        pl.col("max").max(),
        usable=pl.col("container_id").is_unique().all() & (pl.col("value_type") != "string").all(),
        containers=pl.len(),
        samples=pl.col("sample_count").sum(),
    )
    order: list[str | pl.Expr] = [
        (pl.col("max") > pl.col("min")).fill_null(True),
        "containers",
        *map(pl.col(name).str.contains, _FAMILIAR),
    ]
    ranked = totals.filter("usable").sort(name, "by_group", "by_unit")
    ranked = ranked.sort(*order, "samples", descending=True, maintain_order=True)
    return ranked.unique(name, keep="first", maintain_order=True)


def _with_ranges(rows: Sequence[dict[str, Any]], query: QueryBuilder) -> list[Any]:
    """Return the channels that have readings, each with its `keywords`, `formula`, `bins` and `threshold`."""
    for row in rows:
        keywords = {"channel_name": row["channel_name"], "group": row["by_group"], "unit": row["by_unit"]}
        row["keywords"] = {key: text for key, text in keywords.items() if text is not None}
        row["formula"] = selector_call(query.channel(**row["keywords"])).replace("channel_name=", "", 1)
    if rows and all(row["min"] is None for row in rows):  # Silver from elsewhere may not list them.
        signals = [query.channel(**row["keywords"]) for row in rows]
        ends = [end for one in signals for end in (one.min(), one.max())]
        solved = query.select(*(end.alias(str(at)) for at, end in enumerate(ends))).solve()
        for at, row in enumerate(rows):
            row["min"], row["max"] = solved[str(2 * at)].min(), solved[str(2 * at + 1)].max()
    known = [row for row in rows if None not in (row["min"], row["max"]) and math.isfinite(row["max"] - row["min"])]
    return [row | _bins(row["min"], row["max"]) for row in known]


def _bins(low: float, high: float) -> dict[str, Any]:
    """Return round edges that take in both values, and a round level near the top.

    >>> _bins(-35, 412)["threshold"]
    300
    """
    edges = grid_edges(bins := round_bins(low, high))
    return {"bins": bins, "threshold": edges[(len(edges) - 1) * 3 // 4]}


def _variable(channel_name: str, taken: set[str]) -> str:
    name = variable_name(channel_name, taken, "channel")
    while f"{name}_bins" in taken or not is_name(name):
        name = variable_name(name, taken, "channel")
    taken.add(f"{name}_bins")
    return name


def _dimensions(containers: pl.DataFrame) -> list[str]:
    """Take the columns of text that ingest has not made for itself: those are the tags."""
    tags = [
        name for name, kind in containers.schema.items() if kind == pl.String and name not in SCHEMAS[CONTAINERS].names
    ]
    wanted = ["container_id", "file_name", *tags, "start_ts", "stop_ts"]
    return [name for name in wanted if name in containers.columns]


def _literal(value: Any) -> str:
    """Return text, or a list or a dict of texts, as Python code. JSON's strings are Python's too."""
    return json.dumps(value, ensure_ascii=False)
