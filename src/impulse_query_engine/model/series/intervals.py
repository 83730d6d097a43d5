from impulse import Intervals

__all__ = ["Intervals"]
