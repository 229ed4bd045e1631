"""Browser fixtures. Teardown fails a test whose page logged an error or tried an outside address."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, expect

from tests.browser.chromium import guarded_page, launch_chromium
from tests.browser.jupyter import JupyterServer, jupyter_server
from tests.browser.lab import Notebooks
from tests.browser.marimo_host import MarimoApps
from tests.browser.overview import Overview
from tests.browser.reports import Report

expect.set_options(timeout=20_000)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # Last, because they are slow and Playwright's event loop makes `asyncio.run` fail while it lives.
    items.sort(key=lambda item: item.path.is_relative_to(Path(__file__).parent))


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def jupyter() -> Iterator[JupyterServer]:
    with jupyter_server() as server:
        yield server


@pytest.fixture
def notebook(jupyter: JupyterServer, browser: Browser) -> Iterator[Notebooks]:
    """`notebook("cell 1", "cell 2")` opens a new notebook and runs its cells."""
    with Notebooks(jupyter, browser) as notebooks:
        yield notebooks


@pytest.fixture(scope="module")
def shared_notebook(jupyter: JupyterServer, browser: Browser) -> Iterator[Notebooks]:
    """Like `notebook`, but what it opens stays open until the module's last test."""
    with Notebooks(jupyter, browser) as notebooks:
        yield notebooks


@pytest.fixture(scope="module")
def overview(shared_notebook: Notebooks) -> Overview:
    nb = shared_notebook("view = session.view(tz='UTC')\nview", run=False)
    nb.run("import trajledger as tl")
    return Overview(nb)


@pytest.fixture
def marimo_app(browser: Browser) -> Iterator[MarimoApps]:
    """`marimo_app(source)` serves a marimo notebook file's text and returns its page."""
    with MarimoApps(browser) as apps:
        yield apps


@pytest.fixture
def report(browser: Browser) -> Iterator[Report]:
    """A page with no network, to open reports in."""
    with guarded_page(browser, 1280, 800) as page:
        page.context.set_offline(True)
        yield Report(page)


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "report.html"
