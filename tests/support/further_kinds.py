"""Further aggregations for the incremental law's test. A new kind takes one line in `FURTHER_KINDS`."""

from dataclasses import dataclass

import impulse as im

SETTINGS = 3  # The most calls of `either` in one line.


@dataclass
class Parts:
    """What an aggregation is made of. Both signals have six samples of 2 s, with values from 0 to 130."""

    speed: im.Signal
    rpm: im.Signal
    fast: im.Event  # The intervals of a high speed.
    edits: int

    def either(self, first, edited):
        """Stand for an argument that gets edited. They are edited in turn, so each must be in the hash on its own."""
        self.edits -= 1
        return edited if self.edits >= 0 else first


FURTHER_KINDS = {
    "crossings": lambda name, p: im.LevelCrossings(name, p.speed, p.either([60], [30, 90]), p.fast),
    "cycles": lambda name, p: im.RainflowHistogram(name, p.rpm, [0, 50, 200], gate=p.either(0, 60)),
    "damage": lambda name, p: im.DamageAggregator(name, [p.rpm], ["rpm"], p.either(3, 5), gate=p.either(0, 60)),
    "corrected": lambda name, p: im.DamageAggregator(
        name, [p.rpm], ["rpm"], 3, mean_stress_sensitivity=p.either(0, 0.3) + p.either(0, 0.1)
    ),
    "turns": lambda name, p: im.HistogramRevolutions(
        name, p.speed, p.either(p.rpm, -2 * p.rpm), [0, 60, 200], closed=p.either("left", "right")
    ),
    "profile": lambda name, p: im.Profile(
        name, p.speed, p.either(p.rpm, p.speed), [0, 60, 99], p.either(None, p.fast), closed=p.either("left", "right")
    ),
    "profile map": lambda name, p: im.Profile2D(
        name, p.speed, p.rpm, p.either(p.rpm, p.speed), [0, 60, 200], [0, p.either(99, 200)]
    ),
    "exposure": lambda name, p: im.Exposure(name, p.speed.total(per=p.either("h", "s")), "km", 1000),
    "km": lambda name, p: im.HistogramDistance(name, p.rpm, bins=[0, 200], speed_expr=p.speed, per=p.either("h", "s")),
    "km map": lambda name, p: im.Histogram2DDistance(name, p.rpm, p.speed, p.either(p.rpm, p.speed), [0, 200], [0, 99]),
    "weights": lambda name, p: im.Histogram2DCustomWeights(name, p.rpm, p.speed, p.rpm, [0, 200], [0, p.either(99, 9)]),
    "response": lambda name, p: im.Response(
        name, p.speed.rising_edges(), p.rpm > p.either(60, 99), p.either("2s", "5s"), min_coverage=p.either(0.9, 0)
    ),
    "always": lambda name, p: im.Always(name, p.speed > p.either(50, 9), p.rpm > p.either(60, 99), p.either(0, "3s")),
    "limit per instance": lambda name, p: im.Limit(name, p.rpm.max() < p.either(99, 60), event=p.either(p.fast, None)),
    "chosen": lambda name, p: im.HistogramDuration(
        name,
        im.choose(p.speed.hysteresis(p.either(60, 99), 30), p.rpm.lookup([0, 99], [0, p.either(99, 9)]), 0),
        [0, 5, 50, 200],
    ),
    "filtered": lambda name, p: im.HistogramDuration(
        name,
        p.rpm.despike("6s", p.either(99, 9)).lowpass(p.either("2Hz", "0.2Hz"), rate=p.either("10Hz", "5Hz")),
        [-99, 30, 60, 90, 200],
    ),
    "sets": lambda name, p: im.StatsAggregator(
        name,
        [
            speeds := im.formula(p.either('channels("*speed")', 'channels("gps*")')).to(p.either("m/s", "mph")),
            speeds.lowest(min_count=p.either(2, 1)),
        ],
        ["each", "lowest"],
        ["mean"],
    ),
    "kpis": lambda name, p: im.KpiTable(
        name, {p.either("a", "b"): p.rpm.percentile(p.either(9, 90))}, p.either(None, p.fast)
    ),
    "steps": lambda name, p: im.StepResponse(
        name, p.rpm, p.either(99, 60), p.fast, p.either((0.1, 0.9), (0, 0.5)), p.either(0.5, 0.9)
    ),
    "spectrum": lambda name, p: im.Spectrum(
        name, p.rpm.resample("500ms"), p.either(0.25, 0.5), p.either(None, p.fast), rate=p.either(None, "1.5Hz")
    ),
    "order": lambda name, p: im.HistogramDuration(
        name, p.speed.resample("100ms").order(p.either(1, 0.5), p.rpm + p.either(60, 9), p.either(2, 3)), [0, 1, 9, 200]
    ),
    "states": lambda name, p: im.StateDuration(
        name, p.rpm.classify([0, p.either(50, 90), 200], p.either(["a", "b"], ["b", "a"])), p.either(None, p.fast)
    ),
    "changes": lambda name, p: im.Transitions(name, (p.rpm // 50).stable(p.either("0s", "3s")), p.either(None, p.fast)),
    "overlay": lambda name, p: im.Overlay(
        name, p.rpm, p.speed.rising_edges(), p.either("2s", "3s"), p.either("4s", "2s"), step=p.either("2s", "1s")
    ),
}


def further_aggregations(speed, rpm, fast, edits):
    return [make(name, Parts(speed, rpm, fast, edits)) for name, make in FURTHER_KINDS.items()]
