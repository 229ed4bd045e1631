"""Browser fixtures. Teardown fails a test whose page logged an error or tried an outside address."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import Browser, expect

from tests.browser.checks import TIMEOUT_MS
from tests.browser.chromium import Guard, launch_chromium, new_profile
from tests.browser.jupyter import JupyterServer, jupyter_server
from tests.browser.lab import Notebooks
from tests.browser.marimo_host import MarimoApps
from tests.browser.overview import Overview
from tests.browser.reports import Report
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import NotebookWidget

expect.set_options(timeout=TIMEOUT_MS)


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


@pytest.fixture(scope="session")
def shared_lab(jupyter: JupyterServer, browser: Browser) -> Iterator[SharedLab]:
    with closing(SharedLab(jupyter, browser)) as lab:
        yield lab


@pytest.fixture
def notebook(shared_lab: SharedLab, request: pytest.FixtureRequest) -> Iterator[SharedLab]:
    """`notebook("cell 1", "cell 2")` runs these cells in the page and the kernel that tests share."""
    failures = request.session.testsfailed
    with shared_lab.lend():
        yield shared_lab
        if request.session.testsfailed > failures:
            shared_lab.close()


@pytest.fixture
def new_notebook(jupyter: JupyterServer, browser: Browser) -> Iterator[Notebooks]:
    """Like `notebook`, for a test that needs a new page and kernel, or spoils them."""
    with Notebooks(jupyter, browser) as notebooks:
        yield notebooks


@pytest.fixture
def widget(notebook: SharedLab) -> NotebookWidget:
    return NotebookWidget(notebook)


@pytest.fixture
def overview(notebook: SharedLab) -> Overview:
    return Overview(notebook("view = session.view(tz='UTC')\nview", run=False))


@pytest.fixture
def marimo_app(browser: Browser) -> Iterator[MarimoApps]:
    """`marimo_app(source)` serves a marimo notebook file's text and returns its page."""
    with MarimoApps(browser) as apps:
        yield apps


@pytest.fixture(scope="session")
def offline(browser: Browser, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Guard]:
    """A profile with no network. Its first page stays open, to keep the process for files alive."""
    (empty := tmp_path_factory.mktemp("offline") / "empty.html").touch()
    with new_profile(browser, 1280, 800, offline=True) as profile:
        guard = Guard(profile)
        profile.new_page().goto(empty.as_uri())
        yield guard


@pytest.fixture
def report(offline: Guard) -> Iterator[Report]:
    """A new page with no network, to open reports in."""
    (first,) = offline.context.pages
    try:
        with offline.watch():
            yield Report(offline.context.new_page())
    finally:
        for page in offline.context.pages[1:]:
            page.close()
        first.evaluate("localStorage.clear()")


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "report.html"
