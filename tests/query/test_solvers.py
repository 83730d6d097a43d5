"""Custom solvers, and the stages that they can override."""

import dataclasses

import narwhals as nw
import polars as pl
import pytest
from pydantic import ValidationError

import examples.custom_solver
from impulse import (
    BasicEvent,
    DataError,
    DefaultSolver,
    QueryEngine,
    QuerySolver,
    RawEncoder,
    SolverBuildContext,
    SolverConfig,
    is_registered,
    register_solver,
    registered_names,
    resolve_solver,
)
from impulse.gold.results import stored_results
from tests.query.drives import CHANNELS, FACTS, TABLES, define, facts, facts_of, with_double_speed
from tests.query.support import as_tags, constants, in_memory, maxima, store, table


def report_with(fleet, cls):
    register_solver("Trial", overwrite=True)(cls)
    return fleet.report(query_engine={"solver": "Trial"})


def test_the_example(tmp_path, capsys):
    examples.custom_solver.main(tmp_path)
    assert capsys.readouterr().out == "drive 2: up to 80 km/h\ndrive 3: up to 120 km/h\n"


def test_a_report_takes_its_population_from_the_solver(fleet):
    containers = TABLES["container_metrics"].with_columns(vehicle=pl.Series(["A", "A", "A", "B"]))
    store(fleet, TABLES | {"container_metrics": containers})
    assert facts(define(fleet.report(query_engine=examples.custom_solver.CONFIG["query_engine"]))) == facts_of(2, 4)


def test_a_report_honours_the_last_stage(fleet):
    class Choosy(DefaultSolver):
        def solve(self, query, channels_df, selections, dtypes):
            rows = super().solve(query, channels_df, selections, dtypes)
            return nw.from_native(rows).filter(nw.col("container_id") != 1)

        def solve_calculated_channels(self, query, channels_df, selections):
            rows = super().solve_calculated_channels(query, channels_df, selections)
            return nw.from_native(rows).filter(nw.col("value") > 50)

    report = with_double_speed(define(report_with(store(fleet, TABLES), Choosy)))
    assert facts(report) == facts_of(2, 3, 4) | {"bounds": facts_of(1, 2, 3, 4)["bounds"]}
    assert sorted(report.table("calculated_channel_fact")["value"]) == [80, 120]


def test_a_batch_reads_no_more_channels_than_the_cap_unless_one_entity_does(embedded_fleet):
    batches = []

    @register_solver("Counting")
    class Counting(DefaultSolver):
        def solve(self, query, channels_df, selections, dtypes):
            batches.append(len({one.selector_id for selection in selections for one in selection.get_selectors()}))
            return super().solve(query, channels_df, selections, dtypes)

    store(embedded_fleet, constants("name", *((1, at, 1, name) for at, name in enumerate("abcdefg"))))
    report = embedded_fleet.report(query_engine={"solver": "Counting", "max_channels_per_batch": 2})
    for names in ["a", "cd", "efg", "b", "ab", "c"]:
        report.add_event(BasicEvent(names, sum(report.query.channel(name=name) for name in names) > 0))
    report.run()
    assert (sorted(batches), len(report.table("event_instance_fact"))) == ([2, 2, 3], 6)


def test_an_override_can_choose_among_several_matches(embedded_fleet):
    class Highest(DefaultSolver):
        def solve(self, query, channels_df, selections, dtypes):
            chosen = channels_df.filter(pl.col("channel_id") == pl.col("channel_id").max().over("container_id"))
            return super().solve(query, chosen, selections, dtypes)

    query = report_with(store(embedded_fleet, constants("name", (1, 1, 5, "v"), (1, 2, 6, "v"))), Highest).query
    assert maxima(query, query.channel(name="v")) == {1: 6}
    with pytest.raises(DataError, match="matches 2 channels"):
        maxima(query, query.channel(name="v"), solver=DefaultSolver())


def test_the_stages_run_in_order_and_can_be_called_by_hand():
    mapping = table("channel_alias source_channel data_key", ("n", "rpm", "k"))
    tables = TABLES | as_tags(CHANNELS) | {"channel_mapping": mapping}
    query = in_memory(tables | {"channel_metrics": CHANNELS.with_columns(data_key=pl.lit("k"))})
    direct, aliased = query.channel(channel_name="speed"), query.channel_with_alias(channel_alias="n")
    selections, solver = [direct.max().alias("speed"), aliased.max().alias("rpm")], DefaultSolver()
    query.where(query.metric("stop_ts") == 9).select(*selections)

    containers = solver.filter_container_metrics(None, query, solver.filter_container_tags(None, query))
    tagged = solver.filter_channel_tags(None, query.db, containers, [direct])
    listed = solver.filter_channel_metrics(None, query.db, tagged, [direct])
    mapped = solver.filter_aliased_channel_metrics(None, query.db, containers, [aliased])
    both = solver.resolve_channel_selections(None, listed, mapped)
    assert containers.collect().to_dicts() == [{"container_id": 1, "start_ts": 0, "stop_ts": 9}]
    assert tagged.collect().to_dicts() == [{"container_id": 1, "channel_id": 2, "selector_id": direct.selector_id}]
    assert listed.collect().to_dicts() == [{"container_id": 1, "channel_id": 2, "selector_ids": [direct.selector_id]}]
    assert mapped.collect().rows() == [(1, 1, "rpm", "k", "n", None, [aliased.selector_id])]
    assert solver.solve(query, both, selections, []).collect().rows() == [(1, 40, 3000)]

    order, stages = [], [name for name in dir(solver) if name.startswith(("filter_", "resolve_", "solve"))]
    for name in stages:
        stage = getattr(solver, name)
        setattr(solver, name, lambda *arguments, name=name, stage=stage: order.append(name) or stage(*arguments))
    assert query.solve(solver=solver).rows() == [(1, 40, 3000)]
    assert order == [
        "filter_container_tags",
        "filter_container_metrics",
        "filter_channel_tags",
        "filter_channel_metrics",
        "filter_aliased_channel_metrics",
        "resolve_channel_selections",
        "solve",
    ]


