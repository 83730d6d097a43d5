"""The columns of an ad-hoc query: how each kind of result is stored in a frame, and handed to pandas."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.errors import DataError, OperandError
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.execution import Consumer
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries
from impulse.series.histograms import BinTotals
from impulse.series.profiles import BinProfile
from impulse.series.sets import ONE_SIGNAL, SeriesSet

if TYPE_CHECKING:
    import pandas as pd

OUTPUT = "solved"
_DOUBLES = pa.list_(pa.float64())


class Cell(ABC):
    """A selection that gives one value per container."""

    name: str
    type: pa.DataType

    @abstractmethod
    def expressions(self) -> Sequence[TimeSeriesExpression]: ...

    def container_columns(self) -> Sequence[str]:
        return ()

    def needs_readings(self) -> bool:
        return True

    @abstractmethod
    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        """Return an array of one element."""

    def get_selectors(self) -> list[Any]:
        return [selector for expression in self.expressions() for selector in expression.get_selectors()]


@dataclass(frozen=True)
class Row(Consumer):
    """The consumer that puts cells side by side."""

    cells: Sequence[Cell]

    def schema(self, container_type: pa.DataType) -> pa.Schema:
        return pa.schema([("container_id", container_type), *((cell.name, cell.type) for cell in self.cells)])

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [expression for cell in self.cells for expression in cell.expressions()]

    def container_columns(self) -> Sequence[str]:
        return [name for cell in self.cells for name in cell.container_columns()]

    def needs_readings(self) -> bool:
        return any(cell.needs_readings() for cell in self.cells)

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        rest = iter(values)
        return {
            OUTPUT: {cell.name: cell.value(container, [next(rest) for _ in cell.expressions()]) for cell in self.cells}
        }


class Form(NamedTuple):
    type: pa.DataType
    store: Callable[[Any], Any]
    restore: Callable[[Any], Any] | None = None  # For pandas, if it is not to get the stored value.


def form_of(example: Any, name: str, for_pandas: bool) -> Form:
    """Return the form for results like the one that a selection gave on empty series."""
    if isinstance(example, int | float | np.number | np.bool_):
        return Form(pa.float64(), float)
    if isinstance(example, SampleSeries):
        return Form(pa.binary(), lambda signal: signal.serialize(), SampleSeries.deserialize)  # Text has its own.
    if isinstance(example, BinTotals | BinProfile):
        return _binned_form([name for name in vars(example) if name != "edges"], len(example.edges))
    if not isinstance(example, Intervals | PointsInTime | PointsInTimeSeries):
        advice = ONE_SIGNAL if isinstance(example, SeriesSet) else "Pick a member of it with .apply(lambda t: t[0])."
        raise OperandError(f"{name[:200]} gives a {type(example).__name__}, which cannot be selected. {advice}")
    time = pa.from_numpy_dtype(example.tstarts.dtype)
    if isinstance(example, Intervals):
        return Form(
            pa.list_(pa.list_(time)), lambda spans: _on_axis(np.column_stack([spans.tstarts, spans.tends]), time)
        )
    if isinstance(example, PointsInTime):
        return Form(pa.list_(time), lambda points: _on_axis(points.tstarts, time))

    def values(points: PointsInTimeSeries) -> Any:
        if points._holds_strings and not example._holds_strings:  # Only the data tells that a channel holds text.
            raise OperandError(f"{name[:200]} gives texts, and its column takes numbers. Use query.series() for it.")
        return points.values

    def pairs(points: PointsInTimeSeries) -> list[tuple[Any, Any]]:
        return list(zip(_on_axis(points.tstarts, time), values(points).tolist(), strict=True))

    if example.values.dtype == object:
        return Form(pa.list_(pa.struct({"tstart": time, "value": pa.string()})), pairs)
    if for_pandas:  # A list of doubles would round epoch nanoseconds.
        kind = pa.list_(pa.struct({"tstart": time, "value": pa.float64()}))
        return Form(kind, pairs, lambda stored: [list(point.values()) for point in stored])
    return Form(pa.list_(_DOUBLES), lambda points: np.column_stack([points.tstarts, values(points)]).tolist())


def _binned_form(grids: Sequence[str], axes: int) -> Form:
    edges = ["bin_edges"] if axes == 1 else ["xedges", "yedges"]
    kinds = dict.fromkeys(grids, _DOUBLES if axes == 1 else pa.list_(_DOUBLES)) | dict.fromkeys(edges, _DOUBLES)

    def cell(binned: Any) -> dict[str, Any]:
        return {name: getattr(binned, name).tolist() for name in grids} | dict(zip(edges, binned.edges, strict=True))

    return Form(pa.struct(kinds), cell)


def _on_axis(times: Any, kind: pa.DataType) -> Any:
    if pa.types.is_integer(kind) and times.dtype.kind == "f" and (times % 1 != 0).any():
        raise DataError(f"The time {times[times % 1 != 0][0]} is fractional, but its column holds integers.")
    return times.astype(np.int64 if pa.types.is_integer(kind) else np.float64).tolist()


class ExpressionCell(Cell):
    def __init__(self, expression: TimeSeriesExpression, example: Any, for_pandas: bool) -> None:
        self.name = column_name(expression)
        self._expression, self.form = expression, form_of(example, self.name, for_pandas)
        self.type = self.form.type

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self._expression]

    def needs_readings(self) -> bool:
        return bool(self.type == pa.binary())

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        return pa.array([self.form.store(values[0])], self.type, from_pandas=self.type == pa.float64())


class ObjectCell(Cell):
    """Carries a value as it is from the engine to the caller. The bytes never leave this one call."""

    name, type, restore = "value", pa.binary(), staticmethod(pickle.loads)

    def __init__(self, expression: TimeSeriesExpression) -> None:
        self._expression = expression

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self._expression]

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        return pa.array([pickle.dumps(values[0])], self.type)


def to_pandas(table: pa.Table, cells: Sequence[Cell]) -> "pd.DataFrame":
    import pandas as pd

    forms = {cell.name: cell.form for cell in cells if isinstance(cell, ExpressionCell) and cell.type != pa.float64()}

    def converted(name: str, column: pa.ChunkedArray) -> Any:
        if name not in forms:
            return column.to_pandas()
        objects, restore = np.empty(len(column), object), forms[name].restore
        for at, stored in enumerate(column.to_pylist()):
            objects[at] = restore(stored) if restore and stored is not None else stored
        return objects

    return pd.DataFrame(dict(zip(table.column_names, map(converted, table.column_names, table.columns), strict=True)))


def column_name(expression: TimeSeriesExpression) -> str:
    return expression.alias_name or str(expression)
