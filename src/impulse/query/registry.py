"""Custom DBs and solvers by name. A config only ever names one; it never imports anything."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from impulse.errors import OperandError, listing
from impulse.query.config import SolverConfig
from impulse.query.db import MeasurementDB, MeasurementDBConfig
from impulse.query.solver import DefaultSolver, QuerySolver

C = TypeVar("C", bound=type)


@dataclass(frozen=True)
class Registration:
    impl_cls: type[Any]
    config_cls: type[Any]


class _Registry:
    def __init__(self, what: str, base: type, config_base: type) -> None:
        self._what, self._base, self._config_base = what, base, config_base
        self._entries: dict[str, Registration] = {}

    def decorator(self, names: Iterable[str], config_cls: type) -> Callable[[C], C]:
        _require_subclass(config_cls, self._config_base)

        def register(cls: C) -> C:
            _require_subclass(cls, self._base)
            self._entries.update(dict.fromkeys(names, Registration(cls, config_cls)))
            return cls

        return register

    def resolve(self, name: str) -> Registration:
        if name not in self._entries:
            raise KeyError(
                f"No {self._what} is registered as {name!r}. Registered: {listing(sorted(self._entries), 100)}. "
                "Import the module that registers it before the config is loaded."
            )
        return self._entries[name]


def _require_subclass(cls: object, base: type) -> None:
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise OperandError(f"{cls!r} must be a subclass of {base.__name__}.")


_DBS = _Registry("measurement_db", MeasurementDB, MeasurementDBConfig)
_SOLVERS = _Registry("solver", QuerySolver, SolverConfig)
OLD_SOLVER_NAMES = ("DeltaSolver", "KeyValueStoreSolver")


def register_measurement_db(name: str, config_cls: type[MeasurementDBConfig]) -> Callable[[C], C]:
    """Return a class decorator that makes a DB available as `query_engine.measurement_db`."""
    return _DBS.decorator([name], config_cls)


def resolve_measurement_db(name: str) -> Registration:
    return _DBS.resolve(name)


def register_solver(
    name: str, config_cls: type[SolverConfig] = SolverConfig, *, aliases: Iterable[str] = ()
) -> Callable[[C], C]:
    """Return a class decorator that makes a solver available as `query_engine.solver`."""
    return _SOLVERS.decorator([name, *aliases], config_cls)


def resolve_solver(name: str) -> Registration:
    return _SOLVERS.resolve(name)


register_measurement_db("MeasurementDB", MeasurementDBConfig)(MeasurementDB)
register_solver("DefaultSolver", aliases=OLD_SOLVER_NAMES)(DefaultSolver)
