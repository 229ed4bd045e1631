"""Each way of installing gives a package that shows a session: outside the checkout, without Node, offline.

These tests download packages, so only `make test-install` runs them. The git installs use the last commit.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from playwright.sync_api import Browser, expect
from uv import find_uv_bin

from tests.browser.bare_host import bare_host, use_every_widget
from tests.browser.jupyter import JupyterServer, jupyter_server
from tests.browser.lab import Notebooks

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parents[2]
UV = find_uv_bin()
NODE_PROGRAMS = {"corepack", "node", "nodejs", "npm", "npx"}

# The page's requests are guarded by the harness. This guards the kernel's.
FORBID_NETWORK = """
import sys
network_calls = []
def forbid_network(event, args):
    if event in {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}:
        network_calls.append(f"{event} {args}")
        raise OSError("no network")
sys.addaudithook(forbid_network)
"""


@pytest.fixture(scope="module")
def no_node(user_environ: dict[str, str], tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """The user's environment, less Node and everything that leads to the checkout."""
    links = tmp_path_factory.mktemp("bin")
    # Node often shares a folder with git and sh, so dropping folders from PATH would not do.
    for folder in map(Path, os.get_exec_path(user_environ)):
        if folder.is_absolute() and not folder.is_relative_to(ROOT):
            for program in folder.glob("*"):
                link = links / program.name
                if program.name not in NODE_PROGRAMS and not link.is_symlink():
                    link.symlink_to(program)
    kept = {name: value for name, value in user_environ.items() if name not in {"PYTHONPATH", "VIRTUAL_ENV"}}
    return {**kept, "PATH": str(links)}


def run(*command: str | Path, env: dict[str, str], cwd: Path) -> None:
    subprocess.run(command, env=env, cwd=cwd, check=True, timeout=900)


@pytest.mark.parametrize("route", ["wheel", "pip-git", "uv-git"])
def test_installed_package_shows_a_session(
    route: str, no_node: dict[str, str], browser: Browser, tmp_path: Path
) -> None:
    def call(*command: str | Path) -> None:
        run(*command, env=no_node, cwd=tmp_path)

    venv = tmp_path / "venv"
    python = venv / "bin/python"
    uv_install = (UV, "pip", "install", "--python", python)
    call(UV, "venv", "--seed", "--python", sys.executable, venv)
    if route == "wheel":
        call(UV, "build", "--out-dir", "dist", ROOT)  # by way of the sdist
        call(*uv_install, *tmp_path.glob("dist/*.whl"))
    elif route == "pip-git":
        call(python, "-m", "pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
    else:
        call(*uv_install, f"git+{ROOT.as_uri()}")
    assert shutil.which("node", path=f"{venv / 'bin'}{os.pathsep}{no_node['PATH']}") is None
    # Before JupyterLab's dependencies can stand in for one we forgot to declare.
    call(python, "-c", "import trajledger as tl; assert len(tl.demo().records)")

    call(*uv_install, f"jupyterlab=={version('jupyterlab')}")
    with jupyter_server(python, no_node) as server, Notebooks(server, browser) as notebook:
        nb = notebook(FORBID_NETWORK, "import trajledger as tl\ntl.demo()")
        expect(nb.rows.last).to_be_visible()
        expect(nb.cell_output(1).locator("canvas").first).to_be_visible()
        assert Path(nb.eval("tl.__file__")).resolve().is_relative_to(venv.resolve())
        assert nb.eval("network_calls") == []


def test_the_lowest_versions_that_we_declare_work(no_node: dict[str, str], tmp_path: Path) -> None:
    def call(*command: str | Path) -> None:
        run(*command, env=no_node, cwd=ROOT)

    python = tmp_path / "bin/python"
    uv_install = (UV, "pip", "install", "--python", python)
    call(UV, "venv", "--python", sys.executable, tmp_path)
    call(*uv_install, "--resolution=lowest-direct", "-r", "pyproject.toml", "--all-extras")
    call(*uv_install, "--no-deps", ROOT)
    call(*uv_install, "pytest", "hypothesis")
    call(python, "-c", "import pandas; assert pandas.__version__.startswith('2.2.')")
    tests = ("examples", "dsh_fixtures", "claude_code", "costs", "findings")
    call(python, "-m", "pytest", "-q", *(f"tests/test_{name}.py" for name in tests))


def test_it_installs_and_works_among_colabs_packages(
    no_node: dict[str, str], jupyter: JupyterServer, browser: Browser, tmp_path: Path
) -> None:
    def call(*command: str | Path) -> None:
        run(*command, env=no_node, cwd=ROOT)

    def installed() -> set[str]:
        return {each.name for each in tmp_path.glob("lib/*/site-packages/*.dist-info")}

    python = tmp_path / "bin/python"
    uv_install = (UV, "pip", "install", "--python", python)
    call(UV, "venv", "--python", sys.executable, tmp_path)
    call(*uv_install, "-r", Path(__file__).with_name("colab.txt"))
    before = installed()
    call(*uv_install, f"{ROOT}[parquet]", "pytest", "hypothesis", "matplotlib")
    assert "ipywidgets-7.7.1.dist-info" in before
    assert before < installed()

    with bare_host(jupyter, browser, python) as page:
        use_every_widget(page)
    tests = ("view", "charts", "write_ups", "session_browser")
    call(python, "-m", "pytest", "-q", *(f"tests/test_{name}.py" for name in tests))


def test_stale_bundle_does_not_ship(no_node: dict[str, str], tmp_path: Path) -> None:
    clone = tmp_path / "clone"
    run("git", "clone", "--quiet", ROOT, clone, env=no_node, cwd=tmp_path)
    run(UV, "build", "--sdist", env=no_node, cwd=clone)
    with (clone / "js/src/hosts/loader.ts").open("a") as source:
        source.write('console.log("edited after the build");\n')

    run(UV, "build", "--wheel", env=no_node, cwd=clone)

    with zipfile.ZipFile(next(clone.glob("dist/*.whl"))) as wheel:
        assert b"edited after the build" in wheel.read("trajledger/_static/loader.js")
