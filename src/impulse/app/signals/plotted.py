"""The signals that one tab shows, and the answers to what its script asks about them."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from impulse.engines.protocol import Id
from impulse.errors import DefinitionError, ImpulseError
from impulse.explore import LoadedRecording, LoadedSignal, SignalCache, export_signals, position_track

MAX_SIGNALS, MAX_OVERLAYS = 50, 6
_READERS = 2  # So that a held key does not read every recording at once, and one slow read does not hold up the next.
_NOTHING = np.empty((3, 0))


@dataclass
class _Layer:
    """The recording, or one that lies over it. A signal that has failed is None."""

    name: str = ""
    signals: list[LoadedSignal | None] = field(default_factory=list)
    position: Sequence[LoadedSignal] = ()

    def track(self, start: float, end: float, points: int = 2000) -> pl.DataFrame:
        latitude, longitude = self.position
        return position_track(latitude, longitude, start, end, points)


class Plotted:
    """The script numbers its loads, and names one in each question. About any but the latest, the answer is None.

    It holds what it shows, so a zoom reads nothing even if that is more than the cache keeps.
    """

    def __init__(self, cache: SignalCache) -> None:
        self._cache, self._lock = cache, threading.Lock()
        self._latest: tuple[int, list[_Layer]] = 0, []
        self._wanted, self._readers = 0, threading.Semaphore(_READERS)

    def channels(self, recording: str) -> dict[str, Any]:
        drive = self._cache[_id(recording)]
        return {"rows": drive.channels()["signal", "name", "unit"].rows(), "suggested": drive.suggested_signals()}

    def load(
        self, number: int, recordings: list[tuple[str, float]], signals: list[str], position: list[str] | None
    ) -> dict[str, Any] | None:
        """`recordings` are ids with their offsets. A `position` of None is found by name."""
        if len(signals) > MAX_SIGNALS or len(recordings) > MAX_OVERLAYS + 1:
            raise DefinitionError(f"A view takes {MAX_SIGNALS} signals and {MAX_OVERLAYS} overlays. Remove some.")
        with self._lock:
            self._wanted = max(self._wanted, number)
        with self._readers:
            return self._read(number, recordings, signals, position) if number == self._wanted else None

    def _read(
        self, number: int, recordings: list[tuple[str, float]], signals: list[str], position: list[str] | None
    ) -> dict[str, Any]:
        first = self._cache[_id(recordings[0][0])]
        position = list(first.position_signals() or ()) if position is None else position
        loaded = [_load(first, 0, signals, position)]
        for name, offset in recordings[1:]:
            try:
                loaded.append(_load(self._cache[_id(name)], offset, signals, position))
            except ImpulseError as error:
                described = {"id": name, "name": name, "error": str(error), "signals": [{}] * len(signals)}
                loaded.append((_Layer(name, [None] * len(signals)), described))
        with self._lock:
            if number > self._latest[0]:
                self._latest = number, [layer for layer, _ in loaded]
        return {"number": number, "signals": signals, "position": position, "layers": [one for _, one in loaded]}

    def lines(self, number: int, start: float, end: float, columns: int) -> bytes | None:
        """Return the times, the values and the gaps of each signal of each layer."""
        if not (layers := self._layers(number)):
            return None
        lines = [one and one.thinned(start, end, columns) for layer in layers for one in layer.signals]
        return _packed([part for line in lines for part in line or _NOTHING])

    def tracks(self, number: int, start: float, end: float) -> bytes | None:
        """Return the seconds, the latitudes and the longitudes of each layer."""

        if not (layers := self._layers(number)):
            return None
        tracks = [layer.track(start, end).to_numpy().T if layer.position else _NOTHING for layer in layers]
        return _packed([part for track in tracks for part in track])

    def values(self, number: int, times: dict[str, float]) -> dict[str, Any] | None:
        """Return for each time, by its name, and for each layer the values and the position."""

        def read(layer: _Layer, time: float) -> dict[str, Any]:
            values = [one and _for_json(one.at(time)) for one in layer.signals]
            return {"values": values, "place": layer.track(time, time, 2).row(0)[1:] if layer.position else None}

        layers = self._layers(number)
        return {name: [read(layer, time) for layer in layers] for name, time in times.items()} if layers else None

    def statistics(self, number: int, start: float, end: float) -> list[list[Any]] | None:
        def figures(signal: LoadedSignal) -> dict[str, Any]:
            found = asdict(signal.statistics(start, end))
            durations = list((found.pop("durations") or {}).items())
            return {name: _for_json(one) for name, one in found.items()} | {"durations": durations}

        return [[one and figures(one) for one in layer.signals] for layer in self._layers(number)] or None

    def next_change(self, number: int, signal: int, time: float, backwards: bool) -> float | None:
        found = next((layer.signals[signal] for layer in self._layers(number)), None)
        return found.next_change(time, backwards) if found else None

    def export(
        self, folder: Path, number: int, signals: list[int], suffix: str, start: float, end: float, step: str
    ) -> Path:
        """Write the range as a table. `signals` are places among those of the load, and `step` is as it was typed."""
        if not (layers := self._layers(number)):
            raise DefinitionError("The signals were being read. Export them again.")
        stem = "".join(one if one.isalnum() or one in "-_" else "_" for one in Path(layers[0].name).stem)[:100]
        path = (folder / f"{stem}_{round(start, 3):g}-{round(end, 3):g}s.csv").with_suffix(suffix)
        # The range's end is on the screen, so its row belongs in the table.
        return export_signals(path, dict(_columns(layers, signals)), start, end + 1e-9, _step(step))

    def _layers(self, number: int) -> list[_Layer]:
        latest, layers = self._latest
        return layers if number == latest else []


def _id(text: str) -> Id:
    """As text, a number would first be taken for a file's name."""
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 22 and str(int(text)) == text else text


