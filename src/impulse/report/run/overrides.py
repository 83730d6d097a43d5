"""Takes entities through a custom solver's own `solve` or `solve_calculated_channels`. Off the fast path."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Frame, SampleSource
from impulse.errors import DataError
from impulse.expr import TagSelector, TimeSeriesExpression, TimeSeriesSelector
from impulse.query.adhoc.cells import Cell
from impulse.query.builder import QueryBuilder
from impulse.query.evaluation.execution import execute
from impulse.query.evaluation.rows import Container, Gatherer
from impulse.query.planning.context import StageContext
from impulse.query.planning.encoding import Encoding
from impulse.query.planning.plan import QueryPlan
from impulse.query.solver import DefaultSolver, QuerySolver
from impulse.report.run.consumer import EntityConsumer


def overrides(solver: QuerySolver, method: str) -> bool:
    return getattr(getattr(solver, method), "__func__", None) is not getattr(DefaultSolver, method)


def solves_itself(solver: QuerySolver) -> bool:
    return overrides(solver, "solve") or overrides(solver, "solve_calculated_channels")


class _FactCell(Cell):
    """An entity's rows of one table, as a list in one cell."""

    def __init__(self, consumer: EntityConsumer, table: str, columns: pa.Schema) -> None:
        self._consumer, self.table = consumer, table
        self.columns = columns.remove(columns.get_field_index("container_id"))
        self.name = f"{table}_{consumer.entity.get_id()}"
        self.type = pa.list_(pa.struct(list(self.columns)))

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return self._consumer.expressions()

    def container_columns(self) -> Sequence[str]:
        return self._consumer.container_columns()

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        gatherer = Gatherer(self.columns)
        if columns := self._consumer.rows(container, values).get(self.table):
            gatherer.add(columns)
        rows = pa.StructArray.from_arrays(
            [one.combine_chunks() for one in gatherer.table().columns], fields=list(self.columns)
        )
        return pa.ListArray.from_arrays([0, len(rows)], rows)


@contextmanager
def _narrowed(
    plan: QueryPlan, query: QueryBuilder, channels: Frame, selections: Sequence[Any]
) -> Iterator[tuple[QueryBuilder, Frame, list[Any]]]:
    """Yield the arguments of a solver's last stage, for the plan's containers only."""
    matches = plan.silver.collect(channels).join(plan.population, on="container_id", how="semi")
    options = replace(plan.options, check_selectors=False)  # These containers alone may lack a channel.
    with StageContext(plan.silver, options, plan.population, [plan.channel_details]).active():
        yield copy.copy(query).select(*selections), plan.silver.frame(matches), list(selections)


def through_solve(
    plan: QueryPlan, solver: QuerySolver, query: QueryBuilder, channels: Frame, consumers: Sequence[EntityConsumer]
) -> Iterator[tuple[str, Frame]]:
    cells = [_FactCell(one, table, columns) for one in consumers for table, columns in one.outputs().items()]
    with _narrowed(plan, query, channels, cells) as arguments:
        solved = solver.solve(*arguments, [cell.type for cell in cells])
    solved = nw.from_native(plan.silver.native(solved))
    if lost := {"container_id", *(cell.name for cell in cells)} - set(solved.collect_schema().names()):
        raise DataError(f"{type(solver).__name__}.solve must keep the columns it gets, but {sorted(lost)} are missing.")
    for cell in cells:
        rows = solved.select("container_id", cell.name).explode(cell.name).drop_nulls(cell.name)
        fields = (nw.col(cell.name).struct.field(name).alias(name) for name in cell.columns.names)
        yield cell.table, rows.select("container_id", *fields).to_native()


def through_calculated(
    plan: QueryPlan, solver: QuerySolver, query: QueryBuilder, channels: Frame, consumers: Sequence[EntityConsumer]
) -> Mapping[str, Frame]:
    """Read the solver's samples back as channels, so that the metrics describe what it returned."""
    with _narrowed(plan, query, channels, [one.entity for one in consumers]) as arguments:
        solved = plan.silver.native(solver.solve_calculated_channels(*arguments))
    samples = nw.from_native(solved).select("container_id", "channel_id", "tstart", "tend", "value").to_native()
    selectors = {one.entity.get_id(): TimeSeriesSelector(TagSelector("id") == one.entity.get_id()) for one in consumers}
    inputs = pl.DataFrame({"channel_id": list(selectors), "input": [one.selector_id for one in selectors.values()]})
    bindings = plan.population.select("container_id").join(inputs, how="cross")
    stored = replace(
        plan,
        sources={"channels": SampleSource(samples)},
        bindings=bindings.with_columns(member=pl.lit(None, pl.String), scale=None, offset=None),
        encoding=Encoding(plan.encoding.float_axis),
    )
    readers = [replace(one, inputs=[selectors[one.entity.get_id()]]) for one in consumers]
    return execute(stored, readers, {table: columns for one in consumers for table, columns in one.outputs().items()})
