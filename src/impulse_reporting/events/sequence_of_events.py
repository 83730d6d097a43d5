from impulse import SequenceOfEvents

__all__ = ["SequenceOfEvents"]
