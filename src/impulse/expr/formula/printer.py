"""Expressions and conditions as an engineer would type them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from impulse.expr.arguments import Nest, Slot
from impulse.expr.calls import FunctionCall, HistogramCall, MethodCall, OperatorCall, lazy_methods
from impulse.expr.conditions import MATCHES, MetricOp, MetricSelector, TagOp, TagSelector
from impulse.expr.formula.constants import constant_text
from impulse.expr.formula.functions import FUNCTIONS, NAME_KEYS
from impulse.expr.formula.tokens import is_name, quoted
from impulse.expr.nodes import Node, walk
from impulse.expr.rotation import OrderCall
from impulse.expr.selectors import ChannelSetSelector, ConvertedSelector, TimeSeriesAliasSelector, TimeSeriesSelector
from impulse.series.operators import COMPARISONS, SYMBOLS

_LONGEST_LABEL = 400
# In a formula that would be longer than the first, a part that is repeated and longer than the second gets a name.
_LONG_FORMULA, _LONG_PART = 2000, 60

_ANY, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(10)  # How tightly each binds.
_BINDING = {"or_": _OR, "and_": _AND, "invert": _NOT, "add": _SUM, "sub": _SUM, "neg": _SIGN, "pow": _POWER}
_BINDING |= dict.fromkeys(COMPARISONS, _COMPARISON) | dict.fromkeys(["mul", "truediv", "floordiv", "mod"], _PRODUCT)
_SYMBOLS = SYMBOLS | {"and_": "and", "or_": "or", "invert": "not "}
_OUR_NAMES = {*FUNCTIONS, *lazy_methods()}


class _Operand(NamedTuple):
    node: Node
    binding: int  # It needs brackets if it binds less tightly than this.


class _Layout(NamedTuple):
    binding: int
    parts: list[str | _Operand]

    def operands(self) -> list[Node]:
        return [part.node for part in self.parts if isinstance(part, _Operand)]


def write(expression: Node, signals: Mapping[str, Node] = {}) -> str:
    """Return the formula that `parse` reads back, with the names of `signals` for the parts that they equal."""
    alias = vars(expression).get("alias_name")
    printer = _Printer(signals)
    name = printer.names.get(expression.digest)
    inherited = vars(signals[name]).get("alias_name") if name else None
    if alias is None and inherited is not None:
        del printer.names[expression.digest]
    printer.name_repeats(expression)
    if alias in (None, inherited):
        return "".join(printer.pieces(expression))
    return "".join([*printer.pieces(expression, _ATOM), f".alias({quoted(alias)})"])


def write_value(value: Any, signals: Mapping[str, Node] = {}) -> str:
    """Return the text that `parse_value` reads back: of an expression, a condition, a constant or a list of them."""
    return "".join(part if isinstance(part, str) else write(part.node, signals) for part in _value(value, _ANY))


def label(expression: Node) -> str:
    """Return short text for an axis, a column or a table. Channels and tags go by their names alone.

    >>> label(TimeSeriesSelector(TagSelector("name") == "Vehicle Speed").max() < 130)
    'Vehicle Speed.max() < 130'
    """
    if isinstance(expression, TimeSeriesAliasSelector):
        return " or ".join(map(label, expression.selectors))
    pieces, text = _LabelPrinter().pieces(expression), ""
    if isinstance(expression, TagOp | MetricOp):
        return "".join(pieces)  # A filter is stored, so it is never cut.
    for piece in pieces:
        text += piece
        if len(text) > _LONGEST_LABEL:
            return f"{text[:_LONGEST_LABEL]}…"
    return text


def selector_call(selector: Node) -> str:
    """Return a selector with all its keywords, for messages. Scripts and formulas both take that form."""
    return "".join(_CallPrinter().pieces(selector))


class _Printer:
    """Nothing here recurses over the expression, which may be very deep."""

    def __init__(self, signals: Mapping[str, Node] = {}) -> None:
        self.signals = signals
        self.taken = set(signals)  # Names that a repeated part cannot have.
        self.names = {signals[name].digest: name for name in reversed(list(signals)) if is_name(name)}
        self.repeats: set[str] = set()
        self._layouts: dict[str, _Layout] = {}

    def name_repeats(self, root: Node) -> None:
        """Choose the parts to write only once. Written each time, they can make the text exponentially long."""
        nodes = list(walk([root], lambda node: self._layout(node).operands()))
        uses = Counter(operand.digest for node in nodes for operand in self._layout(node).operands())
        full: dict[str, int] = {}
        short: dict[str, int] = {}
        for node in nodes:
            layout = self._layout(node)
            own = sum(len(part) for part in layout.parts if isinstance(part, str))
            full[node.digest] = min(own + sum(full[one.digest] for one in layout.operands()), _LONG_FORMULA)
            short[node.digest] = own + sum(short[one.digest] for one in layout.operands())
            if uses[node.digest] > 1 and short[node.digest] > _LONG_PART:
                self.repeats.add(node.digest)
                short[node.digest] = len("part1")
            self.taken.update(part for part in layout.parts if isinstance(part, str))
        if full[root.digest] < _LONG_FORMULA:
            self.repeats.clear()

    def pieces(self, root: Node, binding: int = _ANY) -> Iterator[str]:
        free_names = (f"part{number}" for number in count(1) if f"part{number}" not in self.taken)
        written: dict[str, str] = {}
        pending: list[str | _Operand] = [_Operand(root, binding)]
        while pending:
            part = pending.pop()
            if isinstance(part, str):
                yield part
            elif (digest := part.node.digest) in written:
                yield written[digest]
            else:
                layout = self._layout(part.node)
                opening = "(" if layout.binding < part.binding else ""
                if digest in self.repeats:
                    written[digest] = next(free_names)
                    opening = f"({written[digest]} := "
                pending += [")" if opening else "", *reversed(layout.parts), opening]

    def _layout(self, node: Any) -> _Layout:
        if node.digest not in self._layouts:
            name = self.names.get(node.digest)
            self._layouts[node.digest] = _Layout(_ATOM, [name]) if name else self._lay_out(node)
        return self._layouts[node.digest]

    def _lay_out(self, node: Any) -> _Layout:
        if isinstance(node, TimeSeriesSelector):
            return self._selector(node)
        if isinstance(node, TimeSeriesAliasSelector):
            return self._fallbacks(node.selectors)
        if isinstance(node, ChannelSetSelector):
            return self._set(node._keywords())
        if isinstance(node, ConvertedSelector):
            assume = node.assumed[""] if list(node.assumed) == [""] else node.assumed
            return _method("to", [node.source, node.target_unit], {"assume": assume} if assume else {})
        if isinstance(node, TagSelector | MetricSelector):
            return self._key(node)
        if isinstance(node, TagOp) and node.op == MATCHES:
            return _function(node._label, [node.op, node.left, node.right], {})
        if isinstance(node, TagOp | MetricOp):
            return self._condition(node)
        call = node._call
        operands = call.as_written(node._children) if isinstance(call, OrderCall) else node._children
        args = [_filled(item, operands) for item in call.arguments.args]
        kwargs = {name: _filled(item, operands) for name, item in call.arguments.kwargs.items()}
        if isinstance(call, OperatorCall) and call.name in _BINDING:
            return _operator(call.name, args)
        if isinstance(call, MethodCall):
            return _method(call.name, args, kwargs)
        if isinstance(call, HistogramCall):
            return _histogram(*args, **kwargs)
        # A user's function must not be read back as ours of the same name.
        is_marked = isinstance(call, FunctionCall) and (call.name in _OUR_NAMES or not is_name(call.name))
        return _function(f"<{call.name.strip('<>')}>" if is_marked else call.name, args, kwargs)

    def _key(self, node: TagSelector | MetricSelector) -> _Layout:
        if isinstance(node, MetricSelector):
            return _function("metric", [node.key], {})
        return _function("tag", [node.key, node.cast_type] if node.cast_type else [node.key], {})

    def _condition(self, node: TagOp | MetricOp) -> _Layout:
        if not isinstance(node.left, Node):  # An operator would swap the sides.
            return _function(node._label, [node.op, node.left, node.right], {})
        return _operator(node.op, [node.left, node.right])

    def _selector(self, node: TimeSeriesSelector) -> _Layout:
        if node.uses_alias and node.value_type:
            return _function(node._label, [node.condition], {"uses_alias": True, "value_type": str(node.value_type)})
        function = "channel_with_alias" if node.uses_alias else "poi_channel" if node.value_type else "channel"
        dtype = {"dtype": "string"} if node.value_type == "string" else {}
        keywords = _keywords(node.condition)
        if keywords is None or (node.value_type and "dtype" in keywords):
            return _function(function, [node.condition], dtype)
        return self._by_keywords(function, keywords | dtype)

    def _fallbacks(self, selectors: Sequence[TimeSeriesSelector]) -> _Layout:
        return _method("with_alias", selectors, {})

    def _set(self, keywords: dict[str, Any]) -> _Layout:
        if all(map(is_name, keywords)):
            return self._by_keywords("channels", keywords)
        return _function("channels", [keywords], {})

    def _by_keywords(self, function: str, keywords: dict[str, str]) -> _Layout:
        if next(iter(keywords)) != NAME_KEYS[function]:
            return _function(function, [], keywords)
        name = keywords.pop(NAME_KEYS[function])
        if function == "channel" and not keywords and is_name(name) and name not in self.signals:
            return _Layout(_ATOM, [name])
        return _function(function, [name], keywords)


class _CallPrinter(_Printer):
    def _fallbacks(self, selectors: Sequence[TimeSeriesSelector]) -> _Layout:
        found = [{} if one.uses_alias or one.value_type else _keywords(one.condition) or {} for one in selectors]
        if any(list(keywords) != ["channel_name"] for keywords in found):
            return super()._fallbacks(selectors)
        return _function("channel", [], {"channel_name": [keywords["channel_name"] for keywords in found]})

    def _by_keywords(self, function: str, keywords: dict[str, str]) -> _Layout:
        return _function(function, [], keywords)


class _LabelPrinter(_Printer):
    def _key(self, node: TagSelector | MetricSelector) -> _Layout:
        return _Layout(_ATOM, [node.key])

    def _condition(self, node: TagOp | MetricOp) -> _Layout:
        """Gold stores filters in this very form, and the next run compares its own with them."""
        binding = _BINDING[node.op]
        left, right = (
            _Operand(side, binding) if isinstance(side, Node) else repr(side) if isinstance(side, str) else str(side)
            for side in (node.left, node.right)
        )
        return _Layout(binding, [left, f" {_SYMBOLS[node.op]} ", right])

    def _fallbacks(self, selectors: Sequence[TimeSeriesSelector]) -> _Layout:
        return _Layout(_ATOM, [f"({' or '.join(map(label, selectors))})"])

    def _set(self, keywords: dict[str, Any]) -> _Layout:
        return _named([value if isinstance(value, str) else f"[{', '.join(value)}]" for value in keywords.values()])

    def _selector(self, node: TimeSeriesSelector) -> _Layout:
        if (keywords := _keywords(node.condition, any_key=True)) is None:
            return super()._selector(node)
        return _named(keywords.values())


def _named(values: Iterable[str]) -> _Layout:
    name, *rest = values
    return _Layout(_ATOM, [f"{name} ({', '.join(rest)})" if rest else name])


def _keywords(condition: Any, any_key: bool = False) -> dict[str, str] | None:
    """Return the keywords that give this very condition, if there are such."""
    terms = []
    while condition.op == "and_":
        terms.append(condition.right)
        condition = condition.left
    keywords = {}
    for term in [condition, *reversed(terms)]:
        tag, text = term.left, term.right
        is_plain = term.op == "eq" and isinstance(tag, TagSelector) and not tag.cast_type and type(text) is str
        if not is_plain or tag.key in keywords or not (any_key or is_name(tag.key)):
            return None
        keywords[tag.key] = text
    return keywords


def _filled(item: Any, operands: Sequence[Node]) -> Any:
    if isinstance(item, Nest):
        items = [_filled(inner, operands) for inner in item.items]
        return dict(zip(item.keys, items, strict=True)) if item.kind is dict else item.kind(items)
    return operands[item.index] if isinstance(item, Slot) else item


def _operator(name: str, operands: Sequence[Any]) -> _Layout:
    binding = _BINDING[name]
    if len(operands) == 1:
        return _Layout(binding, [_SYMBOLS[name], *_value(operands[0], binding)])
    left, right = (_ATOM, _SIGN) if name == "pow" else (binding + (binding == _COMPARISON), binding + 1)
    return _Layout(binding, [*_value(operands[0], left), f" {_SYMBOLS[name]} ", *_value(operands[1], right)])


def _function(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _Layout:
    labelled = [*(("", arg) for arg in args), *((f"{key}=", arg) for key, arg in kwargs.items())]
    return _Layout(_ATOM, [f"{name}(", *_listed(labelled), ")"])


def _method(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _Layout:
    return _Layout(_ATOM, [*_value(args[0], _ATOM), *_function(f".{name}", args[1:], kwargs).parts])


def _histogram(axes: list[Any], bins: list[Any], weights: Any, weighting: Any, **options: Any) -> _Layout:
    name = "histogram" if len(axes) == 1 else "histogram2d"
    settings = {key: value for key, value in vars(weighting).items() if value is not None and value is not False}
    if weights is None and not settings:
        return _method(name, [*axes, *bins], options)
    args = [*axes, *bins, weights] if len(axes) == 1 else [*axes, weights, *bins]
    return _method(f"{name}_custom_weights", args, settings | options)


def _listed(labelled: Iterable[tuple[str, Any]]) -> Iterator[str | _Operand]:
    for position, (prefix, value) in enumerate(labelled):
        yield f", {prefix}" if position else prefix
        yield from _value(value, _ANY)


def _value(value: Any, binding: int) -> list[str | _Operand]:
    if isinstance(value, Node):
        return [_Operand(value, binding)]
    if type(value) is dict:
        return ["{", *_listed((f"{constant_text(key)}: ", item) for key, item in value.items()), "}"]
    if type(value) in (list, tuple):
        opening, closing = "[]" if type(value) is list else ("(", ",)" if len(value) == 1 else ")")
        return [opening, *_listed(("", item) for item in value), closing]
    text = constant_text(value)
    return [f"({text})" if text.startswith("-") and binding > _SIGN else text]
