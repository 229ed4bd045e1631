"""Two runs side by side in JupyterLab."""

import json
import re

from playwright.sync_api import expect

from tests.browser.checks import serious_faults
from tests.scans import step, transcript

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def write_run(path, commands):
    messages = [{"role": "user", "content": "Build it."}]
    for at, command in enumerate(commands):
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{at}", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{at}", "content": f"output of {path.stem}"},
        ]
    path.write_text(json.dumps([*messages, {"role": "assistant", "content": "Built."}]))
    return str(path)


def test_a_narrow_comparison_keeps_the_estimates_that_its_difference_is_of(notebook, tmp_path):
    paths = [str(transcript(tmp_path, at, step(at, output=1, stop=None, call="c"))) for at in (1, 2)]
    prices = {"claude-sonnet-4-5": {"input": 0, "output": 1e6}}
    nb = notebook(f"import trajledger as tl\ntl.compare(*{paths!r}, prices={prices!r})")
    nb.page.set_viewport_size({"width": 560, "height": 1000})
    costs = nb.page.locator(".compare-totals td[data-measure=cost_usd]")
    expect(nb.page.locator(".compare-totals th[data-measure=input_tokens]")).to_be_hidden()
    bound = re.compile(r"≥ \$1.00\s+about \$\d")
    expect(costs).to_have_text([bound, bound, "≈ $0.00", ""], use_inner_text=True)


def test_two_runs_open_where_they_part(notebook, tmp_path):
    same = [f"make {at}" for at in range(3000)]
    a = write_run(tmp_path / "first.json", same)
    b = write_run(tmp_path / "second.json", [*same[:1000], f"make {SECRET}", *same[1001:2000], *same[2001:]])
    nb = notebook(f"import trajledger as tl\nruns = tl.compare({a!r}, {b!r})\nruns", "runs.view(lang='zh')")
    page, view = nb.page, nb.page.get_by_role("region", name="Comparison")
    grid, inspector = view.get_by_role("grid", name="Steps"), view.get_by_role("complementary")
    expect(grid.get_by_text("The runs part here")).to_be_in_viewport()
    expect(grid.get_by_role("gridcell", name="Step 1,000, changed")).to_be_in_viewport()
    expect(view.get_by_role("table", name="Totals")).to_contain_text("2,999")
    expect(page.get_by_role("region", name="对比")).to_contain_text("从这里开始分歧")
    assert grid.get_by_role("row").count() < 40

    stored = nb.cell_output(0).locator("[class^=trajledger-summary]")
    expect(stored).to_contain_text("The runs part at step 1,000.")
    expect(stored).to_be_hidden()
    saved = page.evaluate("jupyterapp.shell.currentWidget.model.toString()")
    assert ("make 999" in saved, SECRET[4:12] in saved) == (True, False)

    grid.focus()
    page.keyboard.press("n")
    expect(grid.get_by_role("gridcell", name="Step 2,000, only in a")).to_be_in_viewport()
    expect(view.get_by_role("status")).to_have_text("Difference 2 of 2")
    expect(view.get_by_role("button", name="Next difference")).to_be_disabled()
    view.get_by_role("button", name="Previous difference").click()
    expect(grid.get_by_text(SECRET)).to_be_in_viewport()

    grid.focus()
    page.keyboard.press("Enter")
    expect(inspector).to_contain_text("output of first")
    page.keyboard.press("ArrowRight")
    expect(inspector).to_contain_text("output of second")
    for theme, surface in (("dark", "rgb(21, 24, 30)"), ("light", "rgb(255, 255, 255)")):
        nb.announce_theme(theme)
        expect(view.locator("..")).to_have_css("background-color", surface)
        assert serious_faults(view) == []
    inspector.get_by_role("button", name="Close").click()
    expect(grid).to_be_focused()
    page.keyboard.press("End")
    expect(grid.get_by_text("Built.")).to_have_count(2)
    grid.get_by_text("Built.").last.click()
    expect(inspector).to_contain_text("Assistant")

    page.set_viewport_size({"width": 560, "height": 1000})
    inspector.get_by_role("tabpanel").press("Escape")
    expect(grid).to_be_focused()
    assert view.evaluate("view => view.scrollWidth <= view.clientWidth")
