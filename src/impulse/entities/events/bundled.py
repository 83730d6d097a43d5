"""Events in bundles of containers."""

from collections.abc import Iterator

import numpy as np

from impulse.entities.events.event import INSTANCE_TABLE, bound_columns
from impulse.entities.ids import grouped_span_ids
from impulse.kernels._jit import Indices
from impulse.query.evaluation.bundle import Bundle
from impulse.query.evaluation.bundled import Bundled, OwnedRows


class BundledSpans(Bundled):
    """An instance for each span of one list."""

    def __init__(self, name: str, spans: int) -> None:
        self.name, self.spans = name, spans

    def instance_ids(self, bundle: Bundle) -> Indices:
        if (key := (BundledSpans, self.name)) not in bundle.memo:
            bundle.memo[key] = ids_of(bundle, bundle.spans[self.spans], f"::{self.name}")
        return bundle.memo[key]  # type: ignore[no-any-return]

    def rows(self, bundle: Bundle) -> Iterator[OwnedRows]:
        owners, starts, ends = bundle.spans[self.spans].T
        columns = {"event_instance_id": self.instance_ids(bundle), **bound_columns(starts, ends)}
        yield OwnedRows(INSTANCE_TABLE, owners, columns)


def ids_of(bundle: Bundle, spans: Indices, suffix: str) -> Indices:
    """Return `span_ids`, with a prefix of each span's container and the suffix."""
    owners, starts, ends = spans.T
    offsets = np.searchsorted(owners, np.arange(len(bundle.ids) + 1))
    return grouped_span_ids([f"{one}{suffix}" for one in bundle.ids], offsets, starts, ends)
