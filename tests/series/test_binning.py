"""The weighting of pieces that all histograms share."""

import pytest

from impulse.series.histograms import Weighting, bin_series, check_edges
from impulse.series.samples import tried
from tests.support.signals import signal, spans

BASE = signal((0, 4, 5), (4, 8, 15), time_unit="ms")
WEIGHTS = signal((0, 2, 100), (2, 6, 102), (6, 8, 107))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"weights": None}, [4, 4]),
        ({}, [202, 209]),
        ({"weighting": Weighting("time")}, [404, 418]),
        ({"weighting": Weighting(per="s")}, [0.404, 0.418]),
        ({"weighting": Weighting(None, "diff")}, [2, 5]),
        ({"weighting": Weighting(None, "diff"), "within": spans((3, 8))}, [0, 5]),
        ({"weighting": Weighting(None, "diff"), "within": spans((0, 1), (3, 8))}, [0, 5]),
        ({"weighting": Weighting(None, "resample", {"sample_rate": "1ms"})}, [404, 418]),
        ({"within": spans((0, 1), (1, 2))}, [200, 0]),
        ({"within": spans((0, 2), (1, 2))}, [100, 0]),
        ({"weights": None, "within": spans((0, 6), (3, 7))}, [4, 3]),
        ({"within": spans()}, [0, 0]),
    ],
)
def test_weights(options, expected):
    totals = bin_series([BASE], [check_edges([0, 10, 20])], **{"weights": WEIGHTS} | options)
    assert totals.tolist() == pytest.approx([0, *expected, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("distance",), "weight_type"),
        ((None, "dif"), "Did you mean 'diff'"),
        ((None, "mean"), "must give a SampleSeries"),
        ((None, "diff", {"n": 1}), "math_fct_kwargs"),
        ((None, None, None, "day"), "unit of time"),
        (("time", None, None, "h"), "per"),
    ],
)
def test_a_bad_weighting_is_refused_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        tried(Weighting(*arguments))
