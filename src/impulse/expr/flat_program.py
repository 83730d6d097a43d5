"""Simple expressions, and what is measured on them, as one flat list of instructions for `kernels.bundles`."""

import math
import mmap
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from impulse.expr.arguments import Slot
from impulse.expr.calls import OperatorCall
from impulse.expr.expression import Computed, TimeSeriesExpression
from impulse.expr.nodes import walk
from impulse.expr.selectors import Leaf
from impulse.kernels import bundles
from impulse.kernels._jit import Floats, Indices
from impulse.kernels._pointers import address_of
from impulse.series.arrays import INT64_MAX
from impulse.series.operators import COMPARISONS, LOGIC, MIRRORED, is_number

ALL_TIME = (-INT64_MAX - 1, INT64_MAX)

# The levels of a condition, in such an order that & is the lesser and | the greater. NaN satisfies `!=`, but that is
# not known, so the opposite is not true there.
_FALSE, _UNKNOWN, _DOUBTED, _TRUE = _LEVELS = range(4)
_LOGIC = {
    "and_": [min(a, b) for a in _LEVELS for b in _LEVELS],
    "or_": [max(a, b) for a in _LEVELS for b in _LEVELS],
    "invert": [level for level in (_TRUE, _UNKNOWN, _UNKNOWN, _FALSE) for _ in _LEVELS],
}
# In a gap, at NaN, below the number, at it and above it.
_COMPARED = {
    "gt": (_UNKNOWN, _UNKNOWN, _FALSE, _FALSE, _TRUE),
    "ge": (_UNKNOWN, _UNKNOWN, _FALSE, _TRUE, _TRUE),
    "lt": (_UNKNOWN, _UNKNOWN, _TRUE, _FALSE, _FALSE),
    "le": (_UNKNOWN, _UNKNOWN, _TRUE, _TRUE, _FALSE),
    "eq": (_UNKNOWN, _UNKNOWN, _FALSE, _TRUE, _FALSE),
    "ne": (_UNKNOWN, _DOUBTED, _TRUE, _FALSE, _TRUE),
}
_ARITHMETIC = {"add": bundles.ADD, "sub": bundles.SUBTRACT, "mul": bundles.MULTIPLY, "truediv": bundles.DIVIDE}
_UNARY = {"neg": (bundles.MULTIPLY, -1.0), "abs": (bundles.ABSOLUTE, 0.0)}
_RELATIONS = {"gt": bundles.GREATER, "ge": bundles.AT_LEAST, "eq": bundles.EQUAL, "ne": bundles.EQUAL}
_OPERATORS = {*_ARITHMETIC, *_UNARY, *COMPARISONS, *LOGIC}


def are_simple(expressions: Iterable[TimeSeriesExpression]) -> bool:
    """Tell whether they have nothing but channels, numbers, `+ - * /`, `abs`, comparisons and `& | ~`."""
    return all(map(_is_simple, walk(expressions)))


def _is_simple(node: Any) -> bool:
    if isinstance(node, Leaf):
        return node.value_type is None and not node.is_set
    if not (isinstance(node, Computed) and isinstance(call := node._call, OperatorCall) and call.name in _OPERATORS):
        return False
    return all(isinstance(one, Slot) or (is_number(one) and one == one) for one in call.arguments.args)


class _Value(NamedTuple):
    kind: str  # "input", "constant" or "made".
    place: int  # Among those of its kind.
    channels: frozenset[int] = frozenset()  # The inputs whose samples bound its size.


class FlatProgram(NamedTuple):
    inputs: Sequence[Leaf]
    instructions: Indices
    numbers: Floats
    labels: Indices
    constants: Floats
    made: int  # The number of registers that it fills.
    widest: int  # The most inputs that one of them depends on.
    totals: int  # Per container.
    lists: int  # Of spans.

    def registers(self, block: int) -> tuple[Indices, Any]:
        """Return registers for one thread, and the memory behind them."""
        shape, bounds = (self.made, 4, 2 * self.widest * block + 2), np.array(ALL_TIME)
        # Little of it is ever touched. NumPy would ask for huge pages, which count whole.
        room = np.ndarray(shape, np.int64, mmap.mmap(-1, 8 * math.prod(shape) + 1))
        rows = [[0] * 4] * len(self.inputs)
        always = address_of(bounds), address_of(bounds[1:])
        rows += [[*always, address_of(self.constants[at:]), 1] for at in range(len(self.constants))]
        rows += [[*map(address_of, columns[:3]), 0] for columns in room]
        return np.array(rows, np.int64).reshape(-1, 4), (room, bounds)


