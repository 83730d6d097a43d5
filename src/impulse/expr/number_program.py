"""Numbers and truths of numbers, computed for all instances of an event at once, or for a whole container."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from impulse.expr.calls import Call, CallContext, ElementwiseCall, FunctionCall, LibraryCall, MethodCall
from impulse.expr.expression import Computed, TimeSeriesExpression, udf
from impulse.expr.functions import ratios
from impulse.expr.nodes import walk
from impulse.expr.numbers import is_number, is_truth
from impulse.expr.program import Program
from impulse.kernels._jit import Floats, Times
from impulse.series import operators
from impulse.series.base import Series
from impulse.series.cuts import CUTS, Cuts, SignalCuts
from impulse.series.sets import SeriesSet
from impulse.series.ticks import Tick

_Column = NDArray[Any]  # A value per instance: doubles, or else objects such as times that a double would round.


class _NumberStep(NamedTuple):
    call: Call
    operands: tuple[int, ...]  # Positions among the inputs and the earlier steps.
    depends_on: tuple[int, ...]  # Of a truth: the numbers that make it unknown if one is NaN.


class NumberProgram:
    """Splits numbers into the `inputs` that a `Program` computes on the whole recording, and the steps from there.

    With `per_instance`, the inputs are the series that get reduced, and each is cut to each instance. A number inside
    such a series, as in `x - x.mean()`, is part of it and so is that of the whole recording. Without `per_instance`,
    the inputs are the reductions. Either way a truth is 1 or 0, and NaN if it depends on a number that is NaN.
    """

    def __init__(self, numbers: Sequence[TimeSeriesExpression], *, per_instance: bool) -> None:
        is_step = _is_reduced if per_instance else _is_of_numbers
        nodes = list(walk(numbers, lambda node: node._children if is_step(node) else ()))
        steps, given = [node for node in nodes if is_step(node)], [node for node in nodes if not is_step(node)]
        parts = {node.digest: _uncut_parts(node) for node in given if per_instance and _is_series(node)}
        extra = [*(part for listed in parts.values() for part in listed), *_metadata_request(steps)]
        self.inputs: list[TimeSeriesExpression] = list({node.digest: node for node in [*given, *extra]}.values())
        self._numbers = list(numbers)
        place = {node.digest: at for at, node in enumerate([*self.inputs, *steps])}
        self._kinds = [node.evaluation_type() if is_number(node) else None for node in [*self.inputs, *steps]]
        self._parts = {
            place[digest]: [place[one.digest] for one in listed] for digest, listed in parts.items() if listed
        }
        self._results = [place[number.digest] for number in numbers]
        self._steps = [
            _NumberStep(
                node._call,
                tuple(place[child.digest] for child in node._children),
                tuple(place[one.digest] for one in _deciding_numbers(node, is_step)),
            )
            for node in steps
        ]
        self.needs_readings = Program(numbers).needs_readings

    def check(self, tick: Tick) -> None:
        """Raise if a number cannot be computed on data with this tick, whether or not there will be an instance."""
        Program(self._numbers).probe(tick, False)

    def of_whole(self, values: Sequence[Any], context: CallContext) -> list[Floats]:
        """Return an array of one value per number, given the values of `inputs`. Not for `per_instance`."""
        return _Evaluation(self, [_column([value]) for value in values], context).results()

    def of_instances(self, values: Sequence[Any], starts: Times, ends: Times, context: CallContext) -> list[Floats]:
        """Return each number for each `[start, end)`, given the values of `inputs`. Spans are sorted and not empty.

        Where a series is unknown throughout a span, its total, duration or count is NaN and not 0.
        """
        if not len(starts):
            return [np.empty(0) for _ in self._results]
        cuts = [_cut(value, starts, ends) for value in values]
        for at, parts in self._parts.items():
            cuts[at].parts = [cuts[part] for part in parts]
        return _Evaluation(self, cuts, context).results()


class _Evaluation:
    """One run of the steps. A value is a column, a `Cuts`, a tuple of those, or `_SetPieces`."""

    def __init__(self, program: NumberProgram, values: list[Any], context: CallContext) -> None:
        self.program, self.values, self.context = program, values, context

    @np.errstate(all="ignore")
    def results(self) -> list[Floats]:
        for step in self.program._steps:
            column = self._all_at_once(step)
            column = self._one_by_one(step) if column is None else column
            if self._is_of_a_series(step) and step.call.name != "sample_count" and _holds_doubles(column):
                column = np.where((column == 0) & ~self.values[step.operands[0]].known, np.nan, column)
            for at in step.depends_on:
                column = np.where(self.values[at] != self.values[at], np.nan, column)
            self.values.append(column)
        return [np.asarray(self.values[at], np.float64) for at in self.program._results]

    def _is_of_a_series(self, step: _NumberStep) -> bool:
        return isinstance(step.call, MethodCall) and isinstance(self.values[step.operands[0]], Cuts)

    def _all_at_once(self, step: _NumberStep) -> _Column | None:
        call, operands = step.call, [self.values[at] for at in step.operands]
        if self._is_of_a_series(step) and len(operands) == 1 and hasattr(type(operands[0]), call.name):
            (cuts, *args), kwargs = call.arguments.fill(operands, self.context.adopt)
            reduced: _Column = getattr(cuts, call.name)(*args, **kwargs)
            return reduced
        is_ratio = isinstance(call, LibraryCall) and call.name == "ratio"
        if (is_ratio or isinstance(call, ElementwiseCall)) and all(map(_holds_doubles, operands)):
            doubles = [np.asarray(one, np.float64) for one in call.arguments.fill(operands, self.context.adopt)[0]]
            return ratios(*doubles) if is_ratio else _arithmetic(call.name, doubles)
        return None

    def _one_by_one(self, step: _NumberStep) -> _Column:
        """The way for any other call, such as a user's function."""
        call, results = step.call, []
        gives_number = self.program._kinds[len(self.values)] is not None
        for operands in zip(*map(self._each, step.operands), strict=True):
            if gives_number and isinstance(call, MethodCall) and any(map(_is_nan, operands)):
                results.append(math.nan)  # Such as a percentile whose `p` is unknown in this instance.
                continue
            result = call.evaluate(operands, self.context)
            results.append(call.conform(result, 0.0, self.context) if isinstance(call, FunctionCall) else result)
        return _column(results)

    def _each(self, at: int) -> Iterable[Any]:
        value: Iterable[Any] = self.values[at]
        kind = self.program._kinds[at]
        if isinstance(value, tuple):
            return zip(*value, strict=True)
        if kind in (bool, int) and _holds_doubles(value):
            return (kind(number) if number.is_integer() else number for number in value)
        return value


