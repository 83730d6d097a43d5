"""Typing a formula, by keyboard alone."""

import pytest
from playwright.sync_api import expect

from tests.app.harness import MARKUP, PROBE
from tests.app.logs import ingest


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formula")
    ingest(folder, "a.csv", speed=[1, 2, 3], engine_speed=[800, 900, 700], **{MARKUP: [1, 2, 1]})
    return serve(folder, "--import", PROBE)


@pytest.fixture
def tab(server, visit):
    tab = visit(server, "/third")
    tab.part.get_by_label("Formula").click()
    return tab


def test_channels_and_methods_are_completed_with_their_docs(tab):
    keys, options, docs = (
        tab.page.keyboard,
        tab.page.locator(".formula-option .mono"),
        tab.page.locator(".formula-docs"),
    )
    keys.type("(spee")
    expect(options).to_have_text(["speed", "engine_speed"])
    keys.press("ArrowDown")
    expect(docs).to_have_text("In 1 of 1 recordings: 700 to 900")
    keys.press("Enter")
    keys.type(" > pow")
    expect(options).to_have_text(["power", "float_power"])
    keys.press("Tab")
    keys.type(").debo")
    expect(options).to_have_text(["debounce"])
    keys.press("Enter")
    expect(options).to_have_count(0)
    expect(docs.locator(".signature")).to_contain_text("debounce(")
    keys.type('"2s")')
    keys.press("Enter")
    expect(tab.part.locator(".submitted")).to_have_text('(engine_speed > power).debounce("2s")')


def test_a_mistake_is_marked_where_it_is_until_it_is_mended(tab):
    wrong, message = tab.part.locator(".formula-wrong"), tab.part.locator(".formula-mistake")
    tab.page.keyboard.insert_text('channel(["\U0001f697", "speed"]) > sped + 1')
    expect(wrong).to_have_text("sped")
    expect(message).to_contain_text("No recording has the channel 'sped'. Did you mean 'speed'")
    tab.button("Set").click()
    expect(tab.part.get_by_label("Formula")).to_have_text("power > 1")
    expect(message).to_be_hidden()
    tab.button("Blame").click()
    expect(wrong).to_have_text("power")
    expect(message).to_have_text("It is the power.")


def test_a_name_with_markup_stays_text_and_is_written_as_a_formula_needs_it(tab):
    tab.page.keyboard.type("onerr")
    option = tab.page.locator(".formula-option .mono")
    expect(option).to_have_text(MARKUP)
    option.click()
    tab.page.keyboard.press("Enter")
    expect(tab.part.locator(".submitted")).to_have_text('channel("{}")'.format(MARKUP.replace('"', '\\"')))
