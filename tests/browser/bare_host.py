"""A page with the limits of Colab and VS Code together, over a real kernel.

Each cell's output is a frame of its own. It gets the state of its own widget, but no other widget and no
earlier message. A custom widget is drawn only if its output names Colab's widget manager.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, expect

from tests.browser.chromium import guarded_page
from tests.browser.jupyter import JupyterServer
from tests.browser.widget import FIXTURES, ROOT, Widget

# What anywidget uses of the module that Colab's kernel has imported.
_AS_IN_COLAB = """
import sys, types
widgets = types.SimpleNamespace(_installed_url=None)
enable = lambda: setattr(widgets, "_installed_url", "manager.js")
output = sys.modules["google.colab.output"] = types.ModuleType("output")
output._widgets, output.enable_custom_widget_manager = widgets, enable
import trajledger as tl
"""


@contextmanager
def bare_host(server: JupyterServer, browser: Browser, python: str | Path) -> Iterator[Page]:
    """Its page has `host.run(code)`, and `host.reload()`, which draws every output anew."""
    (kernel := server.folder / "data/kernels" / uuid.uuid4().hex).mkdir(parents=True)
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "", "language": "python"}))
    with guarded_page(browser, 1280, 2300) as page:
        # Any page of the server's origin will do.
        page.goto(f"{server.url}/static/style/index.css")
        page.add_script_tag(path=ROOT / "js/tests/bare-host.js")
        page.evaluate("given => startHost(given)", [server.token, kernel.name])
        try:
            page.evaluate("code => host.run(code)", _AS_IN_COLAB)
            yield page
        finally:
            page.evaluate("host.close()")


def use_every_widget(page: Page) -> None:
    log = str(FIXTURES / "v4")
    for cell in (f"tl.open({log!r})", f"tl.scan({log!r}).view()", f"tl.compare(tl.demo(), {log!r}).view()"):
        page.evaluate("code => host.run(code)", cell)
    view, sessions, comparison = (page.frame_locator("iframe").nth(at) for at in range(3))
    sessions.locator("[data-type=session]").click()
    for is_reloaded in (False, True):
        if is_reloaded:
            page.evaluate("host.reload()")
        for frame in (view, sessions):
            widget = Widget(frame)  # type: ignore[arg-type]
            widget.of_kind("tool").nth(-1 - is_reloaded).click()
            widget.inspector.get_by_role("tab", name="Result").click()
            expect(widget.inspector.get_by_role("tabpanel")).to_contain_text(
                "1 failed" if is_reloaded else "1 passed"
            )
            expect(widget.plot).to_have_attribute("aria-busy", "false")
        expect(comparison.get_by_role("grid", name="Steps")).to_contain_text("Checkout")
        for frame in (view, sessions, comparison):
            expect(frame.locator("[class^=trajledger-summary]")).to_have_css("display", "none")
