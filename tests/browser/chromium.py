"""Headless Chromium, with pages that reach only this machine and must stay free of errors."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Page, Route, WebSocketRoute, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_ARGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)
_OUTSIDE_HTTP = re.compile(r"^https?://(?!127\.0\.0\.1(:\d+)?/)")
_OUTSIDE_SOCKET = re.compile(r"^wss?://(?!127\.0\.0\.1(:\d+)?/)")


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


@contextmanager
def guarded_page(
    browser: Browser, width: int = 1400, height: int = 1000, scale: float = 1, **device: Any
) -> Iterator[Page]:
    """Yield a page in a fresh profile. On exit, fail if it logged an error or tried an outside address."""
    problems: list[str] = []

    def block_request(route: Route) -> None:
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def block_socket(route: WebSocketRoute) -> None:
        # A routed socket connects to nothing unless it is told to.
        problems.append(f"outside request: {route.url}")

    def on_console(message: ConsoleMessage) -> None:
        if message.type == "error":
            problems.append(f"console error: {message.text} ({message.location['url']})")

    with browser.new_context(
        viewport={"width": width, "height": height},
        device_scale_factor=scale,
        **device,
        locale="en-US",
        timezone_id="UTC",
        permissions=["clipboard-read", "clipboard-write"],
    ) as context:
        context.route(_OUTSIDE_HTTP, block_request)
        context.route_web_socket(_OUTSIDE_SOCKET, block_socket)
        context.on("console", on_console)
        context.on(
            "weberror", lambda event: problems.append(f"page error: {event.error.stack or event.error}")
        )
        page = context.new_page()
        try:
            yield page
        except Exception as error:
            for problem in problems:
                error.add_note(problem)
            raise
        if not page.is_closed():
            page.evaluate("0")  # Playwright delivers pending events only during a call.
        if problems:
            raise AssertionError("\n".join(["The page was not clean:", *problems]))
