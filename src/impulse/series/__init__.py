"""The four value types. They compute at once."""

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
