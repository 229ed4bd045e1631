"""The inspector in real JupyterLab, on the fixtures."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import Locator, expect

from tests.browser.checks import expect_to_say_briefly, serious_faults
from tests.browser.lab import Notebook
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import FIXTURES
from tests.claude_code import read, reply, result, use, user


class Inspector:
    """The inspector of the notebook's one view."""

    def __init__(self, nb: Notebook) -> None:
        self.nb = nb
        self.root = nb.page.get_by_role("complementary", name="Inspector")
        self.panel = self.root.get_by_role("tabpanel")
        self.heading = self.root.get_by_role("heading", level=2)

    def show(self, fixture: str) -> None:
        self.nb.run(f"import trajledger as tl; session = tl.open({str(FIXTURES / fixture)!r})")
        self.nb.run_cell(0)
        expect(self.nb.rows.first).to_be_attached()
        expect(self.root).to_have_count(0)

    def select(self, condition: str, nth: int = 0, table: str = "records") -> None:
        self.nb.run(f"view.selected = session.{table}.query({condition!r}).key.iloc[{nth}]")
        self.nb.settle()

    def tab(self, name: str) -> Locator:
        self.root.get_by_role("tab", name=name).click()
        return self.panel

    def button(self, name: str) -> Locator:
        return self.root.get_by_role("button", name=name)


@pytest.fixture
def inspector(notebook: SharedLab) -> Inspector:
    return Inspector(notebook("view = session.view()\nview", run=False))


def test_a_reply_has_its_text_reasoning_usage_and_calls_together(inspector: Inspector) -> None:
    inspector.show("v4")
    inspector.select("kind == 'assistant'")
    total = inspector.nb.eval("session.requests.eval('input_tokens + output_tokens').iloc[0]")
    for part in ("Reading both files.", "Look at the formula and the rates.", f"Total{total:,}"):
        expect(inspector.panel).to_contain_text(part)
    expect(inspector.button("read ")).to_have_count(2)
    expect(inspector.root).to_contain_text(re.compile(r"Turn 1 · Step 1 · Seq \d+"))
    expect(inspector.tab("Origin")).to_contain_text(inspector.nb.eval("session.requests.model.iloc[0]"))
    expect(inspector.tab("Raw")).to_contain_text("assistant/message")


def test_the_tab_stays_from_tool_to_tool_with_each_recorded_schema(inspector: Inspector) -> None:
    inspector.show("v4")
    inspector.select("name == 'read'")
    expect(inspector.tab("Schema")).to_contain_text("file_path")
    inspector.select("name == 'bash'")
    expect(inspector.heading).to_contain_text("bash")
    expect(inspector.root.get_by_role("tab", selected=True)).to_have_text("Schema")
    expect(inspector.panel).to_contain_text("command")


def test_what_the_log_lacks_is_said_to_be_missing(inspector: Inspector) -> None:
    inspector.show("edited")
    inspector.select("kind == 'tool'")
    expect(inspector.tab("Schema")).to_contain_text("unavailable")
    expect(inspector.tab("Timing")).to_contain_text("Durationnot recorded")


def test_links_lead_from_a_request_to_a_sub_call_and_back(inspector: Inspector) -> None:
    inspector.show("subtools-v4")
    inspector.select("number == 1", table="requests")
    for link, heading in [
        ("Assistant", "Assistant"),
        ("run_code", "Tool run_code"),
        ("run_code", "Sub-tool run_code"),
        ("Request 1", "Request #1"),
    ]:
        inspector.root.get_by_role("button", name=re.compile(f"^{link}")).click()
        expect(inspector.heading).to_have_text(heading)
    expect(inspector.panel).to_be_focused()


def test_a_request_has_options_usage_and_attempts(inspector: Inspector) -> None:
    inspector.show("retries-v4")
    inspector.select("number == 2", table="requests")
    requests = inspector.nb.eval("session.requests.to_dict('list')")
    expect(inspector.tab("Options")).to_contain_text(requests["model"][1])
    inputs = inspector.tab("Usage").get_by_role("row", name="Input").get_by_role("cell")
    expect(inputs).to_have_text([f"{requests['input_tokens'][1]:,}", f"{sum(requests['input_tokens']):,}"])
    expect(inspector.tab("Timing")).to_contain_text(
        re.compile("Connection lost.*A discarded start.*Attempt 2")
    )
    wait, decode = inspector.panel.locator(".inspector-bar span").evaluate_all(
        "(phases) => phases.map((phase) => phase.getBoundingClientRect().width)"
    )
    assert wait / decode == pytest.approx(requests["ttft_ms"][1] / requests["decode_ms"][1], rel=0.02)


def test_a_prompt_change_belongs_to_its_request_and_has_a_diff(inspector: Inspector) -> None:
    inspector.show("prompt-v0")
    inspector.select("number == 2", table="requests")
    inspector.button("System").click()
    expect(inspector.button("Request 2")).to_be_visible()
    expect(inspector.tab("Tools")).to_contain_text("bash")
    expect(inspector.tab("Diff")).to_contain_text(re.compile(r"−Prompt one\..*\+Prompt two\."))


