"""Builds the expression that a formula stands for. Python's grammar groups the tokens; nothing is executed."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from impulse.errors import DefinitionError, ImpulseError, OperandError
from impulse.expr.conditions import MetricOp, TagOp
from impulse.expr.expression import TimeSeriesExpression
from impulse.expr.formula import costs, operations
from impulse.expr.formula.errors import FormulaError
from impulse.expr.formula.functions import channel
from impulse.expr.formula.tokens import DECIMAL_COMMA, LITERAL, NAME, Token, Tokens, channel_advice, quoted
from impulse.expr.nodes import Node

MAX_DEPTH = 1000
_TOO_DEEP = f"A formula can be {MAX_DEPTH:,} operations deep. Define parts of it as signals."
_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.USub: "neg", ast.UAdd: "pos", ast.Not: "invert", ast.And: "and_", ast.Or: "or_",
    ast.Gt: "gt", ast.GtE: "ge", ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne",
}  # fmt: skip


def parse(text: str, signals: Mapping[str, TimeSeriesExpression] = {}) -> TimeSeriesExpression:
    """Return the expression, or raise `FormulaError`. Only the signals that the formula names are looked up."""
    return _Parser(text, signals).run()  # type: ignore[no-any-return]


def parse_filter(text: str) -> TagOp | MetricOp:
    """Return the condition on containers that a text such as `tag("vehicle") == "van"` stands for."""
    return _FilterParser(text, {}).run()  # type: ignore[no-any-return]


def parse_value(text: str, signals: Mapping[str, TimeSeriesExpression] = {}) -> Any:
    """Return whatever the text stands for, which may also be a constant such as `None` or `SNCurve(5, 90, 1e6)`."""
    parser = _Parser(text, signals)
    parser.gives = (object,)
    return parser.run()


class _Parser:
    gives: tuple[type, ...] = (TimeSeriesExpression,)
    otherwise = "A formula needs a channel, as in engine_speed > 2000."

    def __init__(self, text: str, signals: Mapping[str, TimeSeriesExpression]) -> None:
        if not isinstance(text, str):
            raise OperandError(f"A formula is text, such as 'engine_speed > 2000', not {type(text).__name__}.")
        self.tokens, self.signals = Tokens(text), signals
        self.values: dict[ast.AST, Any] = {}
        self.names: dict[str, Any] = {}  # What each name stands for, once it has been used or given with :=.
        self.spent = 0

    def run(self) -> Any:
        tree = self._tree()
        pending = [(tree, 1, False)]
        while pending:
            node, depth, expanded = pending.pop()
            depth += len(node.values) - 2 if isinstance(node, ast.BoolOp) and not expanded else 0  # Python's is flat.
            if depth > MAX_DEPTH:
                raise self._error(_TOO_DEEP, node)
            if expanded:
                self.values[node] = self._build(node)
            else:
                pending += [(node, depth, True), *((one, depth + 1, False) for one in reversed(self._operands(node)))]
        result = self.values[tree]
        if isinstance(result, self.gives):
            return result
        if isinstance(result, tuple) and result:
            raise self.tokens.error(f"A formula is one expression. {DECIMAL_COMMA}", self._after(tree.elts[0]))
        raise self._error(f"{self.otherwise} {channel_advice(result)}".strip(), tree)

    def _tree(self) -> Any:
        """Give Python one token per line, and `x` for each name or literal. A node's line then tells its token.

        That also keeps names as they were typed: Python would turn the µ of a channel into another letter.
        """
        source = "\n".join("x" if token.kind in (NAME, LITERAL) else token.kind for token in self.tokens.all)
        try:
            return ast.parse(source, mode="eval").body
        except SyntaxError as error:
            token = self.tokens.all[min(error.lineno or 2, len(self.tokens.all) - 1) - 1]
            advice = (
                "Put it in brackets, with what it negates." if token.kind == "not" else f"Python says: {error.msg}."
            )
            raise self.tokens.error(f"{token.text[:40]!r} cannot stand here. {advice}", token) from None
        except (RecursionError, MemoryError):  # The second is how Python's parser says the same.
            raise self.tokens.error(_TOO_DEEP, self.tokens.all[1]) from None

    def _operands(self, node: Any) -> list[Any]:
        """Return the nodes whose values it needs. Any syntax that is not listed here is refused."""
        match node:
            case ast.Name():
                return []
            case ast.UnaryOp():
                return [node.operand]
            case ast.BinOp():
                return [node.left, node.right]
            case ast.BoolOp():
                return node.values
            case ast.Compare():
                return [node.left, *node.comparators]
            case ast.List() | ast.Tuple():
                return node.elts
            case ast.Dict():
                return [part for item in zip(node.keys, node.values, strict=True) for part in item]
            case ast.NamedExpr():
                return [node.value]
            case ast.Call(func=ast.Attribute(value=receiver)):
                return [receiver, *node.args, *(keyword.value for keyword in node.keywords)]
            case ast.Call(func=ast.Name()) if self._first(node.func).kind == NAME:
                return [*node.args, *(keyword.value for keyword in node.keywords)]
            case ast.Call():
                raise self.tokens.error("An operator is missing before this bracket.", self._after(node.func))
            case ast.Attribute():
                raise self._not_called(node)
        raise self._error(f"A formula has no indexes or sets. {channel_advice(self._text(node))}", node)

    def _build(self, node: Any) -> Any:
        children = self._operands(node)
        values = [self.values[child] for child in children]
        match node:
            case ast.Name():
                return self._atom(self._first(node))
            case ast.UnaryOp():
                return self._operate(_OPERATORS[type(node.op)], self._first(node), *values)
            case ast.BinOp() | ast.BoolOp():
                result = values[0]
                for before, value in zip(children, values[1:], strict=False):
                    result = self._operate(_OPERATORS[type(node.op)], self._after(before), result, value)
                return result
            case ast.Compare():
                result = None
                for at, op in enumerate(node.ops):
                    token = self._after(children[at])
                    link = self._operate(_OPERATORS[type(op)], token, *values[at : at + 2])
                    result = self._operate("and_", token, result, link) if at else link
                return result
            case ast.List() | ast.Tuple():
                return values if isinstance(node, ast.List) else tuple(values)
            case ast.Dict():
                if not all(isinstance(key, str) for key in values[::2]):
                    raise self._error("The keys in braces are texts in quotes.", node)
                return dict(zip(values[::2], values[1::2], strict=True))
            case ast.NamedExpr():
                return self._define(self._first(node), values[0])
        return self._call(node)

    def _atom(self, token: Token) -> Any:
        name = token.text
        if token.kind == LITERAL:
            if name.isidentifier() and name in self.signals:
                raise self.tokens.error(f"{name} is a value in formulas. Give the signal another name.", token)
            with self._placed(token):
                return operations.checked(token.value)
        if name not in self.names:
            self.names[name] = self.signals[name] if name in self.signals else channel(name)
            if not isinstance(self.names[name], TimeSeriesExpression):
                kind = type(self.names[name]).__name__
                raise self.tokens.error(f"The signal {name!r} must be an expression, not {kind}.", token)
        return self.names[name]

    def _define(self, token: Token, value: Any) -> Any:
        if token.kind != NAME or token.text in self.names or token.text in self.signals:
            raise self.tokens.error(f"{token.text[:40]} has a meaning already. Choose a new name.", token)
        if not isinstance(value, Node):
            raise self.tokens.error(":= names a part that has a channel in it. Write this one out.", token)
        self.names[token.text] = value
        return value

    def _operate(self, name: str, token: Token, *operands: Any) -> Any:
        with self._placed(token):
            return self._tried(operations.operate(name, token.text, *operands))

    def _call(self, node: Any) -> Any:
        is_method = isinstance(node.func, ast.Attribute)
        token = self._last(node.func)
        args = [self.values[arg] for arg in node.args]
        with self._placed(token):
            if is_method:
                function = operations.method(self.values[node.func.value], token.text)
            else:
                function = operations.function(token.text)
        signature, kwargs = inspect.signature(function), {}
        for keyword in node.keywords:
            with self._placed(key := self._first(keyword)):
                if key.text in kwargs:
                    raise DefinitionError(f"{key.text} is given twice.")
                operations.check_keyword(token.text, signature, key.text)
            kwargs[key.text] = self.values[keyword.value]
        with self._placed(token):
            operations.check_call(token.text, signature, args, kwargs)
            self._spend(costs.of_call(token.text, [self.values[one] for one in self._operands(node)]))
            result = function(*args, **kwargs)
            self._spend(costs.of_result(result))
            return self._tried(result)

    def _spend(self, count: int) -> None:
        self.spent += count
        costs.check(self.spent)

    def _tried(self, value: Any) -> Any:
        """Evaluate on empty series, so that a wrong type is reported where it arises."""
        if isinstance(value, TimeSeriesExpression):
            value.evaluation_type()
        return value

    @contextmanager
    def _placed(self, token: Token) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:  # NumPy and Python have their own errors for an argument that makes no sense.
            ours = isinstance(error, ImpulseError)
            reason = str(error) if ours else f"{token.text} cannot take these values: {error}."
            raise self.tokens.error(reason[:1000].strip(), token) from error

    def _not_called(self, node: Any) -> FormulaError:
        token = self._last(node)
        reason = "A formula has no attributes."
        if token.text in operations.METHODS:
            reason = f"A method needs brackets, as in .{token.text}()."
        elif token.text == "pi":
            reason = "Write the number π as pi()."
        return self.tokens.error(f"{reason} {channel_advice(self._text(node))}", token)

    def _text(self, node: Any) -> str:
        return self.tokens.text[self._first(node).start : self._last(node).end]

    def _first(self, node: Any) -> Token:
        return self.tokens.all[node.lineno - 1]  # type: ignore[no-any-return]

    def _last(self, node: Any) -> Token:
        return self.tokens.all[node.end_lineno - 1]  # type: ignore[no-any-return]

    def _after(self, node: Any) -> Token:
        """Return the token that follows a node and the brackets around it."""
        at: int = node.end_lineno
        while self.tokens.all[at].kind == ")":
            at += 1
        return self.tokens.all[at]

    def _error(self, reason: str, node: Any) -> FormulaError:
        return self.tokens.error(reason, self._first(node), self._last(node))


class _FilterParser(_Parser):
    gives = (TagOp, MetricOp)
    otherwise = 'A filter compares a tag or a metric, as in tag("vehicle") == "van".'

    def _atom(self, token: Token) -> Any:
        if token.kind == NAME and token.text not in self.names:
            name = quoted(token.text)
            raise self.tokens.error(f"Write tag({name}) or metric({name}), or for a text, {name}.", token)
        return super()._atom(token)
