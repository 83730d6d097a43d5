"""A report goes through a file, and through a script, and stays the same."""

import math
import runpy
import shutil
import sys
import tomllib
from datetime import UTC, date, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import impulse as im
from impulse.cli.main import main
from impulse.demo import fleet as demo_fleet
from impulse.entities.kinds import kinds_of
from tests.support import gold
from tests.support.fleet import Fleet
from tests.support.shared import ROOT

A, B = im.formula("a"), im.formula('channel("b 1", group="CAN")')
HIGH, EDGE = im.BasicEvent("high", A > 1), im.PointsInTimeEvent("edge", A.rising_edges())
ODD = "\"'\\ {x} #\n\t\x1b\x7f\x00 µ🚗 ''' \"\"\""
# A value other than the default for each parameter of a built-in kind. All the rest take text.
VALUES = {
    "name": ODD,
    "expr": A > 1.0,
    "expressions": (A > 1, B > 1),
    "condition": A.max() < 1,
    "input_expressions": [A, (B * 2).alias("twice")],
    "channel_names": ("a", ODD),
    "statistics": ["max", "min"],
    **dict.fromkeys(["base_expr", "x_expr", "y_expr"], A * 1),
    **dict.fromkeys(["weights_expr", "speed_expr"], np.sqrt(B)),
    "bins": range(0, 101, 10),
    "x_bins": np.arange(0, 1, 0.1),
    "y_bins": [-math.inf, 0.1, 0.2, 0.3, 0.4, 0.5, math.inf],
    "mean_bins": (np.float32(0.1), 2),
    "levels": [3],
    "event": HIGH,
    "required_channels": "a",
    "attributes": {1: 2.5, ODD: ODD, "none": None},
    "identity": {"formula": "ab"},
    "max_overlap": timedelta(seconds=2),
    "window_length": "5min",
    "max_windows_per_container": np.int64(7),
    "values_unit": "min",
    "agg_type": None,
    "per": "h",
    "weight_type": "time",
    "math_fct_for_weights": "rolling_average",
    "math_fct_kwargs": {"window_size": 2},
    "direction": "both",
    "curve": im.SNCurve(5, 2.0, 100, 1e7, 9),
    "closed": "right",
    "mean_stress_sensitivity": 0.3,
    **dict.fromkeys(["gate", "slope", "equivalent_cycles", "min_coverage"], 1),
    **dict.fromkeys(["per_channel_custom_statistics", "cross_channel_custom_statistics"], []),  # noqa: RUF024
}
DISTANCES = [{"weights_expr": None, "math_fct_kwargs": None}, {"speed_expr": None, "per": None, "math_fct_kwargs": {}}]
EXCEPTIONS = {
    im.PointsInTimeEvent: [{"expr": A.rising_edges()}],
    im.CalculatedChannel: [{"expr": A * B}],
    im.PointValueAggregator: [{"event": EDGE}],
    im.TimeWindowEvent: [{"window_length": one} for one in ("5min", 300, 300.0, pd.Timedelta("1s"))],
    im.StepResponse: [{"signal": A, "setpoint": one, "rise": (0, 0.95), "band": 0.05} for one in (B, 80, 0.5)],
    im.KpiTable: [{"columns": {ODD: A.max(), name: B.total("h") > 1}, "units": {name: ODD}} for name in ("a", "name")],
    im.StateDuration: [{"x": A.classify([-np.inf, 0, 1], [ODD, "b"]).stable("1s")}],
    im.Transitions: [{"x": A.where(B != ODD)}],
    im.Overlay: [{"signal": A, "trigger": B.rising_edges(), "before": 0, "after": timedelta(hours=1), "step": "5s"}],
    im.Response: [{"trigger": A.rising_edges(), "response": B > 1, "within": one} for one in ("1s", timedelta(1))],
    im.Always: [{"when": (A > 1).shrink_left("2s"), "holds": (B >= 11) & (B <= 15), "tolerate": "5ms"}],
    im.Profile: [{"x": A, "y": B}],
    im.Profile2D: [{"x": A, "y": B, "z": A * B}],
    im.HistogramRevolutions: [{"torque": A, "rpm": one} for one in (B, B.clip(0, 9), B / 3.7)],
    im.Exposure: [{"number": A.total("h"), "target": one} for one in (300_000, 0.5)],
    im.Spectrum: [
        {"x": A.order(0.5, rpm=speed), "resolution": resolution, "rate": rate}
        for speed, resolution, rate in [(B, "0.5Hz", "1kHz"), (B.clip(0, 9), 0.1, 30), (600, 2, None)]
    ],
    im.HistogramDistance: DISTANCES,
    im.Histogram2DDistance: DISTANCES,
}
BUILT_IN = [kind for kind in kinds_of(im.Entity).values() if kind.__module__.startswith("impulse.")]


