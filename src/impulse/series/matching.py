"""Which members of two series belong together. Both are on one axis, and spans on one side do not overlap."""

from typing import NamedTuple

import numpy as np

from impulse.kernels import align
from impulse.kernels._jit import Indices, Times
from impulse.series.base import Series, Spans


class Matches(NamedTuple):
    starts: Times
    ends: Times | None  # None if either side holds points.
    left: Indices
    right: Indices

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.left.tolist(), self.right.tolist(), strict=True))


def match(a: Series, b: Series) -> Matches:
    if isinstance(a, Spans):
        if isinstance(b, Spans):
            return Matches(*align.pieces(a.tstarts, a.tends, np.arange(len(a)), b.tstarts, b.tends, np.arange(len(b))))
        times, _, right, left = match(b, a)
        return Matches(times, None, left, right)
    if isinstance(b, Spans):
        found = align.locate(b.tstarts, b.tends, a.tstarts)
        left = np.flatnonzero(found >= 0)
        right = found[left]
    else:
        left, right = align.equal_points(a.tstarts, b.tstarts)
    return Matches(a.tstarts[left], None, left, right)
