"""Requirements judge each instance, and unknown time never becomes a pass."""

import math

import numpy as np
import pytest

import impulse as im
from impulse import Always, BasicEvent, DefinitionError, Limit, Response
from tests.support.entities import channels, outcome_of
from tests.support.fleet import Fleet
from tests.support.requirements import A, B, answers, record, timed

NAN, INF, EPOCH = math.nan, math.inf, 1_700_000_000_123_456_789


def instances(gold, name, container, *columns):
    rows = gold.rows("limit_instance_fact", name, container).sort("start_ts", "start_ts_exact", "end_ts")
    return rows.select(columns or ("start_ts_exact", "end_ts_exact", "status", "value")).rows()


def verdicts(gold, name, *columns):
    rows = gold.rows("limit_fact", name).sort("container_id")
    return rows.select(columns).rows() if columns else rows["status"].to_list()


RESPONSES = {
    "in time": ("0100000000", "0001000000", "pass", 2),
    "at the last instant of the window": ("0100000000", "0000100000", "pass", 3),
    "already there": ("0100000000", "1100000000", "pass", 0),
    "over when the trigger comes": ("0100000000", "1000000000", "fail", INF),
    "late": ("0100000000", "0000010000", "fail", 4),
    "late, after a dropout": ("0100000000", "00000_1000", "fail", None),
    "in time, after a dropout": ("0100000000", "00_1000000", "pass", None),
    "a gap in the window": ("0100000000", "00_0000100", "no_data", None),
    "NaN at the end of the window": ("0100000000", "0000n00000", "no_data", None),
    "unknown at the trigger": ("0100000000", "__00000000", "no_data", None),
    "the recording ends in the window": ("010", "000", "no_data", None),
    "the samples end with the window": ("0100", "0000", "no_data", None),
    "a last reading ends the window": ("01000.", "00000.", "fail", INF),
    "the last reading answers": ("01000.", "00001.", "pass", 3),
}


def test_a_response_is_judged_in_a_closed_window(fleet):
    record(fleet, *({"a": a, "b": b} for a, b, _, _ in RESPONSES.values()), {"a": "0100000000"})
    gold = outcome_of(timed(fleet), answers())
    found = {name: instances(gold, "r", at) for at, name in enumerate([*RESPONSES, "no such channel"], 1)}
    expected = {name: [(1, 4, status, value)] for name, (_, _, status, value) in RESPONSES.items()}
    assert found == expected | {"no such channel": [(1, 4, "no_data", None)]}
    assert verdicts(gold, "r", "status", "value") == [row[2:] for [row] in found.values()]


def test_triggers_are_never_merged_and_the_worst_instance_decides(embedded_fleet):
    record(
        embedded_fleet,
        {"a": "010101000000", "b": "000000010000"},
        {"a": "010100000001", "b": "000010000000"},
        {"a": "010100000000", "b": "000010000000"},
    )
    gold = outcome_of(timed(embedded_fleet), answers())
    assert instances(gold, "r", 1) == [(1, 4, "fail", 6), (3, 6, "fail", 4), (5, 8, "pass", 2)]
    assert instances(gold, "r", 2, "status", "coverage") == [("pass", 1), ("pass", 1), ("no_data", 1 / 3)]
    assert verdicts(gold, "r", "status", "value") == [("fail", 6), ("no_data", 3), ("pass", 3)]


def test_a_silent_trigger_is_no_pass(embedded_fleet):
    record(
        embedded_fleet,
        {"a": "0000000000", "b": "1111111111"},
        {"b": "1111111111"},
        {"a": "00________", "b": "1111111111"},
        {"a": "01nnnnnnnn", "b": "1111111111"},
        {"a": "01________", "b": "0000000000"},
        {"a": "0199999999", "b": "1111111111"},  # 9 stands for "not available".
    )
    valid = A.where(A < 9)
    busy = BasicEvent("busy", valid > 0)
    entities = [
        Response("response", (valid > 0).becomes_true(), B > 0, "1s"),
        Always("always", valid > 0, B > 0),
        Limit("limit", B.min() > 0, event=busy),
    ]
    gold = outcome_of(timed(embedded_fleet), *entities, answers(min_coverage=0))
    for one in entities:
        assert verdicts(gold, one.name, "status", "coverage") == [
            ("not_triggered", 1),
            ("no_data", 0),
            ("no_data", 0.2),
            ("no_data", 0.2),
            ("fail", 0.2),
            ("no_data", 0.2),
        ]
    assert verdicts(gold, "r") == ["not_triggered", "no_data", "not_triggered", "pass", "fail", "pass"]


