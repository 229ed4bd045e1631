"""Drive a notebook in real JupyterLab or Notebook 7.

Tests use the `notebook` and `new_notebook` fixtures. A script run from the repository's root does this:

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

from tests.browser.checks import TIMEOUT_MS, until
from tests.browser.chromium import guarded_page, launch_chromium
from tests.browser.jupyter import JupyterServer, jupyter_server

Frontend = Literal["lab", "notebook"]
Theme = Literal["dark", "light"]

WIDTH, HEIGHT = 1400, 1000
_ANSI_COLOUR = re.compile(r"\x1b\[[\d;]*m")

_EXECUTE = """async (code) => {
  const future = panel.sessionContext.session.kernel.requestExecute(
    { code, store_history: false, stop_on_error: false });
  let stdout = "";
  future.onIOPub = ({ content }) => { if (content.name === "stdout") stdout += content.text; };
  const { content } = await future.done;
  // A view draws in the next frame what the code made it send.
  await new Promise(requestAnimationFrame);
  return { ...content, stdout };
}"""
# The kernel answers in order. A view asks after it has drawn, some of it in a task of its own.
_SETTLE = """async () => {
  const { kernel } = panel.sessionContext.session;
  let hasAsked;
  const note = (_, { direction }) => { hasAsked ||= direction === "send"; };
  kernel.anyMessage.connect(note);
  do {
    const future = kernel.requestExecute({ code: "", silent: true });
    hasAsked = false;
    await future.done;
    for (const wait of [requestAnimationFrame, requestAnimationFrame, setTimeout]) await new Promise(wait);
  } while (hasAsked);
  kernel.anyMessage.disconnect(note);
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
        reply = self.evaluate(_EXECUTE, code)
        if reply["status"] != "ok":
            raise KernelError(reply.get("traceback", [reply["status"]]))
        return str(reply["stdout"])

    def eval(self, expression: str) -> Any:
        """The value of a Python expression, as JSON gives it. NumPy and pandas values become plain ones."""
        plain = "lambda value: value.tolist() if hasattr(value, 'tolist') else str(value)"
        printed = self.run(f"print('\\n' + __import__('json').dumps(({expression}), default={plain}))")
        return json.loads(printed.splitlines()[-1])

    def expect(self, expression: str, wanted: Any) -> None:
        until(lambda: self.eval(expression), wanted)

    def settle(self) -> None:
        """Wait until the page has drawn every answer, and asks nothing more. No cell may be running."""
        self.evaluate(_SETTLE)

    def run_all(self) -> None:
        """Run every cell, and raise if one does."""
        self.command("notebook:run-all-cells")
        self._raise_cell_errors(slice(None))

    def run_cell(self, index: int, wait: bool = True) -> None:
        """Run one cell. With `wait`, return when it has ended, and raise if it did."""
        self.evaluate(_RUN_CELL, [index, wait])
        if wait:
            self._raise_cell_errors(slice(index, index + 1))

    def cell_output(self, index: int) -> Locator:
        """A cell's output area."""
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-Cell-outputArea")

    def command(self, command_id: str, args: Mapping[str, Any] | None = None) -> None:
        """Execute one of the front end's commands and wait for it."""
        script = "async ([id, args]) => { await jupyterapp.commands.execute(id, args); }"
        self.evaluate(script, [command_id, dict(args or {})])

    def set_theme(self, theme: Theme) -> None:
        name = f"JupyterLab {theme.title()}"
        if self.page.evaluate("document.body.dataset.jpThemeName") == name:
            return
        self.command("apputils:change-theme", {"theme": name})
        self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def announce_theme(self, theme: Theme) -> None:
        """Only what a view sees of `set_theme`, without restyling all of JupyterLab."""
        self.page.evaluate("light => { document.body.dataset.jpThemeLight = light }", theme == "light")
        self.settle()

    def save(self) -> str:
        """Returns the file's path, from the server's root."""
        return str(self.evaluate("async () => { await panel.context.save(); return panel.context.path; }"))

    def reload(self) -> None:
        """Save, then reload the page. The kernel keeps running."""
        self.save()
        self.page.reload()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.page.wait_for_function(READY, polling=100, timeout=TIMEOUT_MS)
        self.evaluate("async () => { await jupyterapp.restored; }")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def _raise_cell_errors(self, cells: slice) -> None:
        for traceback in self.evaluate(_CELL_ERRORS)[cells]:
            if traceback:
                raise KernelError(traceback)

    def evaluate(self, function: str, argument: object = None) -> Any:
        """Call `function` with `panel` in scope. Playwright's `evaluate` alone would wait for ever."""
        script = f"""(argument) => {{
          const panel = jupyterapp.shell.currentWidget;
          const late = new Promise((_, reject) => setTimeout(reject, {TIMEOUT_MS}, new Error("timed out")));
          return Promise.race([({function})(argument), late]);
        }}"""
        return self.page.evaluate(script, argument)


@contextmanager
def open_notebook(
    server: JupyterServer,
    page: Page,
    content: Mapping[str, Any] | None = None,
    frontend: Frontend = "lab",
    theme: Theme = "light",
) -> Iterator[Notebook]:
    name = uuid.uuid4().hex[:8]
    file = f"{name}.ipynb"
    (server.root / file).write_text(json.dumps(content or document_of([""])))
    # A workspace of its own, or JupyterLab reopens earlier notebooks.
    route = f"lab/workspaces/{name}/tree" if frontend == "lab" else "notebooks"
    server.reset_settings(theme)
    try:
        page.goto(f"{server.url}/{route}/{file}?token={server.token}")
        (nb := Notebook(page)).wait_until_ready()
        page.evaluate("jupyterapp.shell.collapseLeft()")
        yield nb
    finally:
        # First, or it would complain that its kernel is gone.
        page.close()
        server.shut_down_kernel(file)
        server.reset_settings()


class Notebooks(ExitStack):
    """Call it to open a notebook in a new page, with a new kernel. On exit it checks and closes both."""

    def __init__(self, server: JupyterServer, browser: Browser) -> None:
        super().__init__()
        self.server = server
        self.browser = browser

    def __call__(
        self,
        *cells: str,
        copy_of: Path | None = None,
        run: bool = True,
        width: int = WIDTH,
        height: int = HEIGHT,
        scale: float = 1,
        frontend: Frontend = "lab",
        theme: Theme = "light",
    ) -> Notebook:
        page = self.enter_context(guarded_page(self.browser, width, height, scale))
        nb = self.enter_context(open_notebook(self.server, page, content_of(cells, copy_of), frontend, theme))
        if run:
            nb.run_all()
        return nb


@contextmanager
def standalone() -> Iterator[Notebooks]:
    """A server and a browser for a script."""
    with jupyter_server() as server, launch_chromium() as browser, Notebooks(server, browser) as notebooks:
        yield notebooks


def content_of(cells: Sequence[str], copy_of: Path | None) -> dict[str, Any]:
    return dict(json.loads(copy_of.read_bytes())) if copy_of else document_of(cells or [""])


def document_of(sources: Sequence[str]) -> dict[str, Any]:
    empty: dict[str, Any] = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    return {
        "cells": [{**empty, "id": f"cell-{index}", "source": source} for index, source in enumerate(sources)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
