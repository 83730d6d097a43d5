"""The stored readings of parts, channel by channel."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import polars as pl

from impulse.engines.delta.data_files import FileReader
from impulse.engines.delta.listing import DataFile, FileListing
from impulse.ingestion.normalize.recording import PartReadings
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.store.stored_files import StoredFile
from impulse.ingestion.tables import FILES, PARTS

T = TypeVar("T")

_READINGS_AT_ONCE = 4_000_000


class ChannelKind(NamedTuple):
    """What must be equal for pieces to be one channel."""

    name: str
    group: str | None
    unit: str | None
    value_type: str
    value_texts: str | None


@dataclass(frozen=True, eq=False)
class ChannelPiece:
    """One channel of one part."""

    part: StoredFile
    channel_id: int
    kind: ChannelKind
    count: int
    is_sparse: bool


class Pieces:
    def __init__(self, silver: SilverWriter) -> None:
        self._silver = silver
        self._channels = dict(silver.rows(FILES).drop_nulls("part").select("container_id", "part_channels").iter_rows())

    def of(self, part: StoredFile, renamed: Mapping[str, str]) -> list[ChannelPiece]:
        """Return a part's channels, with some groups under other names."""
        return [
            ChannelPiece(part, at, ChannelKind(name, renamed.get(group, group), *alike), count, is_sparse)
            for at, (name, group, *alike, count, is_sparse) in enumerate(json.loads(self._channels[part.id]), 1)
        ]

    def read(self, pieces: Collection[ChannelPiece]) -> dict[ChannelPiece, PartReadings]:
        reader, files = self._files
        wanted = {(piece.part.id, piece.channel_id): piece for piece in pieces}
        keys = pl.DataFrame(list(wanted), {"container_id": pl.Int64, "channel_id": pl.Int32}, orient="row")
        rows = reader.read(
            list(dict.fromkeys(file for part, _ in wanted for file in files[part])),
            lambda rows: rows.filter(pl.col("channel_id").is_in(keys["channel_id"].unique().to_list())).join(
                keys.lazy(), keys.columns, how="semi", maintain_order="left"
            ),
        )
        found = {}
        for key, own in rows.partition_by(keys.columns, as_dict=True).items():
            values = own["value_string" if wanted[key].kind.value_type == "string" else "value_double"]
            found[wanted[key]] = PartReadings(own["timestamp"].to_numpy(), values)
        return found

    def read_in_turn(
        self, channels: Iterable[tuple[T, Sequence[ChannelPiece]]]
    ) -> Iterator[tuple[T, list[PartReadings]]]:
        """Yield each channel's readings. Small ones are read together, since every read opens all their files."""
        for batch in _batches(channels):
            found = self.read([piece for _, pieces in batch for piece in pieces])
            for channel, pieces in batch:
                yield channel, [found.pop(piece) for piece in pieces]

    @cached_property
    def _files(self) -> tuple[FileReader, dict[int, list[DataFile]]]:
        table = self._silver.table(PARTS)
        listing, files = FileListing(table), defaultdict(list)
        lows, highs = (listing.values(bound, "container_id") for bound in ("min", "max"))
        for file, low, high in zip(listing.files, lows, highs, strict=True):
            for part in self._channels if low is None else range(low, high + 1):
                files[part].append(file)
        return FileReader.of(table, f"{self._silver.schema}.{PARTS}"), files


def _batches(channels: Iterable[tuple[T, Sequence[ChannelPiece]]]) -> Iterator[list[tuple[T, Sequence[ChannelPiece]]]]:
    batch: list[tuple[T, Sequence[ChannelPiece]]] = []
    total = 0
    for channel, pieces in channels:
        count = sum(piece.count for piece in pieces)
        if batch and total + count > _READINGS_AT_ONCE:
            yield batch
            batch, total = [], 0
        batch.append((channel, pieces))
        total += count
    yield batch
