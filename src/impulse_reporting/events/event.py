from impulse import Event

__all__ = ["Event"]
