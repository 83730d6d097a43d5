"""All that decides how a function, a class or a module behaves."""

import contextlib
import dis
import importlib
import importlib.util
import inspect
import re
import sys
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from impulse.fingerprint import bytecode, purity
from impulse.fingerprint.libraries import is_ours, is_published, release


class OpaqueError(Exception):
    """The behaviour of an object cannot be told from what can be seen of it. The message names what is in the way."""


class Chain(NamedTuple):
    """Attributes that are read off something unknown, such as an argument."""

    attributes: tuple[str, ...]
    seeded: bool = False  # Whether it is always called with a whole number first.


class Shape(NamedTuple):
    """An object is known by its label and by the fingerprints of its parts."""

    label: str
    parts: Any = ()
    impure: str | None = None  # What it is or uses that is not known to be pure.
    chains: Collection[Chain] = ()  # Those of its code.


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
    full = f"{module}.{name}".strip(".")
    if (version := release(module)) is None:
        raise OpaqueError(full)
    # Ours go by name alone, so that moving a file recomputes nobody's gold.
    home = "impulse" if name and is_ours(module) else module
    return Shape(f"library {home} {name} {version}", impure=None if purity.is_pure(full) else full)


def of_function(function: FunctionType) -> Shape:
    home = function.__globals__.get("__name__")
    in_library = getattr(sys.modules.get(home or ""), "__dict__", None) is function.__globals__
    if not in_library or release(home) is None:
        return _of_users_function(function)
    if is_published(function, function.__module__, function.__qualname__):
        return _as_called(function)
    if "registry" in vars(function) and "dispatch" in vars(function):  # Its closure holds a cache.
        return Shape("singledispatch", [vars(function)["registry"]])
    # Made by a library, often around a function of the user's.
    return named(home, function.__code__.co_qualname)._replace(parts=_bound(function, function.__code__.co_freevars))


def _of_users_function(function: FunctionType) -> Shape:
    found = bytecode.references(function.__code__)
    parts = [function.__code__, *_bound(function, found.read), *_referred(function, found)]
    chains = [Chain(attributes, _is_seeded(function, uses)) for attributes, uses in found.chains.items()]
    chains += [Chain(_narrowed(function.__globals__.get(name), attributes)[1]) for name, *attributes in found.paths]
    impure = [f".{name}" for chain in chains for name in chain.attributes if purity.is_outside_method(name)]
    impure += [f"the time {text!r}" for text in found.texts if text in purity.CLOCK_WORDS]
    parts += _in_formulas(function, found)
    return Shape(f"function {function.__name__}", parts, next(iter(impure), None), chains)


def _as_called(function: FunctionType | type) -> Shape:
    shape = named(function.__module__, function.__qualname__)
    return shape._replace(impure=purity.full_name(function)) if purity.is_outside_call(function) else shape


def _is_seeded(function: FunctionType, uses: Iterable[dis.Instruction]) -> bool:
    return all(bytecode.loads_integer(step, function.__globals__) for step in uses)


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
        raise OpaqueError(f"the compiled module {module.__name__}")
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
    namespaces = (function.__globals__, getattr(function, "__builtins__"))  # noqa: B009
    for (name, *attributes), uses in found.paths.items():
        values = [] if name in _WHEREABOUTS else [space[name] for space in namespaces if name in space]
        chain = Chain(tuple(attributes), _is_seeded(function, uses))
        yield [_follow(_unless_tally(value, name in found.read), chain) for value in values[:1]]
    for module, names in found.imports:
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


def _narrowed(value: Any, attributes: Sequence[str]) -> tuple[Any, tuple[str, ...], ModuleType | None]:
    """Follow attributes as far as they are members of modules. Return that member, the rest, and the last module."""
    module, rest = None, tuple(attributes)
    while rest and isinstance(value, ModuleType):
        module, value, rest = value, getattr(value, rest[0], None), rest[1:]
    return value, rest, module


def _follow(value: Any, chain: Chain) -> Any:
    """Narrow a module down to the member that is used, so that its other members do not count."""
    value, rest, module = _narrowed(value, chain.attributes)
    if chain.seeded and not rest and purity.makes_generator(value):
        return named(value.__module__, value.__qualname__)._replace(impure=None)
    if module and release(module.__name__) is not None:
        name = named(module.__name__, chain.attributes[-1 - len(rest)])
        if name.impure or not (callable(value) or isinstance(value, ModuleType | str | int | float | list)):
            return name  # Such as sys.stderr.
    if isinstance(value, type) and not rest and purity.is_outside_call(value):
        return _as_called(value)
    return value


def impure_member(module: ModuleType, chains: Collection[Chain]) -> str | None:
    """Name what is not pure among all that the chains could mean in a library's module."""
    package, pending, seen = module.__name__.partition(".")[0], [module], {module}
    tails = [Chain(one.attributes[at:], one.seeded) for one in chains for at in range(len(one.attributes))]
    with warnings.catch_warnings(action="ignore"):  # Some of these names are deprecated there.
        while pending:
            inner = pending.pop()
            for tail in tails:
                first = getattr(inner, tail.attributes[0], None)
                if first is None or (isinstance(first, ModuleType) and not first.__name__.startswith(package)):
                    continue
                found = _follow(inner, tail)
                if isinstance(found, Shape):
                    if found.impure:
                        return found.impure
                elif isinstance(found, ModuleType):
                    pending += {found} - seen
                    seen.add(found)
                elif purity.is_outside_call(found) or not purity.is_pure(purity.full_name(found)):
                    return purity.full_name(found)
    return None


def _imported(module: str, names: tuple[str, ...]) -> Any:
    if release(module) is not None:
        wanted = [named(module, name) for name in names or [""]]
        if any(one.impure for one in wanted):
            return wanted  # No need to import it.
    with contextlib.suppress(ImportError):
        found = importlib.__import__(module, fromlist=names)
        if names:
            return [_follow(found, Chain((name,))) for name in names]
        return found if release(module) is None else [found, sys.modules[module]]
    return None
