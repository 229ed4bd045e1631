"""notebooks/report.ipynb, run and converted by nbconvert, then used offline."""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, expect

from tests.browser.chromium import guarded_page
from tests.browser.reports import snapshots
from tests.browser.widget import ROOT


def test_the_example_converts_and_its_snapshot_works(browser: Browser, tmp_path: Path) -> None:
    # The default template would ask a CDN for these.
    offline = [f"--HTMLExporter.{name}_url=data:," for name in ("require_js", "mathjax", "mermaid_js")]
    run = ["--execute", "--ExecutePreprocessor.store_widget_state=False"]
    convert = [sys.executable, "-m", "nbconvert", "--to=html", f"--output-dir={tmp_path}", *run, *offline]
    subprocess.run([*convert, ROOT / "notebooks/report.ipynb"], check=True, capture_output=True)
    with guarded_page(browser, height=1200) as page:
        page.context.set_offline(True)
        page.goto((tmp_path / "report.html").as_uri())
        (report,) = snapshots(page, 1)
        expect(report.header).to_contain_text("It was waiting for a lock on orders.")
        expect(report.panel).to_contain_text("timed out after 18 s")
        expect(page.get_by_text("free text may still be sensitive").last).to_be_visible()
