"""Time rainflow counting beside pyLife's four-point detector, and check that both find the same damage."""

import json
import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pylife.stress.rainflow import FourPointDetector, LoopValueRecorder

from impulse import SampleSeries

SLOPE = 5


def signals(samples: int) -> dict[str, NDArray[np.float64]]:
    noise = np.random.default_rng(0).normal(size=samples)
    smooth = np.convolve(noise, np.hanning(41), mode="same")
    return {"white noise": noise, "random walk": noise.cumsum(), "low-pass noise": smooth}


def pylife(values: NDArray[np.float64]) -> FourPointDetector:
    return FourPointDetector(recorder=LoopValueRecorder()).process(values)


def pylife_damage(detector: FourPointDetector) -> float:
    closed = np.abs(detector.recorder.values_to - detector.recorder.values_from)
    return float((closed**SLOPE).sum() + (np.abs(np.diff(detector.residuals)) ** SLOPE).sum() / 2)


def least_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def run(samples: int = 10_000_000) -> dict[str, tuple[float, float]]:
    """Return our processor time and pyLife's for each kind of signal."""
    times = {}
    for name, values in signals(samples).items():
        series = SampleSeries.from_timestamps(np.arange(samples), values)
        ranges, _, counts = series.rainflow()
        if not math.isclose((counts * ranges**SLOPE).sum(), pylife_damage(pylife(values)), rel_tol=1e-9):
            raise SystemExit(f"The two disagree on {name}.")
        times[name] = least_seconds(series.rainflow), least_seconds(partial(pylife, values))
    return times


if __name__ == "__main__":
    print(json.dumps(run()))
