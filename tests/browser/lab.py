"""Drive a notebook in real JupyterLab or Notebook 7.

Tests use the `notebook` and `shared_notebook` fixtures. A script run from the repository's root does this:

    with standalone() as notebook:
        nb = notebook("import trajledger as tl", "tl.demo()")
        nb.rows.first.wait_for()
        nb.page.screenshot(path="demo.png")
"""

import json
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Browser, Locator, Page

from tests.browser.chromium import guarded_page, launch_chromium
from tests.browser.jupyter import JupyterServer, jupyter_server

Frontend = Literal["lab", "notebook"]

_TIMEOUT_MS = 120_000
_ANSI_COLOUR = re.compile(r"\x1b\[[\d;]*m")

_EXECUTE = """async (code) => {
  const future = panel.sessionContext.session.kernel.requestExecute(
    { code, store_history: false, stop_on_error: false });
  let stdout = "";
  future.onIOPub = ({ content }) => { if (content.name === "stdout") stdout += content.text; };
  return { ...(await future.done).content, stdout };
}"""
_RUN_CELL = """async ([index, wait]) => {
  panel.content.deselectAll();
  panel.content.activeCellIndex = index;
  const done = jupyterapp.commands.execute("notebook:run-cell");
  if (wait) await done;
}"""
_CELL_ERRORS = """() => [...panel.model.cells].map((cell) =>
  (cell.toJSON().outputs ?? []).flatMap((output) => output.traceback ?? []))"""
READY = """() => {
  const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
  const kernel = context?.session?.kernel;
  return context?.isReady && kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


class KernelError(RuntimeError):
    """Code raised in the kernel. The message is its traceback."""

    def __init__(self, traceback: Sequence[str]) -> None:
        super().__init__(_ANSI_COLOUR.sub("", "\n".join(traceback)))


class Notebook:
    """One open notebook and its kernel."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @property
    def ledger(self) -> Locator:
        return self.page.get_by_role("grid", name="Ledger")

    @property
    def rows(self) -> Locator:
        """The record rows now in the DOM."""
        return self.ledger.locator("[data-key]")

    def run(self, code: str) -> str:
        """Execute `code` in the kernel, outside any cell, and return what it printed."""
        reply = self._evaluate(_EXECUTE, code)
        if reply["status"] != "ok":
            raise KernelError(reply.get("traceback", [reply["status"]]))
        return str(reply["stdout"])

    def eval(self, expression: str) -> Any:
        """The value of a Python expression, as JSON gives it. NumPy and pandas values become plain ones."""
        plain = "lambda value: value.tolist() if hasattr(value, 'tolist') else str(value)"
        printed = self.run(f"print('\\n' + __import__('json').dumps(({expression}), default={plain}))")
        return json.loads(printed.splitlines()[-1])

    def run_all(self) -> None:
        """Run every cell, and raise if one does."""
        self.command("notebook:run-all-cells")
        self._raise_cell_errors(slice(None))

    def run_cell(self, index: int, wait: bool = True) -> None:
        """Run one cell. With `wait`, return when it has ended, and raise if it did."""
        self._evaluate(_RUN_CELL, [index, wait])
        if wait:
            self._raise_cell_errors(slice(index, index + 1))

    def cell_output(self, index: int) -> Locator:
        """A cell's output area."""
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-Cell-outputArea")

    def command(self, command_id: str, args: Mapping[str, Any] | None = None) -> None:
        """Execute one of the front end's commands and wait for it."""
        script = "async ([id, args]) => { await jupyterapp.commands.execute(id, args); }"
        self._evaluate(script, [command_id, dict(args or {})])

    def set_theme(self, theme: Literal["dark", "light"]) -> None:
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", {"theme": name})
        self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def reload(self) -> None:
        """Save, then reload the page. The kernel keeps running."""
        self._evaluate("() => panel.context.save()")
        self.page.reload()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.page.wait_for_function(READY, polling=100, timeout=_TIMEOUT_MS)
        self._evaluate("async () => { await jupyterapp.restored; }")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def _raise_cell_errors(self, cells: slice) -> None:
        for traceback in self._evaluate(_CELL_ERRORS)[cells]:
            if traceback:
                raise KernelError(traceback)

    def _evaluate(self, function: str, argument: object = None) -> Any:
        """Call `function` with `panel` in scope. Playwright's `evaluate` alone would wait for ever."""
        script = f"""(argument) => {{
          const panel = jupyterapp.shell.currentWidget;
          const late = new Promise((_, reject) => setTimeout(reject, {_TIMEOUT_MS}, new Error("timed out")));
          return Promise.race([({function})(argument), late]);
        }}"""
        return self.page.evaluate(script, argument)


class Notebooks(ExitStack):
    """Call it to open a new notebook. On exit it checks each page and shuts each kernel down."""

    def __init__(self, server: JupyterServer, browser: Browser) -> None:
        super().__init__()
        self.server = server
        self.browser = browser

    def __call__(
        self,
        *cells: str,
        copy_of: Path | None = None,
        run: bool = True,
        width: int = 1400,
        height: int = 1000,
        scale: float = 1,
        frontend: Frontend = "lab",
    ) -> Notebook:
        name = uuid.uuid4().hex[:8]
        file = f"{name}.ipynb"
        content = copy_of.read_bytes() if copy_of else json.dumps(document_of(cells or [""])).encode()
        (self.server.root / file).write_bytes(content)
        self.server.reset_settings()
        self.callback(self.server.shut_down_kernel, file)
        nb = Notebook(self.enter_context(guarded_page(self.browser, width, height, scale)))
        # A workspace of its own, or JupyterLab reopens earlier notebooks.
        route = f"lab/workspaces/{name}/tree" if frontend == "lab" else "notebooks"
        nb.page.goto(f"{self.server.url}/{route}/{file}?token={self.server.token}", timeout=_TIMEOUT_MS)
        nb.wait_until_ready()
        nb.page.evaluate("jupyterapp.shell.collapseLeft()")
        if run:
            nb.run_all()
        return nb


@contextmanager
def standalone() -> Iterator[Notebooks]:
    """A server and a browser for a script."""
    with jupyter_server() as server, launch_chromium() as browser, Notebooks(server, browser) as notebooks:
        yield notebooks


def document_of(sources: Sequence[str]) -> dict[str, Any]:
    empty: dict[str, Any] = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    return {
        "cells": [{**empty, "id": f"cell-{index}", "source": source} for index, source in enumerate(sources)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
