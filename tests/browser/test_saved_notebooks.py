"""A notebook file is an export: what it stores, and what shows of it without a kernel."""

import json
from pathlib import Path

from playwright.sync_api import Browser, expect

from tests import claude_code as cc
from tests.browser import nbconvert
from tests.browser.lab import document_of
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import Widget
from tests.reports import everything_in
from tests.test_session_secrets import SECRET, session_of

TURNS = (
    (f"Plan the zebra deal with {SECRET}", ("cat .env", f"DB_PASSWORD={SECRET}")),
    ("Ship it", (f"./deploy {SECRET}", "deployed to staging")),
)
SAVED = """async () => {
  const panel = jupyterapp.shell.currentWidget;
  await panel.context.save();
  return JSON.stringify(panel.model.toJSON());
}"""


def opening(folder: Path) -> str:
    session_of(folder, *TURNS)
    return f"import trajledger as tl\npath = {str(folder / 's.jsonl')!r}\nsession = tl.open(path)"


def test_an_executed_notebook_holds_no_secret_and_shows_its_views_and_charts(
    browser: Browser, tmp_path: Path
):
    cells = [
        opening(tmp_path),
        "view = session.view()\nview",
        "view.query = 'staging'",
        "session.charts.tools()",
    ]
    (tmp_path / "a.ipynb").write_text(json.dumps(document_of(cells)))
    nbconvert.execute(tmp_path / "a.ipynb")
    saved = (tmp_path / "a.ipynb").read_text()
    assert "AnyModel" in json.dumps(json.loads(saved)["metadata"]["widgets"])
    assert [word for word in (SECRET[:6], "zebra") if word in everything_in(saved)] == []

    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(nbconvert.to_html(tmp_path / "a.ipynb").as_uri())
        outputs = page.locator(".jp-Cell-outputArea")
        expect(outputs.first.get_by_text("deployed to staging")).to_be_visible()
        expect(outputs.first.get_by_role("img")).to_be_visible()
        assert outputs.last.get_by_role("img").evaluate(
            "chart => [chart.naturalWidth > 1400, chart.width < 1000]"
        ) == [True, True]


def test_the_stored_summary_hides_behind_the_view_and_follows_its_filters(
    notebook: SharedLab, tmp_path: Path
):
    nb = notebook(opening(tmp_path), "view = session.view(height=400)\nview")
    widget, summary = Widget(nb.page), nb.cell_output(1).get_by_text("Static summary")
    expect(widget.rows.first).to_contain_text(SECRET)
    expect(summary).to_be_attached()
    expect(summary).to_be_hidden()
    saved = nb.page.evaluate(SAVED)
    assert ("zebra" in saved, SECRET[:6] in saved) == (True, False)

    widget.root.get_by_role("searchbox").fill("staging")
    expect(summary).to_contain_text("staging")
    expect(widget.root.get_by_role("searchbox")).to_be_focused()
    saved = nb.page.evaluate(SAVED)
    assert ("zebra" in saved, "deployed to staging" in saved, SECRET[:6] in saved) == (False, True, False)
    state = nb.eval("__import__('ipywidgets').Widget.get_manager_state()")
    assert "deployed" not in json.dumps(state)

    nb.run("view.close()")
    expect(summary).to_be_visible()


def test_the_export_menu_says_what_goes_out_first(notebook: SharedLab, tmp_path: Path) -> None:
    filler = [cc.user(f"u{n}", n, f"Step {n} {'of the work ' * 100}") for n in range(200)]
    first, last = cc.user("a", 0, f"password={SECRET}"), cc.user("z", 300, f"Mail ann@example.com {SECRET}")
    path = cc.write(tmp_path / "s.jsonl", first, *filler, last)
    nb = notebook(f"from tests.support import paged\npaged({str(path)!r}, 2**15).view()", run=False)
    nb.run(f"import sys; sys.path.append({str(Path(__file__).parents[2])!r})")
    nb.run_all()
    widget = Widget(nb.page)
    widget.button("Export").click()
    menu = widget.root.get_by_role("dialog")
    expect(menu).to_contain_text("of the log was loaded. An export also holds the earlier history.")
    filtered = menu.get_by_role("group", name="What the filters leave")
    expect(filtered).to_contain_text("202 records")
    expect(filtered).to_contain_text("1 value masked: 1 password")
    menu.get_by_role("checkbox", name="Mask e-mail addresses").check()
    expect(filtered).to_contain_text("2 values masked: 1 password, 1 e-mail address")
    with nb.page.expect_download() as download:
        menu.get_by_role("button", name="HTML report").click()
    text = everything_in(Path(download.value.path()).read_text())
    assert "Mail [REDACTED] [REDACTED]" in text
