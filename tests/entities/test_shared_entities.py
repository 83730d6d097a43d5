"""A run leaves its entities as they are, so reports can share them."""

import copy
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import impulse as im
from tests.report.support import PAST
from tests.support.entities import channels, outcome_of

TOGETHER = Barrier(2, timeout=60)


class Waiting(im.HistogramDuration):
    """Holds each run up until the other has begun, and writes its row as users' own kinds may."""

    code_version = "1"

    def check(self, context):
        TOGETHER.wait()

    def dimension_row(self, context):
        return super().dimension_row(context) | {"description": f"{self.report_id}, page {self.page_number}"}


def in_unit(fleet, name, unit, **settings):
    return fleet.report(name, query_engine={"solver_config": {"channel_time_unit": unit, **settings}})


def test_two_reports_on_two_threads_each_write_their_own_ids_and_units(embedded_fleet):
    embedded_fleet.record(1, x=[(0, 2000, 1)])
    reports = [in_unit(embedded_fleet, "one", "s"), in_unit(embedded_fleet, "other", "ms")]
    windows = im.TimeWindowEvent("w", "1000s")
    histogram = Waiting("h", *channels(reports[0], "x"), [0, 2], windows)
    for number, report in enumerate(reports, 1):
        report.add_event(windows)
        report.add_page(page := im.Page(number))
        page.add_aggregation(histogram)
    before = [dict(vars(one)) for one in (windows, histogram)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(im.Report.run, reports))
    for number, (report, unit, count) in enumerate(zip(reports, ("s", "ms"), (2, 1), strict=True), 1):
        rows = report.table("histogram_dimension")["report_id", "page_number", "values_unit", "description"].rows()
        assert rows == [(report.get_id(), number, unit, f"{report.get_id()}, page {number}")]
        assert report.table("event_dimension")["report_id"].to_list() == [report.get_id()]
        assert len(report.table("event_instance_fact")) == count
    for entity, was in zip((windows, histogram), before, strict=True):
        assert vars(entity).keys() == was.keys()
        assert all(vars(entity)[name] is value for name, value in was.items())
    assert [histogram.as_dict()] == reports[1].table("histogram_dimension").to_dicts()  # The one it was last added to.


def test_windows_as_an_expression_follow_the_settings_of_their_report(embedded_fleet):
    embedded_fleet.record(1, {"start_ts": 100, "stop_ts": 104}, x=[(0, 4000, 1)])
    report = in_unit(embedded_fleet, "r", "ms", container_time_unit="s", channel_time_origin="container_start")
    windows = im.TimeWindowEvent("w", "2s")
    outcome = outcome_of(report, windows, im.BasicEvent("same", windows.get_expression()))
    assert outcome.spans("same") == outcome.spans("w") == [(0, 2000), (2000, 4000)]


def test_what_a_kind_keeps_in_slots_reaches_the_run_and_its_hash(embedded_fleet):
    class Offset(im.Limit):
        __slots__ = ("offset",)

        def aggregate(self, *arguments):
            return super().aggregate(*arguments) | {"value": self.offset}

    embedded_fleet.record(1, {"timestamp": PAST}, speed=[10])
    for offset in (3.0, 4.0):
        report = embedded_fleet.report(sink=True, incremental={"enabled": True})
        (limit := Offset("top", report.query.channel(channel_name="speed").max() < 20)).offset = offset
        report.add_page(page := im.Page(1))
        page.add_aggregation(copy.deepcopy(limit))
        report.run()
        assert report.table("limit_fact")["value"].to_list() == [offset]
