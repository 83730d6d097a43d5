from impulse import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries

__all__ = ["Intervals", "PointsInTime", "PointsInTimeSeries", "SampleSeries"]
