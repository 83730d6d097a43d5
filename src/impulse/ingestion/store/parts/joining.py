"""The channels of a container, from those of its parts. They do not depend on the order in which the parts came."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import polars as pl

from impulse.errors import listing
from impulse.ingestion.formats.can.channels import group_names
from impulse.ingestion.normalize.clock import Times
from impulse.ingestion.normalize.parts import JoinedAxis
from impulse.ingestion.normalize.recording import PartReadings
from impulse.ingestion.normalize.timeline import is_coarse, repeated
from impulse.ingestion.reader import Channel, LogFile
from impulse.ingestion.store.parts.loggers import side_by_side
from impulse.ingestion.store.parts.pieces import ChannelKind, ChannelPiece, Pieces
from impulse.ingestion.store.stored_files import StoredFile
from impulse.series.value_texts import texts_from_json


@dataclass(eq=False)
class _Joined:
    kind: ChannelKind
    logger: str
    pieces: list[ChannelPiece] = field(default_factory=list)  # Also those without readings.


def joined_channels(parts: Sequence[StoredFile], pieces: Pieces, file: LogFile) -> Iterator[Channel]:
    ordered = sorted(parts, key=lambda part: (part.start, part.stop, part.name, part.content.hash))
    # Whether a CAN message's group names its bus depends on all parts.
    names = group_names({tuple(name) for part in parts for name in part.options["senders"].values()})
    renamed = {part: {old: names[tuple(name)] for old, name in part.options["senders"].items()} for part in parts}
    by_part = {part: pieces.of(part, renamed[part]) for part in ordered}

    @lru_cache(1)
    def table_times(own: tuple[StoredFile, ...], group: str | None) -> Times:
        """The times of all rows, also of those in which a channel has an empty cell."""
        filled = ([one for one in by_part[part] if one.count and one.kind.group == group] for part in own)
        enough = ((None, [one for one in some if not one.is_sparse][:1] or some) for some in filled)
        times = (np.concatenate([one.times for one in found]) for _, found in pieces.read_in_turn(enough) if found)
        return np.unique(np.concatenate(list(map(np.unique, times))))

    wanted = ((one, [piece for piece in one.pieces if piece.count]) for one in _channels(by_part, pieces, file))
    for channel, found in pieces.read_in_turn(wanted):
        kind, (times, values) = channel.kind, _joined(found, file)
        axis = JoinedAxis(times)
        if len(times) and any(piece.is_sparse for piece in channel.pieces):
            table = table_times(tuple(piece.part for piece in channel.pieces), kind.group)
            axis = JoinedAxis(times, rows=np.searchsorted(table, times), end=int(table[-1]))
        is_text = kind.value_type == "string"
        yield Channel(
            kind.name,
            axis,
            values.cast(pl.String).fill_null("").to_numpy() if is_text else values.to_numpy(),
            kind.unit,
            ": ".join(filter(None, [channel.logger, kind.group])),
            invalid=values.is_null().to_numpy() if values.has_nulls() else None,
            texts=texts_from_json(kind.value_texts) if kind.value_texts else None,
        )


def _channels(by_part: dict[StoredFile, list[ChannelPiece]], pieces: Pieces, file: LogFile) -> list[_Joined]:
    filled = {part: {one.kind: one for one in own if one.count} for part, own in by_part.items()}
    clashing, loggers = side_by_side(filled, pieces)
    if clashing:
        file.warn(
            f"Some parts have other readings of {listing(sorted({kind.name for kind in clashing}), 5)} for the same "
            f"time, so they are taken for loggers that ran side by side: {listing(sorted(set(loggers.values())), 5)}. "
            "`group` tells their channels apart."
        )
    kinds: dict[tuple[str, str | None], dict[ChannelKind, None]] = defaultdict(dict)
    for kind in (kind for own in filled.values() for kind in own):
        kinds[kind[:2]][kind] = None
    if unlike := [name for (name, _), own in kinds.items() if len(own) > 1]:
        file.warn(f"The parts differ in the unit, type or value table of {listing(unlike, 5)}, which stay apart.")
    channels: dict[tuple[ChannelKind, str], _Joined] = {}
    for piece in (piece for own in by_part.values() for piece in own):
        # An empty column does not show its type.
        kind = piece.kind if piece.count else next(iter(kinds[piece.kind[:2]]), piece.kind)
        key = kind, loggers[piece.part] if kind in clashing else ""
        channels.setdefault(key, _Joined(*key)).pieces.append(piece)
    return list(channels.values())


def _joined(found: Sequence[PartReadings], file: LogFile) -> tuple[Times, pl.Series]:
    if not found:
        return np.empty(0, np.int64), pl.Series(dtype=pl.Float64)
    times, values = np.concatenate([one.times for one in found]), pl.concat(one.values for one in found)
    lengths = [len(one.times) for one in found]
    seams = np.cumsum(lengths[:-1], dtype=np.intp)
    steps = times[seams] - times[seams - 1]
    # Under a coarse clock, a stamp on both sides of a seam is that of different readings.
    if (steps > 0).all() or ((steps == 0).any() and (steps >= 0).all() and any(is_coarse(one.times) for one in found)):
        return times, values
    order = np.argsort(times, kind="stable")
    parts = np.repeat(np.arange(len(found)), lengths)[order]
    times, values = times[order], values.gather(order)
    kept = ~repeated(times, parts, values.to_numpy(), None, file, "Its files")
    if (np.diff(parts[kept]) < 0).any():
        file.note("Its files overlap; their readings are sorted by time.")
    return times[kept], values.filter(kept)
