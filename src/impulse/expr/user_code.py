"""All that decides how a function, a class or a module behaves."""

import contextlib
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from impulse.expr import bytecode
from impulse.expr.libraries import is_published, release


class OpaqueError(Exception):
    """The behaviour of an object cannot be told from what can be seen of it."""


class Shape(NamedTuple):
    """An object is known by its label and by the fingerprints of its parts."""

    label: str
    parts: Any = ()


# Code that reads files, the environment or the clock, or that looks up code by text, can change with no edit.
_OUTSIDE_NAMES = re.compile(
    r"open|urlopen|environ|getenv|now|utcnow|today|loadtxt|genfromtxt|fromfile|loadmat|import_module|__globals__"
    r"|(read|scan)_(text|bytes|csv|excel|json|ndjson|parquet|pickle|table|feather|ipc|hdf|sql\w*|database\w*)"
)
_OUTSIDE_FUNCTIONS = {
    "builtins": {"eval", "exec", "globals", "input", "__import__"},
    "joblib": {"load"},
    "numpy": {"load"},
    "sys": {"modules", "_getframe"},
    "time": {"time", "time_ns"},
}
_WHEREABOUTS = ("__name__", "__file__", "__doc__", "__package__")
_CLASS_BOOKKEEPING = re.compile(
    r"__(module|qualname|doc|dict|weakref|firstlineno|static_attributes|annotat\w+|abstractmethods|orig_bases"
    r"|parameters|slotnames|signature|dataclass_\w+|pydantic_\w+|class_vars)__|_abc_impl|_value2member_map_"
)


def named(module: str | None, name: str) -> Shape:
    """Describe something that a library publishes."""
    version = release(module)
    package = (module or "").partition(".")[0]
    if version is None or _OUTSIDE_NAMES.fullmatch(name) or name in _OUTSIDE_FUNCTIONS.get(package, ()):
        raise OpaqueError
    return Shape(f"library {module} {name} {version}")


def of_function(function: FunctionType) -> Shape:
    home = function.__globals__.get("__name__")
    in_library = getattr(sys.modules.get(home or ""), "__dict__", None) is function.__globals__
    if not in_library or release(home) is None:
        return Shape(f"function {function.__name__}", [function.__code__, *_bound(function), *_referred(function)])
    if is_published(function, function.__module__, function.__qualname__):
        return named(function.__module__, function.__qualname__)
    if "registry" in vars(function) and "dispatch" in vars(function):  # Its closure holds a cache.
        return Shape("singledispatch", [vars(function)["registry"]])
    # Made by a library, often around a function of the user's.
    return Shape(named(home, function.__code__.co_qualname).label, _bound(function))


def of_class(kind: type) -> Shape:
    compiled = kind.__flags__ & (1 << 8)  # An immutable type, which only an extension module can make.
    if compiled or is_published(kind, kind.__module__, kind.__qualname__):
        return named(kind.__module__, kind.__qualname__)
    members = {name: value for name, value in sorted(vars(kind).items()) if not _CLASS_BOOKKEEPING.fullmatch(name)}
    fields = vars(kind).get("__pydantic_fields__", {})  # Pydantic takes the defaults out of the class.
    defaults = {name: (field.default, field.default_factory, field.annotation) for name, field in fields.items()}
    return Shape(f"class {kind.__name__}", [type(kind), kind.__bases__, members, defaults])


def of_module(module: ModuleType) -> Shape:
    if release(module.__name__) is not None:
        return named(module.__name__, "")
    if not str(vars(module).get("__file__") or ".py").endswith((".py", ".pyc")):
        raise OpaqueError  # Compiled by the user.
    members = sorted(vars(module).items())
    return Shape("module", [{k: v for k, v in members if not k.startswith("__") or k == "__getattr__"}])


def _bound(function: FunctionType) -> list[Any]:
    cells = []
    for cell in function.__closure__ or ():
        try:
            cells.append([cell.cell_contents])
        except ValueError:  # Not assigned yet.
            cells.append([])
    return [function.__defaults__, function.__kwdefaults__, vars(function), cells]


def _referred(function: FunctionType) -> Iterator[Any]:
    """Yield what the function's global names and imports stand for now."""
    found = bytecode.references(function.__code__)
    if any(map(_OUTSIDE_NAMES.fullmatch, found.attributes)):
        raise OpaqueError
    namespaces = (function.__globals__, function.__builtins__)
    for name, *attributes in found.paths:
        values = [] if name in _WHEREABOUTS else [space[name] for space in namespaces if name in space]
        yield [_follow(value, attributes) for value in values[:1]]
    for module, names in found.imports:
        if not found.attributes.isdisjoint(_OUTSIDE_FUNCTIONS.get(module, ())):
            raise OpaqueError
        yield _imported(importlib.util.resolve_name(module, function.__globals__.get("__package__")), names)


def _follow(value: Any, attributes: list[str]) -> Any:
    """Narrow a module down to the member that is used, so that its other members do not count."""
    for attribute in attributes:
        if not isinstance(value, ModuleType):
            break
        module, value = value.__name__, getattr(value, attribute, None)
        if release(module) is not None:
            name = named(module, attribute)
            if not (callable(value) or isinstance(value, ModuleType | str | int | float | list)):
                return name  # Such as sys.stderr.
    return value


def _imported(module: str, names: tuple[str, ...]) -> Any:
    if release(module) is not None:
        return named(module, "")
    with contextlib.suppress(ImportError):
        found = importlib.__import__(module, fromlist=names)
        return [getattr(found, name, None) for name in names] if names else found
    return None
