from impulse import register_solver, resolve_solver

__all__ = ["register_solver", "resolve_solver"]
