"""An entity gives the arguments that make it again, and its class says what they are."""

import copy
import inspect
from collections.abc import Mapping, Sequence

import cloudpickle
import numpy as np
import pytest

import impulse as im
from impulse.entities.kinds import find_kind, kinds_of

A, B = (im.TimeSeriesSelector(im.TagSelector("channel_name") == name) for name in "ab")
HIGH, EDGE, CURVE = im.BasicEvent("high", A > 1), im.PointsInTimeEvent("e", A.rising_edges()), im.SNCurve(5, 2, 100)
SWING = im.PerChannelStatistic(lambda series, start, end: [series.max() - series.min()], ["swing"])
ONE_AXIS = {"base_expr": A, "bins": range(3), "event": HIGH, "channel_name": "a"}
TWO_AXES = {"x_expr": A, "y_expr": B, "x_bins": [0, 1], "y_bins": (0, 2), "y_bins_unit": "V"}
INPUTS = {"input_expressions": [A], "channel_names": ["a"]}
EVERY_KIND = {
    im.BasicEvent: {"expr": A > 1, "desc": "Why", "required_channels": "a", "attributes": {1: 2.5}},
    im.PointsInTimeEvent: {"expr": A.rising_edges()},
    im.SequenceOfEvents: {"expressions": (A > 1, B > 1), "max_overlap": "2s"},
    im.TimeWindowEvent: {"window_length": 300},
    im.ContainerEvent: {"attributes": {"k": "v"}},
    im.CalculatedChannel: {"expr": A * B, "identity": {"channel_name": "ab", "key": 7}},
    im.HistogramDuration: {**ONE_AXIS, "values_unit": "min"},
    im.HistogramDistance: {**ONE_AXIS, "speed_expr": B, "per": "h"},
    im.HistogramCustomWeights: {**ONE_AXIS, "weights_expr": B, "weights_interp_kind": "linear"},
    im.Histogram2DDuration: TWO_AXES,
    im.Histogram2DDistance: {**TWO_AXES, "weights_expr": B},
    im.Histogram2DCustomWeights: {**TWO_AXES, "weights_expr": B, "math_fct_for_weights": "diff"},
    im.HistogramRevolutions: {"torque": A, "rpm": B, "bins": [0, 1], "closed": "right"},
    im.Profile: {"x": A, "y": B, "bins": [0, 1], "event": HIGH, "values_name": "b"},
    im.Profile2D: {"x": A, "y": B, "z": A * B, "x_bins": [0, 1], "y_bins": (0, 2), "closed": "right"},
    im.Exposure: {"number": A.total(per="h"), "unit": "km", "target": 300_000},
    im.RainflowHistogram: {**ONE_AXIS, "desc": "Why", "mean_bins": [0, 1], "gate": 1},
    im.LevelCrossings: {"base_expr": A, "levels": [3], "desc": "Why", "direction": "both"},
    im.StatsAggregator: {**INPUTS, "statistics": ["max", "max"], "per_channel_custom_statistics": [SWING]},
    im.PointValueAggregator: {**INPUTS, "event": EDGE},
    im.DamageAggregator: {**INPUTS, "curve": CURVE, "equivalent_cycles": 10, "mean_stress_sensitivity": 0.3},
    im.StepResponse: {"signal": A, "setpoint": B, "event": EDGE, "rise": [0, 1]},
    im.KpiTable: {"columns": {"top": A.max(), "high": B.min() > 1}, "event": HIGH, "units": {"top": "V"}},
    im.StateDuration: {"x": A.classify([0, 1, 2], ["low", "high"]), "event": HIGH, "channel_name": "a"},
    im.Transitions: {"x": A.stable("2s"), "event": HIGH},
    im.Overlay: {"signal": A, "trigger": B.rising_edges(), "before": 0, "after": "2s", "channel_name": "a"},
    im.Spectrum: {"x": A.order(2, B), "resolution": "0.5Hz", "event": HIGH, "rate": 100, "values_unit": "g"},
    im.Limit: {"condition": A.max() < 1, "min_coverage": 1, "event": HIGH},
    im.Response: {"trigger": A.rising_edges(), "response": B > 1, "within": "1s", "min_coverage": 0.5},
    im.Always: {"when": A > 1, "holds": B > 1, "tolerate": "1s"},
}


