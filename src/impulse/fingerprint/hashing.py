"""A hash of a definition that changes whenever its results could, and is the same in every process."""

import copyreg
import functools
import hashlib
import logging
import operator
import pickle
import types
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import PurePath
from typing import Any, cast

import numpy as np

from impulse.fingerprint import bytecode, purity, user_code
from impulse.fingerprint.declared import Declared, Vouched
from impulse.fingerprint.libraries import is_published, release
from impulse.fingerprint.user_code import Chain, OpaqueError, Shape
from impulse.series.base import Series

MAX_OBJECTS = 20_000_000
_UNKNOWN = "unknown: "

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


def fingerprint(obj: object) -> str:
    """Return the SHA-256 of all that decides how `obj` behaves or, if that is not known, text for `why_unknown`.

    Users' code counts with all that it refers to, as it is now. Library code counts by name and release, and must be
    known to be pure.

    >>> fingerprint([0, 10]) == fingerprint([0.0, 10.0]), fingerprint(np.min) == fingerprint(np.max)
    (True, False)
    >>> why_unknown(fingerprint(lambda: np.load("gain.npy")))
    '<lambda> uses numpy.load, which is not known to be pure'
    """
    try:
        return _Walk().run(obj)
    except _NotPureError as error:
        return f"{_UNKNOWN}{error}"


def why_unknown(fingerprint: str | None) -> str | None:
    """Return why a fingerprint cannot tell whether anything has changed, or None if it can."""
    return fingerprint.removeprefix(_UNKNOWN) if fingerprint and fingerprint.startswith(_UNKNOWN) else None


class _NotPureError(Exception):
    def __init__(self, function: str, reached: str) -> None:
        super().__init__(
            f"{function} uses {reached.removeprefix('builtins.').lstrip('_')}, which is not known to be pure"
        )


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

    def __init__(self, vouched: bool = False) -> None:
        self.vouched = vouched  # Then what is not known to be pure counts by its name.
        self.stack: list[_Frame] = []
        self.open: dict[tuple[int, bool], _Frame] = {}
        self.done: dict[tuple[int, bool], tuple[str, object]] = {}  # Holds each object, so that no id is reused.
        self.cycles = 0
        # A module that is held in a variable may be the owner of any attribute that the code reads.
        self.modules: dict[types.ModuleType, str] = {}
        self.chains: dict[Chain, None] = {}
        self.texts: set[str] = set()
        self.looks_up_texts = False

    def culprit(self) -> str:
        """Name the user's function that is being looked at."""
        for frame in reversed(self.stack):
            if isinstance(frame.obj, Declared) and (name := frame.obj._function_name()):
                return name
            if frame.label.startswith(("function ", "class ")):
                return str(getattr(frame.obj, "__qualname__", "")).rpartition("<locals>.")[2]
        return "it"

    def run(self, root: object) -> str:
        self.stack.append(_Frame(None, (0, False), "", iter([root]), self.vouched))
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
                    self._check_modules()
                    return digest
                self.stack[-1].hashes.append(digest)

    def _enter(self, obj: Any, exact: bool) -> str | None:
        """Return the hash of an object if it is at hand; otherwise start on its parts."""
        if (text := _atom(obj, exact)) is not None:
            if exact and type(obj) is str:
                self.texts.add(obj)
            return text
        if isinstance(obj, Declared) and obj._fingerprint:
            return obj._fingerprint
        key = (id(obj), exact)
        if key in self.done:
            return self.done[key][0]
        if frame := self.open.get(key):
            if frame.cycle is None:
                frame.cycle = self.cycles = self.cycles + 1
            return f"cycle {frame.cycle}"
        if len(self.done) + len(self.stack) > MAX_OBJECTS:
            raise _NotPureError(self.culprit(), f"a value of over {MAX_OBJECTS:,} objects")
        shape = self._shape(obj, exact)
        self.open[key] = _Frame(obj, key, shape.label, iter(shape.parts), _parts_are_exact(obj, exact))
        self.stack.append(self.open[key])
        if shape.impure and not self.vouched:
            raise _NotPureError(self.culprit(), shape.impure)
        self.chains |= dict.fromkeys(shape.chains)
        self.looks_up_texts |= any(obj is one for one in (getattr, operator.attrgetter, operator.methodcaller))
        if isinstance(obj, types.ModuleType) and shape.label.startswith("library"):
            self.modules.setdefault(obj, self.culprit())
        return None

    def _shape(self, obj: Any, exact: bool) -> Shape:
        if not self.vouched:
            if type(obj) is Vouched:
                return Shape("vouched", [obj.version, _vouched_for(obj.content)])
            if isinstance(obj, type) and (version := vars(obj).get("code_version")) is not None:
                return Shape("vouched", [version, _vouched_for(obj)])
        try:
            return _shape(obj, exact)
        except OpaqueError as error:
            return Shape(f"unknown {error}", impure=str(error))
        except Exception:  # Taking a foreign object apart runs its code, which may raise anything.
            return _unknown(obj)

    def _check_modules(self) -> None:
        if self.vouched:
            return
        texts = sorted(filter(str.isidentifier, self.texts)) if self.looks_up_texts else []
        if method := next(filter(purity.is_outside_method, texts), None):
            raise _NotPureError("it", f".{method}")
        chains = [*self.chains, *(Chain((text,)) for text in texts)]
        for module, culprit in self.modules.items():
            if member := user_code.impure_member(module, chains):
                raise _NotPureError(culprit, member)

    def _leave(self, frame: _Frame) -> str:
        hashes = sorted(frame.hashes) if frame.label == "set" else frame.hashes
        digest = hashlib.sha256(ascii((frame.label, frame.cycle, hashes)).encode()).hexdigest()
        self.open.pop(frame.key, None)
        self.done[frame.key] = (digest, frame.obj)
        if isinstance(frame.obj, Declared) and frame.obj._fixed:
            vars(frame.obj)["_fingerprint"] = digest  # Hundreds of entities may stand on one long expression.
        return digest


