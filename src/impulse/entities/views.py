"""How an entity's results are shown. A view is plain data, so the run record holds it and no script is needed to draw.

Each draws the entity's first fact table.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import pyarrow as pa

from impulse.errors import DefinitionError, suggest


@dataclass(frozen=True)
class ViewAxis:
    """An axis of a chart. Its `column` holds the number of a bin, from 0, if there are `edges`, and else the value.

    Bars and heat maps need `edges`. `signal=0` takes a missing `name` and `unit` from the entity's first signal. With
    `levels`, each edge is a bin and the bars become a line. `log` is for curves.
    """

    column: str
    edges: Sequence[float] = ()
    name: str | None = None
    unit: str | None = None
    signal: int | None = None  # The place of the signal that gives the name and the unit, where those are None.
    levels: bool = False  # Each edge is a bin of its own, with no width. For bars, which then become a line.
    log: bool = False  # For a curve.
    closed: Literal["left", "right"] = "left"  # The side on which a bin includes its edge.

    def __post_init__(self) -> None:
        object.__setattr__(self, "edges", [float(edge) for edge in self.edges])

    @property
    def bins(self) -> int:
        """The number of its bins."""
        return len(self.edges) - (not self.levels)


@dataclass(frozen=True)
class ViewValue:
    """The `column` that a chart draws, with its `name` and `unit`.

    In bins, one that `holds` "time" is shown in a unit that reads well, and a "count" with all its digits.
    """

    column: str
    name: str | None = None
    unit: str | None = None
    holds: Literal["amount", "time", "count"] = "amount"
    log: bool = False


class SummedFigure(NamedTuple):
    """The rows of statistics with that `channel_name` and that `aggregation_label`, or "instances" and "duration"."""

    channel: str
    label: str
    unit: str | None = None  # "{}" stands for that of the signal.
    signal: int | None = None
    power: float = 1.0  # What adds up is the value to this power, as for an equivalent load.


class Sums(NamedTuple):
    """What adds up over containers: the column `value` for each cell of the columns `by`, or else the `figures`."""

    value: str | None  # None for the instances of an event.
    by: Sequence[str] = ()
    unit: str | None = None
    outside: str | None = None
    figures: Sequence[SummedFigure] = ()


@dataclass(frozen=True)
class View:
    """The base of views, which tell the page how to draw an entity's first fact table. `Entity.view` returns one.

    The run stores the view, so `impulse html` needs no script. It refuses a view that names a column which the table
    lacks. A view decides no numbers, but the code of `view` is part of the class, so an edit to it recomputes the rows.

    An `Exposure` scales bars, heat maps, labels, the `additive` labels of statistics, and KPI columns with
    `pooled="sum"`. It leaves out a container in which one of the entity's expressions lacks its channel.
    """

    stored_as: ClassVar[str]  # Its name in the run record.
    id_column: ClassVar[str] = "visual_id"  # That of the entities which can have it.

    def columns(self) -> Sequence[str]:
        """Return the columns of the fact table that it reads."""
        return ()

    def sums(self) -> Sums | None:
        """Return what adds up over containers, and so can be scaled by an `Exposure`; None if nothing does."""
        return None

    def check(self, table: str, columns: pa.Schema) -> None:
        """Raise unless it can draw a fact table with these columns."""
        for name in self.columns():
            if name not in columns.names:
                hint = suggest(str(name), columns.names)
                raise DefinitionError(f"Its view reads the column {name!r}, which {table} lacks. {hint}")


class ChartView(View):
    """A view that draws numbers."""

    def check(self, table: str, columns: pa.Schema) -> None:
        super().check(table, columns)
        _require_numbers(self.columns(), columns)


def _require_numbers(names: Sequence[str], columns: pa.Schema) -> None:
    for name in names:
        if not (pa.types.is_integer(kind := columns.field(name).type) or pa.types.is_floating(kind)):
            raise DefinitionError(f"Its view needs numbers in the column {name!r}, not {kind}. Use a TableView.")


class BinnedView(ChartView):
    """What bars, heat maps and profiles share: a row per bin."""

    value: ViewValue
    outside: str | None  # A fact table with what no bin holds, in the columns `below`, `above` and `outside`.

    @property
    def axes(self) -> list[ViewAxis]:
        """`x`, and `y` if it has one."""
        return [one for one in vars(self).values() if isinstance(one, ViewAxis)]

    def columns(self) -> Sequence[str]:
        return [*(axis.column for axis in self.axes), self.value.column]

    def sums(self) -> Sums | None:
        return Sums(self.value.column, [axis.column for axis in self.axes], self.value.unit, self.outside)

    def check(self, table: str, columns: pa.Schema) -> None:
        super().check(table, columns)
        for axis in self.axes:
            if axis.bins < 1 or not pa.types.is_integer(columns.field(axis.column).type):
                raise DefinitionError(f"The axis {axis.column!r} of its view needs edges, and bin numbers as integers.")
            if axis.levels and len(self.axes) > 1:
                raise DefinitionError(f"The axis {axis.column!r} of a heat map cannot have levels.")


@dataclass(frozen=True)
class BarsView(BinnedView):
    """A bar per bin of `x`, as high as the sum of `value` over the chosen containers."""

    stored_as = "bars"
    x: ViewAxis
    value: ViewValue
    outside: str | None = None


@dataclass(frozen=True)
class HeatMapView(BinnedView):
    """A cell per bin of `x` and of `y`, coloured by the sum of `value` over the chosen containers."""

    stored_as = "heat map"
    x: ViewAxis
    y: ViewAxis
    value: ViewValue
    outside: str | None = None


@dataclass(frozen=True)
class ProfileView(BinnedView):
    """The mean, least and greatest per bin of `x`, or per cell with `y`, from columns like those of `profile_fact`."""

    stored_as = "profile"
    x: ViewAxis
    value: ViewValue
    y: ViewAxis | None = None
    signal: int | None = None  # The place of the signal that gives the name and the unit of `value`, where None.
    outside: str | None = None
    time_unit: Literal["s", "ticks"] = "s"

    def columns(self) -> Sequence[str]:
        return [*super().columns(), "duration", "integral", "min", "max"]

    def sums(self) -> None:
        return None


@dataclass(frozen=True)
class ExposureView(ChartView):
    """Each container's share of a lifetime, in `column`. Whatever has `sums` can then be scaled to `target`."""

    stored_as = "exposure"
    column: str
    unit: str
    target: float

    def columns(self) -> Sequence[str]:
        return [self.column]


