"""Ingest of a BLF trace against python-can's bare reading of it, and the peak memory on ten times that trace.

python -m benchmarks.trace_speed FOLDER [--frames 200000]
"""

import argparse
import json
import shutil
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Row, at_most, under

FRAMES = 2_000_000
PERIODS_MS = (10,) * 8 + (20,) * 8 + (100,) * 20 + (1000,) * 4  # A message each, on two buses: 1,404 frames a second.
SIGNALS = ("0|16@1+ (0.25,0)", "16|12@1- (0.1,0)", "28|4@1+ (1,0)", "39|16@0+ (0.01,-40)", "48|8@1+ (1,0)")
SIGNALS += ("56|1@1+ (1,0)", "57|3@1+ (1,0)", "60|4@1+ (1,0)")


def write_dbc(path):
    lines = []
    for number in range(len(PERIODS_MS)):
        lines.append(f"BO_ {256 + number} Message{number}: 8 X")
        lines += [f' SG_ signal_{number}_{at} : {layout} [0|0] "" X' for at, layout in enumerate(SIGNALS)]
    path.write_text("\n".join(lines))


def payloads(number):
    """Yield a message's bytes: three measurements, a counter, a checksum and three states."""
    import numpy as np

    random = np.random.default_rng(number)
    while True:
        walks = (np.cumsum(random.normal(0, step, 4096)).astype(np.int64) for step in (20, 2, 0.2, 0.02))
        quick, slow, slower, states = walks
        words = quick & 0xFFFF | (slow & 0xFFF) << 16 | np.arange(4096) % 16 << 28
        words |= (slower >> 8 & 0xFF) << 32 | (slower & 0xFF) << 40 | random.integers(256, size=4096) << 48
        yield from (words | states << 56).view("V8").tolist()


def write_blf(path, frames):
    import can

    data, message = [payloads(number) for number in range(len(PERIODS_MS))], can.Message(is_extended_id=False, dlc=8)
    with can.BLFWriter(path, compression_level=1) as writer:
        for tick in range(0, 10**12, 10):
            for place, number in enumerate(n for n, period in enumerate(PERIODS_MS) if tick % period == 0):
                if writer.object_count == frames:
                    return
                message.timestamp = 1_741_942_800 + tick / 1000 + place * 0.00023
                message.arbitration_id, message.channel, message.data = 256 + number, number % 2, next(data[number])
                writer.on_message_received(message)


def time_reading(path):
    import can

    from benchmarks.ingest_speed import timed

    return timed(lambda: deque(can.BLFReader(path), maxlen=0))


def time_ingest(path, dbc, warehouse):
    """Return the seconds, the processor's seconds and the peak MiB."""
    import resource
    import sys

    import can  # noqa: F401
    import cantools  # noqa: F401

    from benchmarks.ingest_speed import timed
    from impulse import ingest

    shutil.rmtree(warehouse, ignore_errors=True)
    seconds = timed(lambda: ingest(path, "bench.silver", warehouse=warehouse, dbc=dbc))
    return *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def run(folder, frames, repeats):
    from benchmarks.ingest_speed import fresh

    work = folder / "traces"
    work.mkdir(parents=True, exist_ok=True)
    dbc, warehouse, (trace, long) = (
        work / "bus.dbc",
        work / "warehouse",
        (work / f"{n}.blf" for n in (frames, 10 * frames)),
    )
    write_dbc(dbc)
    for path in (trace, long):
        if not path.exists():
            fresh(write_blf, work / "new", int(path.stem))
            (work / "new").rename(path)
    runs = [(*fresh(time_reading, trace), *fresh(time_ingest, trace, dbc, warehouse)) for _ in range(repeats)]
    names = ("reading_seconds", "reading_cpu", "seconds", "cpu", "peak_mib")
    figures = dict(zip(names, map(min, zip(*runs, strict=True)), strict=True))
    figures["long_peak_mib"] = fresh(time_ingest, long, dbc, warehouse)[2]
    shutil.rmtree(warehouse)
    return figures


def traces(bench: Bench) -> Iterator[Row]:
    got = bench.call("trace_speed", bench.folder, "--repeats", bench.repeats)
    measure = "Ingesting 2 million frames of BLF / python-can's bare reading"
    yield at_most(measure, got["seconds"], got["reading_seconds"], 1.5)
    yield under("Peak memory on 20 million frames of BLF", got["long_peak_mib"], 1536, "MiB")
    yield at_most("Peak memory on 20 million frames / on 2 million", got["long_peak_mib"], got["peak_mib"], 2, "MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the traces are kept")
    parser.add_argument("--frames", type=int, default=FRAMES)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(json.dumps(run(options.folder, options.frames, options.repeats)))
