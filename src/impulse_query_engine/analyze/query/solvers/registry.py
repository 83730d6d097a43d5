from impulse import is_registered, register_solver, registered_names, resolve_solver

__all__ = ["is_registered", "register_solver", "registered_names", "resolve_solver"]
