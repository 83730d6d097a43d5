"""From an MDF channel's raw values to physical ones.

asammdf parses the rules and applies the closed-form ones. Formulas, range tables and text tables are applied here,
since it falls back to raw values on a formula it cannot evaluate, and its tables put range ends in the wrong row.
"""

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.mdf.layout import Conversion

Floats = NDArray[np.float64]


class ConversionError(IngestError):
    """One channel's rule cannot be applied."""


def for_numbers_v4(rule: Any) -> Conversion | None:
    """Return the conversion of an MDF 4 rule, or None if the raw number is the value."""
    match rule.conversion_type if rule else 0:
        case 1:
            return linear(rule.a, rule.b)
        case 2 | 4 | 5:
            return partial(_closed_form, rule)
        case 3:
            return partial(formula, rule.formula)
        case 6:
            rows = range(rule.val_param_nr // 3)
            ranges = [(rule[f"lower_{i}"], rule[f"upper_{i}"], linear(0, rule[f"phys_{i}"])) for i in rows]
            return partial(_by_range, ranges, linear(0, rule.default))
        case 7:
            return _labelled(rule, [(rule[f"val_{i}"],) * 2 for i in range(rule.val_param_nr)])
        case 8:
            return _labelled(rule, [(rule[f"lower_{i}"], rule[f"upper_{i}"]) for i in range(rule.val_param_nr // 2)])
    return None


def for_text_v4(rule: Any) -> Conversion | None:
    """Return the conversion of a text channel: to numbers, or to other texts."""
    if not rule or rule.conversion_type not in (9, 10):
        return None
    texts = {key: text.decode(errors="replace") for key, text in rule.referenced_blocks.items()}
    if rule.conversion_type == 9:
        numbers = {texts[f"text_{i}"]: rule[f"val_{i}"] for i in range(len(texts))}
        return lambda raw: np.array([numbers.get(text, rule.val_default) for text in raw], np.float64)
    words = {texts[f"input_{i}_addr"]: texts[f"output_{i}_addr"] for i in range(len(texts) // 2)}
    return lambda raw: np.array([words.get(text, texts["default_addr"] or text) for text in raw], object)


def for_numbers_v3(rule: Any) -> Conversion | None:
    """Return the conversion of an MDF 3 rule, or None if the raw number is the value."""
    match rule.conversion_type if rule else None:
        case 0:
            return linear(rule.a, rule.b)
        case 1 | 2 | 6 | 7 | 8 | 9:
            return partial(_closed_form, rule)
        case 10:
            return partial(formula, rule.formula_field.partition(b"\0")[0].decode("latin-1"))
        case 12 if scale := re.search(rb'"([^"]*\{X\}[^"]*)"', rule.referenced_blocks["default_addr"]):
            # CANape writes the scale of a signal with status codes into the table's default text.
            codes = [(rule[f"lower_{i}"], rule[f"upper_{i}"], _no_value) for i in range(rule.ref_param_nr - 1)]
            return partial(_by_range, codes, partial(formula, scale[1].decode("latin-1").replace("{X}", "X")))
    return None


def linear(factor: float, offset: float) -> Conversion | None:
    """Return `factor * raw + offset` in double precision, or None if that changes nothing."""

    def scale(raw: NDArray[Any]) -> Floats:
        values: Floats = np.multiply(raw, factor, dtype=np.float64)
        values += offset
        return values

    return None if (factor, offset) == (1, 0) else scale


def formula(text: str, raw: NDArray[Any]) -> Floats:
    """Apply a formula in `X`. It is parsed as arithmetic and never run as code.

    >>> formula("2 * X1^2 + sqrt(x)", np.array([4], np.uint8))
    array([34.])
    """
    try:
        tree = ast.parse(text.strip().lower().replace("^", "**"), mode="eval")
        return np.broadcast_to(_evaluate(tree.body, raw.astype(np.float64)), raw.shape).astype(np.float64)
    except (SyntaxError, KeyError, TypeError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        raise ConversionError(f"the formula {text[:80]!r} is not understood") from error


def _on_integers(operation: np.ufunc) -> Callable[..., Any]:
    return lambda *operands: operation(*(np.asarray(x).astype(np.int64) for x in operands)).astype(np.float64)


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.fmod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.BitAnd: _on_integers(np.bitwise_and),
    ast.BitOr: _on_integers(np.bitwise_or),
    ast.LShift: _on_integers(np.left_shift),
    ast.RShift: _on_integers(np.right_shift),
}
_TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "arcsin", "arccos", "arctan")
_FUNCTIONS: dict[str, np.ufunc] = {
    name: getattr(np, name) for name in (*_TRIGONOMETRY, "abs", "ceil", "exp", "floor", "log", "log10", "pow", "sqrt")
} | {"ln": np.log, "min": np.minimum, "max": np.maximum}


def _evaluate(node: ast.expr, x: Floats) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return np.float64(number)
        case ast.Name(id=name):
            return {"x": x, "x1": x, "pi": np.pi, "inf": np.inf, "nan": np.nan}[name]
        case ast.BinOp(left, operator, right):
            return _OPERATORS[type(operator)](_evaluate(left, x), _evaluate(right, x))
        case ast.UnaryOp(operator, operand):
            return _OPERATORS[type(operator)](_evaluate(operand, x))
        case ast.Call(ast.Name(id=name), arguments, []) if len(arguments) == _FUNCTIONS[name].nin:
            return _FUNCTIONS[name](*(_evaluate(argument, x) for argument in arguments))
    raise ValueError(type(node).__name__)


def _closed_form(rule: Any, raw: NDArray[Any]) -> Floats:
    try:
        return np.asarray(rule.convert(raw.astype(np.float64)), np.float64)
    except (ValueError, ZeroDivisionError, IndexError, AttributeError) as error:
        raise ConversionError("its conversion rule is malformed") from error


def _no_value(raw: NDArray[Any]) -> Floats:
    return np.full(len(raw), np.nan)


def _labelled(rule: Any, bounds: list[tuple[float, float]]) -> Conversion | None:
    """A table of texts leaves the raw number. Where it also scales, its texts are status codes, which have no value."""
    targets = [rule.referenced_blocks[key] for key in (*(f"text_{i}" for i in range(len(bounds))), "default_addr")]
    conversions = [_no_value if isinstance(target, bytes) else for_numbers_v4(target) for target in targets]
    if all(conversion in (None, _no_value) for conversion in conversions):
        return None
    ranges = [(low, high, conversion) for (low, high), conversion in zip(bounds, conversions, strict=False)]
    return partial(_by_range, ranges, conversions[-1])


def _by_range(
    ranges: Sequence[tuple[float, float, Conversion | None]], default: Conversion | None, raw: NDArray[Any]
) -> Floats:
    """A range includes its upper end for integers, and for floats only if it is a single point."""
    values = np.array(default(raw) if default else raw, np.float64)
    for low, high, convert in reversed(ranges):
        inside = (raw >= low) & (raw < high if raw.dtype.kind == "f" and low < high else raw <= high)
        values[inside] = convert(raw[inside]) if convert else raw[inside]
    return values
