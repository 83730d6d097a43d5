from impulse import SolverBuildContext

__all__ = ["SolverBuildContext"]
