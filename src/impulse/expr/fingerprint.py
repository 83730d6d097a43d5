"""A hash of a definition that changes whenever its results could, and is the same in every process."""

import copyreg
import functools
import hashlib
import logging
import pickle
import types
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from impulse.expr import bytecode, user_code
from impulse.expr.expression import TimeSeriesOp, TimeSeriesUDF
from impulse.expr.libraries import is_published
from impulse.expr.nodes import Node
from impulse.expr.user_code import OpaqueError, Shape
from impulse.series.base import Series

MAX_OBJECTS = 20_000_000

# Operations above a user's function are visited on every call, but their own arguments need hashing only once.
_fixed_calls: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()

_DESCRIPTORS = (
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
    types.ClassMethodDescriptorType,
    types.MemberDescriptorType,
    types.GetSetDescriptorType,
)
# For wrappers that cannot be pickled or that fill a cache as they are used: the attributes that matter.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    types.MethodWrapperType: ("__name__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.cached_property: ("func",),
    functools.singledispatchmethod: ("dispatcher",),
    type(functools.cache(int)): ("__wrapped__",),
    np.vectorize: ("pyfunc", "otypes", "excluded", "signature"),
    logging.Logger: (),
    logging.RootLogger: (),
}


def fingerprint(obj: object) -> str | None:
    """Return the SHA-256 of all that decides how `obj` behaves, or None if that cannot be seen.

    Users' code counts with all that it refers to, as it is now. Library code counts by name and release.

    >>> fingerprint([0, 10]) == fingerprint([0.0, 10.0]), fingerprint(np.min) == fingerprint(np.max)
    (True, False)
    """
    try:
        return _Walk().run(obj)
    except OpaqueError:
        return None


@dataclass
class _Frame:
    obj: object
    key: tuple[int, bool]
    label: str
    parts: Iterator[Any]
    exact: bool  # Whether its parts reach users' code, to which 1 and 1.0 can be different things.
    hashes: list[str] = field(default_factory=list)
    cycle: int | None = None


class _Walk:
    """Hashes a graph from the leaves up, each object once and without recursion."""

    def __init__(self) -> None:
        self.stack: list[_Frame] = []
        self.open: dict[tuple[int, bool], _Frame] = {}
        self.done: dict[tuple[int, bool], tuple[str, object]] = {}  # Holds each object, so that no id is reused.
        self.cycles = 0

    def run(self, root: object) -> str:
        self.stack.append(_Frame(None, (0, False), "", iter([root]), False))
        while True:
            frame = self.stack[-1]
            for part in frame.parts:
                known = self._enter(part, frame.exact)
                if known is None:
                    break
                frame.hashes.append(known)
            else:
                digest = self._leave(self.stack.pop())
                if not self.stack:
                    return digest
                self.stack[-1].hashes.append(digest)

    def _enter(self, obj: Any, exact: bool) -> str | None:
        """Return the hash of an object if it is at hand; otherwise start on its parts."""
        if (text := _atom(obj, exact)) is not None:
            return text
        if isinstance(obj, Node) and obj._fingerprint:
            return obj._fingerprint
        key = (id(obj), exact)
        if key in self.done:
            return self.done[key][0]
        if frame := self.open.get(key):
            if frame.cycle is None:
                frame.cycle = self.cycles = self.cycles + 1
            return f"cycle {frame.cycle}"
        if len(self.done) + len(self.stack) > MAX_OBJECTS:
            raise OpaqueError
        try:
            label, parts = _shape(obj, exact)
        except Exception as error:  # Taking a foreign object apart runs its code, which may raise anything.
            raise OpaqueError from error
        self.open[key] = _Frame(obj, key, label, iter(parts), _parts_are_exact(obj, exact))
        self.stack.append(self.open[key])
        return None

    def _leave(self, frame: _Frame) -> str:
        hashes = sorted(frame.hashes) if frame.label == "set" else frame.hashes
        digest = hashlib.sha256(ascii((frame.label, frame.cycle, hashes)).encode()).hexdigest()
        self.open.pop(frame.key, None)
        self.done[frame.key] = (digest, frame.obj)
        if isinstance(frame.obj, Node) and frame.obj._fixed:
            frame.obj._fingerprint = digest  # Hundreds of entities may stand on one long expression.
        return digest


def _atom(obj: Any, exact: bool) -> str | None:
    if not exact and isinstance(obj, np.generic) and obj.dtype.kind in "biufU":
        obj = obj.item()
    kind = type(obj)
    if kind is int or (kind is float and not exact and obj.is_integer() and repr(obj) != "-0.0"):
        return f"int {int(obj):x}"
    if obj is None or kind in (bool, float, complex, str, range):
        return f"{kind.__name__} {obj!a}"
    return f"bytes {hashlib.sha256(obj).hexdigest()}" if kind in (bytes, bytearray) else None


def _parts_are_exact(obj: object, exact: bool) -> bool:
    if isinstance(obj, Node):
        return isinstance(obj, TimeSeriesUDF)
    return exact or callable(obj) or isinstance(obj, Series | types.CodeType | types.ModuleType)


