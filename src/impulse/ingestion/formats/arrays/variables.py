"""The variables of a MATLAB or HDF5 file, whatever nests them. Arrays wait on the disk, one file for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.reader import MAX_CHANNELS, MAX_UNPACKED_BYTES

MAX_DEPTH = 32
MAX_NODES = 10 * MAX_CHANNELS

Place: TypeAlias = tuple[str, ...]  # The structs or groups around a variable, from the outermost.

_DATA, _NAME, _UNIT = ("data", "values", "value"), ("name", "label"), ("unit", "units")


class Unread(NamedTuple):
    """In the place of a variable that cannot be read."""

    reason: str


class LazyArray(NamedTuple):
    """An array that is read only when it is needed, with its attributes."""

    shape: tuple[int, ...]
    load: Any
    attributes: Mapping[str, Any] = {}


class Vector(NamedTuple):
    """Numbers or texts in `file`: a vector, or a matrix with one along either side."""

    place: Place
    name: str
    unit: str | None
    shape: tuple[int, ...]
    file: Path
    clock: int | None = None  # dSPACE numbers its times, and says which one a signal has.


@dataclass
class Variables:
    """Gathers a tree of dicts, lists, arrays and single values. Those are `settings`, each a name and its text."""

    folder: Path
    vectors: list[Vector] = field(default_factory=list)
    settings: list[tuple[Place, str, str]] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    _nodes: int = 0
    _values: int = 0

    def add(self, node: Any, place: Place = (), name: str = "") -> None:
        self._nodes += 1
        if len(place) > MAX_DEPTH or self._nodes > MAX_NODES:
            raise IngestError(f"It has over {MAX_NODES:,} variables or {MAX_DEPTH} levels, the limits. Split it.")
        if isinstance(node, Unread):
            self.skipped.append(("/".join([*place, name]), node.reason))
        elif isinstance(node, Mapping):
            self._add_struct(dict(node), place, name)
        elif isinstance(node, list):
            for at, member in enumerate(node, 1):
                self.add(member, place, name if len(node) == 1 else f"{name}({at})")
        else:
            self._add_array(node, place, name)

    def _add_struct(self, fields: dict[str, Any], place: Place, name: str) -> None:
        lower = {key.lower(): value for key, value in fields.items()}
        data = [key for key in _DATA if _shape(lower.get(key))]
        arrays = [value for value in fields.values() if _shape(value) and not _is_listed_size(value, lower)]
        if name and len(data) == len(arrays) == 1:  # One signal and its description, as dSPACE and Simulink save it.
            unit = _text(lower, _UNIT)
            if name.partition("(")[0] == "X" and unit == "s":
                return self._add_array(lower[data[0]], place, "time", unit, int(name[2:-1] or 1))
            clock = lower.get("xindex")
            number = None if clock is None or _shape(clock) else int(np.asarray(clock).item())
            return self._add_array(lower[data[0]], place, _text(lower, _NAME) or name, unit, number)
        for key, value in fields.items():
            self.add(value, (*place, name) if name else place, key)

    def _add_array(self, node: Any, place: Place, name: str, unit: str | None = None, clock: int | None = None) -> None:
        if isinstance(node, LazyArray):
            self._values += int(np.prod(node.shape, dtype=object))
            if 8 * self._values > MAX_UNPACKED_BYTES:
                raise IngestError(f"It unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB, which is the limit. Split it.")
            unit = unit or _text({key.lower(): value for key, value in node.attributes.items()}, _UNIT)
            if len(_shape(node)) > 2:
                return self.add(Unread("more than two dimensions"), place, name)
            node = node.load()
        if isinstance(node, Unread):
            return self.add(node, place, name)
        array = np.squeeze(node)
        if array.dtype.names:
            for key in array.dtype.names:
                self.add(array[key], (*place, name), key)
        elif array.size == 1 and array.dtype.kind in "iufU":
            self.settings.append((place, name, str(array.item())))
        elif array.size > 1 and (array.ndim > 2 or array.dtype.kind not in "biufU"):
            reason = "more than two dimensions" if array.ndim > 2 else "neither real numbers nor text"
            self.add(Unread(reason), place, name)
        elif array.size > 1:
            np.save(file := self.folder / f"{len(self.vectors)}.npy", array, allow_pickle=False)
            self.vectors.append(Vector(place, name, unit, array.shape, file, clock))


def columns_of(vector: Vector, length: int) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield the name and the values of each signal with that many readings. They stay on the disk until used."""
    values = np.load(vector.file, mmap_mode="r")
    if values.ndim == 1:
        yield vector.name, values
    else:
        for at, column in enumerate(values.T if values.shape[0] == length else values, 1):
            yield f"{vector.name}[{at}]", column


def _shape(node: Any) -> tuple[int, ...]:
    """Return the sides of an array that are longer than 1."""
    shape = node.shape if isinstance(node, LazyArray | np.ndarray) else ()
    return () if 0 in shape else tuple(side for side in shape if side > 1)


def _is_listed_size(node: Any, fields: Mapping[str, Any]) -> bool:
    return node is fields.get("dimensions")


def _text(fields: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    for node in (fields[key] for key in keys if key in fields and not _shape(fields[key])):
        value = np.asarray(node.load() if isinstance(node, LazyArray) else node)
        if value.size == 1 and value.dtype.kind == "U" and value.item():
            return str(value.item())
    return None