class Scaled(im.Aggregation):
    """Stores its arguments under other names, and one of them in another unit."""

    def __init__(self, name, signal, millivolts, count=3, event=None):
        super().__init__(name, [signal], event)
        self.millivolts, self.n = millivolts / 1000, count

    def aggregate(self, context, container, signals, instances):
        return {}


def spelled(arguments):
    return {name: repr(value) for name, value in arguments.items()}  # `==` on expressions builds another.


def test_every_built_in_kind_is_tried():
    assert {kind for kind in kinds_of(im.Entity).values() if kind.__module__.startswith("impulse.")} <= set(EVERY_KIND)


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_the_arguments_are_as_given_and_make_the_same_entity(kind):
    entity = kind("x", **EVERY_KIND[kind])
    assert spelled(entity.arguments()) == spelled({"name": "x", **EVERY_KIND[kind]})
    assert kind(**entity.arguments()).as_dict() == entity.as_dict()
    assert list(kind.constructor_parameters()) == list(inspect.signature(kind.__init__).parameters)[1:]
    assert find_kind(kind.__name__, im.Entity) is kind


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_what_a_subclass_adds_is_in_its_hash_and_a_label_of_ours_is_not(kind):
    def hashed(gain, **changes):
        entity = subclass("x", **EVERY_KIND[kind] | changes)
        entity.gain = gain
        return entity.determine_definition_hash()

    subclass = type("Own", (kind,), {"__module__": __name__})
    labels = {name: "V" for name in kind.constructor_parameters() if name in ("desc", "bins_unit", "x_channel_name")}
    assert hashed(1) == hashed(1, **labels) != hashed(2)


def test_defaults_are_left_out_and_positions_get_names():
    entity = im.HistogramDuration("h", A, [0, 1], None, "Why", "histogram_duration")
    assert spelled(entity.arguments()) == spelled({"name": "h", "base_expr": A, "bins": [0, 1], "desc": "Why"})
    assert Scaled("s", A, 500, 3).arguments()["millivolts"] == 500


@pytest.mark.parametrize("bins", [[0.0, 1.0], np.array([0.0, 1.0])])
def test_a_list_that_the_script_goes_on_to_change_does_not_count(bins):
    entity = im.HistogramDuration("h", A, bins)
    bins[1] = entity.arguments()["bins"][1] = 5
    assert list(entity.arguments()["bins"]) == entity.as_dict()["bins"] == [0, 1]


@pytest.mark.parametrize(
    ("entity", "attribute", "parameter", "value"),
    [
        (im.RainflowHistogram("r", A, [0, 1], desc="Why"), "description", "desc", "Other"),
        (im.RainflowHistogram("r", A, [0, 1]), "gate", "gate", 2.0),
        (im.HistogramDuration("h", A, [0, 1]), "name", "name", "other"),
        (im.HistogramDuration("h", A, [0, 1], HIGH), "event", "event", im.BasicEvent("high", A > 1)),
        (HIGH, "expression", "expr", B > 2),
        (HIGH, "attributes", "attributes", {"k": "v"}),
        (im.TimeWindowEvent("w", 300), "window_length", "window_length", 60),
        (im.Limit("l", A.max() < 1), "min_coverage", "min_coverage", 0.5),
        (Scaled("s", A, 500, 4), "n", "count", 7),
    ],
)
@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_changed_attribute_counts(entity, attribute, parameter, value, copier):
    entity = copier(entity)
    setattr(entity, attribute, value)
    now = entity.arguments()[parameter]
    assert now is value or (isinstance(value, dict) and now == value)


@pytest.mark.parametrize(
    ("entity", "attribute", "value"),
    [
        (Scaled("s", A, 500), "millivolts", 0.7),
        (Scaled("s", A, 500), "extra", 1),
        (im.HistogramDuration("h", A, [0, 1]), "edges", [[0, 2]]),
        (im.Limit("l", A.max() < 1), "condition", A.min() > 0),
        (im.StatsAggregator("s", [A], ["a"], ["max"]), "statistics", ["min"]),
    ],
)
def test_a_change_that_no_arguments_give_is_refused(entity, attribute, value):
    setattr(entity, attribute, value)
    with pytest.raises(im.DefinitionError, match=f"'{attribute}'.* changed after it was made"):
        entity.arguments()