@dataclass(frozen=True)
class LabelsView(View):
    """A bar per text in the column `label`, as long as the sum of `value` over the chosen containers.

    With `to`, a second column of texts, it is a matrix. Labels are sorted by their least number in the column `order`.

    `impulse export` writes the same sums.
    """

    stored_as = "labels"
    label: str
    value: ViewValue
    to: str | None = None
    order: str | None = None
    name: str | None = None  # Of what the labels stand for.
    signal: int | None = None  # The place of the signal that gives the name, if that is None.

    @property
    def label_columns(self) -> list[str]:
        """`label`, and `to` if it has one."""
        return [self.label, *([self.to] if self.to else [])]

    def columns(self) -> Sequence[str]:
        return [*self.label_columns, self.value.column, *([self.order] if self.order else [])]

    def check(self, table: str, columns: pa.Schema) -> None:
        super().check(table, columns)
        _require_numbers(self.columns()[len(self.label_columns) :], columns)

    def sums(self) -> Sums | None:
        return Sums(self.value.column, self.label_columns, self.value.unit)


@dataclass(frozen=True)
class CurveView(ChartView):
    """A line of `value` over `x`. Rows with the same `x` give their mean, weighted by the column `weight` if named.

    A row in which one of these numbers is null or infinite is left out.
    """

    stored_as = "curve"
    x: ViewAxis
    value: ViewValue
    weight: str | None = None

    def columns(self) -> Sequence[str]:
        return [self.x.column, self.value.column, *([self.weight] if self.weight else [])]


@dataclass(frozen=True)
class SpectrumView(ChartView):
    """A density on logarithmic axes, with its RMS, from columns like those of `spectrum_fact`.

    Each container has a row for every multiple of `resolution`, from 0 Hz up. `y` has the signal's name and unit.
    """

    stored_as = "spectrum"
    resolution: float
    y: ViewAxis

    def columns(self) -> Sequence[str]:
        return ["frequency", "density", "segments"]

    def density_unit(self, signal_unit: str | None) -> str | None:
        """Return the unit of the density, such as "g²/Hz", given that of the signal in case `y` has none."""
        unit = self.y.unit or signal_unit
        return None if not unit else f"{unit}²/Hz" if unit.isalpha() else f"({unit})²/Hz"


@dataclass(frozen=True)
class OverlayView(View):
    """Median, envelope and single instances, from columns like those of `overlay_fact`.

    `x` has the edges of the cells in seconds, and `y` names the other axis.
    """

    stored_as = "overlay"
    x: ViewAxis
    y: ViewAxis
    trigger: int | None = None  # The place of the expression that the heading shows.

    def columns(self) -> Sequence[str]:
        return ["instance", "trigger_ts", "cell", "offset_s", "value", "lowest", "highest", "complete"]


@dataclass(frozen=True)
class TableView(View):
    """The rows as they are: the columns named in `shown`, or all but the ids. `units` are by column."""

    stored_as = "table"
    shown: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)

    def columns(self) -> Sequence[str]:
        return [*self.shown, *self.units]


