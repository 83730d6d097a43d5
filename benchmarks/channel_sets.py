"""The section on sets of channels."""

from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, Row, at_most


def sets(bench: Bench) -> Iterator[Row]:
    cells = [f"Cell_{at:02}" for at in range(1, 97)]
    for label, name, limit in (
        ("", "packs", 2),
        (" with times in a dictionary", "packs-dictionary", 2),
        (" on 24 clocks", "packs-in-turn", 4),
    ):
        fleet = bench.fleet(name)
        ours, floor = bench.in_turn(
            partial(bench.report, fleet, "--report", "cell_balance", warm_up="packs-warm-up"),
            partial(bench.on_warm, "scan_floor", fleet, *cells),
        )
        yield at_most(f"A set of 96 channels{label} / its scan floor", ours["seconds"], floor["seconds"], limit)
