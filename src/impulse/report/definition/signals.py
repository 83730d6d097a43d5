"""The named formulas of a report, which may use each other."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from graphlib import TopologicalSorter

from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import FormulaError
from impulse.expr.formula.functions import channel
from impulse.expr.formula.tokens import NAME, Token, Tokens


def tokens_of(formula: str) -> list[Token]:
    """A formula that cannot be read has none."""
    with suppress(FormulaError):
        return Tokens(formula).all
    return []


def bare_names(formula: str) -> Iterator[Token]:
    """Give the names that stand for signals or channels."""
    tokens = tokens_of(formula)
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.kind == NAME and before.kind != "." and after.kind not in ("(", "="):
            yield token


def in_order_of_use(formulas: Mapping[str, str]) -> list[str]:
    """Return the signals' names, each after those that it uses. Raises `CycleError`."""
    uses = {name: [one.text for one in bare_names(text) if one.text in formulas] for name, text in formulas.items()}
    return list(TopologicalSorter(uses).static_order())


def others(signals: Mapping[str, TimeSeriesExpression], name: str) -> dict[str, TimeSeriesExpression]:
    """Return the signals in whose terms one of them can be written.

    Its own name stays taken, by something that matches nothing, so that a channel of that name is not written bare.
    """
    nothing = channel("\0")
    return {other: nothing if one.digest == signals[name].digest else one for other, one in signals.items()}
