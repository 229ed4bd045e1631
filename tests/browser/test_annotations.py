"""Annotations, written in JupyterLab and read in a report."""

import os
import re

from playwright.sync_api import expect

import trajledger as tl
from tests.browser.checks import serious_faults
from tests.browser.widget import Widget

SETUP = """import trajledger as tl, pathlib
team = pathlib.Path({!r})
session = tl.open(pathlib.Path(tl.__file__).parent / "_demo", annotations=team)
keys = list(session.records.query("agent == 'main' and kind != 'event'").key)
said = lambda: session.annotations[["label", "note"]].fillna("").values"""


def test_notes_are_written_by_key_and_pointer_and_outlive_a_failed_save_and_a_reload(new_notebook, tmp_path):
    team = tmp_path / "team/review.jsonl"
    nb = new_notebook(SETUP.format(str(team)), "view = session.view()\nview")
    widget, keyboard, keys = Widget(nb.page), nb.page.keyboard, nb.eval("keys")
    editor = widget.inspector.get_by_role("group", name="Annotate")
    note = editor.get_by_role("textbox", name="Note")

    widget.row(keys[-2]).click()
    keyboard.press("a")
    expect(editor.get_by_role("textbox", name="Label")).to_be_focused()
    keyboard.type("wrong-fix")
    note.fill("an **a/n** ")
    keyboard.type("an/")
    expect(editor.get_by_role("status")).to_have_text("Not saved yet")
    for theme in ("dark", "light"):
        nb.run(f"view.theme = {theme!r}")
        expect(widget.root).to_have_attribute("data-theme", theme)
        assert serious_faults(widget.root) == []
    # Going to another record saves it.
    widget.row(keys[-6]).click()
    expect(widget.row(keys[-2])).to_contain_text("wrong-fix")
    assert nb.eval("said()") == [["wrong-fix", "an **a/n** an/"]]

    keyboard.press("a")
    note.fill("second thoughts")
    editor.get_by_role("button", name="Discard").click()
    widget.row(keys[-6]).click()
    keyboard.press("Shift+ArrowDown")
    keyboard.press("Shift+ArrowDown")
    expect(widget.button("Annotate 3 records")).to_be_visible()
    keyboard.press("a")
    editor.get_by_role("button", name="wrong-fix").click()
    expect(editor.get_by_role("status")).to_have_text("Saved")
    editor.get_by_role("button", name="Remove").click()
    editor.get_by_role("button", name="Undo").click()
    editor.get_by_role("button", name="Done").click()
    expect(widget.grid.locator("[data-noted]")).to_have_count(4)
    nb.settle()
    assert nb.eval("session.annotations['keys'][0]") == keys[-6:-3]

    nb.run("session.annotate(keys[0], 'from Python'); session.annotate(label='verdict')")
    expect(widget.root.get_by_title("Whole session")).to_have_text("verdict")
    for key in (keys[-2], keys[0]):
        keyboard.press("n")
        expect(widget.selected).to_have_attribute("data-key", key)

    # A file where its folder was.
    team.parent.rename(tmp_path / "away")
    team.parent.write_text("")
    widget.button("Annotate").click()
    note.fill("typed with care")
    keyboard.press("Control+Enter")
    expect(editor.get_by_role("alert")).to_contain_text("was not saved")
    team.parent.unlink()
    (tmp_path / "away").rename(team.parent)
    nb.reload()
    expect(note).to_have_value("typed with care")
    expect(editor.get_by_role("status")).to_have_text("Not saved yet")
    editor.get_by_role("button", name="Done").click()
    expect(widget.inspector.get_by_role("status")).to_have_text("Saved")
    assert nb.eval("said()")[1] == ["from Python", "typed with care"]

    os.kill(nb.eval("__import__('os').getpid()"), 9)
    # JupyterLab's own notice takes the focus whenever it comes.
    nb.page.locator(".jp-Dialog").filter(has_text="Kernel Restarting").get_by_role("button").last.click()
    widget.button("Annotate").click()
    expect(widget.root.get_by_role("status").filter(has_text=re.compile("kernel", re.I))).to_be_visible()
    note.fill("after the end")
    keyboard.press("Escape")
    expect(editor.get_by_role("status")).to_have_text("Not saved")
    assert "after the end" in nb.page.evaluate("JSON.stringify(localStorage)")


def test_a_report_shows_them_to_filter_step_through_and_print(report, tmp_path):
    session, page = tl.demo(), report.page
    tools = session.tools
    own, child = tools["key"][0], tools.query("agent != 'main'")["key"].iloc[0]
    session.annotate(own, "first", "A **bold** claim <b>in text</b>")
    session.annotate(child, "second")
    session.annotate(label="verdict", note="Overall")
    report.open(session.to_html(tmp_path / "report.html").path)
    page.keyboard.press("n")
    expect(report.inspector.locator("strong")).to_have_text("bold")
    expect(report.inspector).to_contain_text("<b>in text</b>")
    expect(report.root.get_by_role("button", name=re.compile("Annotate|Edit"))).to_have_count(0)
    report.root.get_by_role("button", name=re.compile("^Notes")).click()
    report.root.get_by_role("checkbox", name="Only annotated rows").check()
    expect(report.rows).to_have_count(2)
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        expect(report.root).to_have_attribute("data-theme", scheme)
        assert serious_faults(report.root) == []
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".paper .note .note-label")).to_have_text(["verdict", "first", "second"])
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    report.root.get_by_role("dialog").get_by_role("button", name="second 1").click()
    expect(report.rows).to_have_count(1)
    page.keyboard.press("Escape")
    report.button("Conversation").click()
    expect(report.root.get_by_role("feed").locator(".note")).to_contain_text("second")
