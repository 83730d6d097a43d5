from impulse import KeyValueStoreSolver

__all__ = ["KeyValueStoreSolver"]
