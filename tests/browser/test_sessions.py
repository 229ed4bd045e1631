"""The session browser in JupyterLab."""

from pathlib import Path

from playwright.sync_api import Locator, expect

from tests.browser.checks import serious_faults
from tests.browser.reports import Report
from tests.browser.shared_lab import SharedLab
from tests.browser.test_saved_notebooks import SAVED
from tests.scans import name_of, step
from tests.session_browser import DAY, session, week
from tests.support import FIXTURES

ONE, TWO, THREE = map(name_of, (1, 2, 3))


def button(root: Locator, name: str) -> Locator:
    return root.get_by_role("button", name=name, exact=True)


def test_from_many_sessions_to_one_record_and_back(notebook: SharedLab, tmp_path: Path) -> None:
    week(tmp_path)
    (tmp_path / "torn.jsonl").write_text("{")
    for number in range(4, 151):
        session(tmp_path, number, step(4 * DAY + number, ask=f"Chore {number} <img src=x>"))
    opening = f"import trajledger as tl\nruns = tl.scan({str(tmp_path)!r})"
    nb = notebook(opening, "browser = runs.view(tz='UTC')\nbrowser", "tl.scan([])")
    page, root = nb.page, nb.page.locator(".sessions").first
    grid, search = root.get_by_role("grid", name="Sessions"), root.get_by_role("searchbox")
    rows, back = grid.locator("[data-type=session]"), button(root, "Back to sessions")
    expect(grid).to_have_attribute("aria-rowcount", "151")
    expect(rows.nth(1)).to_contain_text("Chore 150 <img src=x>")
    expect(root.locator(".spend-bars .mark-rect path")).to_have_count(5)
    expect(nb.cell_output(2)).to_contain_text("No sessions were found")
    assert rows.count() < 30

    def audit() -> None:
        for theme in ("dark", "light"):
            nb.run(f"browser.theme = {theme!r}")
            expect(page.locator(".app").first).to_have_attribute("data-theme", theme)
            assert serious_faults(root) == []

    # By keyboard, to a row beyond the first window, and back to the same place.
    grid.focus()
    page.keyboard.press("End")
    expect(rows.last).to_have_attribute("data-session", ONE)
    nb.settle()
    place = rows.last.bounding_box()
    page.keyboard.press("Enter")
    expect(nb.rows.first).to_contain_text("bake the bread")
    assert nb.eval("browser.selected") == ONE
    expect(back).to_be_focused()
    page.keyboard.press("Enter")
    expect(grid).to_be_focused()
    nb.settle()
    assert (rows.last.bounding_box(), nb.eval("browser.selected")) == (place, None)

    page.keyboard.press("Space")
    expect(button(root, "Tick one more")).to_be_disabled()
    expect(rows.last).to_be_in_viewport(ratio=0.9)
    for key in ("ArrowUp", "Space"):
        page.keyboard.press(key)
    audit()
    button(root, "Compare").click()
    expect(root.locator(".compare")).to_contain_text("Count the tea")
    back.click()

    button(root, "Cost").click()
    expect(rows.first).to_have_attribute("data-session", THREE)
    nb.settle()
    box = root.get_by_role("slider").bounding_box()
    assert box
    page.mouse.move(box["x"] + 5, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 1.5 / 7, box["y"] + 20)
    page.mouse.up()
    expect(rows).to_have_count(2)
    assert nb.eval("browser.sessions.session") == [TWO, ONE]
    for key in ("Escape", "End", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    expect(rows).to_have_count(1)
    nb.run("browser.time_range = None")
    root.get_by_label("Group by").select_option("project")
    expect(grid.locator("[data-type=group]").first).to_contain_text("shop149 sessions")

    grid.press("/")
    page.keyboard.type("needle")
    expect(root.locator(".strip")).to_contain_text("2 matches in 2 sessions")
    audit()
    grid.locator(f'[data-type=hit][data-session="{ONE}"]').click()
    expect(root.get_by_role("complementary")).to_contain_text("Mind the needle")
    assert "Chore" not in page.evaluate(SAVED)
    back.click()
    expect(search).to_have_value("needle")

    root.get_by_role("tab", name="Findings").click()
    root.get_by_role("row", name="Repeated failures").click()
    expect(root.locator("[data-type=finding]")).to_contain_text("Add a Needle")
    button(root, "1 problem").click()
    expect(root.get_by_role("dialog")).to_contain_text("torn.jsonl")
    audit()
    root.locator("[data-type=finding]").click()
    expect(root.get_by_role("complementary")).to_contain_text("failed")

    nb.reload()
    expect(root.get_by_role("complementary")).to_contain_text("failed")
    nb.run("browser.selected = None")
    expect(root.get_by_role("grid", name="Findings")).to_be_visible()


def test_a_problem_opens_its_session_and_the_focus_returns(notebook: SharedLab, tmp_path: Path) -> None:
    path = week(tmp_path) / f"{TWO}.jsonl"
    path.write_text(path.read_text() + "{]\n")
    nb = notebook(f"import trajledger as tl\nbrowser = tl.scan({str(tmp_path)!r}).view()\nbrowser")
    root = nb.page.locator(".sessions")
    button(root, "1 problem").click()
    button(root.get_by_role("dialog"), "Count the tea").click()
    expect(nb.rows.first).to_contain_text("Count the tea")
    assert nb.eval("browser.selected") == TWO

    nb.rows.last.click()
    nb.run("browser.selected = None")
    expect(root.get_by_role("grid", name="Sessions")).to_be_focused()
    expect(root.get_by_role("dialog")).to_have_count(0)


def test_a_narrow_list_keeps_its_titles_and_names_hidden_ticks(notebook: SharedLab, tmp_path: Path) -> None:
    nb = notebook(f"import trajledger as tl\ntl.scan({str(week(tmp_path))!r})")
    nb.page.set_viewport_size({"width": 580, "height": 1000})
    root = nb.page.locator(".sessions")
    rows, search = root.locator("[data-type=session]"), root.get_by_role("searchbox")
    ticked = root.get_by_role("region", name="Ticked sessions").get_by_role("button")

    def share(part: Locator) -> float:
        nb.settle()
        return float(part.evaluate("part => part.offsetWidth / part.closest('.sessions').offsetWidth"))

    for name in (ONE, TWO):
        root.locator(f'[data-session="{name}"]').get_by_role("checkbox").check()
    expect(root.get_by_label("Group by")).to_be_visible()
    expect(rows.first.locator("[data-column=start]")).to_be_visible()
    assert share(rows.first.locator("[data-column=title]")) > 0.45
    search.fill("Add a")
    expect(rows).to_have_count(1)
    assert min(share(rows.locator("[data-column=title]")), share(search)) > 0.65
    expect(ticked).to_have_text(["abake the bread", "bCount the tea", "Compare"])
    assert serious_faults(root) == []
    button(root, "Untick bake the bread").click()
    expect(ticked).to_have_text(["aCount the tea", "Tick one more"])


def test_from_a_failed_run_to_a_passing_one_and_to_its_report(
    notebook: SharedLab, report: Report, path: Path
) -> None:
    opening = f"import trajledger as tl\nruns = tl.scan({str(FIXTURES / 'chat/rows.parquet')!r})"
    nb = notebook(opening, "runs.view(group_by='task')")
    root = nb.page.locator(".sessions")
    grid, back = root.get_by_role("grid", name="Sessions"), button(root, "Back to sessions")
    headings = ["Compare", "Title", "Task", "Requests", "Tool calls", "Findings", "Score", "Beside a pass"]
    expect(grid.get_by_role("columnheader")).to_have_text(headings)
    expect(grid.locator("[data-type=group]")).to_contain_text("50%1 of 2")
    expect(root.get_by_role("region", name="Totals")).to_contain_text("Pass rate50% 1 of 2Sessions2")
    assert serious_faults(root) == []

    def expect_the_pair() -> None:
        expect(root.locator(".compare-totals .score")).to_have_text(["Fail", "Pass"])
        back.click()
        expect(grid).to_be_focused()
        nb.settle()

    button(grid, "Beside a pass").click()
    expect_the_pair()
    grid.press("p")
    expect_the_pair()
    grid.press("Enter")
    expect(root.get_by_role("region", name="Evaluation")).to_have_text("Task picnicresolved Fail")
    button(root.locator(".sessions-bar"), "Beside a pass").press("Enter")
    expect_the_pair()

    nb.run(f"runs.open('rows.parquet#1').to_html({str(path)!r})")
    report.open(path)
    expect(report.root.get_by_role("region", name="Evaluation")).to_have_text("Task picnicresolved Pass")
