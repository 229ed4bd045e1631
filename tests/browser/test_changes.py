"""The Changes mode, in a report and in JupyterLab."""

from pathlib import Path

from playwright.sync_api import Locator, expect

import trajledger as tl
from tests.browser.checks import serious_faults
from tests.browser.reports import Report
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import Widget
from tests.edited import Edited, shop


class Changes:
    def __init__(self, widget: Widget) -> None:
        self.region = widget.root.get_by_role("region", name="Changes", exact=True)
        self.tree = self.region.get_by_role("tree")
        self.items = self.region.get_by_role("treeitem")
        self.heading = self.region.locator(".changes-pinned").get_by_role("heading")
        self.diffs = self.region.locator(".changes-diffs")
        self.cards = self.region.locator(".changes-card")
        self.current = self.region.locator(".changes-card[aria-current]")

    def card(self, text: str) -> Locator:
        return self.cards.filter(has_text=text)

    def item(self, path: str) -> Locator:
        return self.region.locator(f'[role=treeitem][title="{path}"]')


def opened(report: Report, path: Path, tmp_path: Path, **options: object) -> Changes:
    tl.open(shop(tmp_path)).view(mode="changes", **options).to_html(path)
    report.page.goto(path.as_uri())
    changes = Changes(report)
    expect(changes.region).to_have_attribute("aria-busy", "false")
    return changes


def test_a_tree_of_files_opens_their_diffs_and_leads_to_calls_and_prompts(
    report: Report, path: Path, tmp_path: Path
) -> None:
    changes, keys = opened(report, path, tmp_path, agent="all"), report.page.keyboard
    expect(changes.region).to_contain_text("5 files changed+≥906−≥32 created · 7 edits")
    expect(changes.region.get_by_text("What shell commands change is not recorded.")).to_have_count(1)
    rows = ["docs+1−1", "guide.md+1−1", "src+≥3−≥2", "cart+≥2−≥1", "total.py+≥2−≥1", "app.py+1−1"]
    expect(changes.items).to_have_text(
        [*rows, "tests/unit/cart+2", "test_total.py+2", "/tmp+900", "notes.md+900"]
    )
    expect(changes.item("/tmp/notes.md")).to_have_accessible_name("created notes.md 900 lines added")
    expect(changes.heading).to_have_text("docs/guide.md")

    changes.tree.focus()
    keys.press("t")
    expect(changes.heading).to_have_text("src/cart/total.py")
    expect(changes.cards).to_contain_text(["round(total)", "cost", "kid"])
    expect(changes.card("cost").get_by_role("img", name="added lines not recorded")).to_have_text("+?")
    expect(changes.cards).to_contain_text(["Round the total", "Rename the price", "Document it"])
    keys.press("ArrowLeft")
    keys.press("ArrowLeft")
    expect(changes.item("src/cart/")).to_have_attribute("aria-expanded", "false")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    expect(changes.diffs).to_be_focused()

    changes.card("cost").get_by_role("button", name="Turn 2").click()
    expect(report.inspector).to_contain_text("Rename the price")
    changes.card("cost").get_by_role("button", name="Edit").click()
    expect(changes.current).to_contain_text("cost")
    expect(report.inspector).to_contain_text("cost")
    for scheme in ("dark", "light"):
        report.page.emulate_media(color_scheme=scheme)
        expect(report.root).to_have_attribute("data-theme", scheme)
        assert serious_faults(changes.region) == []
    keys.press("Escape")
    expect(changes.diffs).to_be_focused()

    changes.diffs.press("End")
    expect(changes.item("/tmp/notes.md")).to_have_attribute("aria-selected", "true")
    report.button("Show the whole diff").click()
    expect(report.button("Show the whole diff")).to_have_count(0)
    changes.diffs.press("End")
    expect(changes.card("note 899")).to_be_visible()

    report.button("1 only read").click()
    changes.item("README.md").click()
    expect(changes.cards.get_by_role("button", name="Read", exact=True)).to_be_in_viewport()

    report.search.fill("Document it")
    expect(changes.region).to_contain_text("The filters leave no edit.")
    changes.region.get_by_role("button", name="Clear filters").click()
    expect(changes.items).to_have_count(11)


