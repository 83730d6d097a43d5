"""Expressions much as they were typed."""

import re
from collections.abc import Mapping
from typing import Any

from impulse.expr import TimeSeriesExpression
from impulse.expr.calls import MethodCall, OperatorCall
from impulse.expr.nodes import Node, walk
from impulse.expr.selectors import Leaf
from impulse.query.bindings import chain
from impulse.query.conditions import equalities
from impulse.series.operators import SYMBOLS

_LONGEST = 400
_ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+")


def formula(expression: TimeSeriesExpression) -> str:
    """Return short text that is the same in every process.

    >>> from impulse.expr import TagSelector, TimeSeriesSelector
    >>> rpm = TimeSeriesSelector(TagSelector("channel_name") == "rpm")
    >>> formula(((rpm * 2 > 10) & (-rpm < 0)).debounce("2s"))
    '(((rpm * 2) > 10) & ((-rpm) < 0)).debounce(2s)'
    """
    bare: dict[str, str] = {}
    nested: dict[str, str] = {}
    for node in walk([expression]):
        text = _name(node) if isinstance(node, Leaf) else _call(node, bare, nested)
        bare[node.digest] = text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
        nested[node.digest] = f"({text})" if isinstance(vars(node).get("_call"), OperatorCall) else text
    return bare[expression.digest]


def _name(leaf: Any) -> str:
    names = []
    for selector in chain(leaf):
        pairs = equalities(selector.condition)
        first, *rest = [str(selector)] if None in pairs else [text for _, text in filter(None, pairs)]
        names.append(f"{first} ({', '.join(rest)})" if rest else first)
    return " or ".join(names)


def _call(node: Any, bare: Mapping[str, str], nested: Mapping[str, str]) -> str:
    call = node._call
    is_operator = isinstance(call, OperatorCall) and call.name != "abs"

    def text(texts: Mapping[str, str], args: Any, kwargs: Any) -> str:
        parts = type(call.arguments)(args, kwargs).text(node._children)
        return "".join(texts[part.digest] if isinstance(part, Node) else _ADDRESS.sub("", part) for part in parts)

    args, kwargs = call.arguments.args, call.arguments.kwargs
    if is_operator:
        sides = [text(nested, (side,), {}) for side in args]
        return f" {SYMBOLS[call.name]} ".join(sides) if len(sides) == 2 else SYMBOLS[call.name] + sides[0]
    if isinstance(call, MethodCall):
        return f"{text(nested, args[:1], {})}.{call.name}({text(bare, args[1:], kwargs)})"
    return f"{call.name}({text(bare, args, kwargs)})"
