"""Fleet's recordings and channels, in Chromium."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from playwright.sync_api import expect

import impulse
from impulse.app.common import duration_text, number_text
from tests.app.harness import MARKUP

NAN = float("nan")


def drive(day, seconds, **channels):
    start = datetime(2025, 3, day, 22, tzinfo=UTC)  # In the browser's zone, that is the next day.
    return pl.DataFrame({"time": [start + timedelta(seconds=one) for one in seconds], **channels})


def fill(warehouse, schema):
    holed, speed = [*range(20), *range(100, 120), *range(200, 220)], "speed [km/h]"
    drives = {
        "city.csv": drive(1, holed, **{speed: [float(one) for one in range(60)], "rpm": range(800, 860)}),
        "stuck.csv": drive(2, range(3), **{speed: [5.0] * 3, "rpm": [1.0, NAN, 3.0]}),
        "road.csv": drive(3, range(4), **{speed: [1.5, 2, 3, 180.25], "gear": ["N", "Drive", "N", "N"]}),
        MARKUP: drive(4, range(2), **{MARKUP: [MARKUP, "b"]}),
    }
    impulse.ingest(drives, schema, warehouse=warehouse, tags={"car": "van"})
    impulse.tag(schema, [2], {"car": "estate"}, warehouse=warehouse)
    impulse.tag(schema, [4], {"car": MARKUP}, warehouse=warehouse)


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    for schema in ("fleet.silver", "edit.silver"):
        fill(folder / "warehouse", schema)
    return serve(folder, "fleet.silver")


def column(tab, key, within=".fleet-list"):
    return tab.part.locator(f"{within} .ag-cell[col-id='{key}']")


def expect_ids(tab, *ids):
    listed = """ids => JSON.stringify(ids) == JSON.stringify(
        [...document.querySelectorAll(".fleet-list .ag-cell[col-id=container_id]")]
            .sort((a, b) => a.closest(".ag-row").ariaRowIndex - b.closest(".ag-row").ariaRowIndex)
            .map(cell => Number(cell.textContent)))"""
    tab.page.wait_for_function(listed, arg=list(ids))


def tick(tab, container_id, **how):
    tab.part.locator(f".fleet-list input[value='{container_id}']").click(**how)


def test_recordings_are_listed_sorted_and_filtered_and_the_address_holds_it(visit, server):
    tab = visit(server, "/", width=1600)
    expect(tab.part.get_by_text("Faults are channels with NaN")).to_be_visible()
    expect(column(tab, "faults")).to_have_text(["", "2", "", ""])
    stored = impulse.open("fleet.silver", warehouse=server.warehouse).containers().to_dicts()
    assert [row[1:] for row in tab.rows(tab.part.locator(".fleet-list"))] == [
        [
            str(row["container_id"]),
            row["file_name"],
            f"2025-03-0{row['container_id']} 22:00:00",
            duration_text((row["stop_ts"] - row["start_ts"]) / 1e9),
            str(row["num_channels"]),
            gaps,
            faults,
            row["car"],
        ]
        for row, gaps, faults in zip(stored, ["2", "", "", ""], ["", "2", "", ""], strict=True)
    ]
    tab.part.get_by_role("columnheader", name="Duration").click()
    expect_ids(tab, 1, 3, 2, 4)
    tab.part.get_by_label("Filter by tag").click()
    expect(tab.page.get_by_role("option")).to_have_text([f"car={MARKUP}", "car=estate", "car=van"])
    for option in ("car=van", f"car={MARKUP}"):
        tab.page.get_by_role("option", name=option).click()
    tab.page.keyboard.press("Escape")
    expect_ids(tab, 1, 3, 4)
    tab.part.get_by_label("To (UTC)").fill("2025-03-03")
    expect_ids(tab, 1, 3)
    tab.reload()
    expect_ids(tab, 1, 3)
    expect(tab.part.locator(".fleet-recordings .fleet-count")).to_have_text("2 of 4 recordings")
    tab.part.get_by_label("Search recordings").fill("ROAD van")
    expect_ids(tab, 3)
    tab.part.get_by_label("From (UTC)").fill("2025-03-04")
    tab.button("Show all recordings").click()
    expect_ids(tab, 1, 3, 2, 4)
    tab.go("/fleet", only="faults")
    expect_ids(tab, 2)
    assert tab.page.locator(".screen img, .screen b").count() == 0


def test_a_recording_shows_its_findings_and_channels_and_opens_in_signals(visit, server):
    tab = visit(server, "/fleet?recording=2", width=1024)
    findings = tab.part.locator(".fleet-findings > div")
    expect(findings).to_have_text(["never changes from 5speed", "NaN for 1 srpm"])
    column(tab, "name").get_by_text("<img").click()
    expect(tab.part.locator(".fleet-detail .fleet-title > div")).to_have_text(MARKUP)
    expect(tab.part.locator(".fleet-detail .chip")).to_have_text(f"car={MARKUP}")
    expect(findings).to_have_text(["No gaps and no faults"])
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "Enter"):
        tab.page.keyboard.press(key)
    expect(findings).to_have_text(["2 gaps, 160 s in allspeed, rpm"])
    expect(column(tab, "max", ".fleet-detail")).to_have_text(["859", "59"])
    column(tab, "channel_name", ".fleet-detail").get_by_text("rpm").click()
    tab.wait_for_key("show", "rpm")
    assert (tab.address[0], tab.address[1]["recording"]) == ("/signals", ["1"])
    tab.page.go_back()
    tab.button("Open in Signals").click()
    tab.page.wait_for_url("**/signals?*recording=1*")


def test_channels_are_searched_and_open_in_a_recording_that_has_them(visit, server):
    tab = visit(server, "/fleet?view=channels")
    channels = impulse.open("fleet.silver", warehouse=server.warehouse).channels()
    expect(column(tab, "channel_name", ".fleet-channels")).to_have_text(channels["channel_name"].to_list())
    expected = channels.select("channel_name", "unit", "min", "max", "containers", "sample_count", "texts").rows()
    assert tab.rows(tab.part.locator(".fleet-channels")) == [
        [name, unit or "", *("" if one is None else number_text(one) for one in numbers), ", ".join(texts or ())]
        for name, unit, *numbers, texts in expected
    ]
    tab.part.get_by_label("Search channels").fill("drive")
    tab.wait_for_key("channel", "drive")
    expect(names := column(tab, "channel_name", ".fleet-channels")).to_have_text(["gear"])
    names.click()
    tab.wait_for_key("show", "gear")
    assert tab.address[1]["recording"] == ["3"]


def test_tags_are_edited_and_recordings_removed_and_each_tab_keeps_its_own(visit, server):
    db = impulse.open("edit.silver", warehouse=server.warehouse)
    tab, other = visit(server, "/fleet?schema=edit.silver"), visit(server, "/fleet?schema=edit.silver&text=csv")
    expect_ids(other, 1, 2, 3)
    other.button("Choose these").click()
    expect(chosen := other.page.locator("[data-role=choice]")).to_contain_text("3 recordings chosen")
    tab.page.bring_to_front()  # A tab behind another draws once a second.
    tick(tab, 1)
    tick(tab, 3, modifiers=["Shift"])
    expect(tab.part.get_by_text("3 of 4 selected")).to_be_visible()
    expect(tab.page.locator("[data-role=choice]")).to_be_hidden()

    tab.button("Edit tags").click()
    tab.button("Add a tag").click()
    expect(name := tab.page.get_by_label("Tag name").nth(1)).to_be_visible()
    name.fill("no key")
    tab.page.get_by_label("Tag value").fill(MARKUP)
    tab.button("Save").click()
    expect(tab.error).to_contain_text("'no key' cannot be a tag")
    tab.reload()
    expect(tab.page.get_by_label("Tag value")).to_have_value(MARKUP)
    name.fill("note")
    name.press("Enter")
    expect(column(other, "tag:note")).to_have_text([MARKUP] * 3)
    assert db.containers()["car", "note"].rows() == [
        ("van", MARKUP),
        ("estate", MARKUP),
        ("van", MARKUP),
        (MARKUP, None),
    ]

    expect(column(tab, "tag:note")).to_have_count(4)
    tick(tab, 2)
    tick(tab, 4)
    expect(tab.part.get_by_text("2 of 4 selected")).to_be_visible()
    tab.part.get_by_label("Search recordings").fill("csv")  # What is out of sight is not removed.
    expect(tab.part.get_by_text("1 of 3 selected")).to_be_visible()
    for answer in ("Cancel", "Remove"):
        assert len(db) == 4
        tab.part.get_by_role("button", name="Remove").click()
        expect(dialog := tab.page.locator(".dialog")).to_contain_text("Remove 1 recording?stuck.csv.")
        dialog.get_by_role("button", name=answer).click()
        expect(dialog).to_have_count(0)
    expect_ids(tab, 1, 3)
    expect(chosen).to_contain_text("2 recordings chosen")
    assert db.containers()["container_id"].to_list() == [1, 3, 4]

    (server.folder / "late.csv").write_text("time [s],flow\n0,1\n1,2\n")
    command = [sys.executable, "-m", "impulse.cli", "ingest", "late.csv", "--into", "edit.silver"]
    subprocess.run([*command, "--warehouse", "warehouse"], cwd=server.folder, check=True, capture_output=True)
    expect_ids(tab, 1, 3, 5)
    expect_ids(other, 1, 3, 5)
