from impulse import QuerySolver

__all__ = ["QuerySolver"]
