from impulse import CalculatedChannel

__all__ = ["CalculatedChannel"]
