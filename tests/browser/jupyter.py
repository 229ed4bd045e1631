"""A Jupyter server on loopback with throw-away settings. It serves both JupyterLab and Notebook 7."""

import json
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import Request

from tests.browser.checks import TIMEOUT_MS
from tests.browser.process import direct, serve

_SETTINGS: dict[str, dict[str, Any]] = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
# These give a widget 2 s to arrive, and then fail for good. On a busy machine that is luck.
_TWO_SECONDS = {
    "anywidget": r"(AbortSignal\.timeout\()(2000|2e3)",
    "@jupyter-widgets/jupyterlab-manager": r"(Date\.now\(\)-\w+<)(2000|2e3)",
}


@dataclass(frozen=True)
class JupyterServer:
    url: str
    token: str
    folder: Path

    @property
    def root(self) -> Path:
        """Where the notebooks are, and the kernels' working directory."""
        return self.folder / "notebooks"

    def reset_settings(self, theme: str = "light") -> None:
        """Undo what an earlier page chose, such as the dark theme."""
        for file in self.folder.glob("settings/**/*.jupyterlab-settings"):
            file.unlink()
        themes = {"@jupyterlab/apputils-extension:themes": {"theme": f"JupyterLab {theme.title()}"}}
        for plugin, values in {**_SETTINGS, **themes}.items():
            package, name = plugin.split(":")
            file = self.folder / "settings" / package / f"{name}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(values))

    def shut_down_kernel(self, notebook: str) -> None:
        for session in json.loads(self._call("GET", "sessions")):
            if session["path"] == notebook:
                self._call("DELETE", f"sessions/{session['id']}")

    def _call(self, method: str, path: str) -> bytes:
        headers = {"Authorization": f"token {self.token}"}
        with direct.open(
            Request(f"{self.url}/api/{path}", method=method, headers=headers), timeout=60
        ) as reply:
            return bytes(reply.read())


@contextmanager
def jupyter_server(
    python: str | Path = sys.executable, env: Mapping[str, str] = os.environ
) -> Iterator[JupyterServer]:
    """Start JupyterLab from the environment of `python`, which also runs the kernels."""
    with tempfile.TemporaryDirectory(prefix="jupyter-") as scratch:
        folder, token = Path(scratch), secrets.token_hex(16)
        for name in ("home", "notebooks"):
            (folder / name).mkdir()
        _copy_with_patience(Path(python).parents[1] / "share/jupyter/labextensions", folder / "extensions")
        env = {
            **env,
            "HOME": str(folder / "home"),
            "IPYTHONDIR": str(folder / "ipython"),
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
            "JUPYTER_TOKEN": token,
            "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(folder / "workspaces"),
        }
        command = [
            *(str(python), "-m", "jupyterlab", "--no-browser", "--allow-root"),
            f"--config={Path(__file__).with_name('server_config.py')}",
            "--ServerApp.ip=127.0.0.1",
            "--ServerApp.port=0",
            f"--ServerApp.root_dir={folder / 'notebooks'}",
            "--LabApp.expose_app_in_browser=True",
            f"--LabServerApp.extra_labextensions_path={folder / 'extensions'}",
            "--LabApp.extension_manager=readonly",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--JupyterNotebookApp.expose_app_in_browser=True",
            # Looking for language servers is slow and runs Node.
            "--LanguageServerManager.autodetect=False",
        ]
        with serve(command, folder, env, lambda: _announced_url(folder / "runtime")) as url:
            yield JupyterServer(url, token, folder)


def _copy_with_patience(installed: Path, copies: Path) -> None:
    for name, limit in _TWO_SECONDS.items():
        for script in shutil.copytree(installed / name, copies / name).glob("static/*.js"):
            script.write_text(re.sub(limit, rf"\g<1>{TIMEOUT_MS}", script.read_text("utf-8")), "utf-8")


def _announced_url(runtime: Path) -> str | None:
    for file in runtime.glob("jpserver-*.json"):
        try:
            return f"http://127.0.0.1:{json.loads(file.read_text())['port']}"
        except ValueError:  # still being written
            continue
    return None
