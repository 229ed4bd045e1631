"""Make sure that the browser tests have a Chromium that starts, installing one if need be."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

from playwright.sync_api import Error

from tests.browser.chromium import launch_chromium

_ADVICE = """
The browser tests need Chromium or Chrome. Do one of these, then run make again:
  - Debian: sudo apt-get install chromium chromium-headless-shell
  - other Linux: .venv/bin/playwright install --with-deps --only-shell chromium
  - name a browser you have: make test CHROMIUM=/path/to/chrome"""

Command = list[str]


def _launch_error() -> str | None:
    try:
        with launch_chromium():
            return None
    except Error as error:
        return error.message


def _remedies() -> Iterator[list[Command]]:
    if os.environ.get("CHROMIUM"):
        return  # The tests would not use any other.
    playwright = [sys.executable, "-m", "playwright"]
    yield [[*playwright, "install", "--only-shell", "chromium"]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        install = ["apt-get", "install", "--yes", "--no-install-recommends"]
        yield [["apt-get", "update"], [*install, "chromium", "chromium-headless-shell"]]


def main() -> None:
    remedies = _remedies()
    while error := _launch_error():
        commands = next(remedies, None)
        if commands is None:
            raise SystemExit(f"{error}\n{_ADVICE}")
        for command in commands:
            print(f"No working Chromium. Trying: {' '.join(command)}", flush=True)
            subprocess.run(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})


if __name__ == "__main__":
    main()
