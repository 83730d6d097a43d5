"""No route and no socket answers without the token, under another Host, or to another Origin."""

import http.client
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.app.logs import ingest

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
LIST_ROUTES = """
import pathlib
import nicegui
from impulse.app.server import application
from impulse.app.setup import AppSetup
routes = [*application(AppSetup(pathlib.Path.cwd(), "warehouse")).routes, *nicegui.app.routes]
print("\\n".join(route.path for route in routes))
"""


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    ingest(folder, "secret_drive.csv", "secret.silver", secret_speed=[1, 2, 3])
    return serve(folder, "secret.silver")


@pytest.fixture(scope="module")
def cookie(server):
    return {"Cookie": ask(server, f"/?token={server.token}").getheader("Set-Cookie").partition(";")[0]}


@pytest.fixture(scope="module")
def paths(server, cookie):
    """Each route with its parameters filled in, each file that the page names, and what has no route."""
    routes = subprocess.run([sys.executable, "-c", LIST_ROUTES], capture_output=True, text=True, check=True).stdout
    declared = {re.sub(r"\{.*?\}", "x", route) + ending for route in routes.split() for ending in ("", "/")}
    named = set(re.findall(r'"(/(?:_nicegui|assets)/[^"]+)"', ask(server, "/", cookie).text))
    assert {"/", "/_tab/x", "/assets/x", "/_nicegui_ws/"} < declared
    assert "/assets/common/page.js" in named
    polling = "/_nicegui_ws/socket.io/?EIO=4&transport=polling"
    return sorted({*declared, *named, polling, "/_nicegui/client/x/upload/1", "/favicon.ico", "/docs", "/nothing"})


def ask(server, path, headers=None, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request(method, path, headers=headers or {})
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def statuses(server, paths, headers, token=None):
    ending = "" if token is None else f"token={token}"
    addresses = [f"{path}{'&' if '?' in path else '?'}{ending}" for path in paths]
    return {ask(server, address, headers, method).status for address in addresses for method in ("GET", "POST")}


def test_no_route_answers_without_the_token(server, paths):
    own = {"Origin": server.origin}
    assert statuses(server, paths, own) == {401}
    assert statuses(server, paths, own, token=server.token[:-1] + "%C3%A4") == {401}
    assert statuses(server, paths, own | {"Cookie": f"impulse-{server.port}={server.token}"}) == {401}


@pytest.mark.parametrize("host", ["example.test", "127.0.0.1.example.test", "localhost@example.test"])
def test_no_route_answers_under_another_host(server, paths, cookie, host):
    headers = cookie | {"Host": f"{host}:{server.port}", "Origin": f"http://{host}:{server.port}"}
    assert statuses(server, paths, headers, server.token) == statuses(server, paths, headers) == {403}


@pytest.mark.parametrize("origin", ["http://example.test", "http://127.0.0.1:1", "null"])
def test_no_route_answers_another_origin(server, paths, cookie, origin):
    headers = cookie | {"Origin": origin}
    assert statuses(server, paths, headers, server.token) == statuses(server, paths, headers) == {403}


def test_no_route_answers_what_a_page_on_another_port_embeds(server, paths, cookie):
    assert statuses(server, paths, cookie | {"Sec-Fetch-Site": "same-site"}) == {401, 403}


def test_the_socket_wants_the_token_itself_and_its_own_origin_and_host(server, cookie):
    own, with_token = UPGRADE | cookie | {"Origin": server.origin}, f"{SOCKET}&token={server.token}"
    assert ask(server, with_token, own).status == 101
    assert ask(server, SOCKET, own).status == 403
    assert ask(server, with_token, UPGRADE | cookie).status == 403
    assert ask(server, with_token, own | {"Origin": "http://127.0.0.1:1"}).status == 403
    assert ask(server, with_token, own | {"Host": "example.test", "Origin": "http://example.test"}).status == 403


def test_the_cookie_alone_gives_nothing_of_the_users(server, paths, cookie):
    answers = {path: ask(server, path, cookie) for path in paths if not path.endswith((".js", ".mjs"))}
    assert answers["/"].status == 200
    assert [path for path, one in answers.items() if re.search(f"secret[._]|{server.token}", one.text)] == []
    assert {one.status for path, one in answers.items() if "_nicegui_ws" in path} == {401}
    assert (
        ask(server, "/assets/guard.py", cookie).status
        == ask(server, "/assets/../html/assets/dom.js", cookie).status
        == 404
    )
    server.complaints()  # NiceGUI logs each address that it lacks.


def test_an_upload_past_the_limit_is_refused_before_it_is_read(server, cookie):
    refused = ask(server, "/_tab/x", cookie | {"Origin": server.origin, "Content-Length": str(17 << 30)}, "POST")
    assert (refused.status, "16 GiB" in refused.text) == (413, True)


def test_it_listens_on_one_loopback_address_only(server):
    """A server on all interfaces would hold the port on every address."""
    if sys.platform != "linux":
        pytest.skip("Only Linux has further loopback addresses")
    socket.create_server(("127.0.0.2", server.port)).close()


def test_only_a_page_with_tiles_turned_on_may_load_them(server, cookie):
    policies = [ask(server, path, cookie).getheader("Content-Security-Policy") for path in ("/", "/?tiles=on")]
    assert [re.findall(r"https?://[^ ;]+", one) for one in policies] == [[], ["https://tile.openstreetmap.org"]]


@pytest.fixture
def neighbour():
    """Another server on this machine, which notes what it is asked."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append((self.path, self.headers["Cookie"]))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as other:
        other.asked, other.origin = [], f"http://127.0.0.1:{other.server_port}"
        threading.Thread(target=other.serve_forever, daemon=True).start()
        yield other
        other.shutdown()


def test_a_neighbour_gets_no_token_cannot_frame_the_app_and_is_never_asked(server, visit, neighbour):
    tab = visit(server)
    assert "token" not in tab.page.url
    tab.page.evaluate("address => fetch(address, {mode: 'no-cors'}).catch(() => {})", f"{neighbour.origin}/fetched")
    assert neighbour.asked == []
    tab.page.goto(neighbour.origin)
    assert "impulse-" in neighbour.asked[0][1]
    assert server.token not in str(neighbour.asked)
    embed = """src => new Promise(onload =>
        document.body.append(Object.assign(document.createElement("iframe"), {src, onload})))"""
    tab.page.evaluate(embed, f"{server.origin}/?token={server.token}")
    assert any("frame-ancestors" in fault for fault in tab.faults)
    tab.faults.clear()


def test_a_browser_without_the_token_is_told_what_to_do_and_continues_once_it_has_it(server, chromium):
    with chromium.new_context() as context:
        locked = context.new_page()
        locked.goto(server.origin)
        expect(locked.locator("h2")).to_have_text("Impulse is locked")
        context.new_page().goto(f"{server.origin}/?token={server.token}", wait_until="commit")
        expect(locked.locator("[data-role=schema]")).to_contain_text("secret.silver")