def report_with(*entities, **arguments):
    report = im.Report("r", **{"source": "fleet.silver"} | arguments)
    report.add_page(page := im.Page(3, title=ODD))
    for one in entities:
        is_event, is_channel = isinstance(one, im.Event), isinstance(one, im.CalculatedChannel)
        (report.add_event if is_event else report.add_calculated_channel if is_channel else page.add_aggregation)(one)
    return report


def through_a_file(report, folder):
    report.save(folder / "r.toml")
    return im.Report.load(folder / "r.toml")


def through_a_script(report, folder):
    (folder / "r.py").write_text(report.to_script(), encoding="utf-8")
    return runpy.run_path(str(folder / "r.py"))["report"]


def described(report):
    entities = [*report.events, *report.calculated_channels, *(a for page in report.pages for a in page.aggregations)]
    return (
        [(type(one), one.as_dict()) for one in entities],
        [(page.page_number, page.title, page.header, page.footer) for page in report.pages],
        {name: signal.digest for name, signal in report.signals.items()},
        [condition.digest for condition in report.query.filters],
        (report.name, report.config, report.db.config.warehouse and Path(report.db.config.warehouse)),
    )


@pytest.fixture(params=[through_a_file, through_a_script])
def back(request, tmp_path):
    return lambda report: request.param(report, tmp_path)


@pytest.mark.parametrize("kind", BUILT_IN)
def test_every_kind_with_every_argument(kind, back):
    for exceptions in EXCEPTIONS.get(kind, [{}]):
        values = VALUES | exceptions
        entity = kind(**{name: values.get(name, f"{name} {ODD}") for name in kind.constructor_parameters()})
        report = report_with(HIGH, EDGE, entity)
        assert described(back(report)) == described(report)


def test_config_filters_signals_and_pages(back, tmp_path):
    since = {"column_name": "start", "comparator": ">", "value": "2025-04-27T05:20:54Z", "value_type": "timestamp"}
    renames = {"column_name_mapping": {"z": "y", "a": "z"}}
    config = {
        "source": {"container_tags_table": "other.meta.tags", "poi_channels_uri": None},
        "container_filters": {"metric_filters": [[since], [{"column_name": "n", "comparator": "<", "value": 1.0}]]},
        "query_engine": {
            "data_type": "RAW",
            "solver_config": {"channels": renames},
        },
        "incremental": {"enabled": False},
        "unity_sink": {"cleanup_temp_tables": True},
    }
    report = report_with(im.BasicEvent("e", A * 2 > 1), config=config, sink="fleet.gold.r", warehouse=tmp_path / "w")
    report.signals |= {"later": A * 2 + 1, "a": A * 2, "same": A * 2}
    report.pages[0].set_header({"logo": [1, 2.0]})
    report.add_page(im.Page(1))
    tag, metric = report.query.tag, report.query.metric
    report.query = report.query.where((tag("v") == ODD) | ((tag("y", "int") > 2020) & (tag("d") < date(2025, 1, 2))))
    report.query.where(metric("start") >= datetime(2025, 3, 1, tzinfo=UTC))
    assert len(report.query.filters) == 3
    assert described(back(report)) == described(report)


