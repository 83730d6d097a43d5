"""The real command as a server, and a browser tab on it."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

PATIENCE = 90  # Seconds. Only a failure takes so long, or the first compilation on a busy machine.
PROBE = Path(__file__).with_name("probe.py")
MARKUP = "<img src=x onerror=alert(1)><b>{{7*7}}</b>${x}`'\"&amp;"


def type_over(field, text):
    """Replace a field's text as a user would. `fill` selects behind CodeMirror's back, which a redraw can undo."""
    field.wait_for()
    field.press("ControlOrMeta+a")
    field.page.keyboard.insert_text(text)


class AppServer:
    """`impulse app ARGUMENTS`, started in `folder`, whose warehouse is `folder/warehouse`."""

    def __init__(self, folder, *arguments, environment=None, python=sys.executable):
        self.folder, self.warehouse = Path(folder), Path(folder, "warehouse")
        self._log, self._read = tempfile.TemporaryFile("a+"), 0  # noqa: SIM115
        # NiceGUI behaves differently if it finds pytest's variable.
        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTEST_CURRENT_TEST", "IMPULSE_WAREHOUSE")}
        options = ["--port", "0"] if environment and "BROWSER" in environment else ["--port", "0", "--no-browser"]
        self.process = subprocess.Popen(
            [python, "-m", "impulse.cli", "app", *options, *map(str, arguments)],
            cwd=folder,
            env=inherited | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        printed = next((line for line in self.process.stdout if "http://" in line), "")
        found = re.search(r"(http://127\.0\.0\.1:(\d+))/\?token=(\S+)", printed)
        assert found, self.complaints()
        self.origin, self.port, self.token = found[1], int(found[2]), found[3]

    def complaints(self):
        """Return what it has written to stderr since the last call."""
        written = os.pread(self._log.fileno(), 1 << 20, self._read)
        self._read += len(written)
        return written.decode()

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.interrupt()
        self.process.stdout.close()
        self._log.close()


class AppTab:
    """A tab at an address. `faults` collects console errors, dialogs, and requests to any other server."""

    def __init__(self, context, server, address="/", width=1360, height=800):
        self.server, self.page, self.faults = server, context.new_page(), []
        page, own = self.page, (f"{server.origin}/", "data:", "blob:", "about:")
        page.set_viewport_size({"width": width, "height": height})
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda message: message.type in ("error", "warning") and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("dialog", lambda dialog: (self.faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(own) or self.faults.append(sent.url))
        page.goto(f"{server.origin}{address}{'&' if '?' in address else '?'}token={server.token}", wait_until="commit")
        self.wait_for_frame()

    @property
    def part(self):
        """The part that is shown. Look for elements in it, since hidden parts are still in the page."""
        return self.page.locator(".screen:not([inert])")

    @property
    def address(self):
        """The path, and each key's values but the schema."""
        url = urlsplit(self.page.evaluate("location.href"))
        return url.path, {key: values for key, values in parse_qs(url.query).items() if key != "schema"}

    def wait_for_frame(self):
        self.page.wait_for_selector(".frame-header .brand")

    def wait_for_key(self, key, *values):
        """Wait until the address has these values for the key."""
        same = "([key, all]) => JSON.stringify(new URLSearchParams(location.search).getAll(key)) == JSON.stringify(all)"
        self.page.wait_for_function(same, arg=[key, list(map(str, values))])

    def go(self, path, **keys):
        """Follow a link within the page, and wait until its part is shown."""
        self.page.evaluate("address => impulse.go(address)", f"{path}?{urlencode(keys, doseq=True)}")
        self.page.wait_for_selector(f".screen[data-part={path[1:]}]:not([inert])")

    def reload(self):
        self.page.reload()
        self.wait_for_frame()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).filter(visible=True)

    @property
    def error(self):
        return self.page.locator(".note[data-level=error] .note-text").filter(visible=True)

    def download(self, name):
        """Press a button or a menu's item, and return the path of the file that it saves."""
        with self.page.expect_download() as saved:
            self.button(name).click()
        return saved.value.path()

    def rows(self, within=None):
        """Return the texts of the rows that a grid has drawn, in their order."""
        read = """rows => rows
            .sort((a, b) => a.getAttribute('row-index') - b.getAttribute('row-index'))
            .map(row => [...row.querySelectorAll('.ag-cell')].map(cell => cell.textContent))"""
        return (within or self.part).locator(".ag-row").evaluate_all(read)