def _shape(obj: Any, exact: bool) -> Shape:
    kind = type(obj)
    if kind is Shape:
        return Shape(*obj)
    if kind in (list, tuple):
        return Shape(kind.__name__ if exact else "list", tuple(obj))
    if kind in (dict, types.MappingProxyType):
        return Shape("dict", [part for item in obj.items() for part in item])
    if kind in (set, frozenset):
        return Shape("set", sorted(obj, key=_stable_order))
    if kind is np.ndarray:
        return _array(obj, exact)
    if isinstance(obj, TimeSeriesOp) and obj._call.arguments.is_fixed():
        if obj._call not in _fixed_calls:
            _fixed_calls[obj._call] = _Walk().run(obj._call)
        return Shape("operation", [_fixed_calls[obj._call], *obj._children])
    if isinstance(obj, Node):
        return Shape(kind.__name__, [*obj._definition(), *obj._children])
    if isinstance(obj, Series):
        return Shape("series", [kind, obj.tick.unit, *obj._arrays()])
    if isinstance(obj, Enum):
        return Shape("member", [kind, obj.name, obj.value])
    if hasattr(kind, "__pydantic_fields__"):  # Whether a field was set or left at its default makes no difference.
        return Shape("model", [kind, dict(obj), obj.__pydantic_private__])
    return _code(obj) or _foreign(obj) or _reduced(obj)


def _array(array: Any, exact: bool) -> Shape:
    if array.dtype.hasobject:
        return Shape(f"array {array.dtype} {array.shape}", array.ravel().tolist())
    if not exact and array.dtype.kind in "iu" and np.abs(array.astype(np.float64)).max(initial=0) < 2**53:
        array = array.astype(np.float64)
    return Shape(f"array {array.dtype} {array.shape}", [array.tobytes()])


def _code(obj: Any) -> Shape | None:
    if isinstance(obj, types.FunctionType):
        return user_code.of_function(obj)
    if isinstance(obj, types.CodeType):
        return Shape(*bytecode.canonical(obj))
    if isinstance(obj, type):
        return user_code.of_class(obj)
    if isinstance(obj, types.ModuleType):
        return user_code.of_module(obj)
    if isinstance(obj, _DESCRIPTORS):
        return Shape(f"descriptor {obj.__name__}", [obj.__objclass__])
    if isinstance(obj, types.BuiltinFunctionType):
        if obj.__self__ is None or isinstance(obj.__self__, types.ModuleType):
            return user_code.named(obj.__module__, obj.__qualname__)
        return Shape(f"method {obj.__name__}", [obj.__self__])
    if (attributes := _WRAPPERS.get(type(obj))) is not None:
        return Shape(type(obj).__name__, [getattr(obj, attribute) for attribute in attributes])
    return None


def _foreign(obj: Any) -> Shape | None:
    """Describe objects of libraries that need not be imported here, and whose pickles mislead."""
    package, name = type(obj).__module__.partition(".")[0], type(obj).__name__
    if package == "numba" and hasattr(jitted := getattr(obj, "_dispatcher", obj), "py_func"):
        # A pickle has a random id. Signatures count only if the user gave them; others come and go with the calls.
        fixed = getattr(obj, "_frozen", False) or not getattr(obj, "_can_compile", True)
        signatures = str(getattr(obj, "types", None) or obj.signatures) if fixed else None
        return Shape(name, [jitted.py_func, jitted.targetoptions, str(jitted.locals), signatures])
    if package == "scipy" and hasattr(obj, "_eval_args"):  # A spline also holds its fit's uninitialised work space.
        return Shape(name, [obj._eval_args, obj.ext])
    if package == "scipy" and getattr(obj, "_random_state", None) is np.random.mtrand._rand:
        return Shape(name, [obj.__getstate__() | {"_random_state": None}])  # Each process seeds that one anew.
    if (package, name) == ("pyspark", "SparkSession"):
        return Shape(name)
    if (package, name) in (("polars", "LazyFrame"), ("os", "_Environ")):
        raise OpaqueError
    return None


def _reduced(obj: Any) -> Shape:
    """Describe any other object by what it would put in a pickle."""
    reducer = copyreg.dispatch_table.get(type(obj))
    recipe = reducer(obj) if reducer else obj.__reduce_ex__(4)
    if isinstance(recipe, str):
        module = "builtins" if obj in (..., NotImplemented) else pickle.whichmodule(obj, recipe)  # type: ignore[attr-defined]
        if not is_published(obj, module, recipe):
            raise OpaqueError
        return user_code.named(module, recipe)
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if isinstance(obj, set | frozenset):  # A subclass lists its members in the order of their hashes.
        parts[1] = set(obj)
    return Shape("object", [type(obj), *parts])


def _stable_order(member: object) -> str:
    """Visit a set's members in one order in every process, because cycles are numbered as they are met."""
    return _atom(member, True) or f"{type(member).__name__} {getattr(member, '__qualname__', None) or member!r}"
