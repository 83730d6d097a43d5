"""Edges that are evenly spaced, written as `{ from, to, step }`."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from impulse.entities.aggregations.binned.base import MAX_CELLS
from impulse.errors import DefinitionError
from impulse.report.definition.editing import same

GRID_KEYS = ("from", "to", "step")
_FEWEST = 5  # Fewer edges read better as a list.


def grid_edges(grid: Mapping[str, float]) -> list[float]:
    """Count in decimals, so that each edge is the number that someone would type.

    >>> grid_edges({"from": 0, "to": 0.4, "step": 0.1}), grid_edges({"from": -5, "to": 5, "step": 5})
    ([0.0, 0.1, 0.2, 0.3, 0.4], [-5, 0, 5])
    """
    numerators, denominator = _fractions(grid)
    return list(numerators) if denominator is None else [one / denominator for one in numerators]


def grid_code(grid: Mapping[str, float]) -> str:
    """Return Python for the same edges.

    >>> grid_code({"from": 0, "to": 0.4, "step": 0.1}), grid_code({"from": -5, "to": 5, "step": 5})
    ('[n / 10 for n in range(0, 5)]', 'range(-5, 6, 5)')
    """
    numerators, denominator = _fractions(grid)
    return repr(numerators) if denominator is None else f"[n / {denominator} for n in {numerators}]"


def with_grid(edges: Sequence[Any]) -> Any:
    """Return the edges as a grid, between any infinite ones, if that gives exactly them.

    >>> with_grid([0, 5, 10, 15, 20, math.inf]), with_grid([0, 5, 10, 15, 21])
    ([{'from': 0, 'to': 20, 'step': 5}, inf], [0, 5, 10, 15, 21])
    """
    below, above = [one for one in edges[:1] if one == -math.inf], [one for one in edges[-1:] if one == math.inf]
    inner = list(edges[len(below) : len(edges) - len(above)])
    if len(inner) < _FEWEST or not all(type(one) in (int, float) and abs(one) < 1e300 for one in inner):
        return list(edges)
    step = Fraction(repr(inner[1])) - Fraction(repr(inner[0]))
    grid = {"from": inner[0], "to": inner[-1], "step": type(inner[1])(step)}
    try:
        is_grid = same(grid_edges(grid), inner)
    except DefinitionError:
        is_grid = False
    return list(edges) if not is_grid else [*below, grid, *above] if below or above else grid


def _fractions(grid: Mapping[str, float]) -> tuple[range, int | None]:
    """Return the edges' numerators, and their denominator unless all three are given as whole numbers."""
    if not all(abs(grid[key]) < math.inf for key in GRID_KEYS):
        raise DefinitionError("from, to and step must be finite. For open ends, write [-inf, { from = ... }, inf].")
    first, last, step = (Fraction(repr(grid[key])) for key in GRID_KEYS)
    if step <= 0 or last <= first:
        raise DefinitionError("step must be above 0, and to above from.")
    if (steps := (last - first) // step) > MAX_CELLS:
        raise DefinitionError(f"These are over {MAX_CELLS:,} bins, which is the limit. Use a wider step.")
    if first + steps * step != last:
        near = " or ".join(f"{float(first + count * step):.15g}" for count in (steps, steps + 1) if count)
        raise DefinitionError(f"Steps of {grid['step']} from {grid['from']} miss {grid['to']}. End at {near}.")
    denominator = math.lcm(first.denominator, step.denominator)
    numerators = range(int(first * denominator), int(last * denominator) + 1, int(step * denominator))
    return numerators, None if all(type(grid[key]) is int for key in GRID_KEYS) else denominator
