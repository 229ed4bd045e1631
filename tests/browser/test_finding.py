"""Folds, search, filters, keys, Python's side of a view, and its states."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from scripts.logs.dsh.story import story
from scripts.logs.writer import Call, Log
from tests.browser.shared_lab import SharedLab
from tests.browser.widget import NotebookWidget, Widget

NOTEBOOK_STATE = """() => {
  const { content } = jupyterapp.shell.currentWidget;
  return [content.activeCellIndex, content.model.toJSON().cells.map((c) => [c.cell_type, c.source])];
}"""


def test_turns_and_replies_fold_singly_and_as_a_level(widget: NotebookWidget) -> None:
    widget.show("v4")
    whole = widget.row_count()
    widget.button("Fold Turn 1").click()
    expect(widget.folded).to_have_text(re.compile("3 steps · 3 tool calls2 failed"))
    expect(widget.rows).to_have_count(5)
    widget.folded.click()
    widget.expect_row_count(whole)

    widget.of_kind("assistant").first.get_by_role("button", name="Fold calls").click()
    expect(widget.folded).to_have_text(re.compile("2 tool calls"))
    for level, folds in (("Fold calls", 3), ("Fold turns", 2)):
        toggle = widget.root.locator(".toolbar").get_by_role("button", name=level)
        toggle.click()
        expect(widget.folded).to_have_count(folds)
        toggle.click()
        widget.expect_row_count(whole)


def test_search_reads_whole_texts_and_steps_through_hits(widget: NotebookWidget, tmp_path: Path) -> None:
    log, padding = Log(), "and so on " * 100
    with log.turn(f"{padding}乌龙 Tea"):
        log.step(
            Call("bash", {"command": f"{padding}乌龙 TEA"}, "none"), say="No.", think=f"{padding}乌龙 tea"
        )
        log.step(Call("read", {"file_path": "menu"}, f"{padding}乌龙 teA"), say="Nothing here.")
    path = tmp_path / "session.v4.jsonl"
    path.write_text("".join(json.dumps(json.loads(line)) + "\n" for line in log.content().splitlines()))
    assert path.read_text().isascii()
    widget.show(path)
    widget.search.fill("乌龙 tea")
    count = widget.root.locator(".toolbar-hits")
    expect(count).to_have_text("4 found")
    expect(widget.grid.locator("mark")).to_have_text(["乌龙 Tea", "乌龙 tea", "乌龙 TEA", "乌龙 teA"])
    widget.set_width(420)
    for mark in widget.grid.locator("mark").all():
        expect(mark).to_be_in_viewport()
    widget.set_width(1100)
    for key, place in (("Enter", 1), ("Enter", 2), ("Shift+Enter", 1), ("Shift+Enter", 4)):
        widget.search.press(key)
        expect(count).to_have_text(f"{place} / 4")
        expect(widget.rows.nth(place - 1)).to_have_attribute("aria-selected", "true")


def test_filters_combine_and_no_match_offers_a_way_out(widget: NotebookWidget) -> None:
    widget.show("v4")
    whole = widget.row_count()
    widget.button("Filter").click()
    kinds = widget.root.get_by_role("group", name="Kinds")
    kinds.get_by_role("button", name="None").click()
    expect(widget.root).to_contain_text("No record matches the filters.")
    widget.root.get_by_role("checkbox", name="Tool").check()
    widget.expect_row_count(4)
    kinds.get_by_role("button", name="All").click()
    widget.expect_row_count(whole)
    widget.root.get_by_text("Assistant").first.click()
    widget.expect_row_count(whole - 5)
    widget.search.fill("read")
    widget.root.get_by_role("switch", name="Failures only").click()
    expect(widget.rows).to_have_text([re.compile("rates.csv")])
    widget.expect_python("[view.query, view.failures_only, len(view.records)]", ["read", True, 1])
    widget.search.fill("nowhere")
    widget.button("Clear filters").click()
    widget.expect_row_count(whole)
    expect(widget.search).to_have_value("")


def test_the_ledger_shows_one_agent_or_all(widget: NotebookWidget) -> None:
    widget.show(query="pytest")
    main = widget.row_count()
    agent = widget.root.get_by_role("combobox", name="Agent")
    agent.select_option(label="All agents")
    widget.until(lambda: widget.row_count() > main)
    widget.expect_python("[view.agent, len(view.records)]", ["all", widget.row_count()])
    expect(widget.rows.filter(has_text="Find readers of items").first).to_be_visible()
    agent.select_option(index=1)
    widget.expect_python("set(view.records.agent) == {session.agents.agent.iloc[1]}", True)
    widget.expect_row_count(widget.nb.eval("len(view.records)"))


def test_keys_work_and_none_reaches_the_notebook(widget: NotebookWidget) -> None:
    widget.show()
    keys = widget.nb.eval("view.records.key")
    press = widget.page.keyboard.press
    widget.rows.last.click()
    widget.nb.settle()
    before = widget.page.evaluate(NOTEBOOK_STATE)
    top = widget.root.bounding_box()
    for key, index in (("ArrowUp", -2), ("Home", 0), ("ArrowDown", 1), ("End", -1)):
        press(key)
        expect(widget.row(keys[index])).to_be_focused()
        expect(widget.selected).to_have_attribute("data-key", keys[index])
    press("Escape")
    expect(widget.inspector).to_have_count(0)
    press("PageUp")
    widget.until(lambda: keys[-1] in widget.in_sight(), False)
    press("PageDown")
    expect(widget.row(keys[-1])).to_be_focused()
    press("Enter")
    expect(widget.inspector).to_be_visible()
    widget.page.keyboard.type("bddmjkx00")
    press("/")
    widget.page.keyboard.type("add a bad mix")
    expect(widget.search).to_have_value("add a bad mix")
    widget.expect_python("view.query", "add a bad mix")
    press("Escape")
    widget.expect_row_count(len(keys))
    widget.search.click()
    widget.page.keyboard.type("bash")
    expect(widget.search).to_be_focused()
    expect(widget.search).to_have_value("bash")
    assert widget.page.evaluate(NOTEBOOK_STATE) == before
    assert widget.root.bounding_box() == top


def test_the_notebook_can_still_be_saved_from_the_ledger(widget: NotebookWidget) -> None:
    widget.show("v4")
    is_dirty = "jupyterapp.shell.currentWidget.model.dirty"
    widget.rows.last.click()
    assert widget.page.evaluate(is_dirty)
    # The static summary may change later, and make the notebook dirty again.
    with widget.page.expect_response(
        lambda reply: reply.request.method == "PUT" and ".ipynb" in reply.url
    ) as saving:
        widget.page.keyboard.press("ControlOrMeta+s")
    assert saving.value.ok


def test_selection_and_focus_outlive_their_row(widget: NotebookWidget) -> None:
    widget.show()
    keys = widget.nb.eval("view.records.key")
    widget.rows.last.click()
    widget.scroll_to(0)
    expect(widget.selected).to_have_count(0)
    expect(widget.grid).to_be_focused()
    widget.page.keyboard.press("ArrowUp")
    expect(widget.row(keys[-2])).to_be_focused()
    expect(widget.selected).to_have_attribute("data-key", keys[-2])


def test_python_selects_and_chooses_rows(widget: NotebookWidget) -> None:
    widget.show()
    widget.button("Fold turns").click()
    key = widget.nb.eval("view.records.query('kind == \"tool\"').key.iloc[20]")
    widget.nb.run(f"view.selected = {key!r}")
    widget.until(lambda: key in widget.in_sight())
    expect(widget.inspector).to_be_visible()
    widget.button("Fold turns").click()

    widget.nb.run("slow = session.tools.nlargest(5, 'duration_ms'); view.show(slow)")
    widget.expect_row_count(5)
    widget.settle()
    assert sorted(widget.in_sight()) == sorted(widget.nb.eval("slow.key"))
    assert list(widget.in_sight()) == widget.nb.eval("view.records.key")
    widget.button("5 chosen").click()
    widget.until(lambda: widget.row_count() > 100)
    widget.scroll_to(0)
    expect(widget.rows.first).to_have_attribute("data-key", widget.nb.eval("view.records.key.iloc[0]"))


def test_labels_in_chinese_and_times_in_a_stated_zone(widget: NotebookWidget) -> None:
    widget.show("v4", lang="zh", tz="Asia/Shanghai")
    expect(widget.strip).to_contain_text("2 轮5 个请求4 次工具调用")
    expect(widget.search).to_have_attribute("placeholder", "搜索")
    widget.of_kind("user").first.click()
    expect(widget.selected).to_contain_text("用户")
    expect(widget.inspector).to_contain_text("17:00:00 GMT+8")
    widget.nb.run("view.lang, view.tz = 'en', None")
    expect(widget.selected).to_contain_text("User")
    expect(widget.inspector).to_contain_text("09:00:00 UTC")


def test_an_empty_log_and_a_failed_refresh_say_so(widget: NotebookWidget, tmp_path: Path) -> None:
    path = tmp_path / "session.v4.jsonl"
    path.write_bytes(Log().content())
    widget.show(path)
    expect(widget.root).to_contain_text("This session has no records yet.")
    path.unlink()
    widget.button("Refresh").click()
    expect(widget.root.get_by_role("alert")).to_contain_text(path.name)
    path.write_bytes(story(Log()).content())
    widget.button("Refresh").click()
    expect(widget.rows.last).to_contain_text("已修复")
    expect(widget.root.get_by_role("alert")).to_have_count(0)


def test_a_busy_kernel_is_announced_and_then_catches_up(widget: NotebookWidget, tmp_path: Path) -> None:
    widget.show("v4")
    widget.occupy_kernel(tmp_path / "release")
    try:
        widget.of_kind("tool").last.click()
        expect(widget.selected).to_contain_text("sed -i")
        expect(widget.inspector).to_contain_text("Loading")
        expect(widget.root).to_contain_text("Waiting for the kernel")
    finally:
        (tmp_path / "release").touch()
    expect(widget.inspector).to_contain_text("1 passed")
    expect(widget.root).not_to_contain_text("Waiting for the kernel")


def test_two_views_are_independent(notebook: SharedLab) -> None:
    nb = notebook(
        "import trajledger as tl\nsession = tl.demo()\nsession.view(height=400)", "session", height=1400
    )
    one, other = Widget(nb.page), Widget(nb.page, 1)
    expect(other.rows.last).to_be_attached()
    whole = other.row_count()
    one.root.get_by_role("switch", name="Failures only").click()
    one.until(lambda: one.row_count() < whole)
    one.rows.first.click()
    expect(one.inspector.get_by_role("tabpanel")).to_be_visible()
    other.expect_row_count(whole)
    expect(other.inspector).to_have_count(0)
