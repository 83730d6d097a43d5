from impulse import DefaultSolver, SolverConfig, register_solver

__all__ = ["DefaultSolver", "SolverConfig", "register_solver"]