class _SetPieces:
    """A set of channels in each instance. It has no statistics of its own, so only a user's function gets these."""

    def __init__(self, channels: SeriesSet, starts: Times, ends: Times) -> None:
        self._set, self._count = channels, len(starts)
        self._members = {name: SignalCuts(one, starts, ends) for name, one in channels.members.items()}

    def __iter__(self) -> Iterator[SeriesSet]:
        for k in range(self._count):
            yield SeriesSet({name: cuts.piece(k) for name, cuts in self._members.items()}) or self._set


def _arithmetic(name: str, doubles: Sequence[Floats]) -> Floats:
    if name not in operators.LOGIC:
        return np.asarray(operators.ieee(name, *doubles), np.float64)
    if name == "invert":
        return 1 - doubles[0]
    (left, right), settling = doubles, float(name == "or_")
    return np.where((left == settling) | (right == settling), settling, left * right)


def _cut(value: Any, starts: Times, ends: Times) -> Any:
    if isinstance(value, Series):
        return CUTS[type(value)](value, starts, ends)
    if isinstance(value, SeriesSet):
        return _SetPieces(value, starts, ends)
    if _holds_series(value):
        return tuple(_cut(member, starts, ends) for member in value)
    return _column([value]).repeat(len(starts))


def _column(values: Sequence[Any]) -> _Column:
    fit = all(operators.is_number(one) and not (isinstance(one, int) and abs(one) > 2**53) for one in values)
    return np.fromiter(values, np.float64 if fit else object, len(values))


def _holds_doubles(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.float64


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _holds_series(value: Any) -> bool:
    members = value if isinstance(value, tuple) else [value]
    return any(isinstance(one, Series | SeriesSet) for one in members)


def _is_series(node: TimeSeriesExpression) -> bool:
    return issubclass(node.evaluation_type(), Series)


def _is_reduced(node: TimeSeriesExpression) -> bool:
    """Tell whether it is computed and has no time axis: a number, or on the way to one, as rainflow cycles are."""
    return (
        isinstance(node, Computed) and bool(node._children) and not (_is_series(node) or _holds_series(node._example))
    )


def _is_of_numbers(node: TimeSeriesExpression) -> bool:
    return isinstance(node, Computed) and bool(node._children) and all(map(is_number, (node, *node._children)))


def _deciding_numbers(node: Computed, is_step: Callable[[TimeSeriesExpression], bool]) -> list[TimeSeriesExpression]:
    """Return the numbers in a comparison, or in a function that gives a truth. `&`, `|` and `~` need only some."""
    is_ours = isinstance(node._call, ElementwiseCall)
    if not is_truth(node) or (is_ours and node._call.name in (*operators.LOGIC, *operators.SEE_NAN)):
        return []
    below = walk(node._children, lambda one: one._children if is_step(one) and not is_truth(one) else ())
    return [one for one in below if is_number(one)]


def _uncut_parts(series: TimeSeriesExpression) -> list[TimeSeriesExpression]:
    """Return the largest series in it that no `where` has thinned out, or nothing if it is one itself.

    If they are all known in an instance in which it is empty, then nothing qualifies there, and its total is 0.
    """

    def operands(node: TimeSeriesExpression) -> list[TimeSeriesExpression]:
        return [child for child in node._children if _is_series(child)]

    thinned: set[str] = set()
    for node in walk([series], operands):
        is_where = isinstance(node, Computed) and isinstance(node._call, MethodCall) and node._call.name == "where"
        if is_where or any(child.digest in thinned for child in node._children):
            thinned.add(node.digest)
    nodes = walk([series], lambda node: operands(node) if node.digest in thinned else ())
    return [node for node in nodes if node.digest not in thinned and node is not series]


def _metadata_request(steps: Sequence[Computed]) -> list[TimeSeriesExpression]:
    """Return an input that has the run fetch the container's tags and metrics which the steps' functions declare."""
    functions = [step._call for step in steps if isinstance(step._call, FunctionCall)]
    tags = sorted({name for call in functions for name in call.container_tags})
    metrics = sorted({name for call in functions for name in call.container_metrics})
    return [udf(_nothing, tags, metrics)()] if tags or metrics else []


def _nothing(**metadata: object) -> None:
    return None
