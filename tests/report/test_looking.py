"""Queries, plans and pages change nothing about later runs and queries."""

import code

import pytest

import impulse as im
from tests.report.support import BINS, overspeed, record, speed_of, stored_bins
from tests.support.fleet import eager

FIRST, SECOND = (im.MetricSelector("container_id") == one for one in (1, 2))


def tops(query):
    top = query.channel(channel_name="speed").max().alias("top")
    return dict(eager(query.select(top).solve()).rows())


@pytest.mark.always_on_spark
def test_a_filter_and_a_plan_leave_nothing_behind(fleet):
    record(fleet, 1, [90, 140, 90, 150])
    report = overspeed(fleet)
    report.plan()
    record(fleet, 2, [30])
    assert tops(report.query.where(SECOND)) == {2: 30}
    report.run()
    assert stored_bins(fleet) == BINS
    record(fleet, 3, [5])
    assert tops(report.query) == {1: 150, 2: 30, 3: 5}


def step_by_step(report):
    query = report.query
    query.where(FIRST)
    assert tops(query) == tops(query) == {1: 150}


def side_by_side(report):
    first, second = report.query.where(FIRST), report.query.filter(SECOND)
    assert [tops(report.query), tops(first), tops(second)] == [{1: 150, 2: 30}, {1: 150}, {2: 30}]


def by_tag(report):
    assert len(report.query.havingTag(vehicle="van").select(speed_of(report).max()).toPandas()) == 1


def one_series(report):
    assert report.query.where(FIRST).series(speed_of(report).max(), 1) == 150


def misspelt_channel(report):
    with pytest.raises(im.DataError):
        report.query.where(FIRST).select(report.query.channel(channel_name="sped")).solve()


def page(report):
    report.to_html(report.db.config.warehouse / "page.html")


@pytest.mark.parametrize("look", [step_by_step, side_by_side, by_tag, one_series, misspelt_channel, page])
def test_no_way_of_looking_reaches_the_next_run_or_query(drives, look):
    drives.write("container_tags", {"container_id": [1], "key": ["vehicle"], "value": ["van"]})
    (report := overspeed(drives)).run()
    look(report)
    record(drives, 3, [5])
    assert tops(report.query) == tops(report.db.query) == {1: 150, 2: 30, 3: 5}
    report.run()
    assert stored_bins(drives) == BINS | {3: [1, 0]}


def test_a_query_that_never_got_to_select_does_not_narrow_the_run(drives):
    report = overspeed(drives)
    with pytest.raises(AttributeError):
        report.query.where(FIRST).select(speed_of(report).maximum())
    with pytest.warns(im.ImpulseWarning, match="never used"):
        report.run()
    assert stored_bins(drives) == BINS


@pytest.mark.parametrize(
    "lines",
    [
        ["report.query.where(FIRST)"],
        ["report.query.where(FIRST | SECOND).havingTag(vehicle='van')"],
        ["query = report.query", "query.filter(FIRST)"],
        ["report.query = report.query.where(FIRST)"],
    ],
)
@pytest.mark.parametrize("mode", ["exec", "single"], ids=["script", "prompt"])
def test_a_statement_or_an_assignment_narrows_the_report(drives, lines, mode):
    drives.write("container_tags", {"container_id": [1], "key": ["vehicle"], "value": ["van"]})
    report = overspeed(drives)
    prompt = code.InteractiveInterpreter({"report": report, "FIRST": FIRST, "SECOND": SECOND})
    for line in lines:
        prompt.runsource(line, symbol=mode)
    assert tops(report.query) == {1: 150}
    report.run()
    assert stored_bins(drives) == {1: BINS[1]}


def test_only_an_assignment_may_drop_containers_from_gold(drives):
    (report := overspeed(drives)).run()
    report.query.where(FIRST)
    with pytest.raises(im.DataError, match=r"where\(container_id == 1\).*report\.query = report\.query"):
        report.run()
    assert stored_bins(drives) == BINS
    report.query = report.query
    report.run()
    assert stored_bins(drives) == {1: BINS[1]}


def test_a_run_leaves_the_pins_of_the_user_alone_and_does_not_use_them(drives):
    report = overspeed(drives)
    report.db.pin_versions()
    record(drives, 3, [5])
    report.run()
    assert (list(stored_bins(drives)), tops(report.query)) == ([1, 2, 3], {1: 150, 2: 30})
