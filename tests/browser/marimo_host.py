"""Serve a marimo app on loopback and open it."""

import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

from tests.browser.chromium import guarded_page
from tests.browser.process import direct, serve


@contextmanager
def marimo_server(source: str) -> Iterator[str]:
    """Yield the address of `marimo run` on `source`, the text of a marimo notebook file."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def url_when_healthy() -> str | None:
        try:
            with direct.open(f"{url}/health", timeout=5):
                return url
        except OSError:
            return None

    with tempfile.TemporaryDirectory(prefix="marimo-") as scratch:
        Path(scratch, "app.py").write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "marimo", "run", "app.py", "--headless"]
        command += ["--host=127.0.0.1", f"--port={port}"]
        env = {**os.environ, "HOME": scratch, "MARIMO_SKIP_UPDATE_CHECK": "1"}
        with serve(command, Path(scratch), env, url_when_healthy):
            yield url


class MarimoApps(ExitStack):
    """Call it to open an app. On exit it checks each page and stops each server."""

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self.browser = browser

    def __call__(self, source: str, *, width: int = 1400, height: int = 1000) -> Page:
        url = self.enter_context(marimo_server(source))
        page = self.enter_context(guarded_page(self.browser, width, height))
        page.goto(url)
        return page
