"""Gold tables with names beside their ids."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.entities.aggregations.verdicts.requirement import VERDICT_TABLE
from impulse.entities.events.event import INSTANCE_TABLE
from impulse.entities.views import EventView, KpiView, LabelsView, OverlayView, ProfileView, SpectrumView, View
from impulse.errors import DefinitionError, TableNotFoundError, suggest
from impulse.export.dates import with_dates
from impulse.export.files import write_table, write_workbook
from impulse.export.labels import label_table
from impulse.export.overlays import overlay_curves
from impulse.export.profiles import profile_table
from impulse.export.spectra import spectrum_table
from impulse.export.units import with_signal_units
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.instances import instances, with_times
from impulse.gold.kpis import wide_table
from impulse.gold.results import Results
from impulse.gold.scaled_tables import ScaledTables
from impulse.gold.tables import MEASUREMENTS

_LABELS = r"^(name|(x_|y_)?(channel_name|bins_unit)|values_name|(values|duration)_unit|identity)$"
_Maker = Callable[[Results, StoredEntity], pl.LazyFrame]


def export_tables(
    results: Results, target: Path, form: str, tables: Sequence[str] = (), by: Sequence[str] = ()
) -> list[Path]:
    """Write one workbook, or a file per table into a folder. The results must be on the embedded engine."""
    entities = stored_entities(results)
    facts, makers = {table for one in entities for table in one.fact_tables}, _makers(entities, by)
    own = {one.name: one for one in entities if type(one.view) in makers and one.fact_table in results.tables}
    if by and not any(isinstance(one.view, ProfileView | SpectrumView | LabelsView) for one in own.values()):
        raise DefinitionError(
            f"--by groups profiles, spectra, states and what --exposure scales. {results.name} has none of those."
        )
    files = dict(zip(own, _file_names(own, results.tables), strict=True))
    for name in set(tables) - {*own, *results.tables}:
        raise TableNotFoundError(f"{results.name} has no table {name!r}. {suggest(name, [*own, *results.tables])}")
    # A few thousand triggers fill a sheet, and so do a few hundred spectra.
    too_long = {
        one.fact_table for one in entities if isinstance(one.view, OverlayView | SpectrumView) and form == "xlsx"
    }
    stored = tables or sorted(set(results.tables) - too_long, key=lambda name: (name not in facts, name))
    wanted = {name: one for name, one in own.items() if name in tables or not tables}
    frames = {files[name]: makers[type(one.view)](results, one) for name, one in wanted.items()}
    frames |= {name: named(results, entities, name) for name in stored if name in results.tables}
    return _write(frames, target, form, results)


def _makers(entities: Sequence[StoredEntity], by: Sequence[str]) -> Mapping[type[View], _Maker]:
    """Return, by view, what makes the table that is named after an entity."""
    return {
        KpiView: lambda results, one: wide_table(results, one, entities, with_units=True).lazy(),
        LabelsView: partial(label_table, by=by),
        OverlayView: overlay_curves,
        ProfileView: partial(profile_table, by=by),
        SpectrumView: partial(spectrum_table, by=by),
    }


def export_scaled(scaled: ScaledTables, target: Path, form: str, names: Sequence[str] = ()) -> list[Path]:
    """Write a table for each entity that can be scaled, or for those that are named."""
    entities = [one for name in dict.fromkeys(names) for one in scaled.find(name)] or scaled.entities
    if not entities:
        raise DefinitionError(f"{scaled.results.name} has no histogram, event or damage to scale.")
    files = _file_names((f"scaled_{one.name}" for one in entities), ())
    frames = {file: scaled.table(one).lazy() for file, one in zip(files, entities, strict=True)}
    return _write(frames, target, form, scaled.results)


def _write(frames: Mapping[str, pl.LazyFrame], target: Path, form: str, results: Results) -> list[Path]:
    if form == "xlsx":
        write_workbook({name: with_dates(rows, results) for name, rows in frames.items()}, target)
        return [target]
    paths = [target / f"{name}.{form}" for name in frames]
    for rows, path in zip(frames.values(), paths, strict=True):
        write_table(rows, path)
    return paths


def _file_names(names: Iterable[str], tables: Iterable[str]) -> list[str]:
    """Make users' names fit for files and sheets, and keep them apart from each other and from the tables."""
    taken, files = {"history", *map(str.casefold, tables)}, []  # Excel keeps that name for itself.
    for name in names:
        file = re.sub(r"[^\w-]+", "_", name)[:50].strip("_-") or "table"
        while file.casefold() in taken:
            file += "_"
        taken.add(file.casefold())
        files.append(file)
    return files


def named(results: Results, entities: Sequence[StoredEntity], table: str) -> pl.LazyFrame:
    """Return a table. A fact table has the labels of its entities, events and containers in front."""
    rows = _timed_instances(results, entities) if table == INSTANCE_TABLE else _scan(results, table)
    if table == VERDICT_TABLE:
        rows = with_times(instances(results, table).to_native(), results)
    if not (owners := [one for one in entities if table in one.fact_tables]):
        return rows
    events = [one for one in entities if isinstance(one.view, EventView)]
    key = [name for name in ("container_id", "event_id", "event_instance_id") if name in rows.collect_schema()]
    if table != INSTANCE_TABLE and "event_instance_id" in key and INSTANCE_TABLE in results.tables:
        times = _timed_instances(results, entities).drop("start_ts_exact", "end_ts_exact")
        rows = rows.join(times, on=key, how="left", maintain_order="left")
    rows = _with_labels(rows, _scan(results, MEASUREMENTS).drop("config_hash"), "container_id", "container_")
    if events:
        names = pl.LazyFrame(
            [(one.id, one.name) for one in events], {"event_id": pl.Int32, "event_name": pl.String}, orient="row"
        )
        rows = _with_labels(rows, names, "event_id")
    if owners[0] in events:
        return rows
    dimensions = sorted({one.dimension_table for one in owners}, reverse=True)  # One axis before two.
    labels = [_scan(results, name).select(owners[0].id_column, _LABELS) for name in dimensions]
    rows = _with_labels(rows, pl.concat(labels, how="diagonal_relaxed"), owners[0].id_column)
    return with_signal_units(rows, owners)


def _scan(results: Results, table: str) -> pl.LazyFrame:
    rows: pl.LazyFrame = results.scan(table).to_native()
    return rows.drop(CREATED_AT, strict=False)


def _with_labels(rows: pl.LazyFrame, labels: pl.LazyFrame, key: str, prefix: str = "entity_") -> pl.LazyFrame:
    own, given = rows.collect_schema().names(), labels.collect_schema().names()
    if key not in own or key not in given:
        return rows
    names = {name: prefix + name if name in own else name for name in given if name != key}
    joined = rows.join(labels.rename(names), on=key, how="left", maintain_order="left")
    return joined.select(pl.selectors.by_name(*names.values(), *own))


def _timed_instances(results: Results, entities: Sequence[StoredEntity]) -> pl.LazyFrame:
    whole = [one.id for one in entities if isinstance(one.view, EventView) and one.view.tiles == "container"]
    return with_times(instances(results).to_native(), results, whole)
