"""What a series remembers of the channels that it was computed from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from impulse.series.clocks import Clock
    from impulse.series.intervals import Intervals


class Origin(NamedTuple):
    lacking: bool = False  # One of them is missing or has no valid reading, so a total is unknown rather than 0.
    clocks: Mapping[Clock, None] = {}  # Of a signal, in order.
    joined_ends: frozenset[Any] = frozenset()  # Times of last readings that storage joined to the sample before.
    known: Intervals | None = None  # Of points: the time in which one would have been noticed. None is all time.

    def plus(self, other: Origin, joined_ends: frozenset[Any] = frozenset()) -> Origin:
        """Return the origin of what is computed from both."""
        known = self.known if other.known is None else other.known
        if self.known is not None and other.known is not None:
            known = self.known._both(other.known)
        return Origin(self.lacking or other.lacking, {**self.clocks, **other.clocks}, joined_ends, known)


BUILT = Origin()
