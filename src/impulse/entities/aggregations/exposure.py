"""How much of a lifetime each container covers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.aggregations.verdicts.coverage import checked_coverage
from impulse.entities.entity import RunContext
from impulse.entities.events import Instances
from impulse.entities.views import ExposureView, View
from impulse.errors import DefinitionError
from impulse.expr import Number, TimeSeriesExpression
from impulse.expr.calls import CallContext
from impulse.expr.number_program import NumberProgram
from impulse.expr.numbers import is_number, signals_in
from impulse.query.evaluation.rows import Columns, Container
from impulse.series.cycles import positive


class Exposure(Aggregation):
    """Scales what was measured to a lifetime, such as 300,000 km.

    For that, write `Exposure("Distance", speed.total(per="h"), "km", 300_000)`.
    `number` is each container's share of a life, in `unit`. The page gets a switch, `impulse export` the option
    `--exposure`, and `Report.scaled` gives the same tables. A scaled figure is the chosen containers' sum over their
    summed exposure, times `target`.

    - Scaled are histograms, the time per state, transitions, the count and time of an event's instances, and the
      statistics and columns that add up, such as damage. An `equivalent_load` becomes that of the scaled damage.
      Means, extremes, ratios and profiles stay as they are.
    - A container is left out of both sums if its exposure is NaN, negative or infinite, or if a channel behind the
      figure is missing or has no valid reading. That holds for a channel of points too. One in which nothing happened
      counts with its exposure, and one with an exposure of 0 with its figure.
    - A dropout in a channel adds nothing to its figures, while the exposure goes on. So a container is also left out
      if such a channel is known for under `min_coverage` of the time in which the exposure's signals are. With
      several exposures, it must meet them all. To keep it, count the exposure only while the channel is
      known: `speed.where(~np.isnan(torque)).total(per="h")`.

    A report's first exposure recomputes what it scales, to record which containers have the channels. So does a
    change of its signals, but none of `unit` or `target`. A report can have 8.

    Verdicts are not scaled, and neither are the instances of a `TimeWindowEvent` or a `ContainerEvent`. The export has
    a table `scaled_NAME` for each thing that is. Its column `left_out` and the page say how many containers are left
    out.
    """

    kind = "EXPOSURE"
    dimension_table = "exposure_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "expression": pa.string(),
            "values_unit": pa.string(),
            "target": pa.float64(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "exposure_fact"
    fact_columns = pa.schema({"exposure": pa.float64()})

    def __init__(
        self, name: str, number: Number, unit: str, target: float, desc: str | None = None, *, min_coverage: float = 0.9
    ) -> None:
        super().__init__(name, [number], None, desc)
        if not isinstance(unit, str) or not unit.strip():
            raise DefinitionError(f'{self!r} takes its unit as text, such as "km", and then its target, not {unit!r}.')
        with self.named_in_errors():
            self.unit, self.target = unit, positive("target", target)
            self.min_coverage = checked_coverage(min_coverage)
        self._numbers = NumberProgram([number], per_instance=False)

    def checked_signal(self, signal: object) -> TimeSeriesExpression:
        if not isinstance(signal, TimeSeriesExpression) or not is_number(signal):
            given = signal.evaluation_type() if isinstance(signal, TimeSeriesExpression) else type(signal)
            raise DefinitionError(
                f'{self!r} needs an expression that gives one number per container, such as speed.total(per="h"), not '
                f"{given.__name__}."
            )
        return signal

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return self._numbers.inputs

    def exposure_signals(self) -> Sequence[tuple[TimeSeriesExpression, float]]:
        return [(signal, self.min_coverage) for signal in signals_in(self.signals) if self.min_coverage]

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {"expression": str(self.signals[0]), "values_unit": self.unit, "target": self.target}

    def view(self, context: RunContext) -> View:
        return ExposureView("exposure", self.unit, self.target)

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        return {self.fact_table: self.aggregate(context, container, values, None)}

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        calls = CallContext(context.tick, False, container.id, container.tags, container.metrics)
        exposure = self._numbers.of_whole(signals, calls)[0].item()
        if exposure < 0 or exposure == math.inf:
            container.warn(f"{self!r} is negative or infinite, so the container is left out of what it scales.")
        return {"exposure": exposure}
