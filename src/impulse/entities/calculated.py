"""A signal that is computed from others and stored in gold, and the figures that describe it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.entities.entity import Entity, Facts, RunContext, text_map
from impulse.entities.views import FormulaView, View
from impulse.errors import DataError, DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.query.adhoc.calculated import canonical_identity, checked_identity, identity_id
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SampleSeries

FACT_TABLE, METRICS_TABLE = "calculated_channel_fact", "calculated_channel_metrics"


class Kpi(NamedTuple):
    """A column of the metrics table, computed from a series that has samples."""

    compute: Callable[[SampleSeries], float]
    is_time: bool = False  # Typed as the channels' times, not as a double.


KPIS: Mapping[str, Kpi] = {
    "duration": Kpi(lambda signal: signal.end_time() - signal.start_time(), is_time=True),
    "min": Kpi(SampleSeries.min),
    "max": Kpi(SampleSeries.max),
    "mean": Kpi(SampleSeries.mean),
}


class CalculatedChannel(Entity):
    """A signal that is computed from others and stored sample by sample, like a measured one.

    `identity`, such as `{"channel_name": "power"}`, gives its channel id.

    Each sample becomes a row of `calculated_channel_fact`. Other entities use the channel by sharing its expression,
    which is then still computed once.

    With `calculated_channels.emit_channel_metrics` in the config, `calculated_channel_metrics` gets a row per container
    and channel that has samples, so that the two tables can serve as silver for another report. Its columns are:

    - The keys of the identities, and those in `attribute_columns`, with the channel's values or null. They cannot be
      named like another column.
    - `value_type`, which is "double".
    - Those listed in `kpis`: `min`, `max` and `mean` as in a `StatsAggregator`, and `duration`, the ticks from the
      first start to the last end, gaps included.
    """

    kind = "CALCULATED_CHANNEL"
    id_column = "channel_id"
    solver_method = "solve_calculated_channels"
    name_is_label = True
    dimension_table = "calculated_channel_dimension"
    dimension_columns = pa.schema(
        {
            "channel_id": pa.int64(),
            "report_id": pa.int32(),
            "channel_type": pa.string(),
            "channel_description": pa.string(),
            "channel_expression": pa.string(),
            "identity": pa.map_(pa.string(), pa.string()),
            "definition_hash": pa.int64(),
            "attributes": pa.map_(pa.string(), pa.string()),
        }
    )

    def __init__(
        self,
        name: str,
        expr: TimeSeriesExpression,
        identity: Mapping[Any, Any],
        desc: str | None = None,
        attributes: Mapping[Any, Any] | None = None,
    ) -> None:
        super().__init__(name, desc)
        self.expr = self.checked(expr, SampleSeries, "rpm * torque")
        self.identity = checked_identity(identity)
        self.attributes = text_map(attributes)

    def get_id(self) -> int:
        """Return its channel id, which follows from its identity."""
        return identity_id(self.identity)

    def canonical_identity(self) -> str:
        """Return the sorted `key=value` pairs of its identity, joined by `::`."""
        return canonical_identity(self.identity)

    def get_expression(self) -> None:
        """Return None: other entities share `expr` rather than select the channel."""

    def get_expression_str(self) -> str:
        return str(self.expr)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [self.expr]

    def view(self, context: RunContext) -> View:
        return FormulaView()

    def check(self, context: RunContext) -> None:
        if context.channel_type not in (pa.int32(), pa.int64()):
            raise DataError(f"{self!r} needs silver's channel_id to be an int or a long, not {context.channel_type}.")
        if metrics := self.fact_tables(context).get(METRICS_TABLE):
            counts = Counter(name.casefold() for name in [*metrics.columns.names, "_created_at", *metrics.labels])
            if taken := [name for name in metrics.labels if counts[name.casefold()] > 1]:
                raise DefinitionError(
                    f"{self!r}: identity keys and attribute_columns become columns of {METRICS_TABLE}, which has "
                    f"{listing(taken)} already (case is ignored). Choose another key."
                )

    def definition(self, context: RunContext) -> Mapping[str, object]:
        return {"identity": sorted(self.identity.items()), "expression": self.expr}

    def dimension_row(self, context: RunContext) -> dict[str, Any]:
        return {
            "channel_id": self.get_id(),
            "report_id": self.report_id,
            "channel_type": self.kind,
            "channel_description": self.description,
            "channel_expression": self.get_expression_str(),
            "identity": self.identity,
            "attributes": self.attributes,
        }

    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        keys, time = {"container_id": context.container_type, "channel_id": context.channel_type}, context.time_type
        tables = {FACT_TABLE: Facts(pa.schema(keys | {"tstart": time, "tend": time, "value": pa.float64()}))}
        if context.kpis is not None:
            kpis = {name: time if KPIS[name].is_time else pa.float64() for name in context.kpis}
            labels: dict[str, str | None] = dict(sorted(self.identity.items()))
            labels |= {key: self.attributes.get(key) for key in context.attribute_columns if key not in labels}
            tables[METRICS_TABLE] = Facts(
                pa.schema(keys | {"value_type": pa.string()} | kpis), labels, [*self.identity]
            )
        return tables

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        [signal] = values
        if not len(signal):
            return {}
        rows = {FACT_TABLE: {"tstart": signal.tstarts, "tend": signal.tends, "value": signal.values}}
        if context.kpis is not None:
            kpis = {name: np.array([KPIS[name].compute(signal)]) for name in context.kpis}
            rows[METRICS_TABLE] = {"value_type": "double", **kpis}
        return rows
