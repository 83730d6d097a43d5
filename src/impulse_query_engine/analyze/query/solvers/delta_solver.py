from impulse import DeltaSolver

__all__ = ["DeltaSolver"]
