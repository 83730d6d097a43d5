"""Queries and runs that share a DB or a solver across threads. A barrier holds each inside the stages."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from impulse import (
    DataError,
    DefaultSolver,
    HistogramDuration,
    MeasurementDB,
    MeasurementDBConfig,
    register_measurement_db,
    register_solver,
)
from tests.query.support import constants, in_memory, maxima, table
from tests.report.support import INCREMENTAL, bins_in, record, speed_of, with_entities


class InStep(DefaultSolver):
    """No thread begins a stage before the other has finished the one before."""

    barrier = None

    def meet(self):
        if self.barrier:
            self.barrier.wait(120)

    def filter_channel_metrics(self, *arguments):
        self.meet()
        return super().filter_channel_metrics(*arguments)

    def solve(self, *arguments):
        self.meet()
        return super().solve(*arguments)


def together(solver, *calls):
    solver.barrier = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        futures = [pool.submit(call) for call in calls]
    solver.barrier = None
    return futures


def test_each_query_keeps_its_containers_and_its_form():
    points = table("container_id channel_id timestamp value_double", (1, 1, 2**60 + 1, 5.0), (2, 1, 7, 6.0))
    db, solver = in_memory(constants("name", (1, 1, 0, "p"), (2, 1, 0, "p")) | {"poi_channels": points}).db, InStep()

    def query(container):
        chosen = db.query.where(db.query.metric("container_id") == container)
        return chosen.select(db.query.poi_channel(name="p").alias("p"))

    exact, plain = together(solver, lambda: query(1).toPandas(solver=solver), lambda: query(2).solve(solver=solver))
    assert exact.result().values.tolist() == [[1, [[2**60 + 1, 5.0]]]]
    assert plain.result().rows() == [(2, [[7.0, 6.0]])]


def test_each_query_is_checked_against_its_own_channels():
    rows = [(1, 1, 10, "speed", "km/h"), (2, 1, 20, "speed", "mph"), (1, 2, 30, "oil", "K"), (2, 2, 40, "oil", "K")]
    db, solver = in_memory(constants("name unit", *rows)).db, InStep()
    speed, oil = together(
        solver,
        lambda: maxima(db.query, db.query.channel(name="speed"), solver=solver),
        lambda: maxima(db.query, db.query.channel(name="oil"), solver=solver),
    )
    assert oil.result() == {1: 30, 2: 40}
    with pytest.raises(DataError, match="different units"):
        speed.result()


def test_a_run_and_a_query_share_a_report(embedded_fleet):
    record(embedded_fleet, 1, [50, 150, 150])
    record(embedded_fleet, 2, [60])
    register_solver("InStep")(InStep)
    report = embedded_fleet.report(query_engine={"solver": "InStep"})
    with_entities(report, HistogramDuration("speeds", speed_of(report), [0, 100, 200]))
    second = report.db.query.where(report.db.query.metric("container_id") == 2)
    run, query = together(report.solver, report.run, lambda: maxima(second, speed_of(report)))
    run.result()
    assert query.result() == {2: 60}
    assert bins_in(report.table("histogram_fact")) == {1: [1, 2], 2: [1, 0]}
    assert report.db.config.pinned_versions == {}


def test_a_run_knows_its_sources_while_another_thread_reads_the_db(embedded_fleet):
    """Samples come from an extra table, and an override reads it on a thread of its own."""
    extra = "fleet.silver.extra"

    class ExtraConfig(MeasurementDBConfig):
        def configured_table_uris(self):
            return [*super().configured_table_uris(), extra]

    @register_measurement_db("Threaded", ExtraConfig)
    class Threaded(MeasurementDB):
        code_version = "1"

        def channels(self, spark):
            with ThreadPoolExecutor(1) as pool:
                samples = pool.submit(self._read_table, spark, extra).result()
                if self is not report.db:  # The run has a copy.
                    pool.submit(maxima, report.db.query).result()
            return samples

    record(embedded_fleet, 1, [0])
    report = embedded_fleet.report(sink=True, query_engine={"measurement_db": "Threaded"}, **INCREMENTAL)
    with_entities(report, HistogramDuration("speeds", speed_of(report), [0, 100, 200]))
    for speed, bins in [(50.0, [3, 0]), (150.0, [0, 3])]:
        embedded_fleet.write("extra", table("container_id channel_id tstart tend value", (1, 1, 0, 3, speed)))
        report.run()
        assert bins_in(report.table("histogram_fact")) == {1: bins}
    assert extra in report.summary.containers["1"]
