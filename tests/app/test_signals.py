"""Signals in Chromium, against the readings that were logged."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import impulse
from impulse.app.common import link
from tests.app.harness import MARKUP, type_over
from tests.app.viewer import Viewer

# 1,000 s at 100 Hz. Nothing is logged from 600 to 700 s.
COUNT, SPIKE, LOST = 100_001, 31_337, 80_000
AT = np.arange(COUNT)
NOISE = np.where(AT == SPIKE, 50, np.random.default_rng(0).random(COUNT).round(6))
STEP = np.where(AT == LOST, np.nan, np.where(AT < 40_000, 0.0, 10.0))


def ingest(folder, name, count, **columns):
    time = np.datetime64("2025-03-01T12:00", "ms") + AT[:count] * 10
    log = pl.DataFrame({"time": time, **columns}).filter((AT[:count] < 60_000) | (AT[:count] >= 70_000))
    impulse.ingest({name: log}, "fleet.silver", warehouse=folder / "warehouse", replace=True)


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signals")
    mode = np.where(AT < 20_000, "idle", np.where(AT == 20_000, "fault", "run"))
    ingest(folder, "first", COUNT, **{"noise [V]": NOISE, "Step Size [mm]": STEP, "speed [km/h]": AT / 100}, mode=mode)
    place = {"Latitude": 48 + AT[:20_000] / 1e6, "Longitude": 9 + AT[:20_000] / 1e6}
    ingest(folder, "second", 20_000, **{"speed [km/h]": 1000 - AT[:20_000] / 100}, **place)
    ingest(folder, MARKUP, 100, **{f"{MARKUP} [<i>]": AT[:100], "state": [MARKUP, "b"] * 50})
    return serve(folder)


@pytest.fixture
def look(server, visit):
    def at(*show, span=(None, None), **keys):
        return Viewer(visit(server, link("/signals", show=show, **{"from": span[0], "to": span[1]}, **keys)))

    return at


def test_a_spike_a_held_value_a_gap_and_brief_states_are_in_the_pixels(look):
    viewer = look("noise", "Step Size", "noise > 40", "mode", recording=1)
    assert viewer.span == (0, 1000)
    seconds, heights, pixel = viewer.drawn(0, "signal-0")
    assert heights.max() > 0.85 and np.abs(seconds[heights > 0.2] - SPIKE / 100).max() <= pixel
    assert not ((seconds > 600 + pixel) & (seconds < 700 - pixel)).any()
    assert len(np.unique(seconds)) == pytest.approx(900 / pixel, abs=3)

    seconds, heights, _ = viewer.drawn(1, "signal-1")
    before, after = heights[seconds < 400 - pixel], heights[seconds > 400 + pixel]
    assert np.ptp(before) == np.ptp(after) == 0 and after[0] - before[0] > 0.7
    assert len(before) == pytest.approx(400 / pixel, abs=2)
    assert viewer.drawn(1, "warn")[0] == pytest.approx(LOST / 100, abs=pixel)

    seconds, heights, _ = viewer.drawn(2, "signal-2")
    assert seconds[heights > 0.6] == pytest.approx(SPIKE / 100, abs=2 * pixel)
    assert (heights > 0.6).any() and not ((seconds > 600 + pixel) & (seconds < 700 - pixel)).any()
    tall = [seconds[heights > 0.6] for seconds, heights, _ in (viewer.drawn(3, f"signal-{at}") for at in (3, 4, 5))]
    assert any(len(one) and np.abs(one - 200).max() <= 2 * pixel for one in tall)

    viewer.tab.go("/signals", **{"recording": 1, "from": 313.35, "to": 313.4})
    assert viewer.span == (313.35, 313.4)
    seconds, heights, pixel = viewer.drawn(0, "signal-0")
    top = seconds[heights == heights.max()]
    assert (top.min(), top.max()) == pytest.approx((313.37, 313.38), abs=pixel)


def test_cursors_give_the_samples_values_and_statistics(look):
    viewer = look("noise", "mode", "noise > 5", recording=1)
    viewer.mouse.click(*viewer.point(100))
    viewer.mouse.click(*viewer.point(650), button="right")
    a, b = (float(viewer.page.get_by_label(f"Cursor {name}").input_value()) for name in "AB")
    assert (a, b) == pytest.approx((100, 650), abs=1.5)
    assert [viewer.figures("noise")[name] for name in "ab"] == [NOISE[round(a * 100)], "–"]
    assert viewer.figures("noise > 5")["b"] == "unknown"

    viewer.type_into("Cursor A", 150)
    viewer.type_into("Cursor B", 500)
    part = NOISE[15_000:50_000]
    expected = {"a": part[0], "b": NOISE[50_000], "difference": NOISE[50_000] - part[0], "min": part.min(), "max": 50}
    expected |= {"mean": part.mean(), "std": part.std(), "rms": np.sqrt(np.mean(part**2)), "integral": part.sum() / 100}
    assert viewer.figures("noise") == pytest.approx(expected, rel=1e-9)
    expect(viewer.page.locator("tr[data-signal=noise] [data-figure=mean]")).to_have_text(f"{part.mean():.6g}")
    states = "run 299.99 s (85.7 %)  ·  idle 50 s (14.3 %)  ·  fault 0.01 s (0.00286 %)"
    assert viewer.figures("mode") == {"a": "idle", "b": "run", "difference": "", "summary": states}

    viewer.drag(viewer.point(150), viewer.point(50))
    assert float(viewer.page.get_by_label("Cursor A").input_value()) == pytest.approx(50, abs=1.5)
    viewer.press("ArrowDown", ".", ".")
    viewer.tab.wait_for_key("a", 200.01)
    viewer.mouse.move(*viewer.point(20))
    expect(viewer.legend("mode").locator(".value")).to_have_text("idle")
    viewer.type_into("Cursor B", "soon")
    expect(viewer.page.get_by_label("Cursor B")).to_have_attribute("aria-invalid", "true")

    viewer.tab.button("Elapsed").click()
    viewer.page.get_by_role("menuitem", name="Clock time in Asia").click()
    expect(viewer.page.locator("[data-clock=a]")).to_contain_text("17:33:20.01")
    expect(viewer.page.locator(".axis-title")).to_have_text("2025-03-01 UTC+05:30")
    tick = viewer.page.locator(".tick", has_text="17:40").bounding_box()
    assert tick["x"] + tick["width"] / 2 == pytest.approx(viewer.point(600)[0], abs=1.5)


def test_zooming_needs_no_answer_and_a_late_one_changes_nothing(look):
    viewer = look("speed", recording=1)
    viewer.drag(viewer.point(200), viewer.point(400))
    first = viewer.span
    assert first == pytest.approx((200, 400), abs=1.5)
    viewer.mouse.move(*viewer.point(250))
    viewer.mouse.wheel(0, -200)
    expect(viewer.page.locator(".ruler")).not_to_have_attribute("data-from", f"{first[0]:g}")
    start, end = viewer.span
    assert end - start < 150 and (250 - start) / (end - start) == pytest.approx(0.25, abs=0.02)
    viewer.press("u")
    assert viewer.span == first
    strip = viewer.page.locator(".overview").bounding_box()
    viewer.mouse.click(strip["x"] + 0.8 * strip["width"], strip["y"] + 10)
    assert viewer.span == pytest.approx((700, 900), abs=3)
    viewer.mouse.dblclick(*viewer.point(750))
    assert viewer.span == (0, 1000) and viewer.page.get_by_label("Cursor A").input_value() == ""

    held = []
    viewer.page.route("**/_tab/*", lambda route: held.append(route))
    viewer.mouse.move(0, 0)
    viewer.press("+", "Shift+ArrowLeft")
    expect(viewer.page.locator(".ruler")).to_have_attribute("data-to", "500")
    viewer.press("PageDown")
    viewer.tab.wait_for_key("recording", 2)
    late = [route for route in held if "recordings" not in route.request.post_data]  # A load is called off.
    viewer.page.route("**/_tab/*", lambda route: route.continue_())
    viewer.press("PageUp")
    expect(viewer.page.locator(".reading")).to_have_count(0)
    for route in late:
        with viewer.page.expect_response(lambda response, route=route: response.request == route.request):
            route.continue_()
    viewer.type_into("Cursor A", 100)
    assert len(late) >= 2 and (viewer.figures("speed")["a"], viewer.span) == (100, (0, 500))
    expect(viewer.page.locator(".channel .name")).to_have_text(["mode", "noise", "speed", "Step Size"])


def test_the_layout_is_built_by_mouse_and_keys_and_outlasts_reload_back_and_stepping(look):
    viewer = look()
    page, tab = viewer.page, viewer.tab
    assert viewer.layout == [["speed"], ["noise"], ["Step Size"], ["mode"]]
    page.get_by_role("option", name="mode").click()
    viewer.legend("noise").drag_to(page.locator(".plot").first)
    assert viewer.layout == [["speed", "noise"], ["Step Size"]]
    assert viewer.drawn(0, "signal-1")[1].max() > 0.85  # Volts get an axis of their own.
    viewer.press("o")
    assert viewer.drawn(0, "signal-1")[1].max() < 0.2
    viewer.press("/", "m", "o", "Shift+Enter", "Escape", "Escape", "Shift+ArrowDown", "f")
    page.keyboard.insert_text("sped * 2")
    viewer.press("Enter")
    expect(page.locator(".formula-mistake")).to_contain_text("Did you mean 'speed'")
    tab.wait_for_key("pane", "100*0*1", "100*3", "100*2")
    tab.reload()
    expect(page.get_by_label("Formula", exact=True)).to_have_text("sped * 2")
    type_over(page.get_by_label("Formula", exact=True), "speed.to('m/s')")
    tab.button("Add").click()
    expect(viewer.legend("speed.to('m/s')").locator(".unit")).to_have_text("m/s")
    border = page.get_by_role("separator", name="Height of the pane").first.bounding_box()
    viewer.drag((600, border["y"] + 2), (600, border["y"] + 42))
    viewer.drag(viewer.point(100), viewer.point(150))
    viewer.type_into("Cursor A", 120)
    tab.wait_for_key("a", 120)
    layout, span = [["speed", "noise"], ["mode"], ["Step Size"], ["speed.to('m/s')"]], viewer.span

    tab.reload()
    assert (viewer.layout, viewer.span, viewer.figures("speed")["a"]) == (layout, pytest.approx(span), 120)
    assert viewer.canvas(0).bounding_box()["height"] - viewer.canvas(3).bounding_box()["height"] > 10
    tab.button("Next recording").click()
    viewer.settle(recording=2)
    assert (viewer.layout, viewer.figures("speed")["a"]) == (layout, 880)
    expect(page.locator(".absence").first).to_have_text("second has no channel noise.")
    page.go_back()
    viewer.settle(recording=1)
    page.go_back()
    expect(page.locator(".pane")).to_have_count(3)
    page.go_forward()
    expect(page.locator(".pane")).to_have_count(4)
    assert (viewer.span, viewer.figures("speed")["a"]) == (pytest.approx(span), 120)


def test_an_overlay_is_drawn_read_and_exported_at_its_offset(look):
    viewer = look("speed", recording=1, span=(0, 500), a=150, b=160)
    viewer.tab.button("Overlay").click()
    viewer.page.get_by_label("Find a recording").first.fill("sec")
    viewer.press("Enter")
    viewer.type_into("Offset of second", 110)
    viewer.tab.button("Move what it has at B to A").click()
    viewer.tab.wait_for_key("overlay", "2@100")
    seconds, _, pixel = viewer.drawn(0, "signal-9")
    assert (seconds.min(), seconds.max()) == pytest.approx((100, 300), abs=pixel)
    assert [viewer.figures("speed", 1)[name] for name in ("a", "b", "max")] == [950, 940, 950]

    viewer.press("z")
    viewer.tab.button("Export").click()
    table = pl.read_csv(viewer.export("Table (CSV)"))
    assert table.columns == ["time", "seconds", "speed [km/h]", "speed [km/h] (second)"]
    times = AT[15_000:16_001] / 100
    np.testing.assert_allclose(table.drop("time").to_numpy().T, [times, times, 1100 - times], rtol=1e-12)
    viewer.tab.button("Export").click()
    viewer.type_into("A row every", "soon")
    viewer.page.get_by_role("menuitem", name="Table (Parquet)").click()
    expect(viewer.tab.error).to_contain_text("soon")
    viewer.tab.button("Export").click()
    viewer.type_into("A row every", "5s")
    assert pl.read_parquet(viewer.export("Table (Parquet)"))["speed [km/h]"].to_list() == [150, 155, 160]

    drawn = len(viewer.drawn(0, "signal-0")[0])
    viewer.tab.button("Export").click()
    in_picture = viewer.count_in_picture(viewer.export("Picture (PNG)"), "signal-0")
    assert drawn > 500 and in_picture == pytest.approx(drawn, abs=100)


def test_the_position_follows_the_cursor_and_has_tiles_only_on_request(look, tmp_path):
    viewer = look("speed", recording=2, a=50)
    track = viewer.page.locator(".map")
    expect(track).to_have_attribute("data-place", "48.005,9.005")
    track.locator(".flag.a").wait_for()
    track.click()
    assert viewer.figures("speed")["a"] == pytest.approx(900, abs=3)
    viewer.tab.button("Choose latitude and longitude").click()
    viewer.tab.button("Latitude").click()
    viewer.page.locator(".q-menu").get_by_role("option", name="Longitude").click()
    viewer.type_into("Cursor A", 100)
    expect(track).to_have_attribute("data-place", "9.01,9.01")
    assert viewer.tab.faults == []

    track.screenshot(path=(tile := tmp_path / "tile.png"))
    viewer.page.route(lambda url: not url.startswith(viewer.tab.server.origin), lambda route: route.fulfill(path=tile))
    viewer.page.get_by_role("button", name="Show a map").click()
    viewer.page.locator(".leaflet-tile-loaded").first.wait_for()
    viewer.page.goto("about:blank")
    assert {one.split("/")[2] for one in viewer.tab.faults} == {"tile.openstreetmap.org"}
    viewer.tab.faults.clear()


def test_markup_stays_text(look):
    viewer = look(recording=3, overlay="3@0.1", a=0, b=0.5, map=1)
    assert viewer.layout == [[MARKUP], ["state"]]
    assert viewer.figures("state")["a"] == MARKUP
    for place in (".recording .block", ".channel .name", ".legend .name", ".overlay .ellipsis", "tbody .long-name"):
        expect(viewer.page.locator(place).first).to_have_text(MARKUP)
    viewer.legend(MARKUP).get_by_role("button").hover()
    expect(viewer.page.locator(".q-tooltip")).to_have_text(f"Options of {MARKUP}")
    viewer.press("e")
    viewer.page.keyboard.insert_text(" + 1")
    viewer.tab.button("Change").click()
    expect(viewer.page.locator(".legend .name").first).to_contain_text(" + 1")
    assert viewer.figures(viewer.layout[0][0])["b"] == 51
    viewer.press("?")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("Undo and redo the zoom")
    viewer.tab.go("/signals", recording=1, show=MARKUP)
    expect(viewer.page.locator(".absence")).to_contain_text(MARKUP)
    viewer.tab.go("/signals", recording="<b>none</b>")
    expect(viewer.tab.error).to_contain_text("has no recording '<b>none</b>'")
    assert viewer.page.locator("img[src=x], .viewer b:not(.flag)").count() == 0


def test_a_read_can_be_stopped_and_too_many_signals_are_refused(look):
    viewer = look("speed", recording=1, a=5)
    viewer.page.route(
        "**/_tab/*", lambda route: None if '["2",0]' in (route.request.post_data or "") else route.continue_()
    )
    viewer.press("PageDown")
    expect(viewer.page.locator(".plots")).to_contain_class("outdated")
    viewer.tab.button("Stop").click()
    viewer.tab.wait_for_key("recording", 1)
    assert viewer.figures("speed")["a"] == 5
    viewer.tab.go("/signals", recording=1, show=[f"speed + {at}" for at in range(51)])
    expect(viewer.tab.error).to_contain_text("takes 50 signals")
    viewer.tab.button("Clear the view").click()
    viewer.page.get_by_role("option", name="noise").drag_to(viewer.page.get_by_text("No signal is shown"))
    assert viewer.layout == [["noise"]]


def test_stepping_keeps_to_the_chosen_recordings(look):
    viewer = look("speed", recording=1)
    viewer.tab.go("/search", condition="Latitude > 0")
    viewer.tab.button("Choose these").click()
    viewer.tab.go("/signals")
    expect(viewer.tab.part.locator(".place")).to_have_text("not among the 1 chosen")
    viewer.tab.button("Next recording").click()
    viewer.settle(recording=2)
    expect(viewer.tab.button("Next recording")).to_be_disabled()


def test_an_ingest_shows_up_by_itself(server, look):
    ingest(server.folder, "live", 3, speed=[1, 2, 3])
    viewer = look("speed", recording="live", a=0.01)
    assert viewer.figures("speed")["a"] == 2
    ingest(server.folder, "live", 3, speed=[7, 8, 9], added=[1, 2, 3])
    expect(viewer.page.locator("[data-figure=a]")).to_have_text("8")
    expect(viewer.page.locator(".channel .name")).to_have_text(["added", "speed"])
    impulse.remove("fleet.silver", "live", warehouse=server.warehouse)
    expect(viewer.tab.error).to_contain_text("has no recording 'live'")
