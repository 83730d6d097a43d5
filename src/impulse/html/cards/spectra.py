"""Cards for spectra: per slot, the density and its segments in each band of lines."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from impulse.gold.contents import StoredEntity
from impulse.html.cards.base import Cards, axis_title
from impulse.html.cards.events import Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed
from impulse.kernels._jit import Indices

MAX_NUMBERS = 500_000  # Over all slots and spectra of a page.
MAX_BANDS = 20_000  # Of one curve.
MIN_BANDS = 100  # To save room, lines are joined until so many bands are left. Then containers are pooled.


class SpectrumCards(Cards):
    kind = "spectrum"

    def _facts(self, entity: StoredEntity) -> nw.LazyFrame[Any]:
        rows = self.results.scan(entity.fact_table).filter(nw.col("visual_id") == entity.id)
        line = (nw.col("frequency") / self.views[entity.id].resolution).round().cast(nw.Int32)
        return rows.select(ID, "segments", line=line, power=nw.col("density") * nw.col("segments"))

    @cached_property
    def _extents(self) -> dict[int, pl.DataFrame]:
        """The `lines` and the `segments` of each container that has any, by spectrum."""
        sizes = (nw.col("line").max() + 1).alias("lines"), nw.col("segments").max()
        return {one.id: self.results.collect(self._facts(one).group_by(ID).agg(*sizes)) for one in self.entities}

    def capacity(self, containers: int) -> int:
        least = sum(int(one["lines"].clip(0, MIN_BANDS).sum()) for one in self._extents.values())
        return containers if least <= MAX_NUMBERS else max(1, MAX_NUMBERS // (MIN_BANDS * len(self.entities)))

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        slots = containers.rows.select(ID, "slot")
        extents = {key: one.join(slots, on=ID) for key, one in self._extents.items()}
        longest = [one.group_by("slot").agg(pl.max("lines"))["lines"] for one in extents.values()]
        most = _most_bands(pl.concat(longest).to_numpy(), MAX_NUMBERS)
        for one in self.entities:
            view, own = self.views[one.id], extents[one.id]
            totals = own.group_by("slot").agg(pl.sum("segments"), lowest=pl.min("lines"), count=pl.len()).sort("slot")
            card = {
                "signal": axis_title(one, view.y),
                "unit": view.density_unit(one.signal(view.y.signal)["unit"]),
                "resolution": view.resolution,
                "totals": {column.name: packed(column) for column in totals},
            }
            if len(own):
                rows = containers.slotted(self._facts(one))
                card["bySlot"] = self._curves(rows, own["lines"], most)
                if (finest := min(MAX_BANDS, MAX_NUMBERS // len(extents))) > most and own["lines"].gt(most).any():
                    card["ofAll"] = self._curves(rows.with_columns(slot=nw.lit(0)), own["lines"], finest)
            yield card

    def _curves(self, rows: nw.LazyFrame[Any], lines: pl.Series, most: int) -> dict[str, Any]:
        edges = _edges(lines, most)
        bands = np.arange(len(edges) - 1, dtype=np.int32).repeat(np.diff(edges))
        table = pl.DataFrame({"line": np.arange(len(bands), dtype=np.int32), "band": bands})
        sums = (
            self.results.joined(rows, table, ["line"]).group_by("slot", "band").agg(nw.col("power", "segments").sum())
        )
        found = self.results.collect(sums).sort("slot", "band")
        sizes = found.group_by("slot", maintain_order=True).len()
        return {
            "edges": packed(edges, "i4"),
            "slot": packed(sizes["slot"], "i4"),
            "sizes": packed(sizes["len"], "i4"),
            "roots": packed((found["power"] / found["segments"]).sqrt(), "f4"),  # A square may not fit.
            "segments": packed(found["segments"] / np.diff(edges)[found["band"]]),
        }


def _most_bands(lines: Indices, room: int) -> int:
    """Return the most bands per curve with which curves of so many lines fit."""
    lines = np.sort(lines)
    left = (room - (lines.cumsum() - lines)) // np.arange(len(lines), 0, -1)
    return int(np.clip(left[left < lines][:1].min(initial=MAX_BANDS), MIN_BANDS, MAX_BANDS))


def _edges(lines: pl.Series, most: int) -> Indices:
    """Return the first line of each band, and the number of lines. On a logarithmic axis, the bands are equally wide.

    A band ends where the lines of a container do, so that each container has it whole or not at all.
    """
    count = int(lines.to_numpy().max())
    if count <= most:
        return np.arange(count + 1)
    ends = lines.value_counts().sort("count", "lines", descending=True)["lines"].head(most // 4).to_numpy()
    room = most - len(ends)
    # So many single lines, and from there on steps of that share.
    singles = np.arange(1, room)
    single = max(int(np.searchsorted(singles * (1 + np.log(count / singles)), room, side="right")), 1)
    wider = np.geomspace(single, count, room - single + 1).round().astype(np.int64)
    return np.unique(np.concatenate([np.arange(single), wider, ends]))
