"""Take the README's screenshot in JupyterLab: `python -m scripts.screenshot`."""

from argparse import ArgumentParser
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import standalone

CELL = """import trajledger as tl

view = tl.demo().view(tz="UTC", height=860)
view"""


def main() -> None:
    ArgumentParser(description=__doc__).parse_args()
    with standalone() as notebook:
        nb = notebook(CELL, width=1520, height=1100, scale=1.5)
        expect(nb.page.get_by_role("application")).to_have_attribute("aria-busy", "false", timeout=60_000)
        nb.page.get_by_role("button", name="Context size").click()
        nb.run('view.selected = "main/103"')
        nb.page.mouse.move(0, 0)
        expect(nb.page.get_by_role("tabpanel", name="Summary")).to_contain_text("def prices", timeout=60_000)
        expect(nb.page.locator(".strip")).to_contain_text("$", timeout=60_000)
        expect(nb.page.get_by_role("application")).to_have_attribute("aria-busy", "false", timeout=60_000)
        nb.page.locator(".app.shell").screenshot(path=Path(__file__).parent.parent / "docs/screenshot.png")


if __name__ == "__main__":
    main()
