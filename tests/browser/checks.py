"""Checks that Playwright lacks."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, expect

# Only a failing test waits so long. A busy machine must not make one fail.
TIMEOUT_MS = 120_000

_AXE = Path(__file__).parents[2] / "js/node_modules/axe-core/axe.min.js"
_SERIOUS_FAULTS = """async (element) => {
  const whole = element.matches(".app") ? element.getRootNode().host : element;
  const { violations } = await axe.run(whole, { resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""
_NOTE_TEXT = """(element, text) => {
  const note = () => element.textContent.includes(text) && element.setAttribute("data-has-said", text);
  new MutationObserver(note).observe(element, { subtree: true, childList: true, characterData: true });
}"""


def until(read: Callable[[], Any], wanted: Any = True) -> None:
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while (value := read()) != wanted:
        assert time.monotonic() < deadline, f"{value!r} never became {wanted!r}"
        time.sleep(0.05)


def serious_faults(part: Locator) -> list[str]:
    """What axe finds in a part of a page."""
    if not part.page.evaluate("'axe' in window"):
        part.page.evaluate(_AXE.read_text("utf-8"))
    return list(part.evaluate(_SERIOUS_FAULTS))


def expect_to_say_briefly(part: Locator, text: str, after: Callable[[], object]) -> None:
    """For a text that may be gone before the test looks."""
    part.evaluate(_NOTE_TEXT, text)
    after()
    expect(part).to_have_attribute("data-has-said", text)
