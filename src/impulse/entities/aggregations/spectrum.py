"""At which frequencies a signal swings."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.entity import RunContext, label
from impulse.entities.events import Event, Instances
from impulse.entities.views import SpectrumView, View, ViewAxis
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import spectra
from impulse.series.frequencies import Frequency


class Spectrum(Aggregation):
    """At which frequencies a signal swings, as its power spectral density.

    That of `x` is in its unit squared per Hz, with a line at each multiple of `resolution`.
    It is Welch's one-sided density: the mean over segments of `1 / resolution` seconds that overlap by half, each
    without its own mean and under a Hann window. `Signal.spectrum` has the rules for gaps, clocks and `rate`.

    With an `event`, each segment lies inside an instance, so instances shorter than a segment add nothing. Instances
    that overlap count as one.

    `spectrum_fact` has a row per container and `frequency`, with the `density` and the number of `segments`. A
    container with no whole segment has no rows. A group's density is the mean weighted by `segments`, at each
    frequency over the containers whose rate reaches it. Its RMS is the root of the sum of the lines times the
    resolution, and so leaves out the signal's mean.

    `channel_name` and `values_unit` are the name and the unit of `x`, such as "m/s²", for the chart.

    The page says how many containers are left out for lack of a segment. `impulse export` also writes the pooled curve,
    for the fleet or `--by` a dimension, as a table with the spectrum's name.
    """

    kind = "SPECTRUM"
    dimension_table = "spectrum_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "signal_expression": pa.string(),
            "resolution_hz": pa.float64(),
            "rate_hz": pa.float64(),
            "channel_name": pa.string(),
            "values_unit": pa.string(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "spectrum_fact"
    fact_columns = pa.schema({"frequency": pa.float64(), "density": pa.float64(), "segments": pa.int64()})

    def __init__(
        self,
        name: str,
        x: TimeSeriesExpression,
        resolution: Frequency = "1Hz",
        event: Event | None = None,
        desc: str | None = None,
        *,
        rate: Frequency | None = None,
        channel_name: str | None = None,
        values_unit: str | None = None,
    ) -> None:
        super().__init__(name, [x], event, desc)
        self.resolution, self.rate = resolution, rate
        self.channel_name, self.values_unit = label(channel_name), label(values_unit)
        self._in_hertz()

    def _in_hertz(self) -> tuple[float, float | None]:
        with self.named_in_errors():
            resolution, rate = spectra.checked(self.resolution, self.rate)
        return float(resolution), None if rate is None else float(rate)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return dict(zip(("resolution", "rate"), self._in_hertz(), strict=True))

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {
            "signal_expression": str(self.signals[0]),
            **dict(zip(("resolution_hz", "rate_hz"), self._in_hertz(), strict=True)),
            "channel_name": self.channel_name,
            "values_unit": self.values_unit,
        }

    def needs_readings(self) -> bool:
        return True

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.per("s")

    def view(self, context: RunContext) -> View:
        return SpectrumView(self._in_hertz()[0], ViewAxis("density", (), self.channel_name, self.values_unit, signal=0))

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        within = None if instances is None else (instances.starts, instances.ends)
        try:
            found = spectra.welch(signals[0], self.resolution, self.rate, within)
        except DefinitionError as error:
            raise DefinitionError(f"In {self!r}, for container {container.id!r}: {error}") from None
        return found._asdict() if found.segments else {}
