from impulse import DefaultSolver

__all__ = ["DefaultSolver"]