def test_points_as_trigger_and_response(embedded_fleet):
    record(embedded_fleet, {"a": "0100000100", "b": "1111001111"}, {"a": "0100000100", "b": "1111111111"})
    points = {"container_id": 1, "channel_id": 9, "timestamp": [2, 2, 6], "value_double": 1.0}
    embedded_fleet.write("poi_channels", points)
    embedded_fleet.write("channel_metrics", [{"container_id": 1, "channel_id": 9, "channel_name": "code"}], "append")
    code = (report := timed(embedded_fleet)).query.poi_channel(channel_name="code") > 0
    rises = (A > 0).becomes_true()
    entities = Response("edge", rises, (B > 0).becomes_true(), "3s"), Response("code", rises, code, "3s")
    gold = outcome_of(report, *entities, Response("on code", code, B < 1, "2s"))
    assert instances(gold, "edge", 1, "status", "value") == [("fail", 5), ("no_data", None)]
    assert instances(gold, "code", 1, "status", "value") == [("pass", 1), ("no_data", None)]
    assert instances(gold, "on code", 1) == [(2, 4, "pass", 2), (2, 4, "pass", 2), (6, 8, "fail", INF)]
    assert verdicts(gold, "code") == ["no_data", "no_data"]
    assert verdicts(gold, "on code") == ["fail", "no_data"]


def test_rounding_of_float_times_fails_nothing(embedded_fleet):
    a, b = [(0.0, 0.3, 0), (0.3, 2.0, 1)], [(0.0, 0.8, 0), (0.8, 2.0, 1)]
    record(embedded_fleet, {"a": [(0.0, 0.1, 0), (0.1, 2.0, 1)], "b": [(0.0, 0.4, 0), (0.4, 2.0, 1)]}, {"a": a, "b": b})
    gold = outcome_of(timed(embedded_fleet), answers("300ms"), Always("a", A > 0, B > 0, "300ms"))
    assert 0.4 - 0.1 > 0.3
    assert verdicts(gold, "r") == verdicts(gold, "a") == ["pass", "fail"]
    record(embedded_fleet, {"a": [(0.0, 0.1, 0), (0.1, 2.0, 1)], "b": b})
    assert 0.1 + 0.7 < 0.8
    assert verdicts(outcome_of(timed(embedded_fleet), Always("a", (A > 0).shrink_left("700ms"), B > 0)), "a") == [
        "pass"
    ]


def test_a_window_may_end_between_two_ticks(embedded_fleet):
    record(embedded_fleet, {"a": "01000", "b": "00100"}, {"a": "01000", "b": "00010"})
    gold = outcome_of(timed(embedded_fleet), answers("1.5s"))
    assert verdicts(gold, "r") == ["pass", "fail"]
    assert instances(gold, "r", 1, "start_ts_exact", "end_ts", "end_ts_exact") == [(1, 2.5, None)]


ALWAYS = {  # With 2 s tolerated, and with nothing.
    "holds": ("0111111100", "0111111100", ("pass", 0), "pass"),
    "false for just as long": ("0111111100", "1101101111", ("pass", 2), "fail"),
    "false for longer in all": ("0111111100", "1010100111", ("fail", 4), "fail"),
    "a gap": ("0111111100", "111_111111", ("no_data", 0), "no_data"),
    "failed despite NaN": ("0111111100", "1n00011111", ("fail", 3), "fail"),
    "nothing known": ("0111111100", "1_______11", ("no_data", None), "no_data"),
    "a false last reading": ("011111111.", "111111110.", ("pass", 0), "fail"),
    "a false last reading, where it is over": ("011111110.", "111111110.", ("pass", 0), "pass"),
}


def test_always(embedded_fleet):
    record(embedded_fleet, *({"a": a, "b": b} for a, b, _, _ in ALWAYS.values()))
    gold = outcome_of(timed(embedded_fleet), Always("some", A > 0, B > 0, "2s"), Always("none", A > 0, B > 0))
    found = {name: instances(gold, "some", at) for at, name in enumerate(ALWAYS, 1)}
    assert found == {name: [(1, 8, *verdict)] for name, (_, _, verdict, _) in ALWAYS.items()}
    assert verdicts(gold, "none") == [status for *_, status in ALWAYS.values()]
    stretch = "failed_after_s", "failed_for_s"
    assert [instances(gold, "some", at, *stretch) for at in (2, 3)] == [[(None, None)], [(4, 2)]]
    assert [instances(gold, "none", at, *stretch) for at in (2, 3, 7)] == [[(1, 1)], [(0, 1)], [(7, 0)]]


