from impulse import PointsInTimeSeries

__all__ = ["PointsInTimeSeries"]
