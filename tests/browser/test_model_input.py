"""The inspector's Input tab in real JupyterLab."""

import re
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Locator, expect

from scripts.logs.writer import Call, Log
from tests.browser.checks import serious_faults
from tests.browser.live_log import LiveLog
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import ROOT, NotebookWidget

SCIENCE_DISCOVERY = ROOT / "fixtures/sciencediscovery/session/export.ndjson"
LONG_TURNS = 1250

# Each entry that is partly in sight, with its distance from the list's top.
IN_SIGHT = """(list) => {
  const { top, bottom } = list.getBoundingClientRect();
  return [...list.querySelectorAll("[data-index]")]
    .map((item) => [item.dataset.index, item.getBoundingClientRect()])
    .filter(([, box]) => box.bottom > top && box.top < bottom)
    .map(([index, box]) => [index, box.top - top]);
}"""

# A point on the page where the canvas has a theme colour, level with an agent's name.
PAINTED_BESIDE = """(name, variable) => {
  const canvas = name.getRootNode().querySelector("canvas");
  if (!canvas) return null;
  const colour = parseInt(getComputedStyle(canvas).getPropertyValue(variable).slice(1), 16) * 256 + 255;
  const [row, plot] = [name, canvas].map((element) => element.getBoundingClientRect());
  const { width } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, row.top - plot.top, width, row.height);
  const pixels = new DataView(data.buffer);
  for (let at = 0; at < data.length / 4; at++) {
    if (pixels.getUint32(4 * at) === colour) return [plot.left + (at % width) + 1, row.top + at / width + 1];
  }
  return null;
}"""


class InputTab(NotebookWidget):
    def __init__(self, notebook: SharedLab) -> None:
        super().__init__(notebook)
        self.panel = self.inspector.get_by_role("tabpanel")
        self.heading = self.inspector.get_by_role("heading", level=2)
        self.list = self.inspector.get_by_role("region", name="Model input")
        self.entries = self.list.get_by_role("article")
        self.outline = self.inspector.get_by_role("region", name="Outline")
        self.current = self.outline.locator("[aria-current=true]")
        self.difference = self.list.locator(".input-difference")

    def select(self, table: str, condition: str, nth: int = 0) -> None:
        self.nb.run(f"view.selected = key = session.{table}.query({condition!r}).key.iloc[{nth}]")

    def open(
        self, log: str | Path | None, condition: str = "number > 0", nth: int = -1, **options: Any
    ) -> None:
        """Show the input of a request, by default the last."""
        self.show(log, **{"height": 760, **options})
        self.select("requests", condition, nth)
        self.inspector.get_by_role("tab", name="Input").click()
        self.arrive()

    def arrive(self) -> None:
        expect(self.entries.first).to_be_attached()
        self.nb.settle()
        expect(self.list.locator("[aria-busy=true]")).to_have_count(0)

    def press(self, name: str) -> None:
        self.inspector.get_by_role("button", name=name, exact=True).first.click()

    def entry(self, text: str) -> Locator:
        return self.entries.filter(has_text=text)

    def places(self) -> dict[str, float]:
        return dict(self.list.evaluate(IN_SIGHT))

    def narrow(self) -> None:
        self.inspector.evaluate("({ style }) => { style.width = '300px'; style.height = '350px'; }")
        self.settle()


@pytest.fixture
def tab(notebook: SharedLab) -> InputTab:
    return InputTab(notebook)


def write_turns(path: Path, turns: int) -> Path:
    """Four messages to a turn, of uneven heights."""
    log = Log(4)
    for turn in range(turns):
        with log.turn(f"Question {turn}."):
            log.step(Call("bash", {"command": f"seq {turn}"}, "line\n" * (1 + turn % 13)))
            log.step(say=f"Answer {turn}.")
    path.write_bytes(b"".join(log.batches(compress=False)))
    return path


