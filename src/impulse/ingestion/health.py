"""Finds what may spoil a report: gaps, NaN, stuck sensors, and units that differ between containers."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import starmap
from typing import Any

import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Id, Job, SampleSource, Stored
from impulse.errors import DataError
from impulse.ingestion.catalog import Catalog
from impulse.ingestion.summary import counted
from impulse.ingestion.tables import CHANNELS
from impulse.time_units import NANOSECONDS

_KEY = ["container_id", "channel_id"]
_COLUMNS = [*_KEY, "tstart", "tend", "value"]
_IS_FAULTY = (pl.col("nan_time") > 0) | pl.any_horizontal("no_values", pl.col("constant", "usual_unit").is_not_null())


def findings(catalog: Catalog, among: Sequence[Id] | None = None) -> pl.DataFrame:
    """Return a row for each channel of each container that has something to report. `among` chooses containers.

    Times are in `time_unit`: seconds if silver declares its tick, else ticks. `usual_unit` is set where most containers
    have another unit under that name.
    """
    channels = _with_usual_unit(catalog.stored_channels())
    if among is not None:
        channels = channels.filter(pl.col("container_id").is_in(list(among)))
    containers = catalog.containers.select(pl.selectors.by_name("container_id", "file_name", require_all=False))
    tick = catalog.containers.get_column("time_unit", default=pl.Series([None] * len(containers), dtype=pl.String))
    containers = containers.with_columns(scale=tick.replace_strict(NANOSECONDS, default=None) / 1e9)
    rows = containers.join(channels, "container_id").join(_measured(catalog, channels), _KEY, how="left")
    rows = rows.select(
        pl.selectors.by_name(*_KEY, "file_name", "channel_name", "group", "unit", require_all=False),
        pl.col("gaps").fill_null(0),
        pl.col("gap_time", "nan_time").fill_null(0) * pl.col("scale").fill_null(1),
        time_unit=pl.when(pl.col("scale").is_null()).then(pl.lit("ticks")).otherwise(pl.lit("s")),
        **_faults(pl.col("low"), pl.col("high")),
    )
    return rows.filter((pl.col("gaps") > 0) | _IS_FAULTY).sort(_KEY)


def counts(found: pl.DataFrame) -> pl.DataFrame:
    """Sum up `findings` by container: `gaps` in the channel with most, and `faults`, the channels with others."""
    return found.group_by("container_id").agg(pl.col("gaps").max(), faults=_IS_FAULTY.sum().cast(pl.Int64))


def noted_counts(catalog: Catalog) -> pl.DataFrame | None:
    """Return the `counts` that ingest's notes give without reading a sample, or None for silver from elsewhere.

    They lack the channels that are NaN for only a part of the time.
    """
    channels = catalog.stored_channels("unit", "value_type", "min", "max", "dropout_count")
    if "dropout_count" not in channels:
        return None
    faults = _faults(pl.col("min"), pl.col("max"))
    return counts(_with_usual_unit(channels).select("container_id", gaps="dropout_count", nan_time=0, **faults))


def in_words(row: Mapping[str, Any]) -> str:
    """Return what a row of `findings` has to report."""
    found = []
    if row["gaps"]:
        found.append(f"{counted(row['gaps'], 'gap')}, {row['gap_time']:.6g} {row['time_unit']} in all")
    if row["nan_time"]:
        found.append(f"NaN for {row['nan_time']:.6g} {row['time_unit']}")
    if row["constant"] is not None:
        found.append(f"never changes from {row['constant']:.7g}")
    if row["no_values"]:
        found.append("no valid reading")
    if row["usual_unit"] is not None:
        found.append(f"unit is {row['unit'] or 'missing'}, elsewhere {row['usual_unit'] or 'missing'}")
    return "; ".join(found)


def _faults(low: pl.Expr, high: pl.Expr) -> dict[str, pl.Expr]:
    has_numbers = pl.col("value_type").ne_missing("string")
    return {
        "constant": pl.when(has_numbers, low == high).then(low),
        "no_values": low.is_null() & has_numbers,
        "usual_unit": pl.col("usual_unit"),
    }


def _with_usual_unit(channels: pl.DataFrame) -> pl.DataFrame:
    """Nearly all names have one unit, so only the rows of the others are looked at."""
    mixed = channels.select("channel_name", "unit").unique().filter(pl.col("channel_name").is_duplicated())
    rows = channels.join(mixed, "channel_name", how="semi", nulls_equal=True)
    unit = pl.col("unit").fill_null("")
    usual = unit.mode().sort().first().over("channel_name")
    # Two sensors that share a name within each container may well differ in unit.
    everywhere = pl.col("container_id").n_unique()
    is_odd = everywhere.over("channel_name", unit.str.to_lowercase()) < everywhere.over("channel_name")
    odd = rows.select(
        *_KEY, usual_unit=pl.when(is_odd & (unit.str.to_lowercase() != usual.str.to_lowercase())).then(usual)
    )
    return channels.join(odd.drop_nulls().unique(_KEY), _KEY, how="left")


def _measured(catalog: Catalog, channels: pl.DataFrame) -> pl.DataFrame:
    table, engine = f"{catalog.schema}.{CHANNELS}", catalog.engine
    snapshot = engine.pin(table)
    version = snapshot.version if snapshot else None
    frame = engine.scan(table, version)
    if missing := [name for name in _COLUMNS if name not in frame.collect_schema()]:
        raise DataError(f"{table} has no column {missing[0]!r}. Only run-length encoded samples can be checked.")
    frame = frame.select(_COLUMNS)
    source = SampleSource(frame, Stored(table, version, {name: name for name in _COLUMNS}, ()))
    own = channels.group_by("container_id").agg("channel_id").sort("container_id")
    jobs = [Job(container_id, {CHANNELS: ids}, None) for container_id, ids in own.iter_rows()]
    id_type = frame.collect_schema()["container_id"]

    def measure(jobs: Sequence[Job], rows: Mapping[str, pl.DataFrame]) -> tuple[str, pa.Table]:
        samples, ids = rows[CHANNELS].lazy(), [job.container_id for job in jobs]
        if "container_id" not in rows[CHANNELS]:
            samples = samples.with_columns(container_id=pl.lit(ids[0], id_type))
        return "facts", _facts(samples.filter(pl.col("container_id").is_in(ids))).collect().to_arrow()

    schemas = {"facts": engine.schema(_facts(frame))}
    outputs = engine.map_containers(jobs, {CHANNELS: source}, partial(starmap, measure), schemas)
    facts: pl.DataFrame = engine.result(outputs["facts"])
    return facts.cast({name: channels.schema[name] for name in _KEY})


def _facts(samples: pl.LazyFrame) -> pl.LazyFrame:
    value = pl.col("value").cast(pl.Float64).fill_nan(None)
    # Samples never overlap, so sorting starts and ends apart keeps them paired.
    pause = (pl.col("tstart").sort().shift(-1) - pl.col("tend").sort()).cast(pl.Float64)
    return samples.group_by(_KEY).agg(
        gaps=(pause > 0).sum().cast(pl.Int64),
        gap_time=pause.clip(0).sum(),
        nan_time=(pl.col("tend") - pl.col("tstart")).filter(value.is_null()).sum().cast(pl.Float64),
        low=value.min(),
        high=value.max(),
    )
