"""All that decides how a function, a class or a module behaves."""

import contextlib
import importlib
import importlib.util
import inspect
import re
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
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
    r"|(read|scan)_(text|bytes|csv|fwf|excel|xml|json|ndjson|parquet|pickle|table|feather|ipc|hdf|delta|sql\w*)"
    r"|read_database\w*|load_(workbook|model|file)|open_dataset|ExcelFile|ParquetFile|DeltaTable|memmap"
)
_OUTSIDE_FUNCTIONS = {
    "builtins": {"eval", "exec", "globals", "input", "__import__"},
    "asammdf": {"MDF"},
    "h5py": {"File"},
    "joblib": {"load"},
    "numpy": {"load"},
    "requests": {"get", "post"},
    "sys": {"modules", "_getframe"},
    "time": {"time", "time_ns"},
    "torch": {"load"},
}
# pandas and numexpr look the names in a formula up among their caller's variables, as in query("rpm > @LIMIT").
_TAKE_FORMULAS = {"query", "eval", "evaluate"}
_TALLIES = (int, float, list, set, dict, deque, Counter, defaultdict)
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
        found = bytecode.references(function.__code__)
        parts = [function.__code__, *_bound(function, found.read), *_referred(function, found)]
        return Shape(f"function {function.__name__}", [*parts, *_in_formulas(function, found)])
    if is_published(function, function.__module__, function.__qualname__):
        return named(function.__module__, function.__qualname__)
    if "registry" in vars(function) and "dispatch" in vars(function):  # Its closure holds a cache.
        return Shape("singledispatch", [vars(function)["registry"]])
    # Made by a library, often around a function of the user's.
    return Shape(named(home, function.__code__.co_qualname).label, _bound(function, function.__code__.co_freevars))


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


def _bound(function: FunctionType, read: Collection[str]) -> list[Any]:
    cells = []
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            cells.append([_unless_tally(cell.cell_contents, name in read)])
        except ValueError:  # Not assigned yet.
            cells.append([])
    return [function.__defaults__, function.__kwdefaults__, vars(function), cells]


def _unless_tally(value: Any, is_read: bool) -> Any:
    """Leave out a counter or a log that a function only adds to: it changes with each call, and decides nothing."""
    return value if is_read or type(value) not in _TALLIES else None


def _referred(function: FunctionType, found: bytecode.References) -> Iterator[Any]:
    """Yield what the function's global names and imports stand for now."""
    if any(map(_OUTSIDE_NAMES.fullmatch, found.attributes)):
        raise OpaqueError
    namespaces = (function.__globals__, function.__builtins__)
    for name, *attributes in found.paths:
        values = [] if name in _WHEREABOUTS else [space[name] for space in namespaces if name in space]
        yield [_follow(_unless_tally(value, name in found.read), attributes) for value in values[:1]]
    for module, names in found.imports:
        if not found.attributes.isdisjoint(_OUTSIDE_FUNCTIONS.get(module, ())):
            raise OpaqueError
        yield _imported(importlib.util.resolve_name(module, function.__globals__.get("__package__")), names)


def _in_formulas(function: FunctionType, found: bytecode.References) -> list[Any]:
    """Return the globals that are named in any text which the function might have evaluated."""
    if _TAKE_FORMULAS.isdisjoint(found.attributes | found.read):
        return []
    space = function.__globals__
    held = [*inspect.getclosurevars(function).nonlocals.values(), *(function.__defaults__ or ())]
    texts = [text for text in (*found.texts, *held, *map(space.get, found.read)) if isinstance(text, str)]
    names = set(re.findall(r"\w+", " ".join(texts))) - {*function.__code__.co_varnames, *_WHEREABOUTS}
    return [(name, space[name]) for name in sorted(names) if name in space]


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
