"""What a series remembers of the channels that it was computed from."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from impulse.series.clocks import Clock
    from impulse.series.intervals import Intervals


class Origin(NamedTuple):
    lacking: bool = False  # One of them is missing or has no valid reading, so a total is unknown rather than 0.
    clocks: Mapping[Clock, None] = {}  # In order.
    joined_ends: frozenset[Any] = frozenset()  # Times of last readings that storage joined to the sample before.
    known: Intervals | None = None  # Of points: the time in which one would have been noticed. None is all time.
    end: Any = None  # Of a condition and of points: where the first of the channels ends, be it in NaN.
    falls_silent: bool = False  # One of them stops well before the recording does, so its end is not the recording's.

    def handed_on(self, **own: Any) -> Origin:
        """Return the origin of a series that is computed from this one's, and has times of its own."""
        return Origin(self.lacking, falls_silent=self.falls_silent, **own)

    def plus(self, other: Origin, joined_ends: frozenset[Any] = frozenset()) -> Origin:
        """Return the origin of what is computed from both."""
        known = self.known if other.known is None else other.known
        if self.known is not None and other.known is not None:
            known = self.known._both(other.known)
        end = other.end if self.end is None else self.end if other.end is None else min(self.end, other.end)
        lacking, falls_silent = self.lacking or other.lacking, self.falls_silent or other.falls_silent
        return Origin(lacking, {**self.clocks, **other.clocks}, joined_ends, known, end, falls_silent)

    def of_instants(self, known: Intervals | None = None) -> Origin:
        """Return the origin of points that are found in such a series, or of intervals around them."""
        return self.handed_on(clocks=self.clocks, known=known, end=self.end)

    def ending(self, by: int | float) -> Origin:
        """Return it with the end moved."""
        return self if self.end is None else self._replace(end=self.end + by)

    def shifted(self, by: int | float) -> Origin:
        return self.ending(by)._replace(
            clocks={clock.shifted(by): None for clock in self.clocks},
            joined_ends=frozenset(time + by for time in self.joined_ends),
            known=None if self.known is None else self.known._shifted(by),
        )


BUILT = Origin()
