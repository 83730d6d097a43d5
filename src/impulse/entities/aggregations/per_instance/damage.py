"""The damage that a load does, per container or per instance of an event."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from impulse.entities.aggregations.per_instance.labelled import PerInstance, statistics_view
from impulse.entities.entity import RunContext
from impulse.entities.events import Event, Instances
from impulse.entities.views import View
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats
from impulse.query.evaluation.rows import Container
from impulse.series import cycles
from impulse.series.statistics import Segments


class DamageAggregator(PerInstance):
    """Fatigue damage: what the rainflow cycles of some loads do to a part, by a `slope` or an S-N `curve`.

    It writes `pseudo_damage` per instance and input into the statistics tables. Each instance is counted on its own.

    With a `curve`, it also writes `miner_damage`, and `slope` defaults to the curve's. With `equivalent_cycles`, it
    writes `equivalent_load`: the range of which that many cycles have the same pseudo-damage.

    With a `mean_stress_sensitivity` M, each cycle counts as the one about a mean of 0 that does the same damage, so
    `curve` is that for a fully reversed load. The rule is FKM's, as pyLife's `fkm_goodman` has it. A cycle of amplitude
    a and mean m gets the amplitude:

    - `a + M * m` if it passes through 0.
    - `(1 + M) * (a + M / 3 * m) / (1 + M / 3)` if it stays above 0.
    - `(1 - M) * a` if it stays below 0, which is taken for compression.

    `gate` goes by the range as it was measured.

    The sum over an event's instances can be less than the damage of `torque.where(condition)`, which includes the
    cycles that span several instances.
    """

    def __init__(
        self,
        name: str,
        input_expressions: Sequence[TimeSeriesExpression],
        channel_names: Sequence[str],
        slope: float | None = None,
        event: Event | None = None,
        desc: str | None = None,
        *,
        curve: cycles.SNCurve | None = None,
        equivalent_cycles: float | None = None,
        gate: float = 0.0,
        mean_stress_sensitivity: float = 0.0,
    ) -> None:
        super().__init__(name, input_expressions, channel_names, event, desc, "damage", None)
        with self.named_in_errors():
            self.curve = None if curve is None else cycles.checked_curve(curve)
            self.slope = cycles.positive("slope", curve.slope if slope is None and curve else slope)
            self.cycles = None if equivalent_cycles is None else cycles.positive("equivalent_cycles", equivalent_cycles)
            self.gate = cycles.fixed_gate(gate)
            self.mean_stress_sensitivity = cycles.checked_sensitivity(mean_stress_sensitivity)
        wanted = {"pseudo_damage": self.slope, "miner_damage": self.curve, "equivalent_load": self.cycles}
        self.set_labels([text for text, argument in wanted.items() if argument])

    def counting_rules(self) -> str:
        given = {"Slope": self.slope, "Curve": self.curve, "Equivalent cycles": self.cycles}
        given["Mean-stress sensitivity, by the FKM rule"] = self.mean_stress_sensitivity
        return " ".join([cycles.rules(self.gate), *(f"{k}: {v}." for k, v in given.items() if v)])

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        own = {"slope": self.slope, "curve": self.curve, "equivalent_cycles": self.cycles, "gate": self.gate}
        if self.mean_stress_sensitivity:
            own["mean_stress_sensitivity"] = self.mean_stress_sensitivity
        return {**super().parameters(context), **own}

    def view(self, context: RunContext) -> View:
        view = statistics_view(self.describe(context), self.labels, context.tick.unit)
        return replace(view, powers={"equivalent_load": self.slope}) if self.cycles else view

    def numbers(self, container: Container, cuts: Sequence[Segments], instances: Instances) -> Iterator[Floats]:
        counting = self.gate, self.mean_stress_sensitivity
        for cut in cuts:
            damage = cycles.pseudo_damage(cut.signal.values, cut.found, self.slope, *counting)
            yield damage
            if self.curve:
                yield cycles.miner_damage(cut.signal.values, cut.found, self.curve, *counting)
            if self.cycles:
                yield cycles.equivalent_load(damage, self.slope, self.cycles)