@pytest.fixture(scope="module")
def long_log(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_turns(tmp_path_factory.mktemp("long") / "session.v4.jsonl", LONG_TURNS)


def test_a_record_links_to_its_input_and_a_message_back_to_its_record(tab: InputTab) -> None:
    tab.show("v4")
    tab.select("records", "request.isna()")
    expect(tab.inspector).to_contain_text("input not linked")
    tab.select("records", "name == 'bash'")
    tab.press("Model input")
    expect(tab.heading).to_contain_text("Request")
    expect(tab.inspector.get_by_role("tab", selected=True)).to_have_text("Input")
    expect(tab.panel).to_be_focused()
    expect(tab.panel).to_contain_text("rebuilt")
    tab.expect_python("view.selected == session.records.set_index('key').request[key]", True)

    tab.press("First")
    tab.entry("Why is the tax too high?").get_by_role("button", name="Record").click()
    expect(tab.heading).to_contain_text("User")


def test_parts_come_in_the_order_sent_with_their_labels(tab: InputTab) -> None:
    tab.open("v4", "number == 2")
    labels = ["Tool definitions", "System", "User", "Context agent-instructions", "Context runtime-context"]
    labels += ["Call read, read", "Result read", "Result read"]
    expect(tab.outline.locator(".input-label")).to_have_text(labels)
    tab.press("System")
    expect(tab.entries.locator(".input-label")).to_have_text(labels[1:])
    sent = tab.nb.eval("[(given := session.model_input(key)).system, *(m.text for m in given.messages)]")
    expect(tab.entries).to_contain_text(sent)
    expect(tab.entries.first).to_contain_text("source unavailable")
    colours = tab.outline.locator(".input-swatch").evaluate_all(
        "(all) => all.map((swatch) => getComputedStyle(swatch).backgroundColor)"
    )
    assert len(set(colours)) == 4


def test_tools_and_json_open_on_demand(tab: InputTab) -> None:
    tab.open("v4", "number == 2")
    result = tab.entries.last
    expect(result.locator(".json")).to_have_count(0)
    result.get_by_role("button", name="JSON").click()
    expect(result.locator(".json")).to_contain_text("role")
    expect(result.locator(".json-leaf").first).to_be_in_viewport()

    tab.press("Tools")
    bash = tab.list.get_by_role("button", name=re.compile("^bash"))
    expect(bash).to_have_count(0)
    tab.list.get_by_role("button", name="Tool definitions").click()
    bash.click()
    expect(tab.list.locator(".input-tools .json")).to_contain_text("command")


def test_a_recorded_prompt_is_split_only_into_verified_sources(tab: InputTab) -> None:
    tab.open(SCIENCE_DISCOVERY, nth=1)
    expect(tab.panel).to_contain_text("recorded")
    tab.press("System")
    sources = tab.nb.eval("[section.source for section in session.model_input(key).system_sections]")
    sections = tab.list.locator("article[data-part=system]")
    assert len(sources) > 1
    expect(sections.locator(".input-label")).to_have_text([f"System {source}" for source in sources])
    expect(tab.list).not_to_contain_text("source unavailable")
    expect(tab.outline.get_by_role("button", name="Skill")).to_have_count(1)

    tab.nb.run(
        "view.selected = next(k for k in session.requests.key if not session.model_input(k).system_sections)"
    )
    expect(sections).to_contain_text(["source unavailable"])
    expect(sections).to_have_count(1)


def test_an_input_record_has_its_input_and_the_agents_state(tab: InputTab) -> None:
    tab.show(SCIENCE_DISCOVERY)
    tab.select("records", "kind == 'input'")
    expect(tab.entries.last).to_be_visible()
    tab.inspector.get_by_role("tab", name="State").click()
    expect(tab.panel.locator(".json")).to_contain_text("agentId")


def test_a_partial_input_says_what_it_lacks(tab: InputTab) -> None:
    tab.open("edited")
    expect(tab.panel).to_contain_text(re.compile("partial.*Lacks.*the tool definitions"))
    tab.press("Tools")
    expect(tab.list.locator(".input-tools")).to_have_text("Tool definitions unavailable")


def test_each_attempt_keeps_its_own_input(tab: InputTab) -> None:
    tab.open("compaction-overflow", "attempts == 2")
    expect(tab.panel).to_contain_text(re.compile(r"Since Attempt 1: 1 new, \d+ dropped"))
    tab.press("First difference")
    expect(tab.difference).to_have_text("Differs from Attempt 1 from here")
    expect(tab.difference.locator("+ article")).to_contain_text("The rate in tax.py is wrong.")

    tab.press("Attempt 1")
    count = tab.nb.eval("len(session.model_input(key, attempt=1).messages)")
    expect(tab.panel).to_contain_text(f"{count} messages")
    expect(tab.entries.last).to_contain_text("day 1: rate 1.9")
    expect(tab.button("Attempt 1")).to_be_focused()

    # It was sent between the two attempts, and summarises the start of the first.
    tab.select("requests", "purpose == 'compaction'")
    expect(tab.panel).to_contain_text("Since Request 4: 2 dropped")
    expect(tab.difference).to_have_text("Request 4 went on from here")
    tab.press("System")
    tab.press("First difference")
    expect(tab.difference).to_be_in_viewport()


def test_what_is_new_and_the_first_difference_are_marked(tab: InputTab) -> None:
    tab.open("prompt-v0", "number == 3")
    expect(tab.panel).to_contain_text("Since Request 2: 2 new")
    expect(tab.entries.filter(has=tab.page.locator(".input-new"))).to_contain_text(
        ["Read, then fix.", "Is that all?"]
    )
    expect(tab.difference).to_have_text("Added since Request 2")
    for number, mark in [
        (2, "The system prompt differs from Request 1"),
        (4, "The tools differ from Request 3"),
    ]:
        tab.select("requests", f"number == {number}")
        expect(tab.panel).to_contain_text(f"Since Request {number - 1}")
        tab.press("First difference")
        expect(tab.difference).to_have_text(mark)
        expect(tab.difference).to_be_in_viewport()


def test_a_long_message_is_clamped_and_opens_whole_in_place(tab: InputTab) -> None:
    tab.open("huge-result")
    result = tab.entries.last
    expect(result).not_to_contain_text("the very last line")
    before = tab.places()
    tab.press("Show all (205,018 characters)")
    expect(result).to_contain_text("the very last line")
    tab.arrive()
    assert tab.places() == pytest.approx(before, abs=1)
    tab.list.evaluate("(list) => { list.scrollTop += 3000; }")
    tab.press("Show less")
    expect(result).to_be_in_viewport(ratio=0.9)


def test_markup_stays_text(tab: InputTab) -> None:
    tab.open("hostile-markup", "number == 2")
    expect(tab.list).to_contain_text("<script>")
    expect(tab.list.locator("script, a")).to_have_count(0)
    assert tab.page.evaluate("window.pwned") is None


def test_thousands_of_messages_open_at_the_latest_in_a_bounded_dom(tab: InputTab, long_log: Path) -> None:
    tab.show(long_log, height=760)
    tab.rows.last.click()
    tab.press("Model input")
    expect(tab.panel).to_contain_text("history that is not loaded yet")
    tab.press("Load all")
    tab.arrive()
    expect(tab.panel).to_contain_text("4,999 messages")
    expect(tab.current).to_contain_text("4,999")
    expect(tab.entries.last).to_be_in_viewport(ratio=0.9)
    for jump, current in [("First", "Question 0."), ("System", "System"), ("Latest", "4,999")]:
        tab.press(jump)
        tab.arrive()
        expect(tab.current).to_contain_text(current)
        assert tab.current.locator("..").get_attribute("data-index") in tab.places()
        assert tab.panel.locator("*").count() < 1500

    # The click brings a render before the scroll's event.
    tab.list.evaluate("""(list) => {
      list.scrollTop = list.scrollHeight / 2;
      list.getRootNode().querySelector(".input-bar [aria-expanded]").click();
    }""")
    expect(tab.current).to_contain_text(re.compile(r"2,\d{3}$"))
    expect(tab.current).to_be_in_viewport()
    tab.outline.press("Home")
    tab.outline.get_by_role("button", name="Question 1.").click()
    expect(tab.entry("Question 1.")).to_be_in_viewport(ratio=0.9)


def test_a_search_leads_to_its_hits_in_messages_that_are_far_or_clamped(
    tab: InputTab, tmp_path: Path
) -> None:
    log = Log(4)
    for turn in range(30):
        with log.turn(f"Question {turn}."):
            log.step(say="A line.\n" * 90 + f"Needle {turn}" if turn in (2, 9) else "No.")
    (path := tmp_path / "session.v4.jsonl").write_bytes(b"".join(log.batches(compress=False)))
    tab.open(path)
    tab.nb.run("view.regex = True; view.query = r'needle \\d'")
    current = tab.list.locator("mark[data-current]")
    for turn in (9, 2, 9):
        expect(current).to_have_text(f"Needle {turn}")
        expect(current).to_be_in_viewport()
        tab.press("Previous hit in this tab")


def test_nothing_moves_when_bodies_arrive(tab: InputTab, long_log: Path, tmp_path: Path) -> None:
    tab.open(long_log)
    tab.occupy_kernel(release := tmp_path / "release")
    tab.list.evaluate("(list) => { list.scrollTop = list.scrollHeight / 3; }")
    tab.settle()
    index, top = next((index, top) for index, top in tab.places().items() if top >= 0)
    release.touch()
    tab.arrive()
    assert tab.places()[index] == pytest.approx(top, abs=1)
    for _ in range(6):
        index, top = next((index, top) for index, top in tab.places().items() if top >= 0)
        tab.list.evaluate("(list) => { list.scrollTop -= 150; }")
        tab.arrive()
        assert tab.places()[index] == pytest.approx(top + 150, abs=1)


def test_a_narrow_outline_names_the_current_part_and_expands(tab: InputTab) -> None:
    tab.open("v4", "number == 2")
    tab.narrow()
    expect(tab.outline).to_be_hidden()
    tab.press("Result read")
    tab.outline.get_by_role("button", name="Why is the tax").click()
    expect(tab.outline).to_be_hidden()
    expect(tab.entry("Why is the tax")).to_be_in_viewport()

    tab.press("User")
    expect(tab.outline).to_be_focused()
    tab.page.keyboard.press("ArrowUp")
    tab.page.keyboard.press("Escape")
    expect(tab.list).to_be_focused()
    expect(tab.inspector.locator(".input-current")).to_have_text("System")

    tab.inspector.locator(".input-rail").click(position={"x": 7, "y": 1})
    expect(tab.inspector.locator(".input-current")).to_have_text("Tool definitions")


def test_a_live_log_leaves_the_place_alone(tab: InputTab, tmp_path: Path) -> None:
    path = write_turns(tmp_path / "session.v4.jsonl", 30)
    tab.open(path, follow=True)
    tab.list.evaluate("(list) => { list.scrollTop -= 900; }")
    tab.arrive()
    before, rows, live = tab.places(), tab.row_count(), LiveLog(path, 4)
    for turn in (1, 2):
        live.turn("more")
        tab.expect_row_count(rows + 4 * turn)
    tab.arrive()
    assert tab.places() == before


@pytest.mark.parametrize("log", ["subagents-background", SCIENCE_DISCOVERY], ids=["dsh", "sciencediscovery"])
def test_from_a_childs_bar_to_its_record_its_input_and_the_call_that_spawned_it(
    tab: InputTab, log: str | Path
) -> None:
    tab.show(log, height=760)
    child = tab.root.locator(".overview-name").nth(1)
    tab.until(lambda: child.evaluate(PAINTED_BESIDE, "--model-bar") is not None)
    tab.page.mouse.click(*child.evaluate(PAINTED_BESIDE, "--model-bar"))
    expect(child).to_have_attribute("aria-current", "true")
    expect(tab.selected).to_be_visible()
    tab.nb.run("record = session.records.set_index('key').loc[view.selected]")

    tab.press("Model input")
    tab.arrive()
    tab.expect_python("view.selected == record.request", True)
    expect(tab.entries.last).to_contain_text(
        tab.nb.eval("session.model_input(record.request).messages[-1].text[:40]")
    )

    tab.inspector.get_by_role("button", name="Started by").click()
    expect(tab.heading).to_contain_text("Tool")
    expect(tab.root.locator(".overview-name").first).to_have_attribute("aria-current", "true")
    spawner = tab.nb.eval("session.agents.set_index('agent').spawned_by[record.agent]")
    expect(tab.selected).to_have_attribute("data-key", spawner)


def test_it_is_accessible_wide_and_narrow(tab: InputTab) -> None:
    def audit() -> None:
        for theme in ("light", "dark"):
            tab.nb.announce_theme(theme)
            expect(tab.root).to_have_attribute("data-theme", theme)
            assert serious_faults(tab.inspector) == []

    for log, condition in [("compaction-overflow", "attempts == 2"), ("edited", "number > 0")]:
        tab.open(log, condition)
        audit()
    tab.narrow()
    assert tab.panel.evaluate("(panel) => panel.scrollWidth - panel.clientWidth") == 0
    audit()
