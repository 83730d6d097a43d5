"""Which sums of a container an exposure may scale: those whose channels were known while it added up."""

import math
from collections.abc import Sequence
from typing import Any

from impulse.entities.aggregations.verdicts.coverage import known_time
from impulse.entities.aggregations.verdicts.periods import Periods
from impulse.entities.entity import Entity, RunContext
from impulse.entities.measured import MEASURED_TABLES
from impulse.expr.numbers import channels_in
from impulse.query.evaluation.rows import Container


class Measuring:
    """Makes an entity's rows in its `table` of measured containers. It needs the values of `signals` for that."""

    def __init__(self, entity: Entity, context: RunContext) -> None:
        self._entity, self.table = entity, MEASURED_TABLES[entity.id_column]
        self._needed = [(signal.digest, share) for signal, share in context.exposure_signals]
        behind = [channels_in(one) if self._needed else [] for one in entity.expressions()]
        self._behind = [[channel.digest for channel in channels] for channels in behind]
        every = [
            *(channel for channels in behind for channel in channels),
            *(one for one, _ in context.exposure_signals),
        ]
        self.signals = list({signal.digest: signal for signal in every}.values())

    @classmethod
    def of(cls, entity: Entity, context: RunContext) -> "Measuring | None":
        """Return None if nothing scales the entity."""
        is_scaled = context.has_exposure and MEASURED_TABLES.get(entity.id_column) in entity.stored_tables(context)
        return cls(entity, context) if is_scaled else None

    def measured(self, container: Container, values: Sequence[Any], signals: Sequence[Any]) -> list[str | None]:
        """Return the entity's `measured_channels`, with a value that has too short a channel taken for unknown."""
        digests = (signal.digest for signal in self.signals)
        known = dict(zip(digests, known_time(container, self.signals, signals), strict=True))
        short = {
            digest
            for digest, own in known.items()
            if not all(_covers(own, known[exposure], share) for exposure, share in self._needed)
        }
        pairs = zip(values, self._behind, strict=True)
        return self._entity.measured_channels([value if short.isdisjoint(own) else math.nan for value, own in pairs])


def _covers(channel: Periods, exposure: Periods, share: float) -> bool:
    return bool(channel.overlap(*exposure).time.sum() >= share * (exposure.ends - exposure.starts).sum())
