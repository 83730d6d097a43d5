"""One recording at one version of the tables, from which a viewer takes its signals."""

import copy
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeAlias

import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import ImpulseError
from impulse.explore import names, usual_names
from impulse.explore.loaded_signal import LoadedSignal
from impulse.explore.reading import SilverReading
from impulse.explore.recording import unit_of
from impulse.explore.times import SECOND, extent_of, in_nanoseconds
from impulse.explore.tracks import Track, read_tracks
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label, selector_call, write
from impulse.expr.nodes import walk
from impulse.expr.selectors import Leaf
from impulse.query.planning.bindings import chain, selectors_of
from impulse.series.ticks import EARLIEST_DATE

Wanted: TypeAlias = TimeSeriesExpression | str
Fetch: TypeAlias = Callable[[Sequence[Wanted], Callable[[Sequence[Wanted]], list[LoadedSignal]]], list[LoadedSignal]]


class LoadedRecording:
    """One recording of a `SignalCache`, as it was when it was taken from there.

    It has a `container_id`, a `name`, and a `duration` in seconds. `start_ns` is its start in nanoseconds after 1970,
    or None if it has no date. A signal is an expression, a formula or a channel's name.
    """

    def __init__(self, reading: SilverReading, fetch: Fetch) -> None:
        self._reading, self._fetch = reading, fetch
        row = reading.containers.row(0, named=True)
        self.container_id: Id = row["container_id"]
        self.name = str(row.get("file_name") or f"Container {self.container_id}")
        self._zero, self._stop, self._origin = _extent(reading)
        self.start_ns = self._zero if self._zero > EARLIEST_DATE * SECOND else None
        self.duration = (self._stop - self._zero) / SECOND

    def channels(self) -> pl.DataFrame:
        """Return a row per channel: its `name`, `unit`, `min` and `max`, and as `signal` the text that selects it."""
        rows = self._reading.channels.drop_nulls("channel_name").select("unit", "min", "max")
        texts = {"signal": [text for text, _ in self._own], "name": [one.alias_name for _, one in self._own]}
        listed = pl.DataFrame(texts, dict.fromkeys(texts, pl.String)).hstack(rows)
        return listed.unique("signal", keep="first").sort(pl.col("name").str.to_lowercase(), "name")

    def suggested_signals(self) -> list[str]:
        """Return up to four channels to look at first. Those that vary come first, and of those the speeds."""
        return usual_names.most_telling(self.channels())

    def position_signals(self) -> tuple[str, str] | None:
        """Return its latitude and longitude in degrees, if two channels have the usual names."""
        return usual_names.position(self.channels())

    def signals(self, *signals: Wanted) -> list[LoadedSignal]:
        """Return these signals, and read in one pass those that the cache does not have.

        One that needs a channel which only other recordings have is no error: see its `missing`.
        """
        return self._fetch(signals, self._read)

    def signals_or_errors(self, *signals: Wanted) -> list[LoadedSignal | ImpulseError]:
        """Return what `signals` does, but with its error in place of a signal that fails."""
        try:
            return [*self.signals(*signals)]
        except ImpulseError as error:
            return [error] if len(signals) == 1 else [self.signals_or_errors(one)[0] for one in signals]

    @cached_property
    def _own(self) -> list[tuple[str, TimeSeriesExpression]]:
        """Each channel with the text that selects it. That is a formula if another has the same name."""
        stored, channels = self._reading.channels["channel_name"].drop_nulls(), names.every_channel(self._reading)
        pairs = zip(stored, channels, strict=True)
        return [(name if one.alias_name == name else selector_call(one), one) for name, one in pairs]

    def _read(self, signals: Sequence[Wanted]) -> list[LoadedSignal]:
        own = dict(self._own)  # A channel of its own needs no look at the names in all of silver.
        expressions = [
            own[one] if isinstance(one, str) and one in own else names.expression_of(one, self._reading)
            for one in signals
        ]
        tracks = read_tracks(self._reading, expressions, self._origin)
        units = self._reading.units(selectors_of(_leaves(expressions)))

        def loaded(signal: Wanted, expression: TimeSeriesExpression, track: Track) -> LoadedSignal:
            name = expression.alias_name or (signal.strip() if isinstance(signal, str) else label(expression))
            unit, missing = unit_of(expression, units), _missing(expression, units)
            return LoadedSignal(track, self._zero, self._stop, name, self._formula(signal, expression), unit, missing)

        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            return list(pool.map(loaded, signals, expressions, tracks))

    def _formula(self, signal: Wanted, expression: TimeSeriesExpression) -> str:
        if not isinstance(signal, str):
            return write(expression)
        if all(signal != text for text, _ in self._own) and signal.strip() not in self._reading.channel_names:
            return signal
        unnamed = copy.copy(expression)  # A channel's name may not stand in a formula as it is.
        unnamed.alias_name = None
        return write(unnamed)

    def __repr__(self) -> str:
        return f"<LoadedRecording {self.container_id!r}, {self.name!r}>"


def _extent(reading: SilverReading) -> tuple[int, int, int]:
    """Return its start, its end, and the origin of its samples' times."""
    row = reading.containers.row(0, named=True)
    first, last, origin = extent_of(row, reading.time_unit, reading.settings)
    if first is not None and last is not None and row.get("file_hash"):
        return first, last, origin
    # Unless ingest wrote them, the bounds may be missing, or count on another axis than the samples.
    bounds = reading.sample_bounds()
    low, high = (origin + in_nanoseconds([tick or 0 for tick in bounds], reading.time_unit)).tolist()
    if first is not None and last is not None and (bounds[0] is None or (low <= last and first <= high)):
        return first, last, origin
    return low, high, origin


def _leaves(expressions: Sequence[TimeSeriesExpression]) -> list[Leaf]:
    return [node for node in walk(expressions) if isinstance(node, Leaf)]


def _missing(expression: TimeSeriesExpression, found: Mapping[int, object]) -> list[str]:
    absent = (leaf for leaf in _leaves([expression]) if not any(one.selector_id in found for one in chain(leaf)))
    return list(dict.fromkeys(label(getattr(leaf, "source", leaf)) for leaf in absent))
