"""One JupyterLab page and kernel for many tests, since a new pair takes as long as five of them."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, ViewportSize

from tests.browser.chromium import Guard, new_profile
from tests.browser.jupyter import JupyterServer
from tests.browser.lab import HEIGHT, WIDTH, Notebook, content_of, open_notebook

# An editor is slow to make, so the same cells are used again.
_SET_CELLS = """(cells) => {
  const shared = panel.model.sharedModel;
  const [old, sources] = [[...shared.cells], cells.map(({ source }) => [source].flat().join(""))];
  if (JSON.stringify(old.map(({ source }) => source)) !== JSON.stringify(sources)) {
    shared.insertCells(0, cells.map(({ id, ...cell }) => cell));
    shared.deleteCellRange(cells.length, cells.length + old.length);
  }
  panel.content.deselectAll();
  panel.content.activeCellIndex = 0;
  panel.content.outerNode.scrollTop = 0;
}"""
_CLEAR_PAGE = """() => {
  for (const cell of panel.model.cells) cell.clearExecution?.();
  document.body.dataset.jpThemeLight = true;
  localStorage.clear();
  sessionStorage.clear();
}"""
# What outlives a reset is mostly modules. Frozen, no later collection walks through them.
_CLEAR_KERNEL = """__import__("ipywidgets").Widget.close_all()
get_ipython().reset(new_session=False)
__import__("gc").freeze()"""


class SharedLab:
    """Call it, once in a test, to get a notebook with these cells and an empty namespace."""

    def __init__(self, server: JupyterServer, browser: Browser) -> None:
        self.server = server
        self._browser = browser
        self._stack = ExitStack()
        self._opened: tuple[Notebook, Guard] | None = None

    def __call__(
        self,
        *cells: str,
        copy_of: Path | None = None,
        run: bool = True,
        width: int = WIDTH,
        height: int = HEIGHT,
    ) -> Notebook:
        assert self._opened
        nb, _ = self._opened
        if nb.page.viewport_size != (size := ViewportSize(width=width, height=height)):
            nb.page.set_viewport_size(size)
        nb.evaluate(_SET_CELLS, content_of(cells, copy_of)["cells"])
        if run:
            nb.run_all()
        return nb

    @contextmanager
    def lend(self) -> Iterator[None]:
        """For one test. On exit, check the page and undo what the test did."""
        if not self._opened:
            profile = self._stack.enter_context(new_profile(self._browser, WIDTH, HEIGHT))
            guard = Guard(profile)
            self._opened = self._stack.enter_context(open_notebook(self.server, profile.new_page())), guard
        nb, guard = self._opened
        try:
            with guard.watch():
                yield
                if self._opened:
                    self._clear(nb)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """The next test gets a new page and kernel."""
        self._opened = None
        self._stack.close()

    def _clear(self, nb: Notebook) -> None:
        nb.evaluate(_CLEAR_PAGE)
        nb.page.mouse.move(0, 0)
        nb.run(_CLEAR_KERNEL)
        nb.set_theme("light")
        # The cache and annotations.
        for folder in (self.server.folder / "home").iterdir():
            shutil.rmtree(folder, ignore_errors=True)
