"""One recording, as `db[name_or_id]` returns it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DataError, DefinitionError, listing, warn
from impulse.explore import display, names
from impulse.explore.reading import OpenSchema, SilverReading
from impulse.explore.table import TIME_COLUMNS, side_by_side
from impulse.explore.times import SECOND, Length, Moment, as_text, extent_of, in_nanoseconds, moment_of, step_of
from impulse.explore.tracks import Cut, Track, read_tracks
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label
from impulse.expr.selectors import leaf_behind
from impulse.query.planning.bindings import chain, selectors_of

if TYPE_CHECKING:
    import plotly.graph_objects as go


class RecordingView:
    """One recording of an `Explorer`. Each call reads its latest samples, and those of no other recording.

    A signal is an expression, a formula or a channel's name. With none, `plot` and `frame` take every channel. One
    whose channel only other recordings have is empty, with a warning.

    `start` and `end` are seconds from the recording's start, durations such as `"2min"`, datetimes, or text such as
    `"2024-03-14 09:30:00"`. A time without a zone is in UTC, and `end` itself is left out. A recording with no date
    starts on 1970-01-01. Signals are computed on the whole recording and cut afterwards, so a `debounce` or a `max()`
    is the same in every cut.
    """

    def __init__(self, schema: OpenSchema, container: Mapping[str, Any]) -> None:
        self._schema = schema
        self.container_id: Id = container["container_id"]
        self.file_name: str | None = container.get("file_name")

    def channels(self) -> pl.DataFrame:
        """Return a row per channel of this recording, with its unit and range."""
        return self._schema.read_one(self.container_id).channel_totals().drop("containers")

    def frame(
        self,
        *signals: TimeSeriesExpression | str,
        step: Length | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
    ) -> pl.DataFrame:
        """Return `time` in UTC, `seconds` from the recording's start, and a column per signal.

        A column is named as you typed its signal, or by its `.alias()`, or by its formula. A name that is in use gets
        `_2`, `_3` and so on.

        Without `step` there is a row wherever a signal changes, so rows differ in length and a plain mean of a column
        is not the signal's mean. With `step`, in seconds or as a duration such as `"100ms"`, rows lie at its multiples
        from the recording's start. Nothing is interpolated or averaged, and what lies between two rows is not shown.

        - Numbers are the value at the row's time, and null in a gap and at NaN.
        - A condition is true, false or, where unknown, null.
        - States are their text. That goes for text, classes, and a value table with several texts that leaves at most
          16 of the values unnamed. `x + 0` gives the codes of a value table.
        - Instants, such as edges, are true in the row of each; with `step`, in the row at or before it.
        - Other points have their value in the row of each; with `step`, the last from this row's time until the next.
        """
        every = step_of(step)
        reading = self._schema.read_one(self.container_id)
        tracks, cut = self._read(reading, _named(reading, signals, TIME_COLUMNS), start, end)
        return side_by_side(tracks, cut, every)

    def plot(
        self, *signals: TimeSeriesExpression | str, start: Moment | None = None, end: Moment | None = None
    ) -> "go.Figure":
        """Return a Plotly figure with a pane per signal, on one axis of seconds from the recording's start.

        Conditions shade all panes, and instants are vertical lines. A channel is shown with its unit; a computed signal
        has none. A gap stays a gap.

        A signal of over 10,000 samples is thinned to the first, lowest, highest and last value in each of 2,500
        stretches of time, so a spike of one sample shows. Gaps stay gaps. Zooming in the browser brings no more
        samples: plot again with `start` and `end`.
        """
        from impulse.explore.panes import MAX_PANES, stacked_panes

        reading = self._schema.read_one(self.container_id)
        named = _named(reading, signals)
        if len(named) > MAX_PANES:
            raise DefinitionError(f"A plot takes {MAX_PANES} signals, not {len(named)}. Choose among {listing(named)}.")
        tracks, cut = self._read(reading, named, start, end)
        return stacked_panes(tracks, _units(reading, named), cut, self._name)

    def _read(
        self, reading: SilverReading, named: Mapping[str, TimeSeriesExpression], start: object, end: object
    ) -> tuple[dict[str, Track], Cut]:
        first, last, origin = extent_of(reading.containers.row(0, named=True), reading.time_unit, reading.settings)
        tracks = dict(zip(named, read_tracks(reading, list(named.values()), origin), strict=True))
        if lacking := [name for name, track in tracks.items() if track.is_lacking and not len(track.series)]:
            warn(f"{self._name} has no data for {listing(lacking)}: a channel is missing or has no valid reading.")
        spans = [span for track in tracks.values() if (span := track.span())]
        if first is None or last is None or (spans and not any(low <= last and first <= high for low, high in spans)):
            # container_metrics gives no bounds, or counts them on another axis than the samples.
            bounds = reading.sample_bounds()
            first, last = (origin + in_nanoseconds([tick or 0 for tick in bounds], reading.time_unit)).tolist()
        whole = Cut(first, min([first, *(low for low, _ in spans)]), max([last, *(high for _, high in spans)]))
        return tracks, self._cut(whole, start, end)

    def _cut(self, whole: Cut, start: object, end: object) -> Cut:
        low = whole.start if start is None else moment_of(start, whole.zero, "start")
        high = whole.end if end is None else moment_of(end, whole.zero, "end")
        if start is not None and end is not None and high <= low:
            raise DefinitionError(f"end must be later than start, but {end!r} is not later than {start!r}.")
        if (start is not None and low >= whole.end) or (end is not None and high <= whole.start):
            raise DataError(
                f"{self._name} starts at {as_text(whole.zero)} UTC and lasts {(whole.end - whole.zero) / SECOND:g} s, "
                f"so it has nothing {f'from {start!r} on' if low >= whole.end else f'before {end!r}'}."
            )
        return Cut(whole.zero, max(low, whole.start), min(high, whole.end))

    @property
    def _name(self) -> str:
        return str(self.file_name or f"Container {self.container_id}")

    def __repr__(self) -> str:
        return f"<RecordingView {self.container_id!r}{f', {self.file_name!r}' if self.file_name else ''}>"

    def _repr_html_(self) -> str:
        return display.as_html(self._name, self._schema.read_one(self.container_id))


def _named(
    reading: SilverReading, signals: Sequence[TimeSeriesExpression | str], taken: Sequence[str] = ()
) -> dict[str, TimeSeriesExpression]:
    """Name each signal as it was typed, or by its alias, or else by its formula."""
    signals = signals or names.every_channel(reading)
    expressions = [names.expression_of(signal, reading) for signal in signals]
    wanted = [one.strip() if isinstance(one, str) else one.alias_name or label(one) for one in signals]
    return dict(zip(names.distinct_names(wanted, taken), expressions, strict=True))


def _units(reading: SilverReading, named: Mapping[str, TimeSeriesExpression]) -> dict[str, str | None]:
    units = reading.units(selectors_of(leaf for one in named.values() if (leaf := leaf_behind(one)) is not None))
    return {name: unit_of(one, units) for name, one in named.items()}


def unit_of(expression: TimeSeriesExpression, units: Mapping[int, str | None]) -> str | None:
    """A channel has a unit, also if it is cut or filtered, and so has what sums up a set. All else may have any."""
    if (leaf := leaf_behind(expression)) is None:
        return None
    return leaf.target_unit or next((units[one.selector_id] for one in chain(leaf) if one.selector_id in units), None)
