"""The card of an exposure, and what the other cards need to be scaled by one."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.measured import MEASURED_TABLES
from impulse.entities.views import ExposureView
from impulse.gold.contents import StoredEntity
from impulse.gold.scaling import Scaling, sums_of
from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed, split


class ExposureCards(Cards):
    kind = "exposure"

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        groups = containers.scaling.amounts.group_by("exposure", "slot")
        of = split(self.results.collect(groups.agg(nw.col("amount").sum(), containers=nw.len())), "exposure")
        for one in self.entities:
            totals = of(containers.scaling.exposures.index(one)).drop("exposure").sort("slot")
            yield {**_target(one), "formula": one.signal(0)["text"], "totals": _packed(totals)}


def targets(scaling: Scaling) -> list[dict[str, Any]]:
    """Return the positions that the page's switch gains."""
    return [{"name": one.name, **_target(one)} for one in scaling.exposures]


def _target(exposure: StoredEntity) -> dict[str, Any]:
    assert isinstance(exposure.view, ExposureView)
    return {"unit": exposure.view.unit, "target": exposure.view.target}


def slotted_and_counted(containers: Containers, facts: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
    """Add `slot`, and `counted`, whose bits are the exposures that the row counts for.

    A slot may pool containers that count with others that do not, so its sums are kept apart by both.
    """
    scaling, rows = containers.scaling, containers.slotted(facts)
    if not scaling.exposures or MEASURED_TABLES["visual_id"] not in scaling.results.tables:
        return rows.with_columns(counted=nw.lit(0, nw.Int32))
    counted = scaling.counted("visual_id").filter(nw.col("channel_name") == "")
    bits = counted.with_columns(counted=(2.0 ** nw.col("exposure")).round().cast(nw.Int32))
    rows = rows.join(bits.group_by("visual_id", ID).agg(nw.col("counted").sum()), on=["visual_id", ID], how="left")
    return rows.with_columns(nw.col("counted").fill_null(0).cast(nw.Int32))


def scaling_of(scaling: Scaling, entity: StoredEntity) -> dict[str, Any]:
    """Return the `bases` of a card that can be scaled. One that has no bins gets its `figures` and their `sums` too."""
    if not scaling.can_scale(entity):
        return {}
    bases = scaling.bases(entity)
    if not sums_of(entity).figures:
        return {"scaling": {"bases": _packed(bases.drop("channel_name"))}}
    figures, sums = scaling.figure_sums(entity)
    channels = pl.Enum(figures["channel_name"].unique(maintain_order=True))
    channel = pl.col("channel_name").cast(channels, strict=False).to_physical()
    bases = bases.with_columns(channel=channel).drop("channel_name").drop_nulls("channel")
    listed = figures.with_columns(channel=channel).drop("column").to_dicts()
    sums = sums.sort("exposure", "column", "slot")
    return {"scaling": {"bases": _packed(bases), "figures": listed, "sums": _packed(sums)}}


def _packed(rows: pl.DataFrame) -> dict[str, Any]:
    return {column.name: packed(column, "i4" if column.dtype.is_integer() else "f8") for column in rows}
