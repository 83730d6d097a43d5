"""Forms come from the constructors, keep what is typed, and have each mistake at its field."""

import math
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import impulse
from tests.draft.support import BUILT_IN, FOR_EVERY_KIND, HEAD, in_python, what_to_type

PAGE = ("pages", 0, "aggregations")


def form(kind, text=FOR_EVERY_KIND, **options):
    draft = impulse.ReportDraft(text, **options)
    item = draft.add(PAGE, kind)
    return draft, {one.parameter.name: one for one in draft.fields(item)}


def test_the_picker_has_every_kind_in_words():
    kinds = [one for home in ("events", "aggregations", "calculated_channels") for one in impulse.entity_kinds(home)]
    ours = {one.name: one for one in kinds if one.topic != "Your own"}
    assert ours.keys() == {kind.__name__ for kind in BUILT_IN}
    assert len({one.title for one in ours.values()}) == len(ours)
    assert all(one.summary and "`" not in one.summary and not one.refusal for one in ours.values())
    assert (ours["Histogram2DDuration"].title, ours["StepResponse"].title) == ("Time map", "Step response")


@pytest.mark.parametrize("kind", BUILT_IN)
def test_every_kind_can_be_filled_in_and_previewed(kind, drives, tmp_path):
    report, entity = in_python(kind, drives)
    home, texts = what_to_type(report, tmp_path)
    draft = impulse.ReportDraft(FOR_EVERY_KIND, warehouse=drives)
    item = draft.add(home, kind.__name__)
    for field in draft.fields(item):
        if field.label in texts:
            draft.fill(field, texts[field.label][1])
    assert draft.check().mistakes == []
    preview = draft.preview(item)
    report.run()
    table, own = next(iter(entity.fact_tables(impulse.RunContext()))), pl.col(entity.id_column) == entity.get_id()
    shown, expected = (one.table(table).filter(own) for one in (preview.report, report))
    assert_frame_equal(shown, expected, check_row_order=False)
    data = preview.page.data
    assert "x" in [
        card["name"]
        for card in [*data["limits"], *data["events"], *(one for page in data["pages"] for one in page["cards"])]
    ]


@pytest.mark.parametrize(
    ("kind", "key", "typed", "value"),
    [
        ("HistogramDuration", "bins", "0 to 1 step 0.25", {"from": 0, "to": 1, "step": 0.25}),
        ("HistogramDuration", "bins", "-inf, 0, 1.5", [-math.inf, 0, 1.5]),
        ("HistogramDuration", "values_unit", "5", "5"),
        ("HistogramDuration", "desc", '{ formula = "None" }', {"formula": "None"}),
        ("StepResponse", "setpoint", "2.5", 2.5),
        ("StepResponse", "setpoint", "a", "a"),
        ("StepResponse", "rise", "0.2, 0.8", [0.2, 0.8]),
        ("Response", "within", "500ms", "500ms"),
        ("Response", "within", "20 ticks", 20),
        ("Limit", "min_coverage", "0,9", "0,9"),
        ("KpiTable", "columns", [["top", "a.max()"], ["", "a.min()"]], {"top": "a.max()", "a.min()": "a.min()"}),
    ],
)
def test_what_is_typed_is_the_files_value_and_is_shown_again(kind, key, typed, value):
    draft, fields = form(kind)
    draft.fill(fields[key], typed)
    again = impulse.ReportDraft(draft.text)
    assert (repr(again.get(fields[key].keys)), again.typed(fields[key])) == (repr(value), typed)


def test_signals_and_their_names_are_one_list():
    draft, fields = form("StatsAggregator")
    item = draft.fill(fields["input_expressions"], [["", 'channel("Road speed")'], ["", ""], ["Twice", "2 * a"]])
    assert "channel_names" not in fields
    assert draft.get((*item, "channel_names")) == ["Road speed", "Twice"]
    assert {"mean", "p95"} < set(fields["statistics"].options)


def test_a_duration_without_a_unit_is_not_taken_for_nanoseconds():
    draft, fields = form("Response")
    for key, typed in {"trigger": "a.rising_edges()", "response": "b > 1", "within": "2"}.items():
        draft.fill(fields[key], typed)
    assert [one.keys for one in draft.mistakes()] == [fields["within"].keys]


