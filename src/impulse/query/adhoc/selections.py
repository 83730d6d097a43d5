"""The last stage of an ad-hoc query: from matched channels to the result frame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from impulse.engines.protocol import Frame
from impulse.errors import DataError, DefinitionError, OperandError, listing
from impulse.expr import Program, TimeSeriesExpression
from impulse.query.adhoc.calculated import identity_id
from impulse.query.adhoc.cells import OUTPUT, Cell, ExpressionCell, Row, column_name
from impulse.query.evaluation.execution import Consumer, execute
from impulse.query.evaluation.rows import Columns, Container
from impulse.query.planning.plan import QueryPlan
from impulse.series.ticks import Tick


def program_of(selections: Sequence[Any]) -> Program:
    """Return the program for the selections of `solve`."""
    for one in selections:
        if not isinstance(one, TimeSeriesExpression | Cell):
            hint = " Use solve_calculated_channels() for it." if hasattr(one, "identity") else ""
            raise OperandError(f"select() takes expressions over channels, not {type(one).__name__}.{hint}")
    names = ["container_id", *(one.name if isinstance(one, Cell) else column_name(one) for one in selections)]
    counts = Counter(name.casefold() for name in names)
    if repeated := {name for name in names if counts[name.casefold()] > 1}:
        raise DefinitionError(f"Columns would share the names {listing(sorted(repeated))}. Rename them with .alias().")
    return Program([part for one in selections for part in (one.expressions() if isinstance(one, Cell) else [one])])


def cells_of(selections: Sequence[Any], tick: Tick, float_axis: bool, for_pandas: bool) -> list[Cell]:
    examples = iter(Program([one for one in selections if not isinstance(one, Cell)]).probe(tick, float_axis))
    return [one if isinstance(one, Cell) else ExpressionCell(one, next(examples), for_pandas) for one in selections]


def solve_cells(plan: QueryPlan, cells: Sequence[Cell]) -> Frame:
    row = Row(cells)
    return execute(plan, [row], {OUTPUT: row.schema(plan.container_type)})[OUTPUT]


@dataclass(frozen=True)
class _Samples(Consumer):
    expression: TimeSeriesExpression
    identity: Mapping[str, str]

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.expression]

    def container_columns(self) -> Sequence[str]:
        return ()

    def needs_readings(self) -> bool:
        return False

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        [signal] = values
        keys = {"channel_id": identity_id(self.identity), "identity": tuple(self.identity.items())}
        return {OUTPUT: {**keys, "tstart": signal.tstarts, "tend": signal.tends, "value": signal.values}}


def calculated_program(selections: Sequence[Any]) -> Program:
    if not selections or not all(hasattr(one, "canonical_identity") for one in selections):
        raise DefinitionError(
            "solve_calculated_channels() needs select() to be given calculated channels, and only those."
        )
    counts = Counter(identity_id(one.identity) for one in selections)
    if clashes := [one.identity for one in selections if counts[identity_id(one.identity)] > 1]:
        raise DefinitionError(f"The identities {listing(clashes)} give one channel_id. Change one of them.")
    return Program([one.expr for one in selections])


def solve_samples(plan: QueryPlan, selections: Sequence[Any]) -> Frame:
    if plan.channel_type not in (pa.int32(), pa.int64()):
        raise DataError(
            f"Calculated channels need silver's channel_id to be an int or a long, not {plan.channel_type}."
        )
    keys = {"container_id": plan.container_type, "channel_id": plan.channel_type}
    sample = {"tstart": plan.time_type, "tend": plan.time_type, "value": pa.float64()}
    schema = pa.schema(keys | sample | {"identity": pa.map_(pa.string(), pa.string())})
    return execute(plan, [_Samples(one.expr, one.identity) for one in selections], {OUTPUT: schema})[OUTPUT]
