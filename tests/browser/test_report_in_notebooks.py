"""Snapshots where there is no kernel, and the live widget's Export menu."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect

from tests.browser.chromium import guarded_page
from tests.browser.lab import Notebooks
from tests.browser.reports import Report, snapshots
from tests.browser.test_ledger import SERIOUS_FAULTS
from tests.browser.widget import ROOT, NotebookWidget

SNAPSHOT_CELLS = (
    "import trajledger as tl\ntl.demo().view(height=320, failures_only=True).snapshot(title='Failures')",
    "tl.demo().view(height=320, kinds=['user']).snapshot(title='Prompts')",
)
# Keeps an export half way, until it is cancelled.
SLOW_EXPORT = """import time
from trajledger._export import downloads
stopped, real = [], downloads.write_ndjson
def endless(snapshot, file, redactor, on_share):
    downloads.write_ndjson = real
    try:
        while True:
            on_share(0.5)
            time.sleep(0.05)
    finally:
        stopped.append(True)
downloads.write_ndjson = endless"""


@pytest.fixture(scope="module")
def widget(shared_notebook: Notebooks) -> NotebookWidget:
    return NotebookWidget(shared_notebook)


def use_both_snapshots(page: Page) -> None:
    address = page.url
    failures, prompts = snapshots(page, 2)
    expect(failures.header).to_contain_text("Failures only")
    expect(page.locator("iframe + div table").filter(visible=True)).to_have_count(0)
    prompts.rows.first.click()
    expect(prompts.panel).to_contain_text("Checkout has been getting slower")
    failures.search.fill("architecture.md")
    failures.expect_row_count(1)
    expect(failures.inspector).to_have_count(0)
    expect(prompts.search).to_have_value("")
    assert page.url == address


def test_snapshots_work_with_no_kernel_and_after_nbconvert(
    notebook: Notebooks, browser: Browser, tmp_path: Path
) -> None:
    nb = notebook(*SNAPSHOT_CELLS, height=1200)
    nb.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    name = nb.page.evaluate("jupyterapp.shell.currentWidget.context.path")
    nb.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    # Opening a notebook starts a kernel, which has never seen these outputs.
    nb.page.reload()
    nb.wait_until_ready()
    assert nb.eval("'tl' in globals()") is False
    use_both_snapshots(nb.page)

    # The default template would ask a CDN for these, and that has nothing to do with the snapshots.
    offline = [
        f"--HTMLExporter.{each}=data:," for each in ("require_js_url", "mathjax_url", "mermaid_js_url")
    ]
    convert = [sys.executable, "-m", "nbconvert", "--to=html", f"--output-dir={tmp_path}", *offline]
    subprocess.run([*convert, notebook.server.root / name], check=True, capture_output=True)
    with guarded_page(browser, height=1200) as page:
        page.context.set_offline(True)
        page.goto((tmp_path / name).with_suffix(".html").as_uri())
        use_both_snapshots(page)


def test_a_snapshot_follows_the_theme_and_an_untrusted_one_shows_the_fallback(notebook: Notebooks) -> None:
    nb = notebook(SNAPSHOT_CELLS[0], "tl.demo().view(height=320, theme='light').snapshot()", height=1200)
    follows, fixed = snapshots(nb.page, 2)
    for theme, surface in (("dark", "rgb(21, 24, 30)"), ("light", "rgb(255, 255, 255)")):
        nb.page.emulate_media(color_scheme="light" if theme == "dark" else "dark")
        nb.set_theme(theme)
        expect(follows.root).to_have_css("background-color", surface)
        expect(fixed.root).to_have_css("background-color", "rgb(255, 255, 255)")
    nb.set_theme("dark")
    nb.page.emulate_media(color_scheme="light")
    nb.reload()
    expect(snapshots(nb.page, 2)[0].root).to_have_css("background-color", "rgb(21, 24, 30)")

    saved = notebook.server.root / nb.page.evaluate("jupyterapp.shell.currentWidget.context.path")
    # Any change to the file breaks its signature.
    saved.write_text(saved.read_text("utf-8").replace("height=320", "height=321"), "utf-8")
    output = notebook(copy_of=saved, run=False).cell_output(0)
    expect(output.get_by_text("Failures", exact=True)).to_be_visible()
    expect(output.get_by_role("row").filter(has_text="make migrate").first).to_be_visible()
    expect(output.locator("iframe")).to_have_count(0)
    assert "display:" not in output.inner_text()


def test_the_export_menu_downloads_each_format(
    widget: NotebookWidget, browser: Browser, tmp_path: Path
) -> None:
    widget.show(failures_only=True)
    widget.page.add_script_tag(path=ROOT / "js/node_modules/axe-core/axe.min.js")
    files = {}
    for name in ("HTML report", "Markdown", "NDJSON"):
        widget.button("Export").click()
        assert name != "Markdown" or widget.root.evaluate(SERIOUS_FAULTS) == []
        with widget.page.expect_download() as download:
            widget.root.get_by_role("dialog").get_by_role("button", name=name).click()
        path = tmp_path / download.value.suggested_filename
        download.value.save_as(path)
        files[path.suffix] = path
        notice = widget.root.get_by_role("status").filter(has_text=path.name)
        expect(notice).to_contain_text("masked. Free text may still be sensitive.")

    markdown = files[".md"].read_text("utf-8")
    assert "architecture.md" in markdown
    assert "Checkout has been getting slower" not in markdown
    assert json.loads(files[".ndjson"].read_bytes().splitlines()[-1])["type"] == "complete"
    with guarded_page(browser) as page:
        report = Report(page)
        report.open(files[".html"])
        report.expect_row_count(widget.row_count())


def test_an_export_shows_its_progress_and_can_be_cancelled(widget: NotebookWidget) -> None:
    widget.show("v4")
    widget.nb.run(SLOW_EXPORT)
    downloads = []
    widget.page.on("download", lambda download: downloads.append(download))
    widget.button("Export").click()
    widget.root.get_by_role("button", name="NDJSON").click()
    progress = widget.root.get_by_role("progressbar", name="Exporting NDJSON")
    expect(progress).to_have_attribute("value", re.compile(r"^0\.4"))
    widget.button("Cancel").click()
    expect(progress).to_have_count(0)
    widget.expect_python("stopped", [True])
    expect(widget.root.get_by_role("alert")).to_have_count(0)
    assert downloads == []
