"""Conditions on the tags and metrics of containers and channels. They are plain data; the query layer tests them."""

from collections.abc import Iterable
from datetime import date, time, timedelta
from enum import Enum
from typing import Any, ClassVar

import numpy as np

from impulse.errors import DefinitionError, OperandError, suggest
from impulse.expr.cast_types import CAST_TYPES
from impulse.expr.nodes import Node, walk
from impulse.series.operators import COMPARISONS, SYMBOLS, Operators, is_number, type_name, unsupported

MAX_COMPARISONS = 100_000
MATCHES = "matches"  # Compares a tag with a pattern, in which * is any text and ? any one character.


class _ContainerTerm(Node, Operators[Any]):
    _kind: ClassVar[str]
    _size = 0  # Comparisons, with shared ones counted each time.

    def _binary(self, name: str, other: Any, reflected: bool) -> Any:
        operands = (other, self) if reflected else (self, other)
        return (TagOp if isinstance(self, TagExpression) else MetricOp)(name, *operands)

    def _unary(self, name: str) -> Any:
        raise unsupported(name, self)

    def _keys(self) -> set[str]:
        return {node.key for node in walk([self]) if isinstance(node, _Selector)}


class TagExpression(_ContainerTerm):
    """A tag, or a condition on tags."""

    _kind = "Tag"

    def required_tags(self) -> set[str]:
        """Return the keys that it tests."""
        return self._keys()


class MetricExpression(_ContainerTerm):
    """A column of `container_metrics`, or a condition on such columns."""

    _kind = "Metric"

    def required_metrics(self) -> set[str]:
        """Return the columns that it tests."""
        return self._keys()


class _Selector(_ContainerTerm):
    def __init__(self, key: str, *details: object) -> None:
        if not isinstance(key, str):
            raise OperandError(f"The name of a {self._kind.lower()} must be a string, not {type(key).__name__}.")
        self.key, self._details = str(key), details
        self._link(repr(self._definition()))

    def _text(self) -> Iterable[str | Node]:
        return [f"{self._label}<{self.key}>"]

    def _definition(self) -> tuple[object, ...]:
        return (self.key, *self._details)


class _Op(_ContainerTerm):
    def __init__(self, op: str, left: Any, right: Any) -> None:
        self.op = op
        operands = [_plain(left), _plain(right)]
        self._check(operands)
        children = [operand for operand in operands if isinstance(operand, _ContainerTerm)]
        self._literals = {side: value for side, value in enumerate(operands) if not isinstance(value, _ContainerTerm)}
        self._size = sum(child._size for child in children) or 1
        if self._size > MAX_COMPARISONS:
            raise DefinitionError(f"A condition can hold {MAX_COMPARISONS:,} comparisons. Test a common tag instead.")
        self._link(repr(self._definition()), children)

    @property
    def left(self) -> Any:
        """The operand on the left: a selector, a condition or a value."""
        return self._literals[0] if 0 in self._literals else self._children[0]

    @property
    def right(self) -> Any:
        """The operand on the right: a selector, a condition or a value."""
        return self._literals[1] if 1 in self._literals else self._children[-1]

    def _check(self, operands: list[Any]) -> None:
        own = [operand for operand in operands if isinstance(operand, _ContainerTerm) and operand._kind == self._kind]
        kind = self._kind.lower()
        if self.op in COMPARISONS:
            fits = [_is_literal(operand) for operand in operands].count(True) + len(own) == 2
            if own and fits and all(isinstance(operand, _Selector) for operand in own):
                return
            advice = f"A {kind} compares with another {kind} or with one value: text, a number, a boolean or a date."
        elif self.op == MATCHES:
            if isinstance(operands[0], TagSelector) and own and isinstance(operands[1], str):
                return
            advice = "A pattern is text, and is matched with a tag."
        elif self.op in ("and_", "or_"):
            if len(own) == 2 and all(isinstance(operand, _Op) for operand in own):
                return
            advice = f"Both sides must be comparisons of {kind}s, each in brackets. Pass other conditions separately."
        else:
            advice = f"A {kind} can only be compared."
        types = " and ".join(map(type_name, operands))
        raise OperandError(f"{SYMBOLS.get(self.op, self.op)} is not defined for {types}. {advice}")

    def _text(self) -> Iterable[str | Node]:
        left, right = (side if isinstance(side, Node) else str(side) for side in (self.left, self.right))
        return [f"{self._label}<{self.op}(", left, ",", right, ")>"]

    def _definition(self) -> tuple[object, ...]:
        # A literal's type decides how a tag is cast, so 1 and 1.0 differ here.
        return (self.op, *((side, type(value).__name__, str(value)) for side, value in self._literals.items()))


class TagSelector(_Selector, TagExpression):
    """A tag's value: text, unless `cast_type` or the type of the value that it is compared with says otherwise.

    >>> (TagSelector("year", "int") >= 2020) & (TagSelector("make") == "Seat")
    TagOp<and_(TagOp<ge(TagSelector<year>,2020)>,TagOp<eq(TagSelector<make>,Seat)>)>
    """

    _label = "TagSelector"

    def __init__(self, key: str, cast_type: str | None = None) -> None:
        name = cast_type.value if isinstance(cast_type, Enum) else cast_type
        self.cast_type = None if name is None else str(name).strip().lower()
        if self.cast_type is not None and self.cast_type not in CAST_TYPES:
            raise DefinitionError(f"Unknown cast_type {cast_type!r}. {suggest(self.cast_type, CAST_TYPES)}")
        super().__init__(key, self.cast_type)


class MetricSelector(_Selector, MetricExpression):
    """A column of `container_metrics`."""

    _label = "MetricSelector"

    def __init__(self, name: str) -> None:
        super().__init__(name)


class TagOp(_Op, TagExpression):
    """A comparison of a tag, or two such conditions joined by `&` or `|`."""

    _label = "TagOp"


class MetricOp(_Op, MetricExpression):
    """A comparison of a metric, or two such conditions joined by `&` or `|`."""

    _label = "MetricOp"


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    return value.item() if isinstance(value, np.generic) else value.value if isinstance(value, Enum) else value


def _is_literal(value: object) -> bool:
    return value is None or is_number(value) or isinstance(value, str | bytes | date | time | timedelta)