def _vouched_for(obj: object) -> str | None:
    """Hash what can be seen, so that an edit counts even under the same version."""
    with suppress(_NotPureError):  # It is too large.
        return _Walk(vouched=True).run(obj)
    return None


def _unknown(obj: object) -> Shape:
    name = purity.full_name(type(obj)).removeprefix("builtins.").lstrip("_")
    return Shape(f"unknown {name}", impure=f"a {name}")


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
    if isinstance(obj, Declared):
        return obj._function_name() is not None
    return exact or callable(obj) or isinstance(obj, Series | types.CodeType | types.ModuleType)


def _shape(obj: Any, exact: bool) -> Shape:
    kind = type(obj)
    if kind is Shape:
        return cast(Shape, obj)
    if kind in (list, tuple):
        return Shape(kind.__name__ if exact else "list", tuple(obj))
    if kind in (dict, types.MappingProxyType):
        return Shape("dict", [part for item in obj.items() for part in item])
    if kind in (set, frozenset):
        return Shape("set", sorted(obj, key=_stable_order))
    if kind is np.ndarray:
        return _array(obj, exact)
    if isinstance(obj, Declared):
        return obj._shape()
    if isinstance(obj, Series):
        return Shape("series", [kind, obj.tick.unit, *obj._arrays()])
    if isinstance(obj, Enum):
        return Shape("member", [kind, obj.name, obj.value])
    if hasattr(kind, "__pydantic_fields__"):  # Whether a field was set or left at its default makes no difference.
        return Shape("model", [kind, dict(obj), obj.__pydantic_private__])
    return _code(obj) or _foreign(obj, exact) or _reduced(obj)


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
        return _method("descriptor", obj.__name__, obj.__objclass__)
    if isinstance(obj, types.BuiltinFunctionType):
        if obj.__self__ is None or isinstance(obj.__self__, types.ModuleType):
            return user_code.named(obj.__module__, obj.__qualname__)
        return _method("method", obj.__name__, obj.__self__)
    if (attributes := _WRAPPERS.get(type(obj))) is not None:
        return Shape(type(obj).__name__, [getattr(obj, attribute) for attribute in attributes])
    return None


def _method(kind: str, name: str, owner: object) -> Shape:
    return Shape(f"{kind} {name}", [owner], f".{name}" if purity.is_outside_method(name) else None)


def _foreign(obj: Any, exact: bool) -> Shape | None:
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
    if (package, name) == ("polars", "LazyFrame") or (package == "polars" and name == "Expr" and "udf" in str(obj)):
        return _unknown(obj)
    if isinstance(obj, PurePath) or (package, name) == ("pyspark", "SparkSession"):  # In a config, these are settings.
        text = str(obj) if isinstance(obj, PurePath) else None
        return Shape(name, [text], _unknown(obj).impure if exact else None)
    return None


def _reduced(obj: Any) -> Shape:
    """Describe any other object by what it would put in a pickle."""
    if callable(obj):
        home, name = getattr(obj, "__module__", None), getattr(obj, "__name__", "")
        if isinstance(name, str) and is_published(obj, home, name):  # Such as scipy.fft.rfft, which is no function.
            return user_code.named(home, name)
    if release(type(obj).__module__) is not None and not purity.is_pure(purity.full_name(obj)):
        return _unknown(obj)
    reducer = copyreg.dispatch_table.get(type(obj))
    recipe = reducer(obj) if reducer else obj.__reduce_ex__(4)
    if isinstance(recipe, str):
        module = "builtins" if obj in (..., NotImplemented) else pickle.whichmodule(obj, recipe)  # type: ignore[attr-defined]
        if not is_published(obj, module, recipe):
            return _unknown(obj)
        return user_code.named(module, recipe)
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if isinstance(obj, set | frozenset):  # A subclass lists its members in the order of their hashes.
        parts[1] = set(obj)
    return Shape("object", [type(obj), *parts])


def _stable_order(member: object) -> str:
    """Visit a set's members in one order in every process, because cycles are numbered as they are met."""
    return _atom(member, True) or f"{type(member).__name__} {getattr(member, '__qualname__', None) or member!r}"
