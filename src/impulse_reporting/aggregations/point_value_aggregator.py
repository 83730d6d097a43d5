from impulse import PointValueAggregator

__all__ = ["PointValueAggregator"]
