from impulse import Aggregation

__all__ = ["Aggregation"]
