"""notebooks/report.ipynb, with its snapshot and its report, in the pages that other programs build of it."""

import re
import subprocess
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import Browser, expect

from scripts.conda_forge import command
from tests.browser import nbconvert
from tests.browser.chromium import guarded_page
from tests.browser.reports import Report, view_in
from tests.browser.widget import ROOT

# Quarto's own scripts do not run from a file. The test answers for this address, and nothing listens there.
SITE = "http://127.0.0.1/site"
# It adds jQuery and RequireJS from a CDN to any page with HTML outputs. Nothing of ours needs them.
FROM_A_CDN = re.compile(
    r"""<script (src="https://|type="application/javascript">define\('jquery').*?</script>"""
)
# Quarto would act on each of these, if it stood bare in an output.
TEXT = "a\n```\n:::\n{{< meta title >}} $x$ <b>"
LAST_CELL = f"import pandas as pd\ntl.report(pd.Series([{TEXT!r}]))"


@pytest.fixture
def executed(tmp_path: Path) -> Path:
    path, notebook = tmp_path / "report.ipynb", nbformat.read(ROOT / "notebooks/report.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    nbformat.write(notebook, path)
    nbconvert.execute(path, "--ExecutePreprocessor.store_widget_state=False")
    return path


def by_quarto(notebook: Path) -> Path:
    render = [*command("quarto"), "render", notebook, "--to=html", "--metadata=html-math-method:plain"]
    done = subprocess.run(render, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    page = notebook.with_suffix(".html")
    page.write_text(FROM_A_CDN.sub("", page.read_text("utf-8")), "utf-8")
    return page


def test_the_snapshot_and_the_report_work_offline(executed: Path, browser: Browser) -> None:
    """One test, or each worker would run the notebook."""
    for build in (nbconvert.to_html, by_quarto):
        use_both(build(executed), browser)


def use_both(file: Path, browser: Browser) -> None:
    built = f"{SITE}/{file.name}"
    with guarded_page(browser, height=1000) as page:
        page.context.set_offline(True)
        page.route(
            f"{SITE}/**",
            lambda route: route.fulfill(path=file.parent / route.request.url[len(SITE) + 1 :]),
        )
        page.goto(built)
        frames = page.locator("iframe[title='trajledger report']")
        expect(frames).to_have_count(3)
        first, article, last = (each.content_frame() for each in frames.element_handles())

        frames.first.scroll_into_view_if_needed()
        snapshot = Report(first)
        expect(snapshot.header).to_contain_text("It was waiting for a lock on orders.")
        expect(snapshot.panel).to_contain_text("timed out after 18 s")
        snapshot.search.fill("Trying once more")
        snapshot.expect_row_count(1)

        expect(article.locator("main")).to_contain_text("6 times in 117 seconds")
        article.get_by_role("cell", name="root-cause").click()
        expect(view_in(article, 2).panel).to_contain_text("idle in transaction")
        expect(view_in(article, 2).inspector).to_be_in_viewport()
        article.locator("#chart-1 .role-mark path").nth(3).click()
        expect(view_in(article, 1).selected).to_have_attribute("aria-rowindex", "8")
        article.get_by_role("link", name="What we change").click()
        expect(article.get_by_role("heading", name="What we change")).to_be_in_viewport()
        assert article.evaluate("document.documentElement.scrollHeight - innerHeight") <= 0
        assert page.url == built

        assert last.locator("td").text_content() == TEXT
        expect(page.locator("iframe + div").filter(visible=True)).to_have_count(0)
