"""Time a spectrum beside SciPy's, and an order with a short and a long window, on ingested signals."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, Row, at_most
from benchmarks.filters_speed import RATE, READINGS, in_turn, on_fresh, recordings, stored

RESOLUTIONS = (1, 3)  # The second does not divide the rate.


def spectra(bench: Bench) -> Iterator[Row]:
    densities, order = bench.call("spectra_speed", bench.repeats)
    for case, seconds in densities.items():
        yield at_most(f"Spectrum of 10 million readings, {case} / SciPy", *seconds, 1.5)
    yield at_most("Order of 10 million readings: a window of 1,000 revolutions / 10", *order, 1.5)


def run(repeats: int) -> tuple[dict[str, list[float]], list[float]]:
    import numpy as np
    from scipy.signal import welch

    signals = recordings()
    series, densities = stored(signals | {"rpm": np.linspace(600, 6000, READINGS).round()}), {}
    for name, values in signals.items():
        for resolution in RESOLUTIONS:
            ours = partial(on_fresh, series[name], "spectrum", resolution)
            theirs = partial(welch, values, RATE, nperseg=round(RATE / resolution))
            expected = theirs(nfft=RATE)[1][::resolution]
            np.testing.assert_allclose(ours()().density, expected, rtol=1e-6)
            densities[f"{name}, at {resolution} Hz"] = in_turn(repeats, ours, lambda theirs=theirs: theirs)
    rpm = series["rpm"]._frozen(series["rpm"].tick)
    orders = (partial(on_fresh, series["16 bits"], "order", 2, rpm, revolutions) for revolutions in (1000, 10))
    return densities, in_turn(repeats, *orders)


if __name__ == "__main__":
    import sys

    print(json.dumps(run(int(sys.argv[1]))))