def _step(text: str) -> float | str | None:
    try:
        return float(text)
    except ValueError:
        return text.strip() or None


def _load(drive: LoadedRecording, offset: float, texts: list[str], position: list[str]) -> tuple[_Layer, Any]:
    found = [
        one.shifted(offset) if isinstance(one, LoadedSignal) else one
        for one in drive.signals_or_errors(*texts, *position)
    ]
    shown, angles = found[: len(texts)], [one for one in found[len(texts) :] if isinstance(one, LoadedSignal)]
    has_position = len(angles) == 2 and all(one.kind in ("signal", "points") and not one.texts for one in angles)
    signals = [one if isinstance(one, LoadedSignal) else None for one in shown]
    return _Layer(drive.name, signals, angles if has_position else ()), {
        "id": str(drive.container_id),
        "name": drive.name,
        "offset": offset,
        "duration": drive.duration,
        "start": drive.start_ns and divmod(drive.start_ns, 10**9),
        "signals": list(map(_described, shown)),
    }


def _described(signal: LoadedSignal | ImpulseError) -> dict[str, Any]:
    if isinstance(signal, ImpulseError):
        return {"error": str(signal)}
    return {name: getattr(signal, name) for name in ("name", "formula", "unit", "kind", "texts", "span", "missing")}


def _columns(layers: Sequence[_Layer], places: Sequence[int]) -> Iterator[tuple[str, LoadedSignal]]:
    taken = set()
    for at, layer in enumerate(layers):
        for signal in filter(None, (layer.signals[place] for place in places)):
            name = signal.name + (f" [{signal.unit}]" if signal.unit else "") + (f" ({layer.name})" if at else "")
            while name in taken:  # A recording may lie over itself.
                name += "'"
            taken.add(name)
            yield name, signal


def _for_json(value: object) -> object:
    """JSON has no infinity, and null would read as a gap."""
    return str(value).replace("inf", "Infinity") if isinstance(value, float) and math.isinf(value) else value


def _packed(arrays: Sequence[ArrayLike]) -> bytes:
    """Return doubles: each array after its length."""
    flat = [np.ravel(np.asarray(one, np.float64)) for one in arrays]
    return b"".join(np.append(len(one), one).astype("<f8").tobytes() for one in flat)
