"""Tables of numbers, per container and per instance."""

import math

import pytest

import impulse as im
from impulse.html.cards import kpis as cards
from tests.page.drives import data_of

NAN, SECONDS = math.nan, {"time_unit": "s"}
X = im.formula("x")


def run(fleet, make, **options):
    """Run a report on the tables and events that `make(report, x)` gives."""
    report = fleet.report(**options)
    report.add_page(page := im.Page(1))
    for table in make(report.query.channel(channel_name="x")):
        if table.event and table.event not in report.events:
            report.add_event(table.event)
        page.add_aggregation(table)
    report.run()
    return report


def test_a_row_per_container_and_per_instance(fleet, tmp_path, monkeypatch):
    fleet.record(1, SECONDS, x=[0, 10, 30, 0, NAN, NAN, 5, 0])
    fleet.record(2, SECONDS, y=[1])

    def tables(x):
        columns = {
            "sum": x.total(),
            "rises": (x > 0).becomes_true().count(),
            "high": x.max() > 20,
            "step": x.diff().max(),
        }
        pairs = im.TimeWindowEvent("pairs", "2s")
        return [
            im.KpiTable("all", columns),
            im.KpiTable("pairs", columns, pairs),
            im.KpiTable("c", columns, im.ContainerEvent("c")),
        ]

    report = run(fleet, tables, sink=True)
    names = ["container_id", "sum", "rises", "high", "step"]
    assert report.kpis("all")[names].rows() == report.kpis("c")[names].rows() == [(1, 45, 1, 1, 20), (2, *[None] * 4)]
    assert report.kpis("pairs")[*names, "start_ts", "duration_s"].rows() == [
        (1, 10, 1, 0, 10, 0, 2),
        (1, 30, 0, 1, 20, 2, 2),
        (1, None, None, None, None, 4, 2),
        (1, 5, 0, 0, -5, 6, 2),
        (2, None, None, None, None, 0, 1),
    ]
    facts = fleet.gold("stats_aggregator_fact").filter(container_id=1, channel_name="sum", statistic_value=45)
    assert facts["aggregation_label"].to_list() == ["value", "value"]
    with pytest.raises(im.DefinitionError, match=r"no KpiTable 'pair'. Did you mean 'pairs'"):
        report.kpis("pair")

    monkeypatch.setattr(cards, "MAX_CELLS", 60)  # Room for all rows but those of the pairs.
    whole, pairs, _ = data_of(report.to_html(tmp_path / "page.html"))["pages"][0]["cards"]
    assert whole["values"][::2] == [45, 1, 1, 20]
    assert pairs["summary"]["sum"][:2] == [45, 0] and pairs["summary"]["count"][:2] == [3, 0]
    assert len(pairs["rows"]["slot"]) < 5


def test_a_kept_container_is_left_out_once_the_formula_has_changed(embedded_fleet):
    def kpis(number):
        report = run(embedded_fleet, lambda x: [im.KpiTable("t", {"n": number})], sink=True, missing_containers="keep")
        return report.kpis("t")["container_id", "n"].rows()

    embedded_fleet.record(1, x=[1, 2])
    embedded_fleet.record(2, x=[3, 4])
    kpis(X.max())
    embedded_fleet.delete(1)
    assert kpis(X.max()) == [(1, 2), (2, 4)]
    with pytest.warns(im.ImpulseWarning, match="computed with other formulas: '1'"):
        assert kpis(X.min()) == [(2, 3)]


def test_a_function_gets_each_instance_and_what_it_declares(fleet):
    fleet.record(1, SECONDS | {"mass": 3}, x=[1, 2, 0, 4])

    def weighed(x, container_metrics):
        return x.total() * (container_metrics["mass"] or 0)

    def tables(x):
        return [im.KpiTable("t", {"n": x.apply(weighed, container_metrics=["mass"])}, im.BasicEvent("on", x > 0))]

    assert run(fleet, tables).kpis("t")["n"].to_list() == [9, 12]


def test_a_set_of_channels_is_cut_too(embedded_fleet):
    embedded_fleet.record(1, SECONDS, x=[1, 0, 1], cell_1=[3, 9, 4], cell_2=[5, 0, 1])
    embedded_fleet.record(2, SECONDS, x=[1])
    cells = im.formula('channels("cell_*")')
    columns = {"ours": cells.highest().max(), "own": cells.apply(lambda cut: cut.highest().max())}
    table = run(embedded_fleet, lambda x: [im.KpiTable("t", columns, im.BasicEvent("on", x > 0))]).kpis("t")
    assert table["ours"].to_list() == table["own"].to_list() == [5, 4, None]


def test_a_unit_of_time_that_silver_lacks_is_an_error_even_with_no_instance(embedded_fleet):
    embedded_fleet.record(1, x=[1])
    with pytest.raises(im.DefinitionError, match=r"KpiTable 't'.*needs the unit of the timestamps"):
        run(embedded_fleet, lambda x: [im.KpiTable("t", {"km": x.total("h")}, im.BasicEvent("never", x > 5))])


