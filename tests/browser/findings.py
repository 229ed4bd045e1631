"""What tests do to the Findings panel."""

import re

from playwright.sync_api import expect

from tests.browser.widget import Widget


class FindingsPanel:
    def __init__(self, widget: Widget) -> None:
        self.button = widget.root.get_by_role("button", name=re.compile("^Findings"))
        self.root = widget.root.get_by_role("region", name="Findings")
        self.list = self.root.get_by_role("listbox")
        self.items = self.list.get_by_role("option")
        self.chosen = self.list.get_by_role("option", selected=True)

    def open(self, count: int | str) -> None:
        """Once the button shows `count`."""
        expect(self.button).to_have_text(f"Findings{count}")
        self.button.click()