def test_a_phone_shows_the_tree_and_then_a_file_and_paper_has_every_diff(
    report: Report, path: Path, tmp_path: Path
) -> None:
    report.page.set_viewport_size({"width": 390, "height": 800})
    changes = opened(report, path, tmp_path, kinds=["tool"])
    expect(changes.diffs).to_be_hidden()
    changes.item("src/app.py").click()
    expect(changes.diffs).to_be_focused()
    expect(changes.heading).to_have_text("src/app.py")
    expect(changes.tree).to_be_hidden()
    # The report does not hold the prompts.
    expect(changes.region.locator("button.changes-prompt")).to_have_count(0)
    report.button("Next file").click()
    expect(changes.heading).to_have_text("tests/unit/cart/test_total.py")
    report.button("Back to the files").click()
    expect(changes.tree).to_be_focused()
    expect(changes.item("tests/unit/cart/test_total.py")).to_have_attribute("aria-selected", "true")

    report.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    paper = report.page.locator(".paper")
    assert "note 899" in (paper.text_content() or "")
    expect(paper.locator(".changes-card")).to_contain_text(["round(total)", "cost", "a = 2", "two", "note 0"])
    expect(paper.locator(".row")).to_have_count(0)


def test_a_live_view_offers_what_it_lacks_and_follows_the_selection(
    notebook: SharedLab, tmp_path: Path
) -> None:
    Edited("kid").prompt("Help").edit("by_child.py").save(tmp_path)
    log = Edited().prompt("Go").create("first.py", "x" * 5_000_000)
    for number in range(400):
        log.edit("busy.py", "old", f"version {number}\n" * (1 + number % 9)).edit(f"many/f{number}.py")
    nb = notebook(
        f"import trajledger as tl\nsession = tl.open({str(log.save(tmp_path))!r})\n"
        "view = session.view(mode='changes')\nview"
    )
    widget = Widget(nb.page)
    changes = Changes(widget)
    expect(changes.region).to_contain_text("Earlier history is not loaded")
    changes.region.get_by_role("button", name="Load all").click()
    expect(changes.region).to_contain_text("402 files changed")
    expect(changes.region).to_contain_text("Sub-agents made 1 edit,")
    changes.region.get_by_role("button", name="Show all agents").press("Enter")
    expect(changes.region).to_contain_text("403 files changed")
    expect(changes.region).not_to_contain_text("not shown here")
    expect(changes.region.locator(":scope:focus-within")).to_have_count(1)

    nb.run("view.selected = session.edits.query('path.str.endswith(\"busy.py\")')['key'].iloc[250]")
    expect(changes.heading).to_have_text("busy.py")
    expect(changes.current).to_contain_text("version 250")
    expect(changes.current).to_be_in_viewport()
    assert changes.cards.count() < 20
    assert changes.items.count() < 60

    nb.settle()
    before = changes.current.bounding_box()
    log.edit("a/above.py").edit("busy.py", "old", "the latest").save(tmp_path)
    widget.button("Refresh").click()
    expect(changes.region).to_contain_text("404 files changed")
    widget.until(changes.current.bounding_box, before)

    # So many are listed one file at a time.
    for number in range(2300):
        log.edit("long.py", "old", f"step {number}")
    log.save(tmp_path)
    widget.button("Refresh").click()
    expect(changes.region).to_contain_text("405 files changed")
    widget.until(changes.current.bounding_box, before)
    widget.button("Close").click()
    widget.button("Next file").click()
    widget.button("Next file").click()
    expect(changes.heading).to_have_text("first.py")
    widget.button("Next file").click()
    expect(changes.card("step 0")).to_be_in_viewport()
    changes.diffs.press("End")
    expect(changes.card("step 2299")).to_be_in_viewport()