def test_a_long_config_stays_long(back, embedded_fleet):
    embedded_fleet.record(1, a=[1])
    report = embedded_fleet.report(sink=True)
    embedded_fleet.write("container_tags", {"container_id": 1, "key": "k", "value": "v"})
    assert described(back(report)) == described(report)


@settings(max_examples=40)
@given(text=st.text(st.characters(codec="utf-8"), min_size=1))
def test_text_stays_text(text, tmp_path_factory):
    signal = im.TimeSeriesSelector(im.TagSelector("channel_name") == text)
    report = report_with(im.BasicEvent(text, signal > 1, text, attributes={text: text}))
    for way in (through_a_file, through_a_script):
        assert described(way(report, tmp_path_factory.mktemp("text"))) == described(report)


def test_a_grid_gives_the_edges_that_one_would_type(tmp_path, back):
    (path := tmp_path / "typed.toml").write_text(
        'name = "r"\nsource = "a.b"\n[[pages]]\n[[pages.aggregations]]\nkind = "HistogramDuration"\nname = "h"\n'
        'base_expr = "a"\nbins = [-inf, { from = -0.1, to = 0.7, step = 0.1 }, { from = 0.7, to = 2.7, step = 1 }]'
    )
    for report in (loaded := im.Report.load(path), back(loaded)):
        edges = report.pages[0].aggregations[0].as_dict()["bins"]
        assert edges == [-math.inf, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 1.7, 2.7]


def test_a_new_file_is_what_one_would_write(tmp_path):
    rpm = im.formula("rpm")
    cruise = im.BasicEvent("cruise", ((rpm > 2000) & (A > 50)).debounce("2s"))
    report = report_with(cruise, im.HistogramDuration("h", rpm / 2 + 1, range(0, 201, 10), cruise), sink="a.b.c")
    report.signals["half"], report.pages[0].title = rpm / 2, None
    report.save(tmp_path / "r.toml")
    assert (tmp_path / "r.toml").read_text() == (
        'format = 1\nname = "r"\nsource = "fleet.silver"\nsink = "a.b.c"\n\n[signals]\nhalf = "rpm / 2"\n\n'
        '[[events]]\nkind = "BasicEvent"\nname = "cruise"\nexpr = \'(rpm > 2000 and a > 50).debounce("2s")\'\n\n'
        '[[pages]]\npage_number = 3\n\n[[pages.aggregations]]\nkind = "HistogramDuration"\nname = "h"\n'
        'base_expr = "half + 1"\nbins = { from = 0, to = 200, step = 10 }\nevent = "cruise"\n'
    )


def doubled(signal):
    return signal * 2


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        (im.BasicEvent("e", A.apply(doubled) > 1), "expr of BasicEvent 'e'.* uses doubled"),
        (im.BasicEvent("e", A.apply(lambda one: one) > 1), "expr of BasicEvent 'e'.* uses .*lambda"),
        (
            im.StatsAggregator(
                "s", [A], ["a"], [], per_channel_custom_statistics=[im.PerChannelStatistic(lambda s, a, b: [1], ["x"])]
            ),
            "per_channel_custom_statistics of StatsAggregator 's'.* uses <lambda>",
        ),
        (im.HistogramDuration("h", A, [0, 1], im.BasicEvent("other", A > 1)), "uses BasicEvent 'other', which the"),
        (im.HistogramDuration("h", A, [0, 1], im.BasicEvent("high", A > 2)), "'h' .* another event"),
        (im.ContainerEvent("c", attributes={"k": Path()}), "attributes of ContainerEvent 'c'.*Path"),
    ],
)
def test_what_a_file_cannot_hold_is_named_and_the_old_file_stays(entity, message, tmp_path):
    (path := tmp_path / "r.toml").write_text("# Mine")
    report = report_with(HIGH, entity)
    for attempt in (report.to_script, lambda: report.save(path)):
        with pytest.raises(im.DefinitionError, match=message):
            attempt()
    assert [one.read_text() for one in tmp_path.iterdir()] == ["# Mine"]