def test_a_compaction_has_its_summary_its_request_and_what_it_replaced(inspector: Inspector) -> None:
    inspector.show("compaction-v4")
    inspector.select("kind == 'compaction'")
    expect(inspector.panel).to_contain_text("First summary: the rate in tax.py was wrong.")
    expect(inspector.button("Request")).to_be_visible()
    inspector.tab("Replaced")
    inspector.button("Why is the tax too high?").click()
    expect(inspector.heading).to_contain_text("User")


def test_an_image_is_a_picture_and_a_missing_one_says_so(inspector: Inspector) -> None:
    inspector.show("images")
    inspector.select("kind == 'user'")
    expect(inspector.root.get_by_role("img", name="present.png")).to_have_js_property("naturalHeight", 24)
    inspector.select("kind == 'tool'")
    expect(inspector.panel).to_contain_text("This image is missing")


def test_markup_stays_text_and_remote_images_are_not_fetched(inspector: Inspector) -> None:
    inspector.show("hostile-markup")
    inspector.select("kind == 'assistant'")
    rendered = inspector.tab("Rendered")
    expect(rendered).to_contain_text("<script>window.pwned=1</script>")
    expect(rendered).to_contain_text("pixel (https://tracker.invalid/p.png)")
    expect(rendered.locator("img, a, script")).to_have_count(0)
    assert inspector.nb.page.evaluate("window.pwned") is None


def test_a_huge_result_shows_its_start_and_the_rest_on_request(inspector: Inspector) -> None:
    inspector.show("huge-result")
    inspector.select("kind == 'tool'")
    expect(inspector.tab("Result")).to_contain_text("the same line of output")
    expect(inspector.panel).not_to_contain_text("the very last line")
    inspector.button("Show all (205,018 characters)").click()
    expect(inspector.panel).to_contain_text("the very last line")

    middle = inspector.panel.locator(".inspector-code > div").nth(8)
    expect(middle).to_be_empty()
    middle.scroll_into_view_if_needed()
    expect(middle).to_contain_text("the same line of output")


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_copy_takes_the_whole_text(inspector: Inspector, clipboard_api: bool) -> None:
    page = inspector.nb.page
    inspector.show("huge-result")
    inspector.select("kind == 'tool'")
    page.evaluate("navigator.clipboard.writeText('')")
    if not clipboard_api:
        page.evaluate("void Object.defineProperty(navigator, 'clipboard', { configurable: true })")
    expect_to_say_briefly(inspector.panel, "Copied", after=inspector.button("Copy Output").click)
    page.evaluate("delete navigator.clipboard")
    assert len(page.evaluate("navigator.clipboard.readText()")) == 205_018


def test_a_summary_region_hides_its_thumb_until_hover_or_focus(inspector: Inspector) -> None:
    inspector.show("huge-result")
    inspector.select("kind == 'tool'")
    region = inspector.root.get_by_role("region", name="Output")
    transparent = "rgba(0, 0, 0, 0) rgba(0, 0, 0, 0)"
    inspector.heading.hover()
    expect(region).to_have_css("scrollbar-color", transparent)
    expect(region).to_have_css("scrollbar-gutter", "stable")
    region.hover()
    expect(region).not_to_have_css("scrollbar-color", transparent)
    inspector.heading.hover()
    region.focus()
    expect(region).not_to_have_css("scrollbar-color", transparent)


def test_tabs_are_accessible_and_fit_300_pixels(inspector: Inspector) -> None:
    inspector.show("hostile-markup")
    for heading, condition, table in [
        ("Tool", "kind == 'tool'", "records"),
        ("Assistant", "kind == 'assistant'", "records"),
        ("Request", "number == 1", "requests"),
    ]:
        inspector.select(condition, table=table)
        expect(inspector.heading).to_contain_text(heading)
        inspector.root.evaluate("(element) => { element.style.width = '300px'; }")
        for name in inspector.root.get_by_role("tab").all_inner_texts():
            panel = inspector.tab(name)
            for theme in ("light", "dark"):
                inspector.nb.announce_theme(theme)
                expect(inspector.nb.page.locator(".app")).to_have_attribute("data-theme", theme)
                assert panel.evaluate("(element) => element.scrollWidth - element.clientWidth") == 0, name
                assert serious_faults(inspector.root) == [], (name, theme)


def test_a_search_scrolls_each_tab_to_its_hits_also_past_a_clipped_start(
    inspector: Inspector, tmp_path: Path
) -> None:
    lines = [f"{n}→\tx = {'needle' if n in (5000, 7000) else n}" for n in range(1, 9000)]
    asking = reply("a", 1, use("c", "Read", file_path="a.py"))
    read(tmp_path, user("u", 0), asking, result("r", 2, "c", "\n".join(lines)))
    inspector.show(str(tmp_path / "s.jsonl"))
    inspector.nb.run("view.query = 'NEEDLE'")
    inspector.select("name == 'Read'")
    current = inspector.panel.locator("mark[data-current]")
    number = inspector.panel.locator("[data-change]:has(mark[data-current]) .listing-number")
    expect(number).to_have_attribute("data-number", "5000")
    expect(current).to_be_in_viewport()
    inspector.button("Next hit in this tab").click()
    expect(number).to_have_attribute("data-number", "7000")
    expect(current).to_be_in_viewport()
    for name in ("Result", "Raw"):
        inspector.tab(name)
        expect(current).to_be_in_viewport()
