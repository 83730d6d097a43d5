"""Adding logs in Fleet, in Chromium."""

import pytest
from playwright.sync_api import expect

import impulse
from impulse.app.common import number_text
from impulse.ingestion.preview import preview
from impulse.ingestion.store.silver import writing
from tests.app.harness import MARKUP
from tests.support.binary_logs import write_can

LOG = "time [s],flow [l/min]\n0,1.5\n1,2\n2,3\n"
DROP = """(screen, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text, size] of files) {
        const file = new File([text], name);
        dataTransfer.items.add(file);
        if (size) Object.defineProperty(File.prototype, "size", { value: size });
    }
    screen.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adding")
    (folder / "temporary").mkdir()
    return serve(folder, "fleet.silver", environment={"TMPDIR": str(folder / "temporary")})


def drop(tab, *files):
    expect(tab.part.locator("input[type=file]")).to_be_attached()
    tab.part.evaluate(DROP, files)


def expect_statuses(tab, *statuses):
    expect(tab.part.locator(".fleet-files .ag-cell[col-id=status]")).to_have_text(list(statuses))


def stored(server, schema, *columns):
    return impulse.open(schema, warehouse=server.warehouse).containers().select(columns).rows()


def test_files_are_shown_first_and_a_refusal_is_settled_with_its_option(visit, server, tmp_path):
    other, tab = visit(server, "/fleet?schema=first.silver"), visit(server, "/fleet?schema=first.silver")
    name = MARKUP.replace("/", "")
    drop(tab, [f"../../{name}", LOG], ["no time.csv", "flow\n1\n2\n3\n"], ["bad.zip", "PK\x03\x04 broken"])
    expect_statuses(tab, "Ready", "Refused", "Refused")
    expect(tab.error).to_contain_text("--sample-rate")
    tab.button("Set --sample-rate").click()
    expect(rate := tab.part.get_by_label("--sample-rate", exact=True)).to_be_focused()
    rate.fill("fast")
    expect(tab.error.filter(has_text="must be a rate in Hz")).to_be_visible()
    expect(tab.button("Add 1 log")).to_be_disabled()
    rate.fill("10")
    expect_statuses(tab, "Ready", "Ready", "Refused")
    tab.button("Add a tag").click()
    tab.part.get_by_label("Tag name").fill("rig")
    tab.part.get_by_label("Tag value").fill(MARKUP)

    tab.part.locator(".fleet-files").get_by_text(name).click()
    (tmp_path / "a.csv").write_text(LOG)
    [channel] = preview(tmp_path / "a.csv")["channels"]
    expect(tab.part.locator(".fleet-file .ag-cell[col-id=unit]")).to_have_text("l/min")
    [row] = tab.rows(tab.part.locator(".fleet-file"))
    assert row[:5] == ["flow", "l/min", *(number_text(channel[key]) for key in ("sample_count", "min", "max"))]
    assert not (server.warehouse / "first").exists()
    assert len([one for one in server.folder.rglob("*") if one.suffix in (".csv", ".zip") or "img" in one.name]) == 3
    assert len(list(server.folder.glob("temporary/impulse-app-*/*/*"))) == 3

    tab.reload()
    expect_statuses(tab, "Ready", "Ready", "Refused")
    expect(tab.error).to_contain_text("The archive is damaged")
    tab.button("Add 2 logs").click()
    expect(tab.part.locator(".fleet-summary")).to_contain_text("first.silver: 2 added, 0 replaced, 0 skipped, 0 failed")
    expect_statuses(tab, "Added", "Added", "Refused")
    rows = stored(server, "first.silver", "file_name", "rig", "read_options")
    assert [(*row[:2], "sample_rate" in row[2]) for row in rows] == [
        (name, MARKUP, False),
        ("no time.csv", MARKUP, True),
    ]
    expect(other.part.locator(".fleet-list .ag-cell[col-id=name]")).to_have_text([name, "no time.csv"])
    other.page.bring_to_front()
    other.part.get_by_role("tab", name="Add logs").click()
    expect(other.part.get_by_text("up to 16 GiB each")).to_be_visible()
    assert tab.page.locator(".screen img, .screen b").count() == 0

    drop(other, ["huge.csv", "", 17 << 30])
    expect(other.error).to_contain_text("huge.csv: An upload can have 16 GiB")


def test_dropping_a_file_again_loses_and_doubles_nothing(visit, server):
    tab = visit(server, "/fleet?schema=again.silver")
    grown, changed = LOG + "3,4\n", LOG.replace("1,2", "1,9")
    for text, status in ((LOG, "Added"), (LOG, "Skipped"), (grown, "Replaced"), (changed, "Refused")):
        drop(tab, ["a.csv", text])
        expect_statuses(tab, "Ready")
        tab.button("Add 1 log").click()
        expect_statuses(tab, status)
    expect(tab.error).to_contain_text("It has the same name as container 1")
    assert stored(server, "again.silver", "container_id", "file_size") == [(1, len(grown))]
    tab.button("Keep both").click()
    expect_statuses(tab, "Added")
    drop(tab, ["a.csv", LOG.replace("1,2", "1,8.25")])
    tab.button("Add 1 log").click()
    tab.button("Replace").click()
    tab.page.locator(".dialog").get_by_role("button", name="Replace").click()
    expect_statuses(tab, "Replaced")
    assert stored(server, "again.silver", "container_id", "file_size") == [(1, len(grown)), (2, len(LOG) + 3)]


def test_a_database_decodes_the_log_beside_it_and_an_ingest_can_be_stopped(visit, server, tmp_path):
    log = write_can(tmp_path / "can.mf4", [(0.0, 1, "0a"), (0.5, 1, "14"), (1.0, 1, "1e")])
    database = tmp_path / "car.dbc"
    database.write_text('BO_ 1 Motion: 8 Vector__XXX\n SG_ Speed : 0|8@1+ (0.5,0) [0|0] "km/h" Vector__XXX\n')
    tab = visit(server, "/fleet?schema=can.silver")
    with tab.page.expect_file_chooser() as asked:
        tab.button("Choose files").click()
    asked.value.set_files(log)
    expect_statuses(tab, "Refused")
    with tab.page.expect_file_chooser() as asked:
        tab.button("Choose a CAN database").click()
    asked.value.set_files(database)
    expect_statuses(tab, "Ready")
    with writing("can.silver", server.warehouse):  # Another writer keeps it waiting, so Stop comes in time.
        tab.button("Add 1 log").click()
        tab.part.locator(".fleet-storing").get_by_role("button", name="Stop").click()
        expect(tab.part.locator(".fleet-storing")).to_contain_text("Stopping")
    expect(tab.button("Add 1 log")).to_be_enabled()
    assert "container_metrics" not in impulse.table_versions("can.silver", server.warehouse)
    tab.button("Add 1 log").click()
    expect_statuses(tab, "Added")
    channels = impulse.open("can.silver", warehouse=server.warehouse).channels()
    assert channels["channel_name", "min", "max"].rows() == [("Speed", 5, 15)]


def test_a_dropped_folder_keeps_its_subfolders_for_tags(visit, server, tmp_path):
    for name, text in {"van/a.csv": LOG, "estate/a.csv": LOG.replace("1,2", "1,9"), "van/.DS_Store": "x"}.items():
        (tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "logs" / name).write_text(text)
    tab = visit(server, "/fleet?schema=folder.silver")
    expect(tab.button("Choose files")).to_be_visible()
    browser = tab.page.context.new_cdp_session(tab.page)
    data = {"items": [], "files": [str(tmp_path / "logs")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})
    expect_statuses(tab, "Ready", "Ready")
    tab.part.get_by_label("--name-pattern", exact=True).fill("{car}/*")
    expect(tab.part.locator(".fleet-file")).to_contain_text("car=estate")
    tab.button("Add 2 logs").click()
    expect_statuses(tab, "Added", "Added")
    assert stored(server, "folder.silver", "car", "file_path") == [
        (car, f"upload:logs/{car}/a.csv") for car in ("estate", "van")
    ]


def test_without_data_it_makes_the_demo_fleet(visit, server):
    tab = visit(server, "/")
    tab.button("Make the demo fleet").click()
    tab.wait_for_key("schema", "demo.silver")
    expect(tab.part.locator(".fleet-recordings .fleet-count")).to_have_text("9 recordings")
    names = [name for (name,) in stored(server, "demo.silver", "file_name")]
    expect(tab.part.locator(".fleet-list .ag-cell[col-id=name]")).to_have_text(names)
