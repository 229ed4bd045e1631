"""The Overview in real JupyterLab. Its scales, rows and bins are tested beside their code."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.logs.large import write_large
from tests.browser.checks import serious_faults
from tests.browser.overview import COUNT_DRAWINGS, Overview
from tests.browser.widget import FIXTURES


def test_replies_are_split_in_true_proportion_and_follow_the_theme(overview: Overview) -> None:
    overview.show()
    expect(overview.root).to_contain_text("2026-10-01")
    expected = overview.nb.eval("(session.requests.ttft_ms / session.requests.duration_ms).tolist()")
    for theme in ("dark", "light"):
        overview.nb.announce_theme(theme)
        replies = zip(overview.runs("--model-wait-bar"), overview.runs("--model-bar"), strict=True)
        drawn = [(decoding[0] - wait[0]) / (decoding[1] - wait[0]) for wait, decoding in replies]
        assert drawn == pytest.approx(expected, abs=0.03)


def test_the_three_scales(overview: Overview) -> None:
    overview.show()

    def widths(scale: str) -> list[float]:
        overview.button(scale).click()
        return [right - left for left, right, _ in overview.runs("--tools-bar")]

    expect(overview.button("Active")).to_have_attribute("aria-pressed", "true")
    equal = widths("Equal")
    assert max(equal) - min(equal) <= 1
    assert max(widths("Active")) > 10 * max(widths("Real time"))


def test_a_range_is_drawn_resized_moved_and_cleared(overview: Overview) -> None:
    overview.show()
    everything = overview.nb.eval("len(view.records)")
    overview.drag(0.3, 0.1)
    drawn = overview.range_after()
    assert 0 < overview.nb.eval("len(view.records)") < everything

    overview.drag(0.3, 0.4)
    resized = overview.range_after(drawn)
    assert resized[0] == drawn[0]
    assert resized[1] > drawn[1]

    overview.drag(0.2, 0.25)
    moved = overview.range_after(resized)
    assert moved[0] > resized[0]
    assert moved[1] - moved[0] == pytest.approx(resized[1] - resized[0], abs=2)

    overview.mouse.click(*overview.point(0.8), button="right")
    expect(overview.chip).to_have_count(0)
    expect(overview.nb.page.locator(".lm-Menu")).to_have_count(0)
    overview.changed("view.time_range is None", False)


def test_a_range_from_python_is_drawn_over_its_records_and_survives_a_click(overview: Overview) -> None:
    overview.show()
    left, right, y = overview.runs("--tools-bar")[1]
    overview.nb.run("call = session.tools.iloc[3]; view.time_range = (call.start, call.end)")
    expect(overview.chip).to_have_accessible_description("09:02:06.032 – 09:02:07.432 1.40 s")
    handles = [(start + end) / 2 for start, end, _ in overview.runs("--accent")]
    assert handles == pytest.approx([left, right], abs=2)

    overview.mouse.click(*overview.point(0.99))
    overview.mouse.click((left + right) / 2, y)
    assert overview.changed("view.selected") == overview.nb.eval("call.key")
    expect(overview.nb.ledger.get_by_role("row", selected=True)).to_be_in_viewport()
    assert overview.nb.eval("view.time_range == (call.start, call.end)")

    overview.chip.click()
    overview.changed("view.time_range is None", False)


def test_the_keyboard_does_what_the_pointer_does(overview: Overview) -> None:
    overview.show()
    keyboard, news = overview.nb.page.keyboard, overview.root.locator("[aria-live]")
    overview.nb.run("""
