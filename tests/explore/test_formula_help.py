"""Completing and checking formulas."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import impulse

LOG = """time [s],speed [km/h],Vehicle Speed [mph],Veh.Spd,engine_speed [rpm],gear
0,10,1,1,800,neutral
1,120,2,1,3000,"a ""low"" one"
2,30,3,1,900,neutral
"""


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formulas")
    (folder / "a.csv").write_text(LOG)
    impulse.ingest(folder / "a.csv", "fleet.silver", warehouse=folder, tags={"vehicle": "van"})
    return impulse.open("fleet.silver", warehouse=folder).formula_help()


def completed(complete, marked, **options):
    """Return the text after each option, where | marks the cursor."""
    text = marked.replace("|", "")
    found = complete(text, marked.index("|"), **options)
    return [text[: found.start] + one.insert + text[found.end :] for one in found.options]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("spee|", ["speed", "engine_speed", 'channel("Vehicle Speed")']),
        ("1 < ENG|ine + 2", ["1 < engine_speed + 2"]),
        ("speed > 1 and Vehicle S|", ['speed > 1 and channel("Vehicle Speed")']),
        ("Veh.|", ['channel("Veh.Spd")']),
        ("sqr|", ["sqrt()"]),
        ("speed > 1 a|", ["speed > 1 and "]),
        ("(speed > 1).debo|", ["(speed > 1).debounce()"]),
        ("speed.debo|", []),
        ("1 + speed.where(speed > 1).rising_edges().debo|", []),
        ("not (speed.max() + abs(speed) > 1).debo|", ["not (speed.max() + abs(speed) > 1).debounce()"]),
        ('channel("Veh.Spd").resamp|', ['channel("Veh.Spd").resample()']),
        ("(speed >).debo|", []),
        ("speed.clip(hi|)", ["speed.clip(high=)", 'speed.clip(channel("Vehicle Speed"))']),
        ('channel("vehi|', ['channel("Vehicle Speed")']),
        ('channel("vehi|cle") > channel("b")', ['channel("Vehicle Speed") > channel("b")']),
        ('channel("vehi|) > channel("b")', ['channel("Vehicle Speed") > channel("b")']),
        ("gear == '|", ['gear == "a \\"low\\" one"', 'gear == "neutral"']),
        ('(speed > 1).debounce("s|', []),
        ("speed > 1|", []),
        ("speed # spee|", []),
    ],
)
def test_what_is_offered(known, marked, expected):
    assert sorted(completed(known.complete, marked)) == sorted(expected)


def test_signals_and_names_that_begin_so_come_first(known):
    signals = {"top_speed": impulse.formula("speed.max()"), "speeding": impulse.formula("speed > 100")}
    assert completed(known.complete, "speed|", signals=signals)[:4] == [
        "speed",
        "speeding",
        "top_speed",
        "engine_speed",
    ]
    assert completed(known.complete, "speeding.debo|", signals=signals) == ["speeding.debounce()"]


def test_options_and_the_call_around_the_cursor_have_their_docs(known):
    [channel] = known.complete("engine_").options
    assert (channel.detail, channel.doc) == ("rpm", "In 1 of 1 recordings: 800 to 3,000 rpm")
    call = known.complete("speed.clip([1, abs(2)], ").call
    assert call.detail == "clip(low=None, high=None)"
    assert call.doc.startswith(impulse.Signal.clip.__doc__.splitlines()[0])
    assert known.complete("speed.clip(1) + ").call is None


def test_each_offered_call_is_one_that_formulas_have_and_has_docs(known):
    for before in ("", "speed.", "(speed > 1).", "speed.max().", "speed.rising_edges().", 'channels("*").'):
        offered = {one for letter in "abcdefghilmnoprstuw" for one in known.complete(before + letter).options}
        calls = [one for one in offered if one.kind in ("function", "method")]
        assert all(one.doc and ">>>" not in one.doc for one in calls)
        for one in calls:
            try:
                impulse.formula(before + one.insert)
            except impulse.FormulaError as error:
                assert "There is no" not in error.reason and "has no method" not in error.reason


@given(st.lists(st.sampled_from([*"()[].,\"'#\n =1", "speed", "Veh", "channel", "==", "and", "max", "\U0001f697"])))
def test_no_text_is_an_error(known, parts):
    text = "".join(parts)
    for at in range(len(text) + 1):
        for found in (known.complete(text, at), known.complete_filter(text, at)):
            assert 0 <= found.start <= at <= found.end <= len(text)


@pytest.mark.parametrize(
    ("text", "part", "reason"),
    [
        ("speed > 1 and sped > 2", "sped", "No recording has the channel 'sped'. Did you mean 'speed'"),
        ('channel(["a", "b"]).to("km/h") > 1', '"a"', "No recording has the channel 'a'"),
        ("Vehicle Speed > 2", "Vehicle Speed", 'write this channel as channel("Vehicle Speed")'),
        ("speed.resampel(1)", "resampel", "Did you mean 'resample'?"),
    ],
)
def test_a_mistake_has_its_place(known, text, part, reason):
    with pytest.raises(impulse.FormulaError) as raised:
        known.check(text)
    assert (text[raised.value.start : raised.value.end], reason in raised.value.reason) == (part, True)


def test_one_of_several_names_is_enough_and_signals_are_no_channels(known):
    assert known.check('channel(["a", "speed"]) > 1').formula() == "a.with_alias(speed) > 1"
    assert known.check("speed", {"speed": impulse.formula("engine_speed / 30")}).formula() == "engine_speed / 30"


def test_filters_have_tags_and_their_values(known):
    assert completed(known.complete_filter, "vehi|") == ['tag("vehicle")']
    assert completed(known.complete_filter, "tag('vehicle') == \"|") == ["tag('vehicle') == \"van\""]
    assert completed(known.complete_filter, 'metric("file_na|")') == ['metric("file_name")']
    assert known.check_filter('tag("vehicle") == "van"').required_tags() == {"vehicle"}
    with pytest.raises(impulse.FormulaError, match=r"No recording has the tag 'vehicel'\. Did you mean 'vehicle'"):
        known.check_filter('tag("vehicel") == "van"')


def test_the_example_is_a_round_level_near_the_top_of_a_speed(known):
    assert known.example() == "engine_speed > 2600"  # Four fifths of the way from 800 to 3000.
