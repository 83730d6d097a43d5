"""Edits change the data as asked, names are followed, and comments stay with what they are about."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import impulse
from tests.draft.support import HEAD

TEXT = (
    HEAD
    + """where = 'tag("v") == "van"'  # Vans only.

[config]
full_recalculation.events = ["fast"]

[signals]
# From m/s.
kmh = "speed * 3.6"  # km/h
quick = "kmh > 100 and rpm > kmh.max()"

# About fast.
[[events]]
kind = "BasicEvent"
name = "fast"
expr = "quick"

[[pages]]  # First.
title = "One"

# About the figures.
[[pages.aggregations]]
kind = "KpiTable"
name = "figures"
columns.top = "kmh.max()"  # The top.
columns.low = "channel('kmh').min()"
event = "fast"

[[pages]]
title = "Two"
page_number = 7
"""
)
KPIS = ("pages", 0, "aggregations", 0)


@pytest.fixture
def draft():
    return impulse.ReportDraft(TEXT)


def field(draft, item, label):
    return next(one for one in draft.fields(item) if one.label == label)


def test_the_outline(draft):
    assert [(one.home, one.name) for one in draft.items()] == [
        *[("signals", "kmh"), ("signals", "quick"), ("events", "fast")],
        *[("pages", "One"), ("aggregations", "figures"), ("pages", "Two"), ("where", 'tag("v") == "van"')],
    ]
    assert [one.name for one in draft.users(("signals", "kmh"))] == ["quick", "figures"]


def test_a_signals_new_name_is_followed_but_not_into_a_channels(draft):
    assert draft.rename(("signals", "kmh"), "v") == ("signals", "v")
    expected = TEXT.replace("kmh = ", "v = ").replace("kmh >", "v >").replace("kmh.max", "v.max")
    assert draft.text == expected


def test_a_channel_stays_the_channel_when_a_signal_takes_its_name(draft):
    before = draft.report().get_events()[0].determine_definition_hash()
    draft.rename(draft.rename(("signals", "kmh"), "rpm"), "speed")
    assert draft.get(("signals",)) == {
        "speed": 'channel("speed") * 3.6',
        "quick": 'speed > 100 and channel("rpm") > speed.max()',
    }
    assert draft.report().get_events()[0].determine_definition_hash() == before


def test_an_events_new_name_is_followed(draft):
    draft.rename(("events", 0), "Too fast")
    assert draft.text == TEXT.replace('"fast"', '"Too fast"')


@pytest.mark.parametrize(
    ("item", "name", "message"),
    [(("signals", "kmh"), "quick", "Another"), (("signals", "kmh"), "a b", "a word"), (("events", 1), "FAST", "case")],
)
def test_a_name_that_would_be_ambiguous_changes_nothing(draft, item, name, message):
    draft.add(("events",), "ContainerEvent")
    before = draft.text
    with pytest.raises(impulse.DefinitionError, match=message):
        draft.rename(item, name)
    assert draft.text == before


def test_what_used_a_deleted_event_does_not_widen_to_the_whole_recording(draft):
    draft.delete(("events", 0))
    assert [one.keys for one in draft.mistakes()] == [(*KPIS, "event")]
    assert "About fast" not in draft.text


def test_comments_move_along(draft):
    draft.move(("signals", "kmh"), ("signals", "quick"))
    moved = draft.move(KPIS, ("pages", 1, "aggregations", 5))
    draft.fill(field(draft, moved, "Columns"), [["peak", "kmh.max()"], ["low", "kmh.min()"]])
    assert 'kmh.max()"\n# From m/s.\nkmh = "speed * 3.6"  # km/h\n' in draft.text
    assert draft.text.index('title = "Two"') < draft.text.index("# About the figures.\n[[pages.aggregations]]")
    assert 'columns.peak = "kmh.max()"  # The top.\ncolumns.low = "kmh.min()"\n' in draft.text


def test_pages_are_shown_in_the_order_of_the_outline(draft):
    draft.move(("pages", 1), ("pages", 0))
    draft.duplicate(("pages", 1))
    pages = sorted(draft.report().pages, key=lambda page: page.page_number)
    assert [(page.title, [one.name for one in page.aggregations]) for page in pages] == [
        ("Two", []),
        ("One", ["figures"]),
        ("One 2", ["figures 2"]),
    ]
    assert len({page.page_number for page in pages}) == 3


@pytest.mark.parametrize(
    ("formula", "kind", "expr"),
    [
        ("kmh > 5", "BasicEvent", 'channel("kmh") > 5'),
        ("(speed > 5).becomes_true()", "PointsInTimeEvent", "(speed > 5).becomes_true()"),
        ("speed >", "BasicEvent", "speed >"),
    ],
)
def test_a_condition_becomes_the_event_that_fits(draft, formula, kind, expr):
    assert draft.get(draft.add_event(formula)) == {"kind": kind, "name": "Event", "expr": expr}


@pytest.mark.parametrize(
    "text",
    ["events = 3\nsignals = 1\npages = [1, {aggregations = 2}]\nconfig = 4", "a = ", "", "warehouse = '~no one'"],
)
def test_any_text_is_a_draft(text):
    draft = impulse.ReportDraft(text)
    assert draft.mistakes() and draft.warehouse
    for keys in [(), *(one.keys for one in draft.items())]:
        assert [draft.typed(one) for one in draft.fields(keys)]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["copy", "move", "name", "drop"]), *[st.integers(0, 99)] * 2), max_size=8))
def test_edits_do_what_they_do_to_a_list(steps):
    draft = impulse.ReportDraft(TEXT)
    for step, (action, one, other) in enumerate(steps):
        if not (items := draft.items()):
            break
        item = items[one % len(items)]
        peers = [peer for peer in items if peer.keys[:-1] == item.keys[:-1]]
        names, at = [peer.name for peer in peers], peers.index(item)
        if action == "copy":
            keys = draft.duplicate(item.keys)
            names.insert(at + 1, next(new.name for new in draft.items() if new.keys == keys))
        elif action == "move":
            draft.move(item.keys, peers[other % len(peers)].keys)
            names.insert(other % len(peers), names.pop(at))
        elif action == "drop":
            draft.delete(item.keys)
            del names[at]
        elif item.home not in ("pages", "where"):
            draft.rename(item.keys, f"n{step}")
            names[at] = f"n{step}"
        assert [peer.name for peer in draft.items() if peer.keys[:-1] == item.keys[:-1]] == names
        assert tomllib.loads(draft.text)["name"] == "r"
    if all(action != "drop" for action, *_ in steps):
        assert draft.mistakes() == []
        assert all(draft.text.count(one) == 1 for one in ("# km/h", "# About fast.", "# First.", "# The top."))
