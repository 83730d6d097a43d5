from impulse import StatsAggregator

__all__ = ["StatsAggregator"]
