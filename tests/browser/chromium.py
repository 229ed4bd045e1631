"""Headless Chromium, with pages that reach only this machine and must stay free of errors."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, BrowserContext, ConsoleMessage, Page, sync_playwright

from tests.browser.checks import TIMEOUT_MS

# The shell draws no window around a page, and so opens one in a third of the time.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_ARGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-software-rasterizer",
    "--disable-sync",
    "--no-first-run",
    # The pages of one profile share a process, and with it the code that it has compiled.
    "--process-per-site",
    # This stops requests to numeric addresses too. Playwright's routes would switch the cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
)
_OUTSIDE = re.compile(r"(http|ws)s?://(?!127\.0\.0\.1(:\d+)?/)")


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Start $CHROMIUM, else a Chromium on PATH, else Playwright's own."""
    chosen = os.environ.get("CHROMIUM")
    path = (shutil.which(chosen) or chosen) if chosen else next(filter(None, map(shutil.which, _NAMES)), None)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_ARGS) as browser,
    ):
        yield browser


class Guard:
    """Notes the errors and outside requests of a profile's pages."""

    def __init__(self, context: BrowserContext) -> None:
        self.context = context
        self.problems: list[str] = []
        context.on("request", lambda request: self._on_request(request.url))
        context.on("page", lambda page: page.on("websocket", lambda socket: self._on_request(socket.url)))
        context.on("console", self._on_console)
        context.on("weberror", lambda event: self._note(f"page error: {event.error.stack or event.error}"))

    @contextmanager
    def watch(self) -> Iterator[None]:
        """On exit, fail if there were any since the last time."""
        try:
            yield
            for page in self.context.pages:
                page.evaluate("0")  # Playwright delivers pending events only during a call.
        except Exception as error:
            for problem in self.problems:
                error.add_note(problem)
            raise
        finally:
            problems, self.problems = self.problems, []
        if problems:
            raise AssertionError("\n".join(["The page was not clean:", *problems]))

    def _note(self, problem: str) -> None:
        self.problems.append(problem)

    def _on_request(self, url: str) -> None:
        if _OUTSIDE.match(url):
            self._note(f"outside request: {url}")

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self._note(f"console error: {message.text} ({message.location['url']})")


def new_profile(
    browser: Browser, width: int = 1400, height: int = 1000, scale: float = 1, **device: Any
) -> BrowserContext:
    context = browser.new_context(
        viewport={"width": width, "height": height},
        device_scale_factor=scale,
        **device,
        locale="en-US",
        timezone_id="UTC",
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(TIMEOUT_MS)
    return context


@contextmanager
def guarded_page(
    browser: Browser, width: int = 1400, height: int = 1000, scale: float = 1, **device: Any
) -> Iterator[Page]:
    """Yield a page in a fresh profile. On exit, fail if it logged an error or tried an outside address."""
    with new_profile(browser, width, height, scale, **device) as context, Guard(context).watch():
        yield context.new_page()
