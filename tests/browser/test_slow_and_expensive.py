"""notebooks/slow-and-expensive.ipynb, run and clicked through in JupyterLab."""

import shutil
from pathlib import Path

import nbformat
from playwright.sync_api import Locator, expect

from tests.browser.findings import FindingsPanel
from tests.browser.reports import Report
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import ROOT, Widget

PATH = ROOT / "notebooks/slow-and-expensive.ipynb"


def test_a_finding_leads_to_a_payload_to_pandas_and_to_a_report(notebook: SharedLab, report: Report) -> None:
    sources = [cell.source for cell in nbformat.read(PATH, as_version=4).cells]
    # Tall enough for every cell, since JupyterLab does not draw those out of sight.
    nb = notebook(copy_of=PATH, height=3400)

    def cell_with(code: str) -> int:
        (index,) = [index for index, source in enumerate(sources) if code in source]
        return index

    def output(code: str) -> Locator:
        return nb.cell_output(cell_with(code))

    widget = Widget(nb.page)
    expect(output("session.findings()")).to_contain_text("make migrate failed 6 times")
    expect(widget.selected).to_contain_text("make migrate")
    expect(output("session.detail")).to_contain_text("timed out after 18 s")
    expect(output("groupby").get_by_role("row", name="tool error 6")).to_be_visible()
    expect(output("session.costs()")).to_contain_text("$0.0018 of $")
    expect(output("tool_costs").locator("tbody tr").first).to_contain_text("cat logs/slow")
    expect(output("charts.context").locator("canvas")).to_be_visible()
    reports = {"Failed 6 times": Path(nb.eval("report.path"))}

    panel = FindingsPanel(widget)
    panel.open(nb.eval("len(findings)"))
    panel.items.filter(has_text="slow-queries.log").click()
    expect(widget.selected).to_contain_text("slow-queries.log")
    for index in range(cell_with("session.detail"), len(sources)):
        nb.run_cell(index)
    expect(output("session.detail")).to_contain_text("cat logs/slow-queries.log")
    expect(output("groupby").get_by_role("row", name="tool ok 1")).to_be_visible()
    reports["Result of ≈ 27.3K tokens"] = Path(nb.eval("report.path"))

    for headline, path in reports.items():
        report.open(path)
        (panel := FindingsPanel(report)).open(1)
        panel.items.click()
        expect(panel.chosen).to_contain_text(headline)
        shutil.rmtree(path.parent)
