"""A session from the first cell to the last, in real JupyterLab."""

import re

from playwright.sync_api import expect

from tests.browser.shared_lab import SharedLab
from tests.browser.widget import BUSY_CELL, FIXTURES, Widget

COUNT_LARGE_MESSAGES = """() => {
  window.largeMessages = 0;
  jupyterapp.shell.currentWidget.sessionContext.session.kernel.iopubMessage.connect((_, message) => {
    window.largeMessages += JSON.stringify(message.content).length > 500_000;
  });
}"""


def test_open_inspect_brush_and_read_the_range_in_python(notebook: SharedLab) -> None:
    nb = notebook(
        "import trajledger as tl\nsession = tl.demo()\nview = session.view()\nview",
        "print(view.time_range and [time.isoformat() for time in view.time_range], len(view.records))",
    )
    widget = Widget(nb.page)
    widget.root.scroll_into_view_if_needed()
    keys = nb.eval("view.records.key")
    widget.until(lambda: list(widget.in_sight())[-1:], keys[-1:])

    widget.of_kind("tool").filter(has_text="todo_write").last.click()
    widget.inspector.get_by_role("tab", name="Result").click()
    expect(widget.inspector.get_by_role("tabpanel")).to_contain_text("6 of 6 items done.")
    widget.inspector.get_by_role("tab", name="Schema").click()
    expect(widget.inspector.get_by_role("tabpanel")).to_contain_text("todos")

    widget.grid.get_by_role("button", name=re.compile(r"^Request \d+")).last.click()
    widget.inspector.get_by_role("tab", name="Usage").click()
    tokens = nb.eval("int(session.requests.set_index('key').input_tokens[view.selected])")
    expect(widget.inspector.get_by_role("tabpanel")).to_contain_text(f"{tokens:,}")

    widget.brush(0.3, 0.5)
    widget.until(lambda: 0 < widget.row_count() < len(keys))
    nb.run_cell(1)
    start, end = nb.eval("[time.isoformat() for time in view.time_range]")
    expect(nb.cell_output(1)).to_contain_text(f"{[start, end]} {widget.row_count()}")
    nb.run(f"main = session.records[session.records.key.isin({keys!r})]")
    touching = "main[(main.start <= {1!r}) & (main.end.fillna(main.start) >= {0!r})].key"
    assert nb.eval("view.records.key") == nb.eval(touching.format(start, end))

    span = ("2026-10-01 09:00:00Z", "2026-10-01 09:00:10Z")
    nb.run(f"view.time_range = {span!r}")
    kept = nb.eval(touching.format(*span))
    widget.expect_row_count(len(kept))
    expect(widget.rows.first).to_have_attribute("data-key", kept[0])

    widget.button("Clear range").click()
    widget.expect_row_count(len(keys))
    nb.run_cell(1)
    expect(nb.cell_output(1)).to_contain_text(f"None {len(keys)}")


def test_run_all_needs_no_altair_and_one_bundle_and_each_view_notices_a_restart(new_notebook, tmp_path):
    release = tmp_path / "release"
    nb = new_notebook("import trajledger as tl\ntl.demo()", BUSY_CELL, "tl.demo()", run=False)
    nb.run(f"import pathlib; release = pathlib.Path({str(release)!r})")
    nb.page.evaluate(COUNT_LARGE_MESSAGES)
    nb.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    first, second = Widget(nb.page), Widget(nb.page, 1)
    expect(nb.cell_output(1)).to_contain_text("running")
    first.root.scroll_into_view_if_needed()
    expect(first.rows.last).to_contain_text("Checkout's p95 is down")
    expect(first.root.locator("canvas")).to_be_visible()

    release.touch()
    expect(second.rows.last).to_be_attached()
    nb.run_cell(0)
    nb.settle()
    expect(first.rows.last).to_be_attached()
    assert nb.page.evaluate("largeMessages") == 1
    assert not nb.eval("'altair' in __import__('sys').modules")

    for each in (first, second):
        each.root.scroll_into_view_if_needed()
        each.wait()
    nb.settle()
    whole = second.row_count()
    nb.evaluate("() => panel.sessionContext.restartKernel()")
    for each in (first, second):
        expect(each.root).to_contain_text("The kernel is gone. Run the cell again.")
    second.rows.last.click()
    second.expect_row_count(whole)
    expect(second.root).to_contain_text("The kernel is gone. Run the cell again.")


def test_hostile_markup_stays_text(notebook: SharedLab) -> None:
    log = str(FIXTURES / "hostile-markup")
    nb = notebook(f"import trajledger as tl\nview = tl.open({log!r}).view(agent='all', height=800)\nview")
    widget = Widget(nb.page)
    expect(widget.of_kind("user").first).to_contain_text("</script><script>window.pwned=1</script>")
    expect(widget.plot).to_have_attribute("aria-busy", "false")
    widget.search.fill("<img src=x")
    expect(widget.grid.locator("mark").first).to_have_text("<img src=x")
    for key in nb.eval("view.records.drop_duplicates('kind').key"):
        widget.row(key).click()
        expect(widget.inspector).to_contain_text("window.pwned")
        expect(widget.root.locator("script, [onerror], [href^=javascript], img[src^=http]")).to_have_count(0)
    assert nb.page.evaluate("window.pwned") is None