rows = session.records.query("kind != 'event'").sort_values("start", kind="stable")
spans = rows.start, rows.end.fillna(rows.start)
starts, ends = ([round(time.timestamp() * 1000) for time in each] for each in spans)
""")
    keys, starts, ends = overview.nb.eval("[rows.key.tolist(), starts, ends]")
    for key in ("End", "ArrowLeft", "Enter"):
        overview.plot.press(key)
    assert overview.changed("view.selected") == keys[-2]
    expect(news).to_contain_text("Selected")

    for key in ("Home", "ArrowRight", "ArrowRight", "Shift+ArrowRight"):
        keyboard.press(key)
    drawn = overview.range_after()
    assert drawn == [starts[2], max(ends[2:4])]
    expect(news).to_contain_text("Range 09:00:00")
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "]"):
        keyboard.press(key)
    resized = overview.range_after(drawn)
    assert resized == [starts[2], ends[6]]
    keyboard.press("Alt+ArrowRight")
    moved = overview.range_after(resized)
    assert moved[0] > resized[0]
    assert moved[1] > resized[1]
    keyboard.press("Escape")
    expect(news).to_have_text("Range cleared")
    expect(overview.chip).to_have_count(0)

    for key, control in (("Shift+ArrowLeft", overview.chip), ("+", overview.reset)):
        keyboard.press(key)
        control.press("Enter")
        expect(control).to_have_count(0)
        expect(overview.plot).to_be_focused()


def test_a_range_or_a_selection_from_python_is_brought_into_a_zoomed_view(overview: Overview) -> None:
    overview.show()
    for key in ("Home", "+", "+", "+"):
        overview.plot.press(key)
    overview.plot.blur()
    scrollbar = overview.root.get_by_role("scrollbar")
    expect(scrollbar).to_have_attribute("aria-valuenow", "0")
    overview.nb.run("last = session.requests.iloc[-1]; view.time_range = (last.end, last.end)")
    expect(scrollbar).to_have_attribute("aria-valuenow", "100")
    overview.nb.run(
        "view.time_range = None; view.selected = session.records.query('kind == \"user\"').key.iloc[0]"
    )
    expect(scrollbar).to_have_attribute("aria-valuenow", "0")


def test_a_range_stays_over_its_records_as_the_width_changes(overview: Overview) -> None:
    overview.show()
    overview.nb.run("call = session.tools.iloc[3]; view.time_range = (call.start, call.end)")
    expect(overview.chip).to_be_visible()
    page, canvas = overview.nb.page, overview.root.locator("canvas")
    wide = page.viewport_size
    for width in (wide["width"] - 300, wide["width"]):
        before = canvas.get_attribute("width")
        page.set_viewport_size({**wide, "width": width})
        expect(canvas).not_to_have_attribute("width", before)
        overview.nb.settle()
        [(left, right, _)] = overview.runs("--tools-bar")
        handles = [(start + end) / 2 for start, end, _ in overview.runs("--accent")]
        assert handles == pytest.approx([left, right], abs=3)


def test_a_log_with_no_times_is_brushed_by_position(overview: Overview, tmp_path: Path) -> None:
    log = (FIXTURES / "v4/session.v4.jsonl").read_text(encoding="utf-8")
    (tmp_path / "untimed.jsonl").write_text(re.sub(r'"time0?":\s*\d+,', "", log), encoding="utf-8")
    overview.show(tmp_path / "untimed.jsonl")
    expect(overview.button("Real time")).to_be_disabled()
    everything = overview.nb.eval("view.records.key.tolist()")
    slot = 1 / len(everything)
    overview.drag(2.5 * slot, 5.5 * slot)
    assert overview.changed("view.records.key.tolist()", everything) == everything[2:6]
    assert overview.nb.eval("view.time_range") is None


def test_the_wheel_zooms_with_ctrl_or_focus_and_a_right_drag_pans(overview: Overview) -> None:
    overview.show()
    overview.mouse.move(*overview.point(0.5))
    overview.mouse.wheel(0, -300)
    overview.runs("--tools-bar")
    expect(overview.reset).to_have_count(0)
    overview.zoom_with_ctrl(0.5, -300)
    overview.reset.click()

    overview.drag(0.4, 0.6)
    chosen = overview.range_after()
    overview.mouse.wheel(0, -300)
    expect(overview.reset).to_be_visible()
    scrollbar = overview.root.get_by_role("scrollbar")
    before = scrollbar.get_attribute("aria-valuenow") or ""
    overview.drag(0.5, 0.3, button="right")
    expect(scrollbar).not_to_have_attribute("aria-valuenow", before)
    assert overview.range_after() == chosen

    scrollbar.press("Home")
    expect(scrollbar).to_have_attribute("aria-valuenow", "0")
    overview.plot.press("0")
    expect(overview.reset).to_have_count(0)


def test_a_zoom_moves_the_marks_and_the_range_in_one_drawing(overview: Overview) -> None:
    overview.show()
    overview.drag(0.4, 0.6)
    overview.range_after()
    handles = overview.runs("--accent")
    drawings = overview.root.locator("canvas").evaluate_handle(COUNT_DRAWINGS)

    overview.plot.press("+")
    expect(overview.reset).to_be_visible()
    zoomed = overview.runs("--accent")
    assert zoomed[1][0] - zoomed[0][0] == pytest.approx(2 * (handles[1][0] - handles[0][0]), abs=3)
    assert drawings.json_value() == {"count": 1}


def test_hovering_shows_exact_times(overview: Overview) -> None:
    overview.show()
    left, right, y = overview.runs("--model-bar")[0]
    overview.mouse.move((left + right) / 2, y)
    expect(overview.tooltip.get_by_role("definition")).to_have_text(
        ["2026-10-01 09:00:00.034 UTC", "2026-10-01 09:00:01.363 UTC", "1.329 s", "769 ms", "560 ms"]
    )


def test_a_long_log_is_binned_refines_on_a_click_and_loads_older_pages(
    overview: Overview, tmp_path: Path
) -> None:
    write_large(tmp_path / "long.jsonl", records=20_000)
    overview.show(tmp_path / "long.jsonl")
    cursor = overview.root.locator(".overview-cursor")
    overview.mouse.move(*overview.point(0.5))
    expect(cursor).to_be_visible()
    older = overview.button("Load earlier history")
    older.hover()
    expect(cursor).to_have_count(0)

    axis = overview.root.locator(".overview-axis")
    before = axis.text_content() or ""
    older.click()
    expect(axis).not_to_have_text(before)
    expect(overview.plot).to_have_attribute("data-binned", "true")
    overview.nb.settle()
    left, right, y = overview.runs("--danger")[-1]
    overview.mouse.click((left + right) / 2, y + 2)
    expect(overview.plot).to_have_attribute("data-binned", "false")
    expect(older).to_have_count(0)


def test_every_agent_has_lanes_and_a_click_on_its_bar_switches_the_ledger(overview: Overview) -> None:
    overview.show(FIXTURES / "subagents-grandchild")
    names = overview.root.locator(".overview-name")
    expect(names).to_have_count(3)
    expect(names.first).to_have_attribute("aria-current", "true")
    overview.nb.run("view.kinds = ['user']; call = session.records.query('kind == \"assistant\"').iloc[2]")

    box = names.last.bounding_box()
    assert box
    overview.mouse.click(overview.point(0.4)[0], box["y"] + 13)
    assert overview.changed("view.selected") == overview.nb.eval("call.key")
    expect(names.last).to_have_attribute("aria-current", "true")
    expect(overview.nb.ledger.get_by_role("row", selected=True)).to_be_visible()


def test_the_height_moves_by_keys_and_by_drag(overview: Overview) -> None:
    overview.show(None)
    grip = overview.root.get_by_role("separator")
    most = grip.get_attribute("aria-valuemax") or ""
    grip.press("Home")
    expect(overview.plot).to_have_css("height", "54px")
    grip.press("ArrowDown")
    expect(overview.plot).to_have_css("height", "81px")
    grip.hover()
    overview.mouse.down()
    overview.mouse.move(500, 900)
    overview.mouse.up()
    expect(overview.plot).to_have_css("height", f"{most}px")


def test_axe_finds_nothing_serious(overview: Overview) -> None:
    overview.show(None)
    overview.drag(0.2, 0.6)
    overview.zoom_with_ctrl(0.5, -200)
    expect(overview.reset).to_be_visible()
    assert serious_faults(overview.root) == []
