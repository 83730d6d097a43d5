"""A histogram, a count or a damage as a table that is scaled to an exposure's target."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.views import ExposureView, Sums
from impulse.errors import DefinitionError, listing, suggest
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.groups import groups_by
from impulse.gold.outdated import without_outdated
from impulse.gold.results import Results
from impulse.gold.scaling import Scaling, sums_of

_BIN_LABELS = ("lower_bound", "upper_bound", "bin_name")


class ScaledTables:
    """Those of one exposure, with rows for each group of containers that agree in the dimensions `by`."""

    def __init__(self, results: Results, exposure: str | None, by: str | Sequence[str] = ()) -> None:
        self.results = results = without_outdated(results, "A scaled table")
        entities = [one for one in stored_entities(results) if one.fact_table in results.tables]
        chosen = _exposure(results, entities, exposure)
        assert isinstance(chosen.view, ExposureView)
        self._view, self._groups = chosen.view, groups_by(results, by)
        self._scaling = Scaling(results, [chosen], self._groups.members)
        self.entities = list(filter(self._scaling.can_scale, entities))

    def find(self, name: str) -> list[StoredEntity]:
        """Return the entities of that name, an event before an aggregation."""
        if not (found := [one for one in self.entities if one.name == name]):
            hint = suggest(str(name), [one.name for one in self.entities])
            raise DefinitionError(
                f"{self.results.name} has nothing named {name!r} that adds up, as histograms, counts and damage do. "
                f"{hint}".rstrip()
            )
        return found

    def table(self, entity: StoredEntity) -> pl.DataFrame:
        declared = sums_of(entity)
        if declared.figures:
            keys, sums = self._scaling.figure_sums(entity)
            rows, shown = self._joined(entity, keys, sums, ["column"]), ["channel_name"] * bool(declared.value)
            return self._scaled(rows, [*shown, pl.col("label").alias("figure")])
        labels = self._labels(entity, declared)
        parts = [self._cells(entity, self._facts(entity, entity.fact_table), labels, str(declared.value))]
        if declared.outside in self.results.tables:
            parts += self._outside(entity, str(declared.outside), labels)
        rows = pl.concat(parts, how="diagonal").sort("slot", maintain_order=True)
        return self._scaled(rows, [pl.col(f"key {name}").alias(name) for name in labels])

    def _facts(self, entity: StoredEntity, table: str) -> nw.LazyFrame[Any]:
        return self.results.scan(table).filter(nw.col("visual_id") == entity.id)

    def _labels(self, entity: StoredEntity, declared: Sums) -> list[str]:
        """Return the columns that tell its cells apart, and those that go with the number of a bin."""
        stored = self.results.scan(entity.fact_table).collect_schema().names()
        prefixes = [name.removesuffix("bin_id") for name in declared.by if name.endswith("bin_id")]
        return [*declared.by, *(one + name for one in prefixes for name in _BIN_LABELS if one + name in stored)]

    def _cells(self, entity: StoredEntity, facts: nw.LazyFrame[Any], labels: Sequence[str], value: str) -> pl.DataFrame:
        names = {f"key {name}": name for name in labels}  # A user's column may be named as one of ours is.
        cells = facts.select("container_id", value=nw.col(value).cast(nw.Float64), **names)
        keys = self.results.collect(cells.select(*names).unique()).sort(*names)
        sums = self._scaling.sums(entity, cells.with_columns(channel_name=nw.lit("")), list(names))
        keys = keys.with_columns(channel_name=pl.lit(""), unit=pl.lit(sums_of(entity).unit, pl.String), power=1.0)
        return self._joined(entity, keys, sums, list(names))

    def _outside(self, entity: StoredEntity, table: str, labels: Sequence[str]) -> list[pl.DataFrame]:
        """Return rows for what no bin holds, with its place where the name of a bin is."""
        names = [name for name in labels if name.endswith("bin_name")]
        facts = self._facts(entity, table)
        return [
            self._cells(entity, facts.with_columns(nw.lit(one).alias(name) for name in names), names, one)
            for one in (["below", "above"] if len(names) == 1 else ["outside"])
            if names
        ]

    def _joined(self, entity: StoredEntity, keys: pl.DataFrame, sums: pl.DataFrame, on: Sequence[str]) -> pl.DataFrame:
        """Return a row per group and key. A group that has measured nothing there has a true zero."""
        rows = self._groups.sizes.join(keys, how="cross", maintain_order="left_right")
        rows = rows.join(sums.drop("exposure"), on=["slot", *on], how="left", nulls_equal=True, maintain_order="left")
        bases = self._scaling.bases(entity).drop("exposure")
        return rows.join(bases, on=["slot", "channel_name"], how="left", maintain_order="left")

    def _scaled(self, rows: pl.DataFrame, shown: Sequence[str | pl.Expr]) -> pl.DataFrame:
        amount, containers, root = pl.col("amount"), pl.col("containers").fill_null(0), 1 / pl.col("power")
        total = pl.when(containers > 0).then(pl.col("value").fill_null(0.0))
        figures = rows.select(
            "slot",
            measured=total.pow(root),
            scaled=pl.when(amount > 0).then((total * self._view.target / amount).pow(root)),
            values_unit="unit",
            exposure=amount,
            target=pl.lit(self._view.target, pl.Float64),
            exposure_unit=pl.lit(self._view.unit, pl.String),
            containers=containers,
            left_out=pl.col("size") - containers,
        )
        keys = rows.select(shown).rename(lambda name: f"{name}_" if name in figures else name)
        return self._groups.named(keys.hstack(figures))


def _exposure(results: Results, entities: Sequence[StoredEntity], name: str | None) -> StoredEntity:
    known = {one.name: one for one in entities if isinstance(one.view, ExposureView)}
    if not known:
        raise DefinitionError(
            f'{results.name} has no Exposure. Add one to a page, such as Exposure("Distance", speed.total(per="h"), '
            '"km", 300_000), and run the report again.'
        )
    if name is None and len(known) > 1:
        raise DefinitionError(f"{results.name} has the exposures {listing(known)}. Name one of them.")
    if name is not None and name not in known:
        raise DefinitionError(f"{results.name} has no Exposure {name!r}. {suggest(str(name), known)}")
    return known[name or next(iter(known))]
