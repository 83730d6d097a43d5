"""Many expressions as one flat list of steps, run once per container."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from impulse.errors import DefinitionError, OperandError
from impulse.expr.calls import Call, CallContext, FunctionCall, HistogramCall, MethodCall
from impulse.expr.expression import Computed, TimeSeriesExpression, probing
from impulse.expr.nodes import walk
from impulse.expr.selectors import Leaf
from impulse.series.samples import NEED_READINGS
from impulse.series.ticks import Tick
from impulse.series.value_texts import NO_TEXTS

MAX_OPERATIONS = 1_000_000


class _Step(NamedTuple):
    action: Call | int | None  # Compute, read the input of that index, or hand the operand to the caller.
    operands: tuple[int, ...]  # Positions of earlier steps.
    drops: list[int]  # The operands that no later step needs.


class Program:
    """Evaluates expressions together, so that what they share is computed once. It can be pickled and shared."""

    def __init__(self, expressions: Sequence[TimeSeriesExpression]) -> None:
        self.inputs: list[Leaf] = []
        self._steps: list[_Step] = []
        self._examples: dict[int, Any] | None = None  # What each function returned in the probe.
        self.asked_texts: dict[int, list[str]] = {}  # By input, the texts that the probe saw it compared with.
        positions: dict[str, int] = {}
        seen: set[str] = set()
        for expression in expressions:
            if not isinstance(expression, TimeSeriesExpression):
                raise OperandError(f"An expression over channels is needed, not {type(expression).__name__}.")
            for node in walk([expression], _deepest_first, seen):
                positions[node.digest] = len(self._steps)
                self._steps.append(_Step(self._action(node), tuple(positions[c.digest] for c in node._children), []))
                if len(positions) > MAX_OPERATIONS:
                    raise DefinitionError(f"One run can hold {MAX_OPERATIONS:,} distinct operations. Split it up.")
            self._steps.append(_Step(None, (positions[expression.digest],), []))
        last_use = {operand: step for step in self._steps for operand in step.operands}
        for operand, step in last_use.items():
            step.drops.append(operand)
        functions = [step.action for step in self._steps if isinstance(step.action, FunctionCall)]
        self.container_tags = {name for call in functions for name in call.container_tags}
        self.container_metrics = {name for call in functions for name in call.container_metrics}
        self.needs_readings = any(_needs_readings(step.action) for step in self._steps)
        if not functions:
            self._examples = {}

    def evaluate(
        self,
        read: Callable[[int], Any],
        *,
        tick: Tick,
        container_id: object,
        tags: Mapping[str, Any],
        metrics: Mapping[str, Any],
    ) -> Iterator[Any]:
        """Yield each expression's value. `read(index)` gives the series of `inputs[index]` when it is first needed.

        The arrays of the series are read-only, since expressions share them.
        """
        if self._examples is None:
            self.probe(tick, False)
        assert self._examples is not None
        return self._run(read, CallContext(tick, False, container_id, tags, metrics), self._examples)

    def probe(self, tick: Tick, float_axis: bool) -> list[Any]:
        """Evaluate on empty series, which shows the type and the time axis of each result, and any mistake."""
        examples: dict[int, Any] = {}
        empty: list[Any] = [one._stand_in(tick, float_axis) for one in self.inputs]
        with probing():
            values = list(self._run(empty.__getitem__, CallContext(tick), examples))
        self.asked_texts = {at: [*one._texts.asked] for at, one in enumerate(empty) if one._texts and one._texts.asked}
        self._examples = examples
        return values

    def _action(self, node: Any) -> Call | int:
        if isinstance(node, Computed):
            return node._call
        self.inputs.append(node)
        return len(self.inputs) - 1

    def _run(self, read: Callable[[int], Any], context: CallContext, examples: dict[int, Any]) -> Iterator[Any]:
        live: dict[int, Any] = {}
        for position, (action, operands, drops) in enumerate(self._steps):
            if action is None:
                yield live[operands[0]]
            elif isinstance(action, int):
                live[position] = read(action)._frozen(context.tick)
                if action in self.asked_texts and live[position]._texts is None:
                    live[position]._with_texts(NO_TEXTS)  # Other containers may have some, so this is no error.
            else:
                live[position] = action.evaluate([live[operand] for operand in operands], context)
                if isinstance(action, FunctionCall):
                    if context.probing:
                        examples[position] = live[position]
                    live[position] = action.conform(live[position], examples[position], context)
            for operand in drops:
                del live[operand]


def _needs_readings(action: Call | int | None) -> bool:
    if isinstance(action, HistogramCall):
        return action.arguments.args[-1].math_fct_for_weights is not None
    if isinstance(action, MethodCall) and action.name == "resample":
        given = (*action.arguments.args, *action.arguments.kwargs.values())
        return any(isinstance(one, str) and one == "linear" for one in given)
    return isinstance(action, FunctionCall) or (isinstance(action, MethodCall) and action.name in NEED_READINGS)


def _deepest_first(node: TimeSeriesExpression) -> list[Any]:
    """Order operands so that a channel is not read, and then held, while a long calculation runs."""
    return sorted(node._children, key=lambda child: -child._depth)
