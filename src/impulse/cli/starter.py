"""Writing a report script that fits a silver schema."""

import json
import keyword
import math
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import polars as pl

from impulse.engines.warehouse import Warehouse
from impulse.errors import DataError, TableNotFoundError
from impulse.ingestion.survey import Survey
from impulse.ingestion.tables import CHANNELS, CONTAINERS, SCHEMAS
from impulse.query.silver import TABLE_SETTINGS
from impulse.report.report import Report

_CHOSEN = 4
_FAMILIAR = ("(?i)speed|rpm|veloc", "(?i)torque", "(?i)coolant")
_TAKEN = ("impulse", "report", "page", "high", "range", "signals", "names")


def starter_script(schema: str, warehouse: str | None) -> str:
    survey = Survey(schema, warehouse)
    catalog, name = survey.schema.split(".")
    is_raw = "tstart" not in survey.engine.schema(survey.engine.scan(f"{survey.schema}.{CHANNELS}")).names
    config: dict[str, Any] = {"source": _source(survey)} | ({"query_engine": {"data_type": "RAW"}} if is_raw else {})
    candidates = _candidates(survey)
    channels = _with_ranges(candidates.head(3 * _CHOSEN).to_dicts(), config, warehouse)[:_CHOSEN]
    if not channels:
        raise DataError(f"{survey.schema} has no channel of numbers with a name of its own. See `impulse channels`.")
    _name_variables(channels)
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["literal"] = _literal
    return environment.from_string(files("impulse.cli").joinpath("starter.py.txt").read_text("utf-8")).render(
        schema=survey.schema,
        name=f"{catalog}_{name}",
        config=config,
        sink={"catalog": catalog, "schema": "gold", "table_prefix": "report" if name == "silver" else name},
        dimensions=_dimensions(survey.containers),
        warehouse=warehouse and Warehouse.at(warehouse).root,
        channels=channels,
        others=survey.stored_channels()["channel_name"].n_unique() - len(channels),
        knows_tick="time_unit" in survey.containers and not survey.containers["time_unit"].has_nulls(),
    )


def _source(survey: Survey) -> dict[str, str]:
    source = {}
    for table in (CONTAINERS, "container_tags", "channel_metrics", CHANNELS):
        try:
            survey.engine.pin(f"{survey.schema}.{table}")
        except TableNotFoundError:
            continue
        source[TABLE_SETTINGS[table]] = f"{survey.schema}.{table}"
    return source


def _candidates(survey: Survey) -> pl.DataFrame:
    """Return selectors that match at most one channel of a container, and in one unit. The most useful come first."""
    rows = survey.stored_channels().drop_nulls("channel_name")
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


def _with_ranges(rows: Sequence[dict[str, Any]], config: Mapping[str, Any], warehouse: str | None) -> list[Any]:
    """Return the channels that have readings, each with its `keywords`, `bins` and `threshold`."""
    for row in rows:
        keywords = {"channel_name": row["channel_name"], "group": row["by_group"], "unit": row["by_unit"]}
        row["keywords"] = {key: text for key, text in keywords.items() if text is not None}
    if rows and all(row["min"] is None for row in rows):  # Silver from elsewhere may not list them.
        query = Report("init", config=config, warehouse=warehouse).query
        signals = [query.channel(**row["keywords"]) for row in rows]
        ends = [end for one in signals for end in (one.min(), one.max())]
        solved = query.select(*(end.alias(str(at)) for at, end in enumerate(ends))).solve()
        for at, row in enumerate(rows):
            row["min"], row["max"] = solved[str(2 * at)].min(), solved[str(2 * at + 1)].max()
    known = [row for row in rows if None not in (row["min"], row["max"]) and math.isfinite(row["max"] - row["min"])]
    return [row | _bins(row["min"], row["max"]) for row in known]


def _bins(low: float, high: float) -> dict[str, str]:
    """Return the code for round edges that take in both values, and for a round level near the top.

    >>> _bins(-35, 412), _bins(0.02, 0.3)["bins"]
    ({'bins': 'range(-50, 426, 25)', 'threshold': '300'}, '[step / 50 for step in range(1, 16)]')
    """
    width = max(high - low, abs(high) * 1e-9) if high > low else abs(high) or 1.0
    power = math.floor(math.log10(width / 20))
    factor = next(one for one in (1, 2, 2.5, 5, 10) if one * 10.0**power * 20 >= width and (one != 2.5 or power))
    whole, parts = (round(factor * 10**power), 1) if factor * 10.0**power >= 1 else (1, round(10**-power / factor))
    first = math.floor(low * parts / whole)
    last = max(math.ceil(high * parts / whole), first + 1)
    first, last = first - (first * whole / parts > low), last + (last * whole / parts < high)
    level = first + (last - first) * 3 // 4
    if parts == 1:
        return {"bins": f"range({first * whole}, {last * whole + 1}, {whole})", "threshold": str(level * whole)}
    return {"bins": f"[step / {parts} for step in range({first}, {last + 1})]", "threshold": str(level / parts)}


def _name_variables(channels: Sequence[dict[str, Any]]) -> None:
    taken = set(_TAKEN)
    for channel in channels:
        name = re.sub(r"[^a-z0-9]+", "_", channel["channel_name"].lower())[:30].strip("_")
        name = name if name.isidentifier() else f"channel_{name}".strip("_")
        while name in taken or keyword.iskeyword(name):
            name += "_"
        taken.add(channel.setdefault("variable", name))


def _dimensions(containers: pl.DataFrame) -> list[str]:
    """Take the columns of text that ingest has not made for itself: those are the tags."""
    tags = [
        name for name, kind in containers.schema.items() if kind == pl.String and name not in SCHEMAS[CONTAINERS].names
    ]
    wanted = ["container_id", "file_name", *tags, "start_ts", "stop_ts"]
    return [name for name in wanted if name in containers.columns]


def _literal(value: Any) -> str:
    """Return text, or a list or a dict of texts, as Python code. JSON's strings are Python's too."""
    return "None" if value is None else json.dumps(value, ensure_ascii=False)
