from impulse import CalculatedSelection as CalculatedChannel

__all__ = ["CalculatedChannel"]
