from impulse import PointsInTimeEvent

__all__ = ["PointsInTimeEvent"]
