"""From an MDF channel's raw values to physical ones.

asammdf parses the rules and applies the closed-form ones. Formulas, range tables and text tables are applied here,
since it falls back to raw values on a formula it cannot evaluate, and its tables put range ends in the wrong row.
"""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import BitField
from impulse.ingestion.formats.mdf.layout import Conversion, decode_field, plain_text
from impulse.ingestion.formats.value_tables import without_value
from impulse.ingestion.normalize.encoding import decode
from impulse.series.value_texts import TextRow, ValueTexts

Floats = NDArray[np.float64]
_Row = tuple[float, float, str | Conversion | None]

_TRIAL = np.array([0.0, 1.0, 2.0, 100.0])


class TableContext(NamedTuple):
    """What a channel's rule needs to know to understand its texts."""

    unit: str
    place: BitField
    encoding: str | None


class ConversionError(IngestError):
    """One channel's rule cannot be applied."""


def for_numbers_v4(rule: Any, context: TableContext) -> Conversion | None:
    """Return the conversion of an MDF 4 rule, or None if the raw number is the value."""

    def target(key: str) -> str | Conversion | None:
        block = rule.referenced_blocks[key]
        return decode(block, context.encoding) if isinstance(block, bytes) else for_numbers_v4(block, context)

    match rule.conversion_type if rule else 0:
        case 0 | 11:  # The latter has a text for each bit.
            return None
        case 1:
            return linear(rule.a, rule.b)
        case 2 | 4 | 5:
            return partial(_closed_form, rule)
        case 3:
            return partial(formula, rule.formula)
        case 6:
            steps = range(rule.val_param_nr // 3)
            ranges = [(rule[f"lower_{i}"], rule[f"upper_{i}"], linear(0, rule[f"phys_{i}"])) for i in steps]
            return partial(_by_range, ranges, linear(0, rule.default))
        case 7:
            rows = [(rule[f"val_{i}"], rule[f"val_{i}"], target(f"text_{i}")) for i in range(rule.val_param_nr)]
        case 8:
            count = rule.val_param_nr // 2
            rows = [(rule[f"lower_{i}"], rule[f"upper_{i}"], target(f"text_{i}")) for i in range(count)]
        case number:
            return partial(_unknown, number)
    return TextTable(rows, target("default_addr"), context)


def for_text_v4(rule: Any, encoding: str | None) -> Conversion | None:
    """Return the conversion of a text channel: to numbers, or to other texts."""
    if not rule or rule.conversion_type not in (9, 10):
        return None
    texts = {key: decode(text, encoding) for key, text in rule.referenced_blocks.items()}
    if rule.conversion_type == 9:
        numbers = {texts[f"text_{i}"]: rule[f"val_{i}"] for i in range(len(texts))}
        return lambda raw: np.array([numbers.get(text, rule.val_default) for text in raw], np.float64)
    words = {texts[f"input_{i}_addr"]: texts[f"output_{i}_addr"] for i in range(len(texts) // 2)}
    return lambda raw: np.array([words.get(text, texts["default_addr"] or text) for text in raw], object)


def for_numbers_v3(rule: Any, context: TableContext) -> Conversion | None:
    """Return the conversion of an MDF 3 rule, or None if the raw number is the value."""
    rows: list[_Row]
    default: str | Conversion = ""
    match rule.conversion_type if rule else 65535:
        case 65535:
            return None
        case 0:
            return linear(rule.a, rule.b)
        case 1 | 2 | 6 | 7 | 8 | 9:
            return partial(_closed_form, rule)
        case 10:
            return partial(formula, rule.formula_field.partition(b"\0")[0].decode("latin-1"))
        case 11:
            texts = (decode_field(rule[f"text_{i}"], context.encoding) for i in range(rule.ref_param_nr))
            rows = [(rule[f"param_val_{i}"], rule[f"param_val_{i}"], text) for i, text in enumerate(texts)]
        case 12:
            named = {key: decode(text, context.encoding) for key, text in rule.referenced_blocks.items()}
            rows = [(rule[f"lower_{i}"], rule[f"upper_{i}"], named[f"text_{i}"]) for i in range(rule.ref_param_nr - 1)]
            # CANape writes the scale of a signal with status codes into the table's default text.
            scale = re.search(r'"([^"]*\{X\}[^"]*)"', named["default_addr"])
            default = partial(formula, scale[1].replace("{X}", "X")) if scale else named["default_addr"]
        case number:
            return partial(_unknown, number)
    return TextTable(rows, default, context)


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


def _unknown(number: int, raw: NDArray[Any]) -> Floats:
    raise ConversionError(f"its kind of conversion (number {number}) is not known for numbers")


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table that has texts. Beside a scale, none of them is a value; otherwise their words decide."""

    rows: list[_Row]
    default: str | Conversion | None
    context: TableContext

    def __call__(self, raw: NDArray[Any]) -> NDArray[Any]:
        *rows, (_, _, otherwise) = ((low, high, None if isinstance(to, str) else to) for low, high, to in self._decided)
        ranges = [(low, high, to) for low, high, to in rows if to or otherwise]
        return _by_range(ranges, otherwise, raw) if ranges or otherwise else raw

    @cached_property
    def texts(self) -> ValueTexts:
        """The texts of the numbers that it leaves as they are."""
        rows = []
        for low, high, to in self._decided:
            if self.context.place.kind == "f" and low < high < np.inf:
                high = float(np.nextafter(high, low))
            if isinstance(to, TextTable):
                rows += [TextRow(max(low, one.low), min(high, one.high), one.text) for one in to.texts.rows]
            if to is not _no_value:  # A row without a text keeps later ones from its values.
                rows.append(TextRow(low, high, plain_text(to.strip()) or None if isinstance(to, str) else None))
        while rows and rows[-1].text is None:
            rows.pop()
        return ValueTexts(rows)

    @cached_property
    def _decided(self) -> list[_Row]:
        """The rows and then the default, with a conversion to NaN in place of each text that is no value."""
        signed, place = self.context.place.signed_alike, self.context.place
        rows = [(signed(low), signed(low), to) if low == high else (low, high, to) for low, high, to in self.rows]
        codes = [*(low for low, _, _ in rows), None]
        rows.append((-np.inf, np.inf, self.default))
        # A scale of 1 and 0 can be spelled as any kind of rule, so only trying it tells.
        is_scaled = any(np.any(np.abs(to(_TRIAL) - _TRIAL) > 0) for _, _, to in rows if callable(to))
        table = tuple((code, to if isinstance(to, str) else "") for code, (_, _, to) in zip(codes, rows, strict=True))
        missing = without_value(table, self.context.unit, place.bits, is_scaled)
        return [
            (low, high, _no_value if isinstance(to, str) and (is_scaled or is_missing) else to)
            for (low, high, to), is_missing in zip(rows, missing, strict=True)
        ]


def _by_range(
    ranges: Sequence[tuple[float, float, Conversion | None]], default: Conversion | None, raw: NDArray[Any]
) -> Floats:
    """A range includes its upper end for integers, and for floats only if it is a single point."""
    values = np.array(default(raw) if default else raw, np.float64)
    for low, high, convert in reversed(ranges):
        inside = (raw >= low) & (raw < high if raw.dtype.kind == "f" and low < high else raw <= high)
        values[inside] = convert(raw[inside]) if convert else raw[inside]
    return values
