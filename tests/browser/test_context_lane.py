"""The Overview's context lane, in JupyterLab and in a report. Its steps are tested beside their code."""

import re
from pathlib import Path

from playwright.sync_api import expect

import trajledger as tl
from tests.browser.checks import serious_faults
from tests.browser.overview import PAINTED_RUNS, Overview
from tests.browser.reports import Report
from tests.browser.widget import FIXTURES


def test_the_button_and_the_trait_switch_it(overview: Overview) -> None:
    overview.show()
    button = overview.button("Context size")
    expect(button).to_have_attribute("aria-pressed", "false")
    assert overview.runs("--system-bar") == []

    button.click()
    overview.changed("view.show_context", False)
    expect(overview.root).to_contain_text(f"peak {overview.nb.eval('session.requests.input_tokens.max()')}")
    expect(overview.root).to_contain_text("System and tools")
    for theme in ("dark", "light"):
        overview.nb.announce_theme(theme)
        assert len(overview.runs("--system-bar")) == overview.nb.eval("len(session.requests)")

    overview.nb.run("view.lang = 'zh'")
    expect(overview.nb.page.get_by_role("group", name="概览")).to_contain_text("峰值")
    overview.nb.run("view.lang = 'en'; view.show_context = False")
    expect(button).to_have_attribute("aria-pressed", "false")
    expect(overview.plot).to_have_css("height", "54px")


def test_a_step_has_exact_counts_takes_the_brush_and_selects_its_request(overview: Overview) -> None:
    overview.show()
    overview.button("Context size").click()
    expect(overview.root).to_contain_text("Tool results")
    left, right, y = overview.runs("--system-bar")[-1]
    overview.nb.run("last = session.requests.iloc[-1]")
    tokens, cached = overview.nb.eval("[last.input_tokens, last.cache_read_tokens]")
    overview.mouse.move((left + right) / 2, y)
    expect(overview.tooltip).to_contain_text(f"Prompt of {tokens} tokens")
    expect(overview.tooltip).to_contain_text(f"Cache read{cached}")
    expect(overview.tooltip).to_contain_text(
        f"Replies≈ {overview.nb.eval('session.context().reply_tokens.iloc[-1]')}"
    )

    overview.mouse.move(overview.point(0.1)[0], y)
    overview.mouse.down()
    overview.mouse.move(overview.point(0.3)[0], y, steps=3)
    overview.mouse.up()
    overview.range_after()

    overview.mouse.click((left + right) / 2, y)
    assert overview.changed("view.selected") == overview.nb.eval("last.key")
    assert overview.nb.eval("view.time_range") is None

    inspector = overview.nb.page.get_by_role("complementary", name="Inspector")
    inspector.get_by_role("tab", name="Context").click()
    expect(inspector).to_contain_text(f"Prompt of {tokens} tokens")
    inspector.locator(".sources-item").filter(has_text="tax.py").first.get_by_role("button").click()
    largest = overview.nb.eval("session.tool_costs().nlargest(1, 'tokens').key.iloc[0]")
    assert overview.changed("view.selected", overview.nb.eval("last.key")) == largest


def test_a_session_with_no_usage_has_no_control(overview: Overview, tmp_path: Path) -> None:
    log = (FIXTURES / "v4/session.v4.jsonl").read_text(encoding="utf-8")
    (tmp_path / "bare.jsonl").write_text(re.sub(r'"\w+Tokens"', '"other"', log), encoding="utf-8")
    overview.show(tmp_path / "bare.jsonl")
    assert overview.nb.eval("session.totals()['input_tokens']") is None
    overview.nb.run("view.show_context = True")
    expect(overview.button("Context size")).to_have_count(0)
    expect(overview.plot).to_have_css("height", "54px")


def test_every_agent_has_a_peak_and_axe_finds_nothing_serious(overview: Overview) -> None:
    overview.show(None)
    overview.button("Context size").click()
    peaks = overview.nb.eval("session.requests.groupby('agent').input_tokens.max()")
    for peak in peaks:
        expect(overview.root.get_by_title(f"Largest prompt: {peak:,} tokens")).to_be_in_viewport()
    expect(overview.root).to_contain_text("Cache miss")
    overview.nb.run("view.selected = session.requests.key.iloc[-1]")
    inspector = overview.nb.page.get_by_role("complementary", name="Inspector")
    inspector.get_by_role("tab", name="Context").click()
    expect(inspector).to_contain_text("Largest items")
    assert serious_faults(overview.root) == serious_faults(inspector) == []


def test_a_report_shows_its_own_requests_and_keeps_the_lane_in_its_link(
    report: Report, tmp_path: Path
) -> None:
    session, path = tl.open(FIXTURES / "v4"), tmp_path / "report.html"
    kept = session.requests.iloc[1:3]
    view = session.view(time_range=(kept.start.min(), kept.end.max()), show_context=True)
    view.to_html(path)
    page = report.page
    report.open(path)
    root = page.get_by_role("group", name="Overview")
    expect(root).to_contain_text(f"peak {kept.input_tokens.max()}")
    expect(root).to_contain_text("System and tools")
    steps = root.locator("canvas").evaluate(PAINTED_RUNS, "--system-bar")
    assert len(steps) == len(kept)

    left, right, y = steps[1]
    page.mouse.click((left + right) / 2, y)
    report.until(lambda: report.state().get("selected") == kept.key.iloc[1])
    assert session.view(state=report.state()).show_context is True
    expect(report.tab("Context")).to_contain_text(f"Prompt of {kept.input_tokens.iloc[1]} tokens")
    expect(report.panel).to_contain_text("leaves out are not listed")
    expect(report.panel.locator(".sources-item").first).to_be_visible()
    expect(report.panel).not_to_contain_text(session.turns.prompt.iloc[0])

    root.get_by_role("button", name="Context size").click()
    report.until(lambda: "show_context" not in report.state())
    expect(root).not_to_contain_text("peak")
    page.go_back()
    expect(root).to_contain_text("peak")
