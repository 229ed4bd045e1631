"""The main job and both kinds of report in Firefox. Playwright drives only its own build of that."""

import json
import os
import uuid
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import trajledger as tl
from scripts import conda_forge
from tests.browser.checks import TIMEOUT_MS
from tests.browser.lab import READY, document_of

# The last element with that text, in the page or in any shadow root.
FIND = """const [selector, text] = arguments;
const within = (root) => [...root.querySelectorAll("*")].flatMap((each) =>
  [...(each.matches(selector) ? [each] : []), ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
return within(document).findLast((each) => each.textContent.includes(text));"""
NOTE_ERRORS = """() => {
  window.errors = [];
  addEventListener("error", ({ message }) => errors.push(message));
  addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
}"""
IS_PAINTED = """const canvas = arguments[0];
return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);"""


class Firefox(webdriver.Firefox):
    def until(self, read):
        return WebDriverWait(self, TIMEOUT_MS / 1000, 0.1, [StaleElementReferenceException]).until(
            lambda _: read()
        )

    def find(self, selector, text=""):
        return self.until(lambda: self.execute_script(FIND, selector, text))

    def click(self, selector, text=""):
        # The element may be drawn anew between the two steps.
        self.until(lambda: self.find(f"{selector}:not(:disabled)", text).click() is None)

    def row_count(self):
        return int(
            self.until(lambda: self.find("[role=grid][aria-busy=false]").get_attribute("aria-rowcount"))
        )

    def expect_no_errors(self):
        assert self.execute_script("return errors") == []


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads):
    conda_forge.ensure("firefox", "geckodriver")
    programs, options = conda_forge.PREFIX / "bin", webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = str(programs / "FirefoxApp/firefox"), True
    for argument in ("-headless", "-width=1400", "-height=1000"):
        options.add_argument(argument)
    # With no names and no proxy, it reaches only this machine.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    env = {**os.environ, "LD_LIBRARY_PATH": str(conda_forge.PREFIX / "lib")}
    with Firefox(options, webdriver.FirefoxService(str(programs / "geckodriver"), env=env)) as driver:
        driver.script.pin(NOTE_ERRORS)
        yield driver


def inspect_brush_and_search(firefox):
    whole = firefox.row_count()
    firefox.click("[role=row][data-kind=tool]", "todo_write")
    firefox.click("[role=tab]", "Result")
    firefox.find("[role=tabpanel]", "of 6 items done.")

    plot = firefox.find("[role=application][aria-busy=false]")
    firefox.until(lambda: firefox.execute_script(IS_PAINTED, firefox.find(".overview-chart canvas")))
    drag = ActionChains(firefox, 50).move_to_element_with_offset(plot, -200, 0).click_and_hold()
    drag.move_by_offset(100, 0).move_by_offset(100, 0).release().perform()
    firefox.until(lambda: 0 < firefox.row_count() < whole)
    firefox.click("[aria-label='Clear range']")
    firefox.until(lambda: firefox.row_count() == whole)

    firefox.find(".shell input[type=search]").send_keys("p95 is down", Keys.ENTER)
    firefox.find("[role=grid] mark", "p95 is down")
    firefox.until(lambda: firefox.row_count() < whole)


def test_the_main_job_in_jupyterlab_and_the_report_that_it_exports(firefox, jupyter, downloads, request):
    name = uuid.uuid4().hex[:8]
    notebook = jupyter.root / f"{name}.ipynb"
    notebook.write_text(json.dumps(document_of(["import trajledger as tl\ntl.demo()"])))
    jupyter.reset_settings()
    request.addfinalizer(lambda: jupyter.shut_down_kernel(notebook.name))
    firefox.get(f"{jupyter.url}/lab/workspaces/{name}/tree/{notebook.name}?token={jupyter.token}")
    firefox.until(lambda: firefox.execute_script(f"return ({READY})()"))
    firefox.find("body:not(:has(#jupyterlab-splash))")
    firefox.execute_script(
        "jupyterapp.shell.collapseLeft(); jupyterapp.commands.execute('notebook:run-cell')"
    )
    inspect_brush_and_search(firefox)

    kept = firefox.row_count()
    firefox.click(".shell button", "Export")
    firefox.click("[role=dialog] button", "HTML report")
    firefox.find("[role=status]", "Free text may still be sensitive")
    report = firefox.until(lambda: next(filter(is_whole, downloads.glob("*.html")), None))
    firefox.expect_no_errors()
    firefox.get(report.as_uri())
    assert firefox.row_count() == kept
    firefox.find("[role=row]", "p95 is down")
    firefox.expect_no_errors()


def is_whole(download: Path) -> bool:
    return download.read_bytes().rstrip().endswith(b"</html>")


def test_a_report_and_one_of_several_parts(firefox, tmp_path):
    session = tl.demo()
    firefox.get(session.to_html(tmp_path / "one.html").path.as_uri())
    inspect_brush_and_search(firefox)
    firefox.expect_no_errors()

    failed = session.tools.query("status == 'error' and agent == 'main'")[["key", "name"]]
    parts = tl.report("# A write-up", failed, session.charts.cost(), session.view(height=400))
    firefox.get(parts.to_html(tmp_path / "several.html").path.as_uri())
    firefox.find("figure.chart[data-ready] .role-mark path")
    firefox.click("td", failed["key"].iloc[-1])
    firefox.find(f"[role=row][aria-selected=true][data-key='{failed['key'].iloc[-1]}']")
    firefox.expect_no_errors()
