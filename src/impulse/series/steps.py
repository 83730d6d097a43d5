"""Rise time, overshoot and settling time of a signal that follows steps of a setpoint."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from impulse.errors import DefinitionError, OperandError
from impulse.kernels._jit import Floats, Times
from impulse.kernels.steps import step_figures
from impulse.series.arrays import common_axis, distinct
from impulse.series.base import Spans
from impulse.series.intervals import Intervals, PointsInTime
from impulse.series.operators import is_number, type_name
from impulse.series.origin import Origin
from impulse.series.point_series import PointsInTimeSeries
from impulse.series.valued import Valued

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

RISE, BAND = (0.1, 0.9), 0.02


class StepFigures(NamedTuple):
    """A number of each kind per step."""

    rise_time: Floats
    overshoot: Floats
    settling_time: Floats
    initial: Floats
    setpoint: Floats


def checked_rise(rise: Any) -> tuple[float, float]:
    is_pair = isinstance(rise, list | tuple) and len(rise) == 2 and all(map(is_number, rise))
    if not is_pair or not 0 <= rise[0] < rise[1] <= 1:
        raise DefinitionError(f"rise is two ascending shares of the step from 0 to 1, as in (0.1, 0.9), not {rise!r}.")
    return float(rise[0]), float(rise[1])


def checked_band(band: Any) -> float:
    if not is_number(band) or not 0 < band < 1:
        raise DefinitionError(f"band is a share of the step between 0 and 1, as 0.02 is for 2 %, not {band!r}.")
    return float(band)


def measure_steps(
    signal: "SampleSeries",
    setpoint: "SampleSeries | float",
    starts: Times,
    ends: Times | None,
    rise: Sequence[float] = RISE,
    band: float = BAND,
    unit: float = 1.0,
    sources: Sequence[Any] = (),
) -> StepFigures:
    """Give times in `unit` ticks. Without `ends`, each step lasts to the next one or to the recording's end.

    `sources` are the series that the steps come from. A dropout of theirs is neither a step's start nor its end.
    """
    shares = (*checked_rise(rise), checked_band(band))
    if not len(starts):
        return StepFigures(*np.empty((5, 0)))
    held = (
        _readings(setpoint) if isinstance(setpoint, Valued) else (starts[:0], starts[:0], np.array([float(setpoint)]))
    )
    tstarts, tends, values = _readings(signal)
    tstarts, tends, set_starts, set_ends, starts, stops = common_axis(
        tstarts, tends, *held[:2], starts, starts[1:] if ends is None else ends
    )
    if ends is None:
        stops = np.append(stops, max([starts[-1], *tends[-1:], *set_ends[-1:]]))
    if not isinstance(setpoint, Valued):
        set_starts, set_ends = starts[:1], stops.max(keepdims=True)
    figures = step_figures(tstarts, tends, values, set_starts, set_ends, held[2], starts, stops, *shares)
    for source in sources:
        if isinstance(source, Intervals):
            _blank_at_dropouts(figures, starts, stops, source._known())
    figures[0:3:2] /= unit
    return StepFigures(*figures)


def figure_per_step(
    figure: str, signal: "SampleSeries", setpoint: Any, steps: Any, per: str | None = None, **shares: Any
) -> PointsInTimeSeries:
    """Return one of the `StepFigures` at the start of each step."""
    is_signal = isinstance(setpoint, Valued) and isinstance(setpoint, Spans)
    if not (is_signal or is_number(setpoint)):
        raise OperandError(f"The setpoint of {figure} is a signal or a number, not {type_name(setpoint)}.")
    if not isinstance(steps, Intervals | PointsInTime):
        raise OperandError(
            f"The steps of {figure} are intervals or points, such as setpoint.changes(), not {type_name(steps)}."
        )
    tick = signal.tick.shared_with(steps.tick).shared_with(setpoint.tick if is_signal else signal.tick)
    if isinstance(steps, Intervals):
        lasting = steps.tends > steps.tstarts
        starts, ends = steps.tstarts[lasting], steps.tends[lasting]
    else:
        starts, ends = distinct(steps.tstarts), None
    unit = 1.0 if per is None else tick.per(per)
    figures = measure_steps(signal, setpoint, starts, ends, unit=unit, sources=[steps], **shares)
    lacking = any(one._origin.lacking for one in (signal, steps, *[setpoint] * is_signal))
    origin = Origin(lacking, known=steps._known())
    return PointsInTimeSeries.trusted(starts, getattr(figures, figure), tick)._from(origin)


def _blank_at_dropouts(figures: Floats, starts: Times, ends: Times, known: Intervals | None) -> None:
    if known is not None and (gaps := known.tstarts[1:] > known.tends[:-1]).any():
        cut_short = np.isin(ends, known.tends[:-1][gaps])
        figures[0, cut_short & np.isinf(figures[0])] = figures[1:3, cut_short] = np.nan
        figures[:3, np.isin(starts, known.tstarts[1:][gaps])] = np.nan


def _readings(signal: Any) -> tuple[Times, Times, Floats]:
    found = signal._readings()
    return found.starts, found.ends, found.values
