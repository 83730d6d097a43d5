from impulse import TimeWindowEvent

__all__ = ["TimeWindowEvent"]