def test_a_number_inside_a_signal_is_pointed_out():
    table = im.KpiTable("t", {"ripple": (X - X.mean()).rms(), "top": X.max()}, im.BasicEvent("on", X > 0))
    assert table.as_dict()["description"] == "Inside a signal, these are of the whole recording: x.mean()."


@pytest.mark.parametrize(
    ("formula", "pooled", "unit"),
    [
        ("x.total('h') / 1000 - (x > 1).count()", "sum", None),
        ("(x > 1).duration(per='min')", "sum", "min"),
        ("x.duration()", "sum", "s"),
        ("x.max() > 1", "sum", None),
        ("x.total() + 1", "mean", None),
        ("1 / x.total()", "mean", None),
        ("x.total() / x.duration()", "mean", None),
        ("x.max() - x.min()", "mean", None),
    ],
)
def test_the_formula_tells_what_adds_up(formula, pooled, unit):
    (column,) = im.KpiTable("t", {"c": im.formula(formula)}).view(im.RunContext()).shown
    assert (column.pooled, column.unit) == (pooled, unit)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": {}}, "at least one name and its formula"),
        ({"columns": [X.max()]}, "must be a dict"),
        ({"columns": {1: X.max()}}, "must be a dict"),
        ({"columns": {"a": X}}, "column 'a' needs an expression that gives one number.*not SampleSeries"),
        ({"columns": {"a": X > 1}}, "not Intervals"),
        ({"columns": {"a": "x.max()"}}, "impulse.formula"),
        ({"columns": {"a": X.percentile(101)}}, "KpiTable 't': A percentile is a number from 0 to 100"),
        ({"units": {"tpo": "V"}}, "no such column. Did you mean 'top'"),
        ({"units": ["V"]}, "dict of texts"),
        ({"event": im.PointsInTimeEvent("p", X.rising_edges())}, "must be an event of intervals"),
    ],
)
def test_mistakes_are_errors_at_once(arguments, message):
    with pytest.raises(im.DefinitionError, match=message):
        im.KpiTable("t", **{"columns": {"top": X.max()}} | arguments)


def test_a_ratio_stores_its_parts_and_has_no_value_without_a_denominator(fleet, tmp_path):
    fleet.record(1, SECONDS, x=[2, 6, 0, 0, NAN, NAN])

    def tables(x):
        share = im.ratio(x.duration(), x.total())
        columns = {
            "a": share,
            "b": 100 * (1 - share),
            "c": 2 / -share,
            "d": im.ratio(x.total(), 4),
            "e": share + x.max(),
        }
        return [im.KpiTable("t", columns, im.TimeWindowEvent("pairs", "2s"))]

    report = run(fleet, tables, sink=True)
    table, sums = report.kpis("t"), data_of(report.to_html(tmp_path / "page.html"))["pages"][0]["cards"][0]["summary"]
    assert (sums["numerator"][:4], sums["denominator"][:4]) == ([4, 400, 16, 8], [8, 8, -4, 8])
    assert table["a", "b", "c", "d", "e"].rows() == [(0.25, 75, -8, 2, 6.25), (None, None, None, 0, None), (None,) * 5]
    parts = table.select(f"{name} ({part})" for name in "abcd" for part in ("numerator", "denominator"))
    assert parts.rows()[:2] == [(2, 8, 600, 8, 16, -2, 8, 4), (2, 0, -200, 0, 0, -2, 0, 4)]
    assert "e (numerator)" not in table
    assert set(fleet.gold("stats_aggregator_fact")["aggregation_label"]) == {"value", "numerator", "denominator"}


def test_a_ratio_is_a_number_of_the_language():
    stops = im.ratio(denominator=X.total("h"), numerator=(X < 1).count())
    assert isinstance(stops, im.Number) and im.formula(stops.formula()).digest == stops.digest
    assert stops.formula() == 'ratio((x < 1).count(), x.total("h"))'
    with pytest.raises(TypeError, match="ratio takes Number as numerator, not Signal"):
        im.ratio(X, 1)
    with pytest.raises(TypeError, match="ratio takes two numbers"):
        im.KpiTable("t", {"a": im.ratio(X.apply(abs), 1)})


@pytest.mark.parametrize("mistake", ['columns.km = "x"', 'units.tpo = "V"'])
def test_a_mistake_in_a_report_file_has_the_line_of_its_column(mistake, tmp_path):
    lines = ['name = "r"', 'source = "a.b"', "[[pages]]", "[[pages.aggregations]]", 'kind = "KpiTable"', 'name = "t"']
    (tmp_path / "r.toml").write_text("\n".join([*lines, 'columns.top = "x.max()"', mistake]))
    with pytest.raises(im.ReportFileError, match="line 8"):
        im.Report.load(tmp_path / "r.toml")
