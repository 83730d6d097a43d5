"""Readings that are no values: an instrument's overload codes, and the codes that the user names."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.normalize.names import name_and_unit
from impulse.ingestion.reader import Channel, LogFile

_OVERLOAD = np.array([9.9e37, -9.9e37, 9.91e37], np.float32)  # SCPI's infinities, and its "not a number".
_ROUNDED_FROM = 2**53


def invalid_readings(channel: Channel, file: LogFile) -> NDArray[np.bool_] | None:
    """Return which readings have no value, or `None` if there are none. Notes what a double cannot hold."""
    values, name = np.asarray(channel.values), name_and_unit(channel.name, channel.unit)[0]
    masks = [] if channel.invalid is None else [channel.invalid]
    masks += [_equal(values, code) for code in file.options.no_value]
    if _has_huge(values):
        with np.errstate(over="ignore"):
            masks.append(np.isin(values.astype(np.float32), _OVERLOAD))
        if masks[-1].any():
            file.note(f"Overload codes in {name!r} are stored as NaN.")
        valid = values[~np.logical_or.reduce(masks)]
        if values.itemsize == 8 and _has_huge(valid[np.abs(valid) <= 2.0**64]):
            file.note(f"{name!r} has whole numbers above 2^53, of which a double keeps only the first 15 or 16 digits.")
    if not masks:
        return None
    invalid: NDArray[np.bool_] = np.logical_or.reduce(masks)
    return invalid if invalid.any() else None


def _has_huge(values: NDArray[Any]) -> bool:
    if values.dtype.kind not in "iuf" or len(values) == 0:
        return False
    low, high = values.item(values.argmin()), values.item(values.argmax())
    if low != low:
        low, high = np.fmin.reduce(values).item(), np.fmax.reduce(values).item()
    return bool(high >= _ROUNDED_FROM or low <= -_ROUNDED_FROM)


def _equal(values: NDArray[Any], code: str) -> NDArray[np.bool_]:
    if values.dtype.kind in "UOT":
        return np.asarray(values == code)
    with suppress(ValueError), np.errstate(over="ignore"):
        # NumPy compares in the array's own precision, so -999.9 is found among float32 too.
        return np.asarray(values == (int(code, 16) if "x" in code.lower() else float(code.replace(",", "."))))
    return np.zeros(len(values), np.bool_)
