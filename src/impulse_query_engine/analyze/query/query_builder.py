from impulse import QueryBuilder

__all__ = ["QueryBuilder"]