def test_a_stage_that_loses_a_column_is_named():
    class Lossy(DefaultSolver):
        def filter_channel_metrics(self, *arguments):
            return super().filter_channel_metrics(*arguments).drop("selector_ids")

    query = in_memory(TABLES)
    with pytest.raises(DataError, match="filter_channel_metrics must return 'selector_ids'"):
        maxima(query, query.channel(channel_name="rpm"), solver=Lossy())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (None, "drives_per_vehicle\n  Field required"),
        ({"drives_per_vehicle": "many"}, "drives_per_vehicle\n  Input should be a valid integer"),
        ({"drives_per_vehicle": 1, "drives": 1}, "Unknown key 'drives'. Did you mean 'drives_per_vehicle'"),
    ],
)
def test_its_settings_are_checked_when_the_config_is_loaded(settings, message):
    with pytest.raises(ValidationError, match=message):
        QueryEngine(solver="LatestDrives", **{"solver_config": settings} if settings else {})


def test_its_settings_survive_a_round_trip():
    engine = QueryEngine(solver="LatestDrives", solver_config={"drives_per_vehicle": 2, "project_id": "p"})
    assert QueryEngine.model_validate_json(engine.model_dump_json()) == engine


def test_the_registry():
    mine = register_solver("Mine", aliases=["Ours"])(type("Mine", (DefaultSolver,), {}))
    assert (resolve_solver("Ours").impl_cls, resolve_solver("Mine").config_cls) == (mine, SolverConfig)
    with pytest.raises(KeyError, match="DefaultSolver"):
        resolve_solver("Theirs")
    with pytest.raises(ValidationError, match=r"Registered: .*'Mine'"):
        QueryEngine(solver="Theirs")
    with pytest.raises(TypeError, match="subclass"):
        register_solver("Wrong")(dict)


def test_a_name_is_replaced_only_on_purpose():
    assert not is_registered("Taken")
    for _ in range(2):  # As when a notebook's cell runs again.
        first = register_solver("Taken")(type("First", (DefaultSolver,), {}))
    second = type("Second", (DefaultSolver,), {})
    with pytest.raises(ValueError, match=r"'Taken' is the solver .*First.*overwrite=True"):
        register_solver("Free", aliases=["Taken"])(second)
    assert resolve_solver("Taken").impl_cls is first
    assert {"DefaultSolver", "DeltaSolver", "Taken", "Free"} - set(registered_names()) == {"Free"}
    register_solver("Taken", overwrite=True)(second)
    assert resolve_solver("Taken").impl_cls is second


@pytest.mark.parametrize("setting", [{"enable_pushdown": False}, {"direct_reads": False}])
def test_how_samples_are_fetched_changes_nothing_in_gold(embedded_fleet, setting):
    assert not DefaultSolver(None, enable_pushdown=False).enable_pushdown
    store(embedded_fleet, TABLES)
    define(embedded_fleet.report(sink=True)).run()
    assert define(embedded_fleet.report(sink=True, query_engine=setting)).plan(is_incremental=True).up_to_date
    assert facts(define(embedded_fleet.report(query_engine=setting))) == FACTS


def test_a_page_reads_its_traces_the_way_that_the_run_was_told_to(embedded_fleet):
    define(store(embedded_fleet, TABLES).report(sink=True, query_engine={"direct_reads": False})).run()
    assert stored_results("fleet.gold.r", embedded_fleet.warehouse).pinned_silver.db.config.direct_reads is False


def test_a_solver_is_built_from_the_context():
    context = SolverBuildContext("session", SolverConfig(project_id="p"), True, True, RawEncoder.INTERVAL)
    solver = DefaultSolver.from_config(context)
    found = solver.spark, solver.config, solver.is_raw_data, solver.drop_implausible_data, solver.raw_encoder
    assert found == ("session", context.solver_config, True, True, RawEncoder.INTERVAL)
    with pytest.raises(dataclasses.FrozenInstanceError):
        context.spark = None
    with pytest.raises(TypeError, match="abstract"):
        QuerySolver()
    with pytest.raises(TypeError, match="must be a SolverConfig"):
        DefaultSolver(config={"project_id": "p"})
