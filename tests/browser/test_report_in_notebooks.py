"""Snapshots where there is no kernel, and the live widget's Export menu."""

import json
import re
import shutil
from pathlib import Path

from playwright.sync_api import Browser, Page, expect

from tests.browser import nbconvert
from tests.browser.checks import serious_faults, until
from tests.browser.chromium import guarded_page
from tests.browser.lab import Notebooks
from tests.browser.reports import Report, snapshots
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import NotebookWidget

DARK, LIGHT = "rgb(21, 24, 30)", "rgb(255, 255, 255)"
SNAPSHOT_CELLS = (
    "import trajledger as tl\ntl.demo().view(height=320, failures_only=True).snapshot(title='Failures')",
    "tl.demo().view(height=320, kinds=['user'], theme='light').snapshot(title='Prompts')",
    "s = tl.demo()\ntl.report(s.findings()[['title', 'keys']], s)",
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


def use_both_snapshots(page: Page) -> None:
    address = page.url
    failures, prompts = snapshots(page, 2, of=3)
    expect(failures.header).to_contain_text("Failures only")
    expect(page.locator("iframe + div table").filter(visible=True)).to_have_count(0)
    prompts.rows.first.click()
    expect(prompts.panel).to_contain_text("Checkout has been getting slower")
    failures.search.fill("architecture.md")
    failures.expect_row_count(1)
    expect(failures.inspector).to_have_count(0)
    expect(prompts.search).to_have_value("")
    assert page.url == address


def test_snapshots_follow_the_theme_and_work_with_no_kernel_after_nbconvert_and_untrusted(
    notebook: SharedLab, new_notebook: Notebooks, browser: Browser, tmp_path: Path
) -> None:
    nb = notebook(*SNAPSHOT_CELLS, height=1200)
    follows, fixed = snapshots(nb.page, 2, of=3)
    for theme, surface in (("dark", DARK), ("light", LIGHT)):
        nb.page.emulate_media(color_scheme="light" if theme == "dark" else "dark")
        nb.set_theme(theme)
        expect(follows.root).to_have_css("background-color", surface)
        expect(fixed.root).to_have_css("background-color", LIGHT)
    nb.page.emulate_media(color_scheme="light")
    saved = Path(shutil.copy(notebook.server.root / nb.save(), tmp_path))

    # Neither this page nor its kernel has seen these outputs.
    nb = new_notebook(copy_of=saved, run=False, height=1200, theme="dark")
    assert nb.eval("'tl' in globals()") is False
    expect(snapshots(nb.page, 2, of=3)[0].root).to_have_css("background-color", DARK)
    use_both_snapshots(nb.page)
    nb.cell_output(2).scroll_into_view_if_needed()
    write_up = nb.cell_output(2).frame_locator("iframe[title='trajledger report']")
    write_up.get_by_role("cell", name="failed 6 times").click()
    expect(write_up.get_by_role("complementary")).to_contain_text("timed out after 18 s")
    expect(write_up.locator("body")).to_have_css("background-color", DARK)
    until(lambda: write_up.locator("html").evaluate("(page) => page.scrollHeight <= innerHeight"))

    # Any change to the file breaks its signature.
    untrusted = notebook.server.root / f"{tmp_path.name}.ipynb"
    untrusted.write_text(saved.read_text("utf-8").replace("height=320", "height=321"), "utf-8")
    kernel = {"id": nb.evaluate("() => panel.sessionContext.session.kernel.id")}
    nb.command("docmanager:open", {"path": untrusted.name, "kernel": kernel})
    nb.wait_until_ready()
    output = nb.page.locator(".jp-Cell").filter(has_text="height=321").first.locator(".jp-Cell-outputArea")
    expect(output.get_by_text("Failures", exact=True)).to_be_visible()
    expect(output.get_by_role("row").filter(has_text="make migrate").first).to_be_visible()
    expect(output.locator("iframe")).to_have_count(0)
    assert "display:" not in output.inner_text()

    with guarded_page(browser, height=1200) as page:
        page.context.set_offline(True)
        page.goto(nbconvert.to_html(saved).as_uri())
        use_both_snapshots(page)


def test_the_export_menu_downloads_each_format(
    widget: NotebookWidget, report: Report, tmp_path: Path
) -> None:
    widget.show(failures_only=True)
    files = {}
    for name in ("HTML report", "Markdown", "NDJSON"):
        widget.button("Export").click()
        assert name != "Markdown" or serious_faults(widget.root) == []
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
    report.open(files[".html"])
    report.expect_row_count(widget.row_count())


def test_an_export_shows_its_progress_and_can_be_cancelled(widget: NotebookWidget) -> None:
    widget.show("v4")
    widget.nb.run(SLOW_EXPORT)
    downloads = []
    widget.page.once("download", lambda download: downloads.append(download))
    widget.button("Export").click()
    widget.root.get_by_role("button", name="NDJSON").click()
    progress = widget.root.get_by_role("progressbar", name="Exporting NDJSON")
    expect(progress).to_have_attribute("value", re.compile(r"^0\.4"))
    widget.button("Cancel").click()
    expect(progress).to_have_count(0)
    widget.expect_python("stopped", [True])
    expect(widget.root.get_by_role("alert")).to_have_count(0)
    assert downloads == []
