"""The arguments of a call, with a slot wherever an expression stood."""

import hashlib
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from impulse.expr.nodes import Node
from impulse.fingerprint.user_code import Shape
from impulse.series.base import Series
from impulse.series.cycles import SNCurve
from impulse.series.histograms import Weighting

_PLAIN = (type(None), bool, int, float, str, bytes, timedelta, range, np.number, np.bool_)
_tokens: dict[int, str] = {}


@dataclass(frozen=True)
class Slot:
    """Stands for the value of a node's child."""

    index: int


@dataclass(frozen=True, eq=False)
class Nest:
    """A list, tuple or dict that is rebuilt for each call. A dict's items are its values."""

    kind: type
    items: tuple[Any, ...]
    keys: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class Arguments:
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    copied: bool = False  # They are for an operation of ours, and nothing outside can change them.

    def fill(self, values: Sequence[Any], constant: Callable[[Series], Series]) -> tuple[list[Any], dict[str, Any]]:
        """Put the children's values in the slots, and pass each eager series through `constant`."""
        args = [_filled(item, values, constant) for item in self.args]
        return args, {name: _filled(item, values, constant) for name, item in self.kwargs.items()}

    def identity(self) -> str:
        return identity((self.args, tuple(self.kwargs.items())), self.copied)

    def definition(self) -> Shape:
        """Return what a fingerprint takes of them."""
        return Shape("arguments", [list(map(_defined, self.args)), {k: _defined(v) for k, v in self.kwargs.items()}])

    def is_fixed(self) -> bool:
        """Tell whether no argument can be changed from outside."""
        return all(map(_is_fixed, [*self.args, *self.kwargs.values()]))

    def text(self, children: Sequence[Node]) -> Iterator[str | Node]:
        labels = [""] * len(self.args) + [f"{name}=" for name in self.kwargs]
        return _joined(labels, [*self.args, *self.kwargs.values()], children, str)


def _filled(item: Any, values: Sequence[Any], constant: Callable[[Series], Series]) -> Any:
    """Not a closure: one that calls itself would hold the values until Python next looks for garbage."""
    if isinstance(item, Slot):
        return values[item.index]
    if isinstance(item, Nest):
        items = (_filled(inner, values, constant) for inner in item.items)
        return dict(zip(item.keys, items, strict=True)) if item.kind is dict else item.kind(items)
    return constant(item) if isinstance(item, Series) else item


def split(
    args: Sequence[Any], kwargs: Mapping[str, Any], expression: type[Node], *, snapshot: bool
) -> tuple[Arguments, list[Any]]:
    """Take the expressions out of a call's arguments. With `snapshot`, later edits to lists and arrays do not count."""
    children: list[Any] = []

    def slotted(item: Any) -> Any:
        if isinstance(item, expression):
            children.append(item)
            return Slot(len(children) - 1)
        if isinstance(item, Series):
            return item._map(np.copy)
        if type(item) in (list, tuple, dict):
            is_dict = isinstance(item, dict)
            items = tuple(map(slotted, item.values() if is_dict else item))
            if snapshot or any(isinstance(inner, Slot | Nest | Series) for inner in items):
                return Nest(type(item), items, tuple(item) if is_dict else ())
        if snapshot and isinstance(item, Iterator):
            return slotted(list(item))  # It could be used only once.
        if snapshot and isinstance(item, Weighting) and type(item.math_fct_kwargs) is dict:
            return replace(item, math_fct_kwargs=dict(item.math_fct_kwargs))
        return item.copy() if snapshot and isinstance(item, np.ndarray) else item

    positional = tuple(map(slotted, args))
    return Arguments(positional, {name: slotted(item) for name, item in kwargs.items()}, snapshot), children


def identity(item: Any, copied: bool = False) -> str:
    """Return text that two arguments share only if they are sure to act alike within this process.

    An operation of ours has `copied` its arrays, and takes a NumPy number for a plain one. A user's function may not.
    """
    if copied and isinstance(item, np.generic) and item.dtype.kind in "biufU":
        item = item.item()
    if isinstance(item, (*_PLAIN, Slot, Decimal, Fraction)):
        return f"{type(item).__name__}:{item!r}"
    if isinstance(item, Nest):
        return f"{item.kind.__name__}:{identity((item.keys, item.items), copied)}"
    if type(item) is tuple:
        return f"({', '.join(identity(inner, copied) for inner in item)})"
    if copied and type(item) in (dict, Weighting, SNCurve):
        fields = item if type(item) is dict else vars(item)
        return f"{type(item).__name__}:{identity(tuple(fields.items()), copied)}"
    if copied and type(item) is np.ndarray and not item.dtype.hasobject:
        return f"array:{item.dtype}:{item.shape}:{hashlib.sha256(item.tobytes()).hexdigest()}"
    if isinstance(item, Series) and not getattr(item, "_holds_strings", False):
        content = hashlib.sha256(b"".join(array.tobytes() for array in item._arrays())).hexdigest()
        return f"{type(item).__name__}:{item.tstarts.dtype}:{item.tick}:{content}"
    return _token(item)


def _defined(item: Any) -> Any:
    if isinstance(item, Slot):
        return Shape(f"slot {item.index}")
    if isinstance(item, Nest):
        return Shape(f"nested {item.kind.__name__}", [item.keys, list(map(_defined, item.items))])
    return Shape("weighting", [vars(item)]) if isinstance(item, Weighting) else item


def _is_fixed(item: Any) -> bool:
    return all(map(_is_fixed, item.items)) if isinstance(item, Nest) else isinstance(item, (*_PLAIN, Slot, Series))


def _token(item: object) -> str:
    """Name an object for as long as it lives. Its address alone would not do, because addresses are reused."""
    if id(item) not in _tokens:
        try:
            weakref.finalize(item, _tokens.pop, id(item), None)
        except TypeError:
            return uuid.uuid4().hex
        _tokens.setdefault(id(item), uuid.uuid4().hex)
    return _tokens[id(item)]


def _joined(
    labels: Sequence[str], items: Sequence[Any], children: Sequence[Node], show: Callable[[Any], str]
) -> Iterator[str | Node]:
    for position, (label, item) in enumerate(zip(labels, items, strict=True)):
        yield f", {label}" if position else label
        if isinstance(item, Slot):
            yield children[item.index]
        elif isinstance(item, Nest):
            opening, closing = list(repr(item.kind()))
            yield opening
            yield from _joined(
                [f"{key!r}: " for key in item.keys] or [""] * len(item.items), item.items, children, repr
            )
            yield "," + closing if item.kind is tuple and len(item.items) == 1 else closing
        else:
            yield show(item)
