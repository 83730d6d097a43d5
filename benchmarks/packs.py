"""A fleet of battery packs with 96 cells each."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from benchmarks.make_fleet import FIRST_START, SECOND

CELLS = [(f"Cell_{at:02}", "V") for at in range(1, 97)]
RATE = 10
# Ingest's encodings. With Parquet's defaults, the times that cells share go into a dictionary, which decodes sooner.
AS_INGESTED = {
    "use_dictionary": ["container_id", "channel_id"],
    "column_encoding": dict.fromkeys(["tstart", "tend"], "DELTA_BINARY_PACKED"),
}


def packs(count: int, minutes: float, messages: int = 1) -> Iterator[tuple[pa.Table, int, int]]:
    return (_pack(at + 1, minutes, messages) for at in range(count))


def _pack(container_id: int, minutes: float, messages: int) -> tuple[pa.Table, int, int]:
    """Return a drive's run-length encoded cell voltages in whole millivolts, its start and its stop.

    The cells are shared among so many `messages`, each with times of its own.
    """
    rng, start = np.random.default_rng([1, container_id]), FIRST_START + container_id * 7200 * SECOND
    count = int(minutes * 60 * RATE * rng.uniform(0.5, 1.5))
    seconds = np.arange(count) / RATE
    amperes = 20 + 40 * np.sin(np.outer(2 * np.pi / rng.uniform(5, 200, 6), seconds)).sum(axis=0)
    used = np.cumsum(amperes) / RATE / 3600
    beats = np.arange(count + 1) + np.arange(messages)[:, None] / messages + rng.uniform(0, 0.02, (messages, count + 1))
    clocks, tables = start + (beats / RATE * SECOND).astype(np.int64), []
    for cell in range(len(CELLS)):
        volts = 4.1 - 0.8 * used / rng.normal(120, 1) - amperes * rng.normal(6e-4, 2e-5) + rng.normal(0, 7e-4, count)
        volts, ticks = volts.round(3), clocks[cell * messages // len(CELLS)]
        for at in rng.integers(0, count, rng.poisson(0.05)):
            volts[at : at + RATE] = np.nan
        first = np.flatnonzero(np.r_[True, volts[1:] != volts[:-1]])
        ids = {"container_id": np.full(len(first), container_id), "channel_id": np.full(len(first), cell, "i4")}
        spans = {"tstart": ticks[first], "tend": ticks[np.r_[first[1:], count]]}
        tables.append(pa.table(ids | spans | {"value": volts[first]}))
    return pa.concat_tables(tables).combine_chunks(), start, int(clocks.max())
