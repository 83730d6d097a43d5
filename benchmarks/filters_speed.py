"""Time a low-pass beside SciPy's, and moving statistics with a short and a long window, on ingested signals."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.bench import Bench, Row, at_most

READINGS, RATE, CUTOFF, WINDOWS = 10_000_000, 5120, 50, ("10ms", "1s")
MOVING = {"mean": 1.5, "min": 1.5, "max": 1.5, "median": 3}


def filters(bench: Bench) -> Iterator[Row]:
    lowpass, moving = bench.call("filters_speed", bench.repeats)
    for signal, seconds in lowpass.items():
        yield at_most(f"Low-pass of 10 million readings, {signal} / SciPy", *seconds, 1.5)
    for statistic, seconds in moving.items():
        yield at_most(f"Moving {statistic}: a window of 5,120 readings / 51", *seconds, MOVING[statistic])


def recordings() -> dict[str, Any]:
    import numpy as np

    random = np.random.default_rng(0)
    load = np.sin(np.arange(READINGS) / 2000) + random.normal(0, 0.002, READINGS)
    return {
        "floats": load + random.normal(size=READINGS),
        "16 bits": np.round(load * 2**15),
        "8 bits": np.round(load * 2**7),
    }


def stored(signals: dict[str, Any]) -> dict[str, Any]:
    """Return the series as a run reads them: equal neighbours joined, and the readings still to be worked out."""
    import numpy as np
    import polars as pl

    import impulse

    stamps = 1_750_000_000 * 10**9 + np.rint(np.arange(READINGS) * (1e9 / RATE)).astype(np.int64)
    frame = pl.DataFrame({"time": pl.Series(stamps).cast(pl.Datetime("ns")), **signals})
    with tempfile.TemporaryDirectory() as folder:
        impulse.ingest({"rig": frame}, "rig.silver", warehouse=folder)
        report = impulse.Report("filters", source="rig.silver", warehouse=folder)
        columns = {name: report.query.channel(channel_name=name).alias("x") for name in signals}
        return {name: report.query.select(column).toPandas()["x"][0] for name, column in columns.items()}


def on_fresh(series: Any, method: str, *arguments: object) -> Callable[[], Any]:
    """Return the call on a read-only series, as in a run, whose clock has worked nothing out yet."""
    origin = series._origin._replace(clocks={replace(clock): None for clock in series._origin.clocks})
    return partial(getattr(series._frozen(series.tick)._from(origin), method), *arguments)


def in_turn(repeats: int, *preparations: Callable[[], Callable[[], Any]]) -> list[float]:
    """Return the least processor time of each call, after a round that loads the kernels."""

    def seconds(call: Callable[[], Any]) -> float:
        start = time.process_time()
        call()
        return time.process_time() - start

    rounds = [[seconds(prepare()) for prepare in preparations] for _ in range(1 + repeats)]
    return [min(times) for times in zip(*rounds[1:], strict=True)]


def run(repeats: int) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    import numpy as np
    from scipy.signal import butter, sosfiltfilt

    signals, sections = recordings(), butter(4, CUTOFF, fs=RATE, output="sos")
    series, lowpass, moving = stored(signals), {}, {}
    for name, values in signals.items():
        ours, theirs = partial(on_fresh, series[name], "lowpass", CUTOFF), partial(sosfiltfilt, sections, values)
        np.testing.assert_allclose(ours()().values, theirs(), rtol=1e-12)
        joined = 100 - 100 * len(series[name]) / READINGS
        lowpass[f"{name}, {joined:.0f} % joined"] = in_turn(repeats, ours, lambda theirs=theirs: theirs)
    for statistic in MOVING:
        pairs = [
            in_turn(repeats, *(partial(on_fresh, series[name], f"moving_{statistic}", w) for w in WINDOWS[::-1]))
            for name in ("floats", "16 bits")
        ]
        moving[statistic] = max(pairs, key=lambda pair: pair[0] / pair[1])
    return lowpass, moving


if __name__ == "__main__":
    print(json.dumps(run(int(sys.argv[1]))))
