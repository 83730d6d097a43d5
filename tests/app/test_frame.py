"""What all parts share, as the parts of probe.py use it."""

import time

import pytest
from playwright.sync_api import expect

import impulse
from tests.app.harness import MARKUP, PATIENCE, PROBE
from tests.app.logs import ingest


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("frame")
    for schema, name in (("fleet.silver", "a.csv"), ("fleet.silver", "b.csv"), ("rig.silver", "c.csv")):
        ingest(folder, name, schema, speed=[1, 2, ord(name[0])])
    return serve(folder, "--import", PROBE)


@pytest.fixture
def tab(server, visit):
    return visit(server, "/first?schema=fleet.silver")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_user_chooses_among_schemas_and_a_new_one_fills_by_itself(server, visit):
    tab = visit(server)
    expect(tab.page.locator(".schemas a")).to_have_text(["fleet.silver", "rig.silver"])
    tab.page.get_by_text("rig.silver").click()
    expect(tab.part.locator(".total")).to_have_text("1 recordings")
    tab.page.click("[data-role=schema]")
    name = tab.page.get_by_label("New schema")
    name.fill("new")
    name.press("Enter")
    expect(tab.error).to_contain_text("'new' is not of the form catalog.schema")
    name.fill("new.silver")
    name.press("Enter")
    expect(tab.part).to_contain_text("new.silver has no recordings yet")
    for count in (1, 2):
        ingest(server.folder, f"{count}.csv", "new.silver", speed=[count, 0])
        expect(tab.part.locator(".total")).to_have_text(f"{count} recordings")


def test_back_and_reload_keep_the_view_and_what_was_typed_in_their_own_tab(server, tab, visit):
    word = tab.page.get_by_label("Word")
    for text in ("one", MARKUP):
        word.fill(text)
        tab.button("Keep").click()
        tab.wait_for_key("word", text)
    tab.reload()
    expect(tab.part.locator(".kept")).to_have_text(MARKUP)
    expect(word).to_have_value(MARKUP)
    # Alt+2. An access key needs the character, which Playwright leaves out when Alt is held.
    alt_2 = {"type": "keyDown", "modifiers": 1, "text": "2", "unmodifiedText": "2", "windowsVirtualKeyCode": 50}
    tab.page.context.new_cdp_session(tab.page).send("Input.dispatchKeyEvent", alt_2)
    expect(tab.part).to_have_attribute("data-part", "second")
    tab.page.get_by_role("link", name="First").click()
    tab.wait_for_key("word", MARKUP)
    tab.page.evaluate("history.go(-3)")
    expect(tab.part.locator(".kept")).to_have_text("one")
    other = visit(server, "/first?schema=fleet.silver")
    expect(other.part.locator(".total")).to_have_text("2 recordings")
    expect(other.page.get_by_label("Word")).to_have_value("")


def test_errors_warnings_questions_and_downloads_keep_text_as_it_is(tab):
    tab.page.get_by_label("Word").fill(MARKUP)
    tab.button("Look up").click()
    expect(tab.error).to_contain_text(f"fleet.silver has no recording {MARKUP!r}")
    tab.button("Warn").click()
    expect(tab.part.locator("[data-level=warning] .note-text")).to_have_text(MARKUP)
    for answer, result in (("Cancel", "False"), ("Delete", "True")):
        tab.button("Remove").click()
        expect(tab.page.locator(".dialog-title")).to_have_text(f"Delete {MARKUP}?")
        tab.button(answer).click()
        expect(tab.part.locator(".answer")).to_have_text(result)
        expect(tab.page.locator(".dialog")).to_have_count(0)
    assert tab.download("Save").read_text() == MARKUP


def test_work_goes_on_in_a_hidden_part_and_ends_with_stop_or_with_its_tab(server, tab):
    ended = server.folder / "ended"
    tab.button("Count").click()
    expect(tab.part.locator(".work-progress")).to_contain_text("of 1,000,000")
    tab.go("/second")
    tab.go("/first")
    assert not ended.exists()
    tab.button("Stop").click()
    expect(tab.part.locator(".work-progress")).to_be_hidden()
    ended.unlink()
    tab.button("Count").click()
    expect(tab.part.locator(".work-progress")).to_contain_text("of 1,000,000")
    tab.page.close()
    wait_until(ended.exists)


def test_the_choice_reaches_other_parts_outlasts_a_reload_and_loses_removed_recordings(server, visit):
    for name in "ab":
        ingest(server.folder, f"{name}.csv", "chosen.silver", speed=[0, ord(name)])
    tab = visit(server, "/second?schema=chosen.silver")
    tab.go("/first")
    tab.button("Choose").click()
    tab.go("/second")
    expect(tab.part.locator(".chosen")).to_have_text("(2, 1)")
    tab.reload()
    expect(tab.page.locator("[data-role=choice]")).to_contain_text("2 recordings chosen")
    impulse.remove("chosen.silver", 2, warehouse=server.warehouse)
    expect(tab.part.locator(".chosen")).to_have_text("(1,)")
    tab.button("Use all recordings again").click()
    expect(tab.part.locator(".chosen")).to_have_text("None")


def test_a_table_of_a_million_rows_sorts_keeps_its_order_and_opens_rows_by_keyboard(tab):
    tab.go("/second", name=MARKUP)
    first = tab.part.locator(".ag-row[row-index='0'] .ag-cell")
    expect(first).to_have_text(["0", MARKUP])
    tab.part.get_by_text("Number").click()
    tab.wait_for_key("sort", "-n")
    tab.reload()
    expect(first).to_have_text(["999999", MARKUP])
    expect(tab.part.locator(".ag-row[row-index='1'] .ag-cell").first).to_have_text("999998")
    first.first.focus()
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    expect(tab.part.locator(".kept")).to_have_text("999998")


def test_dark_outlasts_a_reload(tab):
    body = tab.page.locator("body")
    for colour, mode in (("rgb(17, 21, 27)", "dark"), ("rgb(243, 245, 248)", "light")):
        tab.button("Switch between light and dark").click()
        tab.reload()
        expect(body).to_have_css("background-color", colour)
        expect(body).to_contain_class(f"body--{mode}")


def test_ctrl_c_waits_for_no_work_and_leaves_no_files(serve, visit, tmp_path):
    (folder := tmp_path / "work").mkdir()
    (temporary := tmp_path / "temporary").mkdir()
    ingest(folder, "a.csv", speed=[1, 2])
    server = serve(folder, "--import", PROBE, environment={"TMPDIR": str(temporary)})
    tab = visit(server)
    tab.download("Save")
    tab.button("Sleep").click()
    expect(tab.part.locator(".work-progress")).to_contain_text("0 of 1")
    assert server.interrupt() == 0
    assert [path.name for path in (*folder.iterdir(), *temporary.iterdir())] == ["warehouse"]
    expect(tab.page.locator("#popup")).to_contain_text("Impulse does not answer")
    tab.page.close()
    tab.faults.clear()  # It has tried to reach the server.