def test_a_failure_where_when_drops_out_is_no_pass(embedded_fleet):
    rest = "0" * 30
    record(
        embedded_fleet,
        {"a": "011_110" + rest, "b": "1110111" + rest},
        {"a": "011n110" + rest, "b": "1110111" + rest},
        {"a": "011_110" + rest, "b": "1111111" + rest},
        {"a": "0110_00" + rest, "b": "1110000" + rest},  # It was over before the dropout.
        {"a": rest + "1111.", "b": rest + "1110."},
        {"a": "111110" + rest, "b": "011111" + rest},
    )
    entities = Always("on", A > 0, B > 0), Always("not off", A != 0, B > 0), Always("lax", A > 0, B > 0, "1s")
    gold = outcome_of(timed(embedded_fleet), *entities, Always("settled", (A > 0).shrink_left("1s"), B > 0))
    assert verdicts(gold, "on") == verdicts(gold, "not off") == ["no_data", "no_data", "pass", "pass", "fail", "fail"]
    assert instances(gold, "not off", 2) == [(1, 3, "pass", 0), (4, 6, "pass", 0)]
    assert verdicts(gold, "lax") == ["pass"] * 6
    assert verdicts(gold, "settled") == ["no_data", "no_data", "pass", "pass", "no_data", "pass"]


def test_a_last_reading_counts_although_storage_has_joined_it(tmp_path):
    (log := tmp_path / "run.csv").write_text("time [s],a,b\n0,0,0\n1,1,0\n2,1,0\n3,1,0\n4,1,0\n")
    im.ingest([log], "rig.silver", warehouse=tmp_path / "w")
    report = im.Report("r", source="rig.silver", warehouse=tmp_path / "w")
    gold = outcome_of(report, answers("3s"), Response("longer", (A > 0).becomes_true(), B > 0, "3001ms"))
    assert (verdicts(gold, "r"), verdicts(gold, "longer")) == (["fail"], ["no_data"])


def test_a_limit_per_instance(fleet):
    record(
        fleet,
        {"a": "011110111100111100", "b": "912349175_99_2_199"},
        {"a": "011110111100000000", "b": "912349122299999999"},
        {"a": "000000000000000000", "b": "999999999999999999"},
    )
    busy, whole = BasicEvent("busy", A > 0), im.ContainerEvent("whole")
    gold = outcome_of(
        timed(fleet),
        Limit("top", B.max() < 5, event=busy),
        Limit("floor", B.mean() >= 1, event=busy, min_coverage=0.5),
        Limit("both", (B.max() < 5) & (B.last() < 4), event=busy),
        Limit("windows", (B > 8).count() < 2, event=im.TimeWindowEvent("halves", "9s")),
        Limit("whole", B.max() < 5, event=whole),
    )
    columns = "start_ts_exact", "end_ts_exact", "status", "value", "coverage"
    assert instances(gold, "top", 1, *columns) == [
        (1, 5, "pass", 4, 1),
        (6, 10, "fail", 7, 0.75),
        (12, 16, "no_data", 2, 0.5),
    ]
    assert verdicts(gold, "top", "status", "value") == [("fail", 7), ("pass", 4), ("not_triggered", None)]
    assert verdicts(gold, "floor", "status", "value") == [("pass", 1.5), ("pass", 1.75), ("not_triggered", None)]
    assert instances(gold, "both", 2, "status", "value") == [("fail", None), ("pass", None)]
    assert instances(gold, "windows", 2, "status", "value") == [("fail", 2), ("pass", 1)]
    assert verdicts(gold, "whole", "status", "value") == [("fail", 9)] * 3


def test_a_limit_without_event_has_no_table_of_instances(embedded_fleet):
    record(embedded_fleet, {"a": "01"})
    gold = outcome_of(embedded_fleet.report(), Limit("top", A.max() < 5, "Why"))
    with pytest.raises(im.TableNotFoundError):
        gold.table("limit_instance_fact")


STEP = 10**7  # In nanoseconds. All samples start and end on this grid, so a value per step says it all.