@dataclass(frozen=True)
class StatisticsView(View):
    """A row per instance or container and a column per channel and label, from columns like those of statistics.

    It has a summary too. `additive` lists the labels whose sum means something, and `units` are by label.
    """

    stored_as = "statistics"
    channels: Sequence[str]  # In the order of the signals.
    labels: Sequence[str]
    unit: str | None = None  # Of all channels. If None, each has that of its signal.
    units: Mapping[str, str] = field(default_factory=dict)  # By label. "{}" stands for the channel's unit.
    additive: Sequence[str] = ()  # The labels whose sum means something.
    instants: bool = False
    powers: Mapping[str, float] = field(default_factory=dict)  # By label, the power to which it adds up.

    def columns(self) -> Sequence[str]:
        return ["event_id", "event_instance_id", "channel_name", "aggregation_label", "statistic_value"]

    def sums(self) -> Sums | None:
        powers = dict.fromkeys(self.additive, 1.0) | dict(self.powers)
        units = {label: unit.replace("{}", self.unit or "{}") for label, unit in self.units.items()}
        figures = [
            SummedFigure(channel, label, units.get(label), at, power)
            for at, channel in enumerate(self.channels)
            for label, power in powers.items()
        ]
        return Sums("statistic_value", figures=figures) if figures else None


@dataclass(frozen=True)
class KpiColumn:
    """A column of a `KpiView`: the rows of statistics with that `channel_name` and that `aggregation_label`.

    Every column has its mean over a group. If it is `pooled` as a "sum", it has its sum too. For a "ratio", the sum of
    the channel's label "numerator" over that of its "denominator" stands in place of the mean.
    """

    FRACTION: ClassVar[tuple[str, str]] = ("numerator", "denominator")
    name: str
    channel: str
    label: str = "value"
    unit: str | None = None
    signal: int | None = None  # The place of the signal that gives the unit, if that is None.
    pooled: Literal["mean", "sum", "ratio"] = "mean"
    formula: str | None = None


@dataclass(frozen=True)
class KpiView(View):
    """A row per instance or container, from columns like those of statistics, with group figures and a chart of trends.

    `impulse export` and `Report.kpis` give such a table with a column for each of `shown`.
    """

    stored_as = "kpis"
    shown: Sequence[KpiColumn]

    def __post_init__(self) -> None:
        shown = [KpiColumn(**one) if isinstance(one, dict) else one for one in self.shown]  # As the record has them.
        object.__setattr__(self, "shown", shown)

    def columns(self) -> Sequence[str]:
        return ["event_instance_id", "channel_name", "aggregation_label", "statistic_value"]

    def sums(self) -> Sums | None:
        figures = [SummedFigure(one.channel, one.label, one.unit) for one in self.shown if one.pooled == "sum"]
        return Sums("statistic_value", figures=figures) if figures else None


@dataclass(frozen=True)
class VerdictsView(View):
    """A line among the requirements, from a row per container with a `status`.

    That is "pass", "fail", "no_data" or "not_triggered". The columns `value` and `coverage` are shown if there. It
    takes part in `Verdicts`, and so in `impulse run --check` and `--junit`.
    """

    stored_as = "verdicts"
    condition: str | None = None  # If None, the entity's first signal.
    min_coverage: float | None = None
    per_instance: bool = False  # It also has rows in limit_instance_fact.
    seconds_of: str | None = None  # What `value` is, if that is a time in seconds.
    windows: bool = False  # Each instance is the time that a trigger allows for a response.

    def columns(self) -> Sequence[str]:
        return ["status"]


@dataclass(frozen=True)
class EventView(View):
    """Totals, timelines and the longest instances."""

    stored_as = "event"
    id_column = "event_id"
    instants: bool = False
    chained: bool = False  # Its conditions follow one another, and instances may overlap.
    tiles: Literal["container", "window"] | None = None  # Its instances cover each container, and come from its bounds.
    overlapping: bool = False  # Instances may overlap, so their total time is no share of the recording.

    def sums(self) -> Sums | None:
        labels = ["instances"] if self.instants else ["instances", "duration"]
        return None if self.tiles else Sums(None, figures=[SummedFigure("", label) for label in labels])


@dataclass(frozen=True)
class FormulaView(View):
    """A line among the sources, with the name and the formula."""

    stored_as = "formula"
    id_column = "channel_id"
    formula: str | None = None  # If None, the entity's expression.


_VIEWS = (
    BarsView, CurveView, EventView, ExposureView, FormulaView, HeatMapView, KpiView, LabelsView, OverlayView,
    ProfileView, SpectrumView, StatisticsView, TableView, VerdictsView,
)  # fmt: skip
VIEW_TYPES: Mapping[str, type[View]] = {view.stored_as: view for view in _VIEWS}


def view_to_json(view: View) -> dict[str, Any]:
    stored = {"type": view.stored_as, **asdict(view)}
    for axis in (stored[name] for name in ("x", "y") if stored.get(name)):
        axis["edges"] = [edge if math.isfinite(edge) else str(edge) for edge in axis["edges"]]  # JSON has no infinity.
    return stored


def view_from_json(stored: Mapping[str, Any]) -> View:
    parts: dict[str, Any] = {"x": ViewAxis, "y": ViewAxis, "value": ViewValue}
    fields = {name: parts[name](**one) if one and name in parts else one for name, one in stored.items()}
    return VIEW_TYPES[fields.pop("type")](**fields)
