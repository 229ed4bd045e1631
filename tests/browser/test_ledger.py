"""What the ledger shows, and the inspector's place beside it."""

import re
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Locator, expect

from scripts.logs.dsh.story import first_turn, fix_turn
from scripts.logs.writer import Log, fork
from tests.browser.checks import serious_faults
from tests.browser.widget import NotebookWidget


@pytest.fixture
def forked(tmp_path: Path) -> Path:
    path = tmp_path / "session.v4.jsonl"
    path.write_bytes(fix_turn(fork(first_turn(Log()))).content())
    return path


def box(locator: Locator) -> Any:
    return locator.evaluate("(element) => element.getBoundingClientRect().toJSON()")


def style(locator: Locator, name: str, pseudo: str = "") -> str:
    return locator.evaluate("(e, [name, pseudo]) => getComputedStyle(e, pseudo)[name]", [name, pseudo])


@pytest.mark.parametrize("width", [1100, 760, 420])
def test_rows_are_single_lines_in_two_stable_columns(widget: NotebookWidget, width: int) -> None:
    widget.show()
    widget.set_width(width)
    widget.nb.settle()
    keys = widget.rows.evaluate_all("(rows) => rows.map((row) => row.dataset.key)")
    assert keys == widget.nb.eval("view.records.key")[-len(keys) :]
    assert len(keys) < 50
    shapes = widget.rows.evaluate_all("""(rows) => rows.map((row) => [row.offsetHeight,
      row.querySelector(".tag").getBoundingClientRect().right,
      row.querySelector(".row-content").getBoundingClientRect().left])""")
    assert {(height, round(tag_end - content)) for height, tag_end, content in shapes} == {(28, 0)}
    assert len({content for *_, content in shapes}) == 1
    for part in (widget.root, widget.root.locator(".toolbar"), widget.grid, widget.strip):
        assert part.evaluate("(element) => element.scrollWidth <= element.clientWidth")
    assert box(widget.root.locator(".toolbar"))["height"] < 70
    assert box(widget.root.locator(".toolbar-title"))["width"] > 150
    widget.button("Filter").click()
    assert box(widget.root.get_by_role("dialog"))["right"] < box(widget.root)["right"]


def test_calls_and_replies_read_as_one_line(widget: NotebookWidget) -> None:
    widget.show("v4")
    expect(widget.of_kind("tool").nth(2)).to_contain_text("bash pytest -q → exit 1, 1 failed")
    expect(widget.of_kind("assistant").nth(1)).to_contain_text("Only calls bash")
    expect(widget.grid).not_to_contain_text(re.compile(r"\d ms|tokens"))
    assert "monospace" in style(widget.root.locator(".row-call").first, "fontFamily")
    assert "sans-serif" in style(widget.root.locator(".row-text").first, "fontFamily")

    widget.show("subtools-v4")
    lefts = sorted({box(name)["left"] for name in widget.root.locator(".row-name").all()})
    assert [left - lefts[0] for left in lefts] == [0, 14, 28]


def test_a_turn_has_a_rule_a_label_and_a_rail(widget: NotebookWidget) -> None:
    widget.show("v4")
    opener = widget.rows.filter(has=widget.page.get_by_role("button", name="Fold Turn 2"))
    expect(opener).to_contain_text("Turn 2")
    assert style(opener, "borderTopColor", "::before") != style(
        widget.rows.last, "borderTopColor", "::before"
    )
    assert {style(row, "height", "::after") for row in widget.rows.all()} == {"28px"}


def test_the_turn_label_stays_pinned_within_a_turn(widget: NotebookWidget) -> None:
    widget.show()
    pinned = widget.root.locator(".ledger-pinned .turn-label-long")
    expect(pinned).to_have_text("Turn 9")
    assert box(widget.root.locator(".ledger-pinned"))["top"] == box(widget.grid)["top"]
    widget.scroll_to(0)
    expect(pinned).to_have_count(0)
    widget.scroll_to(0.03)
    expect(pinned).to_have_text("Turn 1")


def test_requests_are_numbered_points_and_compactions_stay_in_place(widget: NotebookWidget) -> None:
    widget.show("compaction-v4", height=900)
    widget.expect_row_count(widget.nb.eval("len(view.records)"))
    names = widget.root.locator("[data-request]").evaluate_all("(all) => all.map((e) => e.ariaLabel)")
    purposes = widget.nb.eval("session.requests.purpose")
    assert names == [
        f"Request {number}{', Compaction' * (purpose == 'compaction')}"
        for number, purpose in enumerate(purposes, 1)
    ]
    expect(widget.of_kind("compaction").first).not_to_contain_text("between turns")
    expect(widget.of_kind("compaction").last).to_contain_text("between turns")


def test_a_request_without_a_row_joins_the_next_or_trails(widget: NotebookWidget, tmp_path: Path) -> None:
    widget.show("cancelled-v4")
    expect(widget.of_kind("user").last.get_by_role("button", name="Request 2, cancelled")).to_be_visible()
    log = Log()
    with log.turn("Never mind."):
        log.cancelled_step()
    (tmp_path / "session.v4.jsonl").write_bytes(log.content())
    widget.show(tmp_path / "session.v4.jsonl")
    point = widget.button("Request 1, cancelled")
    assert box(point)["bottom"] > box(widget.rows.last)["bottom"]
    point.click()
    expect(widget.inspector.get_by_role("heading", level=2)).to_contain_text("#1")


