"""Statistics over a window that moves with the readings, and the despiking that rests on them."""

import math
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np

from impulse.errors import DefinitionError, OperandError, listing
from impulse.kernels import moving as kernels
from impulse.kernels._jit import Floats, Mask, Times
from impulse.series.arrays import is_float
from impulse.series.operators import is_number, type_name
from impulse.series.readings import noise
from impulse.series.ticks import Duration

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

Alignment: TypeAlias = Literal["center", "trailing"]


class Moving:
    """The windows around each reading of a signal."""

    def __init__(self, signal: "SampleSeries", w: Duration, align: Alignment = "center") -> None:
        length = signal._ticks(w)
        if not 0 < length < math.inf:
            raise DefinitionError(f"The window must be a finite duration above 0, not {w!r}.")
        if not isinstance(align, str) or align not in get_args(Alignment):
            raise DefinitionError(f"align must be one of {listing(get_args(Alignment))}, not {align!r}.")
        self._signal, self._found = signal, signal._readings()
        after = length / 2 if align == "center" else 0.0
        slack = min(noise(signal.tstarts) + length * 1e-9, length / 16) if is_float(signal.tstarts) else 0.0
        self._window = length - after, after, slack

    def mean(self) -> "SampleSeries":
        return self._result(kernels.means(*self._lasting(), self._found.starts, self._window))

    @np.errstate(over="ignore")
    def rms(self) -> "SampleSeries":
        starts, ends, values = self._lasting()
        squares = kernels.means(starts, ends, values * values, self._found.starts, self._window)
        return self._result(np.sqrt(squares, out=squares))

    def extreme(self, sign: Literal[1, -1]) -> "SampleSeries":
        """Return the greatest values for 1, and the least for -1."""
        starts, ends, values = self._known(self._signal.values == self._signal.values)
        found = kernels.greatest(starts, ends, sign * values, self._found.starts, self._window)
        if not self._window[1]:  # A trailing window ends where its reading starts.
            np.fmax(found, sign * self._found.values, out=found, where=found == found)
        return self._result(np.multiply(found, sign, out=found))

    def median(self) -> "SampleSeries":
        return self._result(self._medians())

    def despiked(self, threshold: float) -> "SampleSeries":
        if threshold is None and not len(self._signal):  # See `Series._ticks`.
            threshold = 0
        if not is_number(threshold):
            raise OperandError(f"despike takes a number as threshold, not {type_name(threshold)}.")
        if threshold < 0:
            raise DefinitionError(f"The threshold is a distance from the median, so it cannot be {threshold}.")
        values, medians = self._found.values, self._medians()
        with np.errstate(all="ignore"):
            spikes = np.abs(values - medians) > float(threshold)
        return self._result(np.where(spikes, medians, values if threshold == threshold else np.nan))

    def _medians(self) -> Floats:
        return kernels.medians(*self._lasting(), self._found.starts, self._window, self._found.values)

    def _lasting(self) -> tuple[Times, Times, Floats]:
        signal = self._signal
        return self._known((signal.values == signal.values) & (signal.tends > signal.tstarts))

    def _known(self, kept: Mask) -> tuple[Times, Times, Floats]:
        """Return samples as they are stored: by time, a constant stretch weighs what its readings do."""
        which = slice(np.count_nonzero(kept)) if kept[:-1].all() else kept
        return self._signal.tstarts[which], self._signal.tends[which], self._signal.values[which]

    def _result(self, values: Floats) -> "SampleSeries":
        return self._signal._per_reading(self._found, values)._unknown_if_all_nan()
