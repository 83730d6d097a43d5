from impulse import BasicEvent

__all__ = ["BasicEvent"]
