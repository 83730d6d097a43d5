from impulse import PointsInTime

__all__ = ["PointsInTime"]
