"""Round bins for the values that a signal takes."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from impulse.draft.trial import FEW, Trial
from impulse.engines.protocol import Id
from impulse.errors import DataError
from impulse.expr import TimeSeriesExpression, TimeSeriesSelector
from impulse.report.definition import GRID_KEYS
from impulse.series import SampleSeries

_TAIL = 0.5  # Percent of the time.
_STRAY = 4  # The tails are left out if they make the range so many times as wide.


def round_bins(low: float, high: float) -> dict[str, Any]:
    """Return 10 to 20 round steps that take in both values.

    >>> round_bins(-35, 412), round_bins(0.02, 0.3)
    ({'from': -50, 'to': 425, 'step': 25}, {'from': 0.02, 'to': 0.3, 'step': 0.02})
    """
    width = max(high - low, abs(high) * 1e-9) if high > low else abs(high) or 1.0
    power = math.floor(math.log10(width / 20))
    factor = next(one for one in (1, 2, 2.5, 5, 10) if one * 10.0**power * 20 >= width and (one != 2.5 or power))
    whole, parts = (round(factor * 10**power), 1) if factor * 10.0**power >= 1 else (1, round(10**-power / factor))
    first = math.floor(low * parts / whole)
    last = max(math.ceil(high * parts / whole), first + 1)
    first, last = first - (first * whole / parts > low), last + (last * whole / parts < high)
    grid = (count * whole if parts == 1 else count / parts for count in (first, last, 1))
    return dict(zip(GRID_KEYS, grid, strict=True))


def suggested_bins(
    trial: Trial, signal: TimeSeriesExpression, among: Collection[Id] | None, of_ranges: bool = False
) -> dict[str, Any]:
    signal.require_evaluation_type(SampleSeries, owner="Suggesting bins", example="engine_speed")
    low, high = _listed_range(trial, signal) or _measured_range(trial, signal, among, keeps_tails=of_ranges)
    return round_bins(0, high - low) if of_ranges else round_bins(low, high)


def _listed_range(trial: Trial, signal: TimeSeriesExpression) -> tuple[float, float] | None:
    """Return the range of a plain channel in all recordings, if channel_metrics has it."""
    rows = trial.matches.details
    if not isinstance(signal, TimeSeriesSelector) or signal.uses_alias or not {"min", "max"} <= {*rows.columns}:
        return None
    return _range(rows["min"], rows["max"])


def _measured_range(trial: Trial, signal: Any, among: Collection[Id] | None, keeps_tails: bool) -> tuple[float, float]:
    finite = signal.where(np.isfinite(signal))
    ends = {"min": finite.min(), "max": finite.max()}
    ends |= {"low": finite.percentile(_TAIL), "high": finite.percentile(100 - _TAIL)}
    rows = trial.query(trial.few(among, FEW)).select(*(end.alias(name) for name, end in ends.items())).solve()
    whole, bulk = _range(rows["min"], rows["max"]), _range(rows["low"], rows["high"])
    if whole is None:
        raise DataError("The signal has no values in the recordings that were tried, so there are no bins to suggest.")
    # A quotient shoots up where its divisor nears 0. The page tells how much lies outside the bins.
    has_strays = bulk and not keeps_tails and 0 < _STRAY * (bulk[1] - bulk[0]) < whole[1] - whole[0]
    return bulk if bulk and has_strays else whole


def _range(lows: pl.Series, highs: pl.Series) -> tuple[float, float] | None:
    low, high = (one.cast(pl.Float64, strict=False).drop_nulls().drop_nans().to_numpy() for one in (lows, highs))
    if not (len(low) and len(high) and math.isfinite(float(high.max()) - float(low.min()))):
        return None
    return float(low.min()), float(high.max())