def test_arguments_that_cannot_be_pickled_stay_at_home():
    event = im.BasicEvent("e", A > 1, required_channels=(name for name in "ab"))
    assert event.arguments()["required_channels"] == ["a", "b"]
    with pytest.raises(im.DefinitionError, match="unpickled"):
        cloudpickle.loads(cloudpickle.dumps(event)).arguments()


def roles(kind):
    return {name: (one.role, one.collection) for name, one in kind.constructor_parameters().items()}


def test_roles_come_from_annotations_or_else_from_names():
    class Typed(Scaled):
        def __init__(self, name, load: im.TimeSeriesExpression, columns: Mapping[str, im.TimeSeriesExpression],
                     during: "Sequence[im.Event] | None" = None, signal: str = "a"): ...  # fmt: skip

    assert list(roles(Typed).values()) == [
        ("value", None),
        ("expression", None),
        ("expression", "dict"),
        ("event", "list"),
        ("value", None),
    ]
    assert [role for role, _ in roles(Scaled).values()] == ["value", "expression", "value", "value", "event"]
    assert roles(im.HistogramDistance)["bins"] == roles(im.LevelCrossings)["levels"] == ("bins", None)
    assert roles(im.SequenceOfEvents)["max_overlap"] == ("duration", None)
    assert roles(im.DamageAggregator)["curve"] == ("record", None)
    assert im.LevelCrossings.constructor_parameters()["direction"].choices == ("rising", "falling", "both")


def test_a_constructor_may_pass_its_arguments_on():
    class InMinutes(im.HistogramDuration):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, values_unit="min", **kwargs)

    class OfSpeed(im.HistogramDuration):
        def __init__(self, name, **kwargs):
            super().__init__(name, A, [0, 1], **kwargs)

    assert list(InMinutes("h", A, [0, 1], desc="Why").arguments()) == ["name", "base_expr", "bins", "desc"]
    assert OfSpeed("h", event=HIGH).arguments() == {"name": "h", "event": HIGH}
    assert roles(OfSpeed)["event"] == ("event", None)


def test_a_kind_is_found_by_its_name_and_the_later_definition_counts():
    _, later = (type("Twice", (Scaled,), {}) for _ in range(2))
    assert find_kind("Twice", im.Aggregation) is later
    with pytest.raises(im.DefinitionError, match="Did you mean 'BasicEvent'"):
        find_kind("BasicEvnet", im.Event)
    for name in ("Histogram", "BasicEvent"):
        with pytest.raises(im.DefinitionError, match="no kind of Aggregation"):
            find_kind(name, im.Aggregation)


@pytest.mark.parametrize("kind", EVERY_KIND, ids=lambda kind: kind.__name__)
def test_every_argument_is_an_attribute(kind):
    entity = kind("n", **EVERY_KIND[kind])
    for name in kind.constructor_parameters():
        assert hasattr(entity, name), name
    for name, value in EVERY_KIND[kind].items():
        if isinstance(value, im.TimeSeriesExpression | im.Event):
            assert getattr(entity, name) is value
    with pytest.raises(AttributeError, match="base_exp"):
        _ = entity.base_exp


def test_arguments_read_as_they_were_given():
    histogram = im.HistogramDuration("h", A, [0, 1, 2], HIGH, "Why")
    assert (histogram.bins, histogram.desc, histogram.bins_unit) == ([0, 1, 2], "Why", None)
    assert im.StatsAggregator("s", [A, B], ["a", "b"], ["max"]).input_expressions[1] is B
    steps = [A > 1, B > 1]
    assert [one.digest for one in im.SequenceOfEvents("s", steps).expressions] == [one.digest for one in steps]


def test_assigning_to_an_argument_counts(embedded_fleet):
    embedded_fleet.record(1, a=[0, 1, 1, 5], b=[2, 2, 2, 2])
    report, histogram = embedded_fleet.report(), im.HistogramDuration("h", B, [0, 9])
    report.add_page(page := im.Page(3))
    page.add_aggregation(histogram)
    histogram.base_expr, histogram.bins, histogram.desc = A, [0, 1, 2], "Why"
    with pytest.raises(im.DefinitionError):
        histogram.bins = [2, 1]
    report.run()
    assert report.table("histogram_fact").sort("bin_id")["hist_value"].to_list() == [1, 2]
    assert report.table("histogram_dimension")["page_number", "description"].rows() == [(3, "Why")]
