"""Custom DBs and solvers by name. A config only ever names one; it never imports anything."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from impulse.errors import DefinitionError, OperandError, listing, suggest
from impulse.query.config import SolverConfig
from impulse.query.db import MeasurementDB, MeasurementDBConfig
from impulse.query.solver import DefaultSolver, QuerySolver

C = TypeVar("C", bound=type)


@dataclass(frozen=True)
class Registration:
    """A registered DB or solver class, and the class of its config."""

    impl_cls: type[Any]
    config_cls: type[Any]


class _Registry:
    def __init__(self, what: str, base: type, config_base: type) -> None:
        self._what, self._base, self._config_base = what, base, config_base
        self._entries: dict[str, Registration] = {}

    def decorator(self, names: Sequence[str], config_cls: type, overwrite: bool = True) -> Callable[[C], C]:
        _require_subclass(config_cls, self._config_base)

        def register(cls: C) -> C:
            _require_subclass(cls, self._base)
            for name in () if overwrite else self._entries.keys() & names:
                # A notebook's cell that runs again makes a new class of the same name.
                if (other := _full_name(self._entries[name].impl_cls)) != _full_name(cls):
                    raise DefinitionError(f"{name!r} is the {self._what} {other}. Pass overwrite=True to replace it.")
            self._entries.update(dict.fromkeys(names, Registration(cls, config_cls)))
            return cls

        return register

    def names(self) -> list[str]:
        return sorted(self._entries)

    def resolve(self, name: str) -> Registration:
        if name not in self._entries:
            raise KeyError(
                f"No {self._what} is registered as {name!r}. Registered: {listing(self.names(), 100)}. "
                "Import the module that registers it before the config is loaded."
            )
        return self._entries[name]


def _full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _require_subclass(cls: object, base: type) -> None:
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise OperandError(f"{cls!r} must be a subclass of {base.__name__}.")


_DBS = _Registry("measurement_db", MeasurementDB, MeasurementDBConfig)
_SOLVERS = _Registry("solver", QuerySolver, SolverConfig)
OLD_SOLVER_NAMES = ("DeltaSolver", "KeyValueStoreSolver")


def register_measurement_db(name: str, config_cls: type[MeasurementDBConfig]) -> Callable[[C], C]:
    """Return a class decorator that makes a DB available as `query_engine.measurement_db`.

    Import the module that registers the class before a config names it: a config never imports anything.
    """
    return _DBS.decorator([name], config_cls)


def resolve_measurement_db(name: str) -> Registration:
    """Return the DB that is registered under a name. Raises `KeyError` if there is none."""
    return _DBS.resolve(name)


def build_db_config(name: str, tables: Mapping[str, str], extra: Mapping[str, Any]) -> MeasurementDBConfig:
    """Return the config of a report's DB, from its source tables and its `measurement_db_config`."""
    config_cls = resolve_measurement_db(name).config_cls
    try:
        return config_cls(**tables, **extra, table_locations="unity_catalog")  # type: ignore[no-any-return]
    except TypeError as error:
        inits = [cls.__init__ for cls in config_cls.__mro__[:-1]]  # type: ignore[misc]
        parameters = [one for init in inits for one in list(inspect.signature(init).parameters.values())[1:]]
        known = {one.name for one in parameters if one.kind != one.VAR_KEYWORD}
        faults = [f"Unknown key {key!r}. {suggest(key, known)}" for key in extra if key not in known] or [f"{error}."]
        raise DefinitionError(f"query_engine.measurement_db_config does not fit {name}: {' '.join(faults)}") from None


def register_solver(
    name: str, config_cls: type[SolverConfig] = SolverConfig, *, aliases: Iterable[str] = (), overwrite: bool = False
) -> Callable[[C], C]:
    """Return a class decorator that makes a solver available as `query_engine.solver`. See `QuerySolver`.

    A name that another class has is refused, unless `overwrite` is set. Import the module that registers the class
    before a config names it: a config never imports anything.
    """
    return _SOLVERS.decorator([name, *aliases], config_cls, overwrite)


def is_registered(name: str) -> bool:
    """Tell whether a solver is registered under a name."""
    return name in _SOLVERS.names()


def registered_names() -> list[str]:
    """Return the names of all registered solvers, with their aliases, in alphabetical order."""
    return _SOLVERS.names()


def resolve_solver(name: str) -> Registration:
    """Return the solver that is registered under a name. Raises `KeyError` if there is none."""
    return _SOLVERS.resolve(name)


register_measurement_db("MeasurementDB", MeasurementDBConfig)(MeasurementDB)
register_solver("DefaultSolver", aliases=OLD_SOLVER_NAMES)(DefaultSolver)