def test_each_mistake_is_at_its_field():
    draft, fields = form("Histogram2DDuration", FOR_EVERY_KIND.replace('"a > 1"', '"a >"'))
    for key, typed in {"x_expr": "a.maxx()", "x_bins": "0 to", "y_bins": "0 to 1 step 0.3", "event": "high"}.items():
        draft.fill(fields[key], typed)
    found = {one.keys[-1]: one for one in draft.mistakes()}
    assert found.keys() == {"expr", "x_expr", "y_expr", "x_bins", "y_bins", "event"}
    assert (found["expr"].item, found["x_expr"].item, found["x_expr"].span) == (("events", 0), (*PAGE, 0), (2, 6))
    assert "0 to 200 step 10" in found["x_bins"].message and "End at 0.9 or 1.2" in found["y_bins"].message
    assert [key for key, one in found.items() if one.is_missing] == ["y_expr"]
    assert [key for key, one in found.items() if one.follows] == ["event"]


def test_mistyped_channels_are_found_in_all_items_beside_other_mistakes(drives):
    text = FOR_EVERY_KIND.replace("a > 1", "a > sped").replace("a.rising", "rmp.rising")
    draft, fields = form("HistogramDuration", text, warehouse=drives)
    draft.fill(fields["base_expr"], "torque")
    check = draft.check()
    found = {one.keys: one for one in check.mistakes}
    assert found.keys() == {("events", 0, "expr"), ("events", 1, "expr"), (*PAGE, 0, "base_expr"), (*PAGE, 0, "bins")}
    assert "'speed'" in found["events", 0, "expr"].message and found["events", 0, "expr"].span == (4, 8)
    assert check.plan is None


def test_a_kind_of_ones_own_has_a_form_and_a_function_is_said_to_need_a_script():
    class TypedPeaks(impulse.HistogramDuration):
        """Highest peaks: those above a `floor`."""

        def __init__(self, name, signal, floor, exact: bool = False, func=max, log: Path | None = None):
            super().__init__(name, signal, [floor, 1000])

    class TypedFit(impulse.HistogramDuration):
        def __init__(self, name, signal, model: Callable[[float], float]):
            super().__init__(name, signal, [0, 1])

    kinds = {one.name: one for one in impulse.entity_kinds("aggregations")}
    assert (kinds["TypedPeaks"].title, kinds["TypedPeaks"].topic, kinds["TypedPeaks"].refusal) == (
        "Highest peaks",
        "Your own",
        None,
    )
    assert "model takes a Python function" in kinds["TypedFit"].refusal
    draft, fields = form("TypedPeaks")
    assert [one.control for one in fields.values()] == ["name", "formula", "text", "choice", "none", "none"]
    for key, typed in {"signal": "a", "floor": "2.5", "exact": "true"}.items():
        draft.fill(fields[key], typed)
    [made] = draft.report().pages[0].aggregations
    assert (made.arguments()["floor"], made.arguments()["exact"]) == (2.5, True)
    assert "function" in form("StatsAggregator")[1]["per_channel_custom_statistics"].help


def test_settings_and_filters_have_forms(drives):
    draft = impulse.ReportDraft(HEAD, warehouse=drives)
    fields = {one.keys[-1]: one for one in draft.fields(())}
    for key, typed in {"max_containers_per_batch": "2", "unknown_channels": "empty", "sink": ""}.items():
        draft.fill(fields[key], typed)
    draft.fill(*draft.fields(draft.add(("where",))), 'metric("container_id") > 1')
    report = draft.report()
    assert (report.sink, report.config.query_engine.max_containers_per_batch) == (None, 2)
    assert report.solver.config.unknown_channels == "empty"
    assert draft.recordings()["file_name"].to_list() == ["b.csv", "c.csv"]
    draft.fill(fields["max_containers_per_batch"], "0")
    assert [one.keys for one in draft.mistakes()] == [fields["max_containers_per_batch"].keys]
