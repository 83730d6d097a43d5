"""Opens each part of the app as another environment has it installed, on the demo fleet and with no network.

.ci/check-install runs it: python -m tests.app.installed PYTHON DEMO_FOLDER
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.app.harness import PATIENCE, AppServer, AppTab
from tests.support.chromium import QUIET

OFFLINE = """
import sys
import impulse

assert impulse.__file__.startswith(sys.prefix), impulse.__file__


def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("The server has reached for the network:", event, arguments, file=sys.stderr)
        raise OSError("There is no network.")


sys.addaudithook(refuse)
"""


def check(python, folder):
    (folder / "offline.py").write_text(OFFLINE)
    expect.set_options(timeout=PATIENCE * 1000)
    server = AppServer(folder, "--import", "offline.py", python=python, environment={"PYTHONPATH": ""})
    with server, sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, only_loopback])
        tab = AppTab(browser.new_context(), server, "/search")
        tab.part.get_by_label("Condition").fill("coolant_temp > 105")
        tab.page.keyboard.press("Enter")
        hit = tab.part.locator(".search-hits .ag-cell").first
        expect(hit).to_contain_text("van_")  # Only its radiator is too small.
        hit.click()
        expect(tab.part.locator("canvas").first).to_be_visible()
        for link in tab.page.locator(".frame-header nav a").all():
            link.click()
            expect(link).to_have_attribute("aria-current", "page")
            expect(tab.part.locator("button").filter(visible=True).first).to_be_visible()
            expect(tab.error).to_have_count(0)
        assert (tab.faults, server.complaints()) == ([], "")


if __name__ == "__main__":
    check(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
