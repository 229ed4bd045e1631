"""Rules for every test: a scratch home folder, repeatable Hypothesis runs and no skips."""

import gc
import os
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from weakref import WeakValueDictionary

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
# Or Hypothesis would also draw the constants of those of our modules that earlier tests happened to import.
providers.is_local_module_file = lambda path: False  # type: ignore[attr-defined, assignment]

_HOME_VARIABLES = ("HOME", "USERPROFILE")
# Each of these can lead back to the user's own logs or settings.
_HOME_OVERRIDES = (
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "INSPECT_LOG_DIR",
    "DSH_HOME",
    "MSWEA_GLOBAL_CONFIG_DIR",
    "OPENCODE_DB",
    "GEMINI_CLI_HOME",
    "QWEN_HOME",
    "QWEN_RUNTIME_DIR",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
    "TRAJLEDGER_AUTHOR",
    "TRAJLEDGER_CACHE",
    "IPYTHONDIR",
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_PATH",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
)
_USER_ENVIRON = pytest.StashKey[dict[str, str]]()


def _playwright_cache() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "ms-playwright")
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/ms-playwright"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ms-playwright")


def pytest_configure(config: pytest.Config) -> None:
    """Move the home folder before collection, so that imports, servers and kernels see it too."""
    config.stash[_USER_ENVIRON] = dict(os.environ)
    home, patch = tempfile.TemporaryDirectory(prefix="home-"), pytest.MonkeyPatch()
    config.add_cleanup(home.cleanup)
    config.add_cleanup(patch.undo)
    if "PLAYWRIGHT_BROWSERS_PATH" not in os.environ:
        patch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(_playwright_cache()))
    for name in _HOME_VARIABLES:
        patch.setenv(name, home.name)
    # Its idle threads spin in every process that imports NumPy.
    patch.setenv("OPENBLAS_NUM_THREADS", "1")
    for name in _HOME_OVERRIDES:
        patch.delenv(name, raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    """Modules and tests stay to the end, so the garbage collector need never go through them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.fixture(scope="module", autouse=True)
def _small_heap() -> Iterator[None]:
    """Nor through what earlier modules left, such as libraries and open widgets."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _one_core() -> Iterator[None]:
    """A scan starts processes only in the tests that ask for more cores, whatever the machine has."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trajledger._scan.batches.usable_cores", lambda: 1)
        yield


@pytest.fixture(autouse=True)
def _no_other_sessions(monkeypatch: pytest.MonkeyPatch) -> None:
    """Redaction looks for secrets in every session in use, which must not be those of other tests."""
    monkeypatch.setattr("trajledger._export.origins._IN_USE", WeakValueDictionary())


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Path]:
    """Makes an empty folder. `mktemp` would list all earlier ones each time."""
    parent = tmp_path_factory.mktemp("folders")
    return lambda: Path(tempfile.mkdtemp(dir=parent))


@pytest.fixture(autouse=True)
def home(new_folder: Callable[[], Path], monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty home folder for this test alone."""
    folder = new_folder()
    # In a child process, other people's code would warn too.
    monkeypatch.delenv("PYTHONWARNDEFAULTENCODING", raising=False)
    for name in _HOME_VARIABLES:
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture(scope="session")
def user_environ(pytestconfig: pytest.Config) -> dict[str, str]:
    """The environment pytest started in. pip, uv and npm need it for their settings and caches."""
    return pytestconfig.stash[_USER_ENVIRON]


def _skipped(config: pytest.Config) -> int:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    return len(reporter.stats.get("skipped", [])) if reporter else 0


def pytest_sessionfinish(session: pytest.Session) -> None:
    if session.exitstatus == pytest.ExitCode.OK and _skipped(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if count := _skipped(config):
        terminalreporter.write_line(f"FAILED: {count} skipped, and a skipped test fails the run", red=True)
