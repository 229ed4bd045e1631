"""A running server, played by one of our own on the loopback."""

import gc
import json
import tempfile
import threading
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import trajledger as tl
from tests.support import FIXTURES, assert_same_tables, store_of
from trajledger._readers.sciencediscovery import client

EXPORT = FIXTURES / "sciencediscovery/session/export.ndjson"
PATH = "/api/sessions/s-1/trajectory"
TOKEN = "plum-0123"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.seen.append((path, self.headers["Authorization"]))
        if server.stalls:
            server.released.wait()
        elif path.startswith("/moved"):
            self.answer(307, b"", Location=server.moved_to + path.removeprefix("/moved"))
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.answer(401, f"Unauthorized: {self.headers['Authorization']} {self.path}".encode())
        elif path == PATH:
            index = json.loads(server.export.partition(b"\n")[0])
            self.answer(200, json.dumps(index | {"capturedAt": len(server.seen)}).encode())
        elif path == f"{PATH}/export":
            data = server.export[: server.drops_at]
            ending = b"\r\n0\r\n\r\n" if server.drops_at is None else b""
            self.answer(
                200, b"%x\r\n%b%b" % (len(server.export), data, ending), **{"Transfer-Encoding": "chunked"}
            )
        else:
            self.answer(404, b'{"error":"Session not found"}')
        self.close_connection = True

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in (headers or {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.export, self.seen, self.released = EXPORT.read_bytes(), [], threading.Event()
        self.stalls, self.drops_at, self.moved_to = False, None, ""
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + PATH

    def handle_error(self, request, client_address):
        """A client that has its status hangs up."""


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@contextmanager
def refused(message):
    with pytest.raises(tl.TrajledgerError, match=message) as caught:
        yield
    error = caught.value
    while error:
        assert "plum" not in repr(error) + "".join(traceback.format_exception_only(error))
        error = error.__context__


@pytest.mark.parametrize("path", [PATH, f"{PATH}/export", "/projects/p-1/sessions/s-1/trajectory/"])
def test_one_download_gives_the_tables_and_details_of_the_export(server, path):
    session, export = tl.open(server.origin + path, token=TOKEN), tl.open(EXPORT)
    assert_same_tables(session, export)
    assert all(session.detail(key) == export.detail(key) for key in export.records["key"])
    assert [path for path, _ in server.seen] == [PATH, f"{PATH}/export"]


def test_refresh_downloads_only_after_a_change_and_leaves_no_file(server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    session = tl.open(server.url, token=TOKEN)
    assert store_of(session).whole() is store_of(session).refresh()
    assert [path for path, _ in server.seen].count(f"{PATH}/export") == 1
    server.export = server.export.replace(b"Apple harvest", b"Cider harvest")
    session.refresh()
    assert session.agents["label"][1] == "Cider harvest"
    del session
    gc.collect()
    assert list(tmp_path.iterdir()) == []


def test_refusals_come_at_open(server):
    with refused("needs a token"):
        tl.open(server.url)
    with refused(r"refused the token \(HTTP 401\)"):
        tl.open(f"{server.url}?key=plum", token="plum-wrong")
    with refused("HTTP 401"):
        tl.open(server.url.replace("//", "//me:plum@"))
    with refused("no such session"):
        tl.open(server.url.replace("s-1", "s-2"), token=TOKEN)
    with refused("token must be"):
        tl.open(server.url, token="plum\nX: 1")
    with refused("not a ScienceDiscovery trajectory"):
        tl.open(f"{server.origin}/other?key=plum", token=TOKEN)
    with refused("no valid host and port"):
        tl.open(f"{server.origin}plum{PATH}", token=TOKEN)


def test_a_time_out(server, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.05)
    server.stalls = True
    with refused("timed out"):
        tl.open(server.url, token=TOKEN)


def test_a_dropped_download_shows_its_part_until_there_is_a_whole_one(server):
    session = tl.open(server.url, token=TOKEN)
    server.drops_at = 100
    with refused("dropped before the download ended"):
        session.totals()
    server.drops_at = len(server.export) // 2
    assert not session.complete
    assert "dropped before the download ended" in session.problems["cause"][0]
    server.drops_at = None
    session.refresh()
    assert session.complete

    server.export, server.drops_at = server.export.replace(b"Apple", b"Cider"), len(server.export) // 2
    with refused("dropped.*is kept"):
        session.refresh()
    assert_same_tables(session, tl.open(EXPORT))
    assert session.detail(session.tools["key"].iloc[-1])["result"] == "Wrote weekly.png"


def test_a_redirect_is_followed_only_within_the_origin(server):
    moved = f"{server.origin}/moved{PATH}"
    assert tl.open(moved, token=TOKEN).complete
    with serving() as other:
        for target in (other.origin, server.origin.replace("http:", "https:")):
            server.moved_to = target
            with refused("redirects to another host"):
                tl.open(moved, token=TOKEN)
        assert other.seen == []


def test_the_environments_proxy_is_used_except_for_the_loopback(server, monkeypatch):
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert tl.open(server.url, token=TOKEN).complete
        assert proxy.seen == []
        monkeypatch.setattr(client, "_is_loopback", lambda host: False)
        with refused("HTTP 404"):
            tl.open(server.url, token=TOKEN)
        assert [path for path, _ in proxy.seen] == [server.url]


def test_no_secret_is_shown_or_kept_in_the_widget(server):
    session = tl.open(server.url.replace("//", f"//me:{TOKEN}@") + f"?key={TOKEN}", token=TOKEN)
    view, store = session.view(), store_of(session)
    shown = [session, view, view.get_state(), vars(store), vars(store.log), session.problems.to_csv()]
    assert TOKEN not in repr(shown)
