import pytest

from tests.app.harness import PATIENCE, AppServer, AppTab

collect_ignore = ["gate.py", "own_kinds.py", "probe.py"]  # They change the process that imports them.


@pytest.fixture(scope="package")
def browser_context(chromium):
    """Shared, so that scripts are fetched and compiled once per server."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 1000)
    context = chromium.new_context(timezone_id="Asia/Kolkata")  # Local time would show, even in its minutes.
    yield context
    context.close()


@pytest.fixture(scope="module")
def serve():
    """Starts `impulse app` in a folder, for the rest of the module."""
    servers = []

    def start(folder, *arguments, **options):
        servers.append(AppServer(folder, *arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.__exit__()


@pytest.fixture
def visit(browser_context):
    """Opens a tab on a server. Afterwards, neither may have complained, and no other host was asked."""
    tabs = []

    def open_tab(server, address="/", **size):
        tabs.append(AppTab(browser_context, server, address, **size))
        return tabs[-1]

    yield open_tab
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        tab.page.close()
    assert faults == []
    assert "".join(tab.server.complaints() for tab in tabs) == ""