class FlatProgramBuilder:
    """Each public method asks for something, and says where it will be found. What they share is computed once."""

    def __init__(self) -> None:
        self._inputs: list[Leaf] = []
        self._steps: list[tuple[int, _Value | None, _Value, _Value, int, int]] = []
        self._numbers: list[float] = []
        self._labels: list[int] = []
        self._constants: list[float] = []
        self._known: dict[Hashable, Any] = {}
        self._seen: set[str] = set()
        self._totals = self._lists = 0

    def input(self, channel: TimeSeriesExpression) -> int:
        """Return its position among the inputs."""
        return self._value(channel).place

    def spans(self, condition: TimeSeriesExpression) -> int:
        """Return the list of the stretches in which it holds. No two touch."""
        if (key := ("spans", levels := self._value(condition))) not in self._known:
            self._known[key], self._lists = self._lists, self._lists + 1
            self._steps.append((bundles.SPANS, None, levels, levels, self._known[key], _DOUBTED))
        return int(self._known[key])

    def durations(
        self, axes: Sequence[TimeSeriesExpression], edges: Sequence[Floats], within: TimeSeriesExpression | None
    ) -> slice:
        """Return the totals of one or two axes. Each has the bins of `bin_series`, then one for all other time."""
        sizes, bins = [len(axis) + 2 for axis in edges], []
        for signal, axis, size in zip(axes, edges, sizes, strict=True):
            cuts = [*axis[:-1].tolist(), _above(axis[-1].item())]
            bins.append(self._binned(self._value(signal), cuts, [size - 1, size - 1, *range(size - 1)]))
        cells = bins[0] if len(bins) == 1 else self._made(bundles.CROSS, bins[0], bins[1], sizes[1], -1)
        levels, least = (cells, 0) if within is None else (self._value(within), _DOUBTED)
        self._steps.append((bundles.ADD_UP, None, cells, levels, self._totals, least))
        return self._taken(math.prod(sizes))

    def ends_after(self, signal: TimeSeriesExpression, time: int) -> slice:
        """Return one total, which is not 0 if the signal goes on past that time."""
        value = self._value(signal)
        self._steps.append((bundles.ENDS_AFTER, None, value, value, self._totals, time))
        return self._taken(1)

    def build(self) -> FlatProgram:
        """Give each value a register, which is free again after its last use."""
        last_use = {value: at for at, step in enumerate(self._steps) for value in step[2:4]}
        first, free, made, rows = len(self._inputs) + len(self._constants), list[int](), 0, []
        places: dict[_Value | None, int] = {None: 0}
        for at, (code, into, a, b, *numbers) in enumerate(self._steps):
            if into:
                places[into], made = (free.pop(), made) if free else (first + made, made + 1)
            for value in {a, b}:
                places.setdefault(value, value.place + len(self._inputs) * (value.kind == "constant"))
                if value.kind == "made" and last_use[value] == at:
                    free.append(places[value])
            rows.append([code, places[into], places[a], places[b], *numbers])
        arrays = np.array(rows, np.int64).reshape(-1, 6), np.array(self._numbers), np.array(self._labels, np.int64)
        widest = max((len(value.channels) for value in places if value), default=0)
        return FlatProgram(self._inputs, *arrays, np.array(self._constants), made, widest, self._totals, self._lists)

    def _taken(self, count: int) -> slice:
        self._totals += count
        return slice(self._totals - count, self._totals)

    def _value(self, expression: TimeSeriesExpression) -> _Value:
        for node in walk([expression], seen=self._seen):
            if isinstance(node, Leaf):
                self._known[node.digest] = _Value("input", len(self._inputs), frozenset([len(self._inputs)]))
                self._inputs.append(node)
                continue
            children = [self._known[child.digest] for child in node._children]
            operands = [
                children[one.index] if isinstance(one, Slot) else float(one) for one in node._call.arguments.args
            ]
            self._known[node.digest] = self._operation(node._call.name, operands[0], operands[-1])
        return self._known[expression.digest]  # type: ignore[no-any-return]

    def _operation(self, name: str, a: Any, b: Any) -> _Value:
        if name in _LOGIC:
            return self._made(bundles.CROSS, a, b, len(_LEVELS), self._table(_LOGIC[name]))
        if name not in COMPARISONS:
            code, b = _UNARY.get(name) or (_ARITHMETIC[name], b)
            a, b = (self._constant(one) if isinstance(one, float) else one for one in (a, b))
            return self._made(code, a, b, 0, 0)
        if isinstance(a, float) or (name not in _RELATIONS and not isinstance(b, float)):
            name, a, b = MIRRORED[name], b, a
        if not isinstance(b, float):
            name, a, b = "ne" if name == "ne" else "eq", self._made(_RELATIONS[name], a, b, 0, 0), 1.0
        return self._binned(a, [b, _above(b)], _COMPARED[name])

    def _binned(self, signal: _Value, cuts: Sequence[float], labels: Sequence[int]) -> _Value:
        if (key := ("cuts", *cuts)) not in self._known:
            width = cuts[-1] - cuts[0]
            self._known[key] = len(self._numbers) + 2
            self._numbers += [len(cuts) + 1, (len(cuts) - 1) / width if width else 0, -math.inf, *cuts, math.nan]
        return self._made(bundles.BIN, signal, signal, self._known[key], self._table(labels))

    def _table(self, labels: Sequence[int]) -> int:
        if (key := ("labels", *labels)) not in self._known:
            self._known[key] = len(self._labels)
            self._labels += labels
        return int(self._known[key])

    def _constant(self, number: float) -> _Value:
        self._constants.append(number)
        return _Value("constant", len(self._constants) - 1)

    def _made(self, code: int, a: _Value, b: _Value, first: int, second: int) -> _Value:
        if (key := (code, a, b, first, second)) not in self._known:
            self._known[key] = _Value("made", len(self._steps), a.channels | b.channels)
            self._steps.append((code, self._known[key], a, b, first, second))
        return self._known[key]  # type: ignore[no-any-return]


def _above(number: float) -> float:
    """Return the next double. No value reaches NaN, as none is above infinity."""
    return math.nextafter(number, math.inf) if number < math.inf else math.nan