def test_a_query_that_drops_the_configured_filters_is_refused():
    only = {"metric_filters": [[{"column_name": "n", "comparator": "<", "value": 1}]]}
    report = report_with(config={"container_filters": only})
    report.query = report.db.query
    with pytest.raises(im.DefinitionError, match="container_filters"):
        report.to_script()


OWN_KIND = """
import numpy as np
import impulse

class FirstFew(impulse.Event):
    kind = "FIRST_FEW"

    def __init__(self, name, condition, counts, weights=None):
        super().__init__(name)
        self.condition, self.counts, self.weights = condition, counts, weights

    def expressions(self):
        return [self.condition]

    def spans(self, context, container, values):
        return values[0].tstarts[: self.counts[0]], values[0].tends[: self.counts[0]]
"""


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_a_kind_of_ones_own_is_imported_only_on_request(embedded_fleet, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    embedded_fleet.record(1, {"timestamp": 0}, a=[2, 0, 2, 0, 2])
    Path("first_few.py").write_text(OWN_KIND)
    text = 'name = "r"\nsource = "fleet.silver"\nsink = "fleet.gold.r"\n[[events]]\nname = "e"\ncondition = "a > 1"\n'
    for kind in ("first_few.FirstFew", "FirstFew"):
        Path("own.toml").write_text(f'{text}counts = [2]\nkind = "{kind}"')
        assert main(["run", "own.toml", "--warehouse", "warehouse"]) == 1
        assert "--import" in capsys.readouterr().err and "first_few" not in sys.modules
    assert main(["run", "own.toml", "--warehouse", "warehouse", "--import", "first_few.py"]) == 0
    assert embedded_fleet.gold("event_instance_fact")["start_ts"].sort().to_list() == [0, 2]

    report = report_with(sys.modules["first_few"].FirstFew("e", A > 1, (2, 1.0), np.array([1, 2], "int8")))
    for way in (through_a_file, through_a_script):
        [twin] = way(report, tmp_path).events
        assert (repr(twin.counts), twin.weights.dtype, twin.as_dict()) == (
            "(2, 1.0)",
            "int8",
            report.events[0].as_dict(),
        )


REST_OF_THE_DEMO = b"""
[[pages.aggregations]]
kind = "KpiTable"
name = "drives"
columns.distance = "speed.total(per='h')"
columns."engine work" = "100 * ratio(power.where(power > 0).total(per='h'), speed.total(per='h'))"
columns."stops per km" = "ratio((speed > 1).debounce('2s').becomes_false().count(), speed.total(per='h'))"
columns.warm-up = "(coolant_temp > 80).time_until(per='min')"
columns.hottest = "coolant_temp.max()"
units = { distance = "km", "engine work" = "kWh/100 km" }
"""


def test_the_demo_writes_the_same_gold_as_a_script_and_as_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    demo_fleet.load(tmp_path / "logs", tmp_path / "first")
    shutil.copytree("first", "second")
    Path("demo.py").write_bytes(files("impulse.demo").joinpath("report.py.txt").read_bytes())
    Path("format_1.toml").write_bytes((ROOT / "tests/formats/report_1.toml").read_bytes() + REST_OF_THE_DEMO)
    runpy.run_path("demo.py")["report"].save("saved.toml")
    Path("written.py").write_text(im.Report.load("format_1.toml").to_script(), encoding="utf-8")
    assert tomllib.loads(Path("saved.toml").read_text("utf-8"))["format"] == 1

    contents = []
    for warehouse, first, *others in (("first", "demo.py", "saved.toml"), ("second", "format_1.toml", "written.py")):
        assert main(["run", first, "--warehouse", warehouse]) == 0
        assert "full run" in capsys.readouterr().out
        fleet = Fleet(warehouse)
        fleet.path = lambda table, schema, root=tmp_path / warehouse: root / "demo" / schema / table
        contents.append(gold.content(fleet, "fleet"))
        for other in {"demo.py", "format_1.toml", *others}:
            assert main(["plan", other, "--warehouse", warehouse]) == 0
            assert "up to date" in capsys.readouterr().out, other
    assert contents[0] == contents[1] and sum(contents[0]["event_instance_fact"][1].values()) > 10
