"""The four kinds of series. They compute at once, with the operators and methods that expressions have.

## Samples, gaps and NaN

| Series | Holds |
|---|---|
| `SampleSeries` | A signal. Each *sample* holds its value over `[tstart, tend)` |
| `Intervals` | When something is true |
| `PointsInTime` | Instants |
| `PointsInTimeSeries` | Numbers or strings at instants |

Constructors copy and sort their input. It is then in the NumPy arrays `tstarts`, `tends` and `values`, and `get_data()`
gives it as lists. Integer times stay 64-bit integers, so epoch nanoseconds are exact. A container that lacks a channel
yields an empty series.

- Between samples that do not touch is a *gap*. Nothing is known there, and only `fill_gaps` fills it.
- NaN is a value, not a gap. It spreads through arithmetic and satisfies only `!=`. Means, extremes and totals skip it.
- A last sample with no length is a *closing sample*: a final reading, which nothing followed. In intervals it becomes a
  *closing instant*. Any other interval without length is dropped.
"""

from impulse.series.intervals import Intervals, PointsInTime
from impulse.series.point_series import PointsInTimeSeries, SeriesValueType
from impulse.series.samples import SampleSeries
from impulse.series.sets import SeriesSet
from impulse.series.text_series import TextSeries

__all__ = [
    "Intervals",
    "PointsInTime",
    "PointsInTimeSeries",
    "SampleSeries",
    "SeriesSet",
    "SeriesValueType",
    "TextSeries",
]
