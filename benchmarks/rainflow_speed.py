"""Time rainflow counting beside pyLife's four-point detector, and check that both find the same damage."""

import argparse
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000_000)
    samples = parser.parse_args().samples
    print(f"{samples:,} samples; processor time, the least of three runs\n")
    print("| Signal | Impulse | pyLife | pyLife / Impulse |\n|---|---|---|---|")
    for name, values in signals(samples).items():
        series = SampleSeries.from_timestamps(np.arange(samples), values)
        ranges, _, counts = series.rainflow()
        if not math.isclose((counts * ranges**SLOPE).sum(), pylife_damage(pylife(values)), rel_tol=1e-9):
            raise SystemExit(f"The two disagree on {name}.")
        ours, theirs = least_seconds(series.rainflow), least_seconds(partial(pylife, values))
        print(f"| {name} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