def test_a_system_row_marks_each_real_change(widget: NotebookWidget) -> None:
    widget.show("prompt-v0", height=900)
    expect(widget.of_kind("system").locator(".row-source")).to_have_text(["prompt+tools", "prompt", "tools"])


@pytest.mark.parametrize(
    ("log", "word"),
    [
        ("v4", "failed"),
        ("cancelled-v4", "cancelled"),
        ("retries-v4", "3 attempts"),
        ("crash-v0", "unfinished"),
    ],
)
def test_outcomes_are_said_in_words(widget: NotebookWidget, log: str, word: str) -> None:
    widget.show(log)
    expect(widget.grid.locator(".status", has_text=word).first).to_be_visible()


def test_inherited_history_is_dimmed_and_folds_away(widget: NotebookWidget, forked: Path) -> None:
    widget.show(forked)
    expect(widget.of_kind("assistant").first).to_contain_text("Reasoning Look at the formula.")
    inherited, own = (style(text, "color") for text in widget.of_kind("user").locator(".row-text").all())
    assert inherited != own
    widget.button("Fold inherited history").click()
    expect(widget.folded).to_have_text(re.compile("5 inherited records"))
    expect(widget.of_kind("user")).to_have_count(1)
    widget.folded.click()
    expect(widget.of_kind("user")).to_have_count(2)


def test_the_strip_follows_the_filters_and_lists_problems(widget: NotebookWidget) -> None:
    widget.show("v4")
    expect(widget.strip).to_contain_text("2 turns5 requests4 tool calls")
    expect(widget.strip).to_contain_text(re.compile("s model.+s tools1.45K tokens in138 out75% cached"))
    widget.root.get_by_role("switch", name="Failures only").click()
    # An error, and a command that exited with 1.
    expect(widget.strip).to_contain_text("1 turn2 requests2 tool calls")

    widget.show("unknown-events")
    widget.button("2 problems").click()
    for cause in widget.nb.eval("session.problems.cause"):
        expect(widget.root.get_by_role("dialog", name="Problems")).to_contain_text(cause)


def test_only_floating_layers_have_shadows(widget: NotebookWidget) -> None:
    widget.show("v4")
    widget.rows.last.click()
    widget.button("Filter").click()
    # While the kernel is slow, a notice floats too.
    widget.nb.settle()
    shadowed = """(app) => [...app.querySelectorAll("*")]
      .filter((e) => !/none|inset/.test(getComputedStyle(e).boxShadow)).map((e) => e.className)"""
    assert widget.root.evaluate(shadowed) == ["floating"]


def test_styles_leak_neither_in_nor_out(widget: NotebookWidget) -> None:
    widget.show("v4")
    looks = """(element) => { const { color, font, letterSpacing, textTransform, padding } =
      getComputedStyle(element); return [color, font, letterSpacing, textTransform, padding] }"""
    tag = widget.root.locator(".tag").first
    before = tag.evaluate(looks)
    loud = "* { letter-spacing: 5px; text-transform: uppercase } span, .tag { color: red; padding: 9px }"
    sheet = widget.page.add_style_tag(content=loud)
    after = tag.evaluate(looks)
    sheet.evaluate("(sheet) => sheet.remove()")
    assert after == before
    outside = """(app) => {
      const probe = Object.assign(document.createElement("span"), { className: "tag row floating" });
      app.getRootNode().host.after(probe);
      return getComputedStyle(probe).position;
    }"""
    assert widget.root.evaluate(outside) == "static"


def test_the_theme_follows_live_and_axe_finds_nothing_serious(widget: NotebookWidget, forked: Path) -> None:
    with forked.open("ab") as file:
        file.write(b"not JSON\n")
    widget.show(forked, query="t")
    widget.of_kind("tool").last.click()
    expect(widget.inspector.get_by_role("tabpanel")).to_contain_text("1 passed")
    for theme, surface in (("dark", "rgb(21, 24, 30)"), ("light", "rgb(255, 255, 255)")):
        widget.nb.set_theme(theme)
        expect(widget.root).to_have_css("background-color", surface)
        for popover in ("Filter", "1 problem"):
            widget.button(popover).click()
            expect(widget.root.get_by_role("dialog")).not_to_contain_text("Loading")
            assert serious_faults(widget.root) == []
            widget.page.keyboard.press("Escape")


def test_the_inspector_opens_beside_the_ledger_and_gives_the_focus_back(widget: NotebookWidget) -> None:
    widget.show("v4")
    row = widget.of_kind("tool").first
    row.click()
    assert box(widget.inspector)["left"] >= box(widget.grid)["right"]
    divider = widget.root.get_by_role("separator", name="Resize the inspector")
    width = box(widget.inspector)["width"]
    divider.press("ArrowLeft")
    widget.until(lambda: box(widget.inspector)["width"], width + 24)
    start = box(divider)
    widget.page.mouse.move(start["left"] + 1, start["top"] + 50)
    widget.page.mouse.down()
    widget.page.mouse.move(start["left"] - 100, start["top"] + 50)
    widget.page.mouse.up()
    widget.until(lambda: box(widget.inspector)["width"], width + 124)
    widget.button("Close").click()
    expect(widget.inspector).to_have_count(0)
    expect(row).to_be_focused()

    widget.set_width(420)
    row.click()
    assert box(widget.inspector)["width"] == box(widget.root)["width"] - 2
    widget.page.keyboard.press("Escape")
    expect(widget.inspector).to_have_count(0)
    expect(row).to_be_focused()