def seeded(random, length, period, high):
    """Return samples of `period` steps with gaps and NaN, and the value in each step."""
    count = length // period
    values = np.where(np.repeat(random.random(count // 3 + 1) < high, 3)[:count], 1.0, 0.0)
    values[random.random(count) < 0.01] = NAN
    kept = np.flatnonzero(random.random(count) > 0.01).tolist()
    steps = np.full(length + 100, NAN)
    for at in kept:
        steps[at * period : (at + 1) * period] = values[at]
    return [(EPOCH + at * period * STEP, EPOCH + (at + 1) * period * STEP, values[at]) for at in kept], steps


@pytest.fixture(scope="module")
def random_fleet(tmp_path_factory):
    random, fleet = np.random.default_rng(15), Fleet(tmp_path_factory.mktemp("warehouse"))
    made = [(seeded(random, 3000, 3, 0.5), seeded(random, 3000, 2, high)) for high in (0.05, 0.3, 0.9)]
    record(fleet, *({"a": a[0], "b": b[0]} for a, b in made))
    a, b = channels(report := timed(fleet, "ns"), "a", "b")
    gold = outcome_of(
        report,
        Response("response", (a > 0).becomes_true(), b > 0, "250ms"),
        Always("always", a > 0, b > 0, "40ms"),
        Limit("limit", b.mean() < 0.4, event=BasicEvent("on", a > 0)),
    )
    return gold, [(a[1], b[1]) for a, b in made]


def runs(steps):
    return np.flatnonzero(np.diff(np.r_[0, steps == 1, 0])).reshape(-1, 2).tolist()


def by_response(a, b):
    for at in np.flatnonzero((a[:-1] == 0) & (a[1:] == 1)).tolist():
        window, rest = b[at + 1 : at + 27], b[at + 1 :]
        status = "pass" if (window == 1).any() else "fail" if (window == 0).all() else "no_data"
        wait = np.argmax(rest != 0)
        never = status == "fail" and np.isnan(rest[wait:]).all()
        yield at + 1, at + 26, status, wait / 100 if rest[wait] == 1 else INF if never else None


def by_always(a, b):
    for start, end in runs(a):
        false, unknown = (b[start:end] == 0).sum(), np.isnan(b[start:end])
        status = "fail" if false > 4 else "no_data" if unknown.any() else "pass"
        yield start, end, status, None if unknown.all() else false / 100


def by_limit(a, b):
    for start, end in runs(a):
        known = b[start:end][~np.isnan(b[start:end])]
        mean = known.mean() if len(known) else None
        status = "fail" if len(known) and mean >= 0.4 else "pass" if len(known) / (end - start) >= 0.9 else "no_data"
        yield start, end, status, mean


@pytest.mark.parametrize("brute_force", [by_response, by_always, by_limit])
def test_instances_equal_a_brute_force_search(random_fleet, brute_force):
    (gold, grids), name, seen = random_fleet, brute_force.__name__.removeprefix("by_"), set()
    for number, (a, b) in enumerate(grids, 1):
        expected = [
            (EPOCH + start * STEP, EPOCH + end * STEP, status, value if value is None else pytest.approx(value))
            for start, end, status, value in brute_force(a, b)
        ]
        assert instances(gold, name, number) == expected
        seen |= {row[2] for row in expected}
    assert seen == {"pass", "fail", "no_data"}


@pytest.mark.parametrize(
    ("message", "make"),
    [
        ("becomes_true", lambda: Response("r", A > 0, B > 0, "1s")),
        ("response=ack > 0", lambda: Response("r", A.rising_edges(), B, "1s")),
        ("within is a finite duration", lambda: answers("-1s")),
        ("within is a finite duration", lambda: answers(INF)),
        ("within is a finite duration", lambda: answers(None)),
        ("Response 'r': 'soon' is not a duration", lambda: answers("soon")),
        ("min_coverage is a share", lambda: answers(min_coverage=90)),
        ("when=load > 80", lambda: Always("a", A.rising_edges(), B > 0)),
        ("holds=supply >= 11", lambda: Always("a", A > 0, B.min() > 0)),
        ("tolerate is a finite duration", lambda: Always("a", A > 0, B > 0, "-1ms")),
        ("event of intervals", lambda: Limit("l", A.max() < 1, event=im.PointsInTimeEvent("e", A.rising_edges()))),
        ("event of intervals", lambda: Limit("l", A.max() < 1, event=A > 0)),
    ],
)
def test_a_wrong_argument_is_an_error_at_once(message, make):
    with pytest.raises(DefinitionError, match=message):
        make()


@pytest.mark.parametrize("requirement", [answers(3), Always("a", A > 0, B > 0)])
def test_seconds_need_the_unit_of_time(embedded_fleet, requirement):
    record(embedded_fleet, {"a": "01", "b": "01"})
    with pytest.raises(DefinitionError, match=f"{requirement!r}.*channel_time_unit"):
        outcome_of(embedded_fleet.report(), requirement)
