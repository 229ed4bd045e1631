"""Hidden hits, Back, patterns, the focus, and the place across modes, reloads and widths."""

from playwright.sync_api import expect

from tests.browser.widget import NotebookWidget

FOLLOWERS = "sum(thread.name == 'trajledger-follow' for thread in __import__('threading').enumerate())"
# Holds a search back for good, and lets other calls through between its parts.
ENDLESS_SEARCH = """
def search_ahead(changes, seconds, ahead=view._controller.search_ahead):
    if changes["query"] != "endless":
        return ahead(changes, seconds)
    view.send({"progress": {"task": "search", "share": 0.5}})
    view._display._progress_is_shown = True
    return False
view._controller.search_ahead = search_ahead
"""


def expect_focus_inside(widget: NotebookWidget) -> None:
    widget.until(lambda: widget.root.evaluate("(app) => app.matches(':focus-within')"))


def test_hidden_hits_links_and_patterns_never_strand_the_reader(widget: NotebookWidget) -> None:
    widget.show(actions=["edit"])
    widget.search.fill("migrat(e")
    widget.button("Regular expression").click()
    expect(widget.root.locator(".toolbar-hits")).to_have_text("Invalid pattern")
    expect(widget.root.get_by_role("alert")).to_have_count(0)
    widget.search.fill("migrat(e|ion)")
    widget.expect_python("[view.query, view.regex]", ["migrat(e|ion)", True])
    every, edits = widget.nb.eval(
        "[len(session.view(query=view.query, regex=True, agent='all').records), len(view.records)]"
    )
    expect(widget.root).to_contain_text(f"Filters hide {every - edits} more.")
    widget.button("Lift them").press("Enter")
    widget.expect_row_count(every)
    widget.nb.settle()
    assert {mark.lower() for mark in widget.grid.locator("mark").all_inner_texts()} == {
        "migrate",
        "migration",
    }
    expect_focus_inside(widget)
    widget.button("Back").press("Enter")
    widget.expect_python("view.actions", ["edit"])
    expect(widget.button("Back")).to_have_count(0)
    expect_focus_inside(widget)

    widget.nb.run("""call = session.tools.query("agent != 'main'").iloc[0]
view.query, view.actions, view.time_range, view.selected = "", None, (call.end, call.end), call.key
view.show(session.tools.query("agent == @call.agent"))""")
    widget.inspector.get_by_text("Started by").locator("..").get_by_role("button").last.press("Enter")
    widget.expect_python("view.agent", "main")
    expect(widget.selected).to_be_in_viewport()
    expect_focus_inside(widget)
    widget.button("Back").click()
    widget.expect_python("view.selected == call.key", True)
    for control in (
        widget.button("Clear range"),
        widget.root.get_by_title("Clear the chosen rows"),
    ):
        control.press("Enter")
        expect(control).to_have_count(0)
        expect_focus_inside(widget)


def test_a_long_search_leaves_the_view_working_and_can_be_cancelled(widget: NotebookWidget) -> None:
    widget.show()
    widget.nb.run(ENDLESS_SEARCH)
    widget.search.fill("endless")
    expect(widget.button("Cancel the search")).to_be_visible()
    widget.scroll_to(0.3)
    key = list(widget.in_sight())[2]
    widget.row(key).click()
    expect(widget.inspector.get_by_role("tab").first).to_be_visible()
    widget.button("Cancel the search").click()
    expect(widget.search).to_have_value("")
    expect(widget.strip.get_by_role("progressbar")).to_have_count(0)
    widget.expect_python("[view.query, view.selected]", ["", key])


def test_the_place_outlasts_a_mode_a_reload_and_narrowing(widget: NotebookWidget) -> None:
    widget.show(follow=True)
    widget.scroll_to(0.2)
    top = next(iter(widget.in_sight()))
    widget.button("Changes").click()
    expect(widget.button("Fold turns")).to_have_count(0)
    widget.button("Ledger").click()
    widget.until(lambda: next(iter(widget.in_sight()), None), top)
    widget.nb.reload()
    widget.until(lambda: next(iter(widget.in_sight()), None), top)

    widget.nb.settle()
    last = list(widget.in_sight())[-1]
    widget.row(last).click()
    for width in (700, 230):
        widget.set_width(width)
        widget.until(lambda: last in widget.in_sight())
        assert widget.root.evaluate("(app) => app.offsetWidth") == width
        assert widget.root.locator(".toolbar").evaluate("(bar) => bar.scrollWidth <= bar.clientWidth")

    widget.expect_python(FOLLOWERS, 1)
    widget.nb.command("notebook:clear-all-cell-outputs")
    widget.expect_python(FOLLOWERS, 0)
