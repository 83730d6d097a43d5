"""Counts the values that a formula makes, since a short text can ask for very many."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from impulse.errors import DefinitionError
from impulse.expr.arguments import Nest
from impulse.expr.calls import HistogramCall, MethodCall
from impulse.expr.expression import Computed
from impulse.expr.selectors import Leaf

MAX_VALUES = 2_000_000
_PER_SELECTOR = 20  # A link in a chain of `with_alias` takes as much memory as that many numbers.


def check(count: float) -> None:
    if not count <= MAX_VALUES:
        raise DefinitionError(f"A formula's grids, lists and histograms can hold {MAX_VALUES:,} values in all.")


def of_call(name: str, operands: list[Any]) -> int:
    """Return what a call may need before it has a result."""
    if name == "with_alias":  # It joins whole chains, so each call can double their length.
        return _PER_SELECTOR * sum(len(one._selectors()) for one in operands if isinstance(one, Leaf))
    members = list(_members([one for one in operands if isinstance(one, list | tuple | dict)]))
    # In an array that NumPy makes of a list, each member is as wide as the longest text.
    width = max((len(one) for one in members if isinstance(one, str | bytes)), default=1)
    return width * sum(max(of_result(one), 1) for one in members)


def of_result(value: Any) -> int:
    """Return the number of values in a grid, or of cells in a histogram or a profile."""
    call = value._call if isinstance(value, Computed) else None
    if isinstance(call, HistogramCall):
        return _cells(call.arguments.args[1].items)
    if isinstance(call, MethodCall) and call.name in ("profile", "profile2d"):
        return _cells([*call.arguments.args, *call.arguments.kwargs.values()])
    return len(value) if isinstance(value, range) else value.size if isinstance(value, np.ndarray) else 0


def _cells(bins: Sequence[Any]) -> int:
    return math.prod(len(axis.items) if isinstance(axis, Nest) else max(of_result(axis), 1) for axis in bins)


def _members(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _members(inner)
    else:
        yield value
