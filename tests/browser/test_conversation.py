"""The Conversation mode in real JupyterLab, and in a report."""

import re
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Locator, expect

import trajledger as tl
from scripts.logs.writer import Call, Log
from tests.browser.checks import serious_faults
from tests.browser.live_log import LiveLog
from tests.browser.reports import Report
from tests.browser.widget import NotebookWidget, Widget

TURNS = 2500
# The messages that start in sight, with their distance from the feed's top.
IN_SIGHT = """(feed) => {
  const { top, bottom } = feed.getBoundingClientRect();
  return [...feed.querySelectorAll("div[data-key]")]
    .map((each) => [each.dataset.key, each.getBoundingClientRect().top - top])
    .filter(([, y]) => y >= 0 && y < bottom - top);
}"""


class Feed:
    def __init__(self, widget: Widget) -> None:
        self.widget, self.root = widget, widget.root.get_by_role("feed", name="Conversation")
        self.articles = self.root.get_by_role("article")

    def settle(self) -> None:
        # A scroll makes it busy only in the next frame.
        self.widget.settle()
        expect(self.root).to_have_attribute("aria-busy", "false")
        self.widget.settle()

    def places(self) -> dict[str, float]:
        self.settle()
        return dict(self.root.evaluate(IN_SIGHT))

    def expect_unmoved(self, before: dict[str, float]) -> None:
        after = self.places()
        assert before
        assert {key: after.get(key) for key in before} == pytest.approx(before, abs=1)

    def text(self, text: str) -> Locator:
        return self.root.get_by_text(text, exact=True)


def write_turns(path: Path, turns: int) -> Path:
    log = Log(4)
    for turn in range(turns):
        with log.turn(f"Question {turn}."):
            log.step(
                *(
                    Call("bash", {"command": f"seq {turn} {n}"}, "line\n" * 90)
                    for n in range(30 if turn == 7 else 1)
                )
            )
            log.step(say=f"Answer {turn}." + "\n\nMore." * (turn % 4))
    path.write_bytes(b"".join(log.batches(compress=False)))
    return path


def read(widget: NotebookWidget, log: Path, **options: Any) -> Feed:
    widget.show(log, **options)
    widget.nb.run("view.mode = 'conversation'")
    feed = Feed(widget)
    feed.settle()
    return feed


def test_a_long_session_is_virtual_and_keeps_its_place(widget: NotebookWidget, tmp_path: Path) -> None:
    feed = read(widget, write_turns(tmp_path / "session.v4.jsonl", TURNS))
    expect(feed.text(f"Answer {TURNS - 1}.")).to_be_in_viewport()

    # Reaching the top loads a page, above what is being read.
    widget.occupy_kernel(release := tmp_path / "release")
    feed.root.evaluate("(feed) => { feed.scrollTop -= 700; }")
    before = feed.places()
    widget.button("Load all").click()
    release.touch()
    expect(feed.articles.last).to_have_attribute("aria-setsize", str(3 * TURNS + 1))
    feed.expect_unmoved(before)

    feed.root.evaluate("(feed) => { feed.scrollTop = feed.scrollHeight / 2; }")
    expect(feed.root.get_by_text(re.compile(r"^Question 12\d\d\.$")).first).to_be_attached()
    assert feed.articles.count() < 50
    for _ in range(12):
        key, top = next(iter(feed.places().items()))
        feed.root.evaluate("(feed) => { feed.scrollTop -= 250; }")
        feed.expect_unmoved({key: top + 250})

    top = next(iter(feed.places()))
    widget.nb.run("view.mode = 'ledger'")
    expect(widget.row(top)).to_be_in_viewport()
    widget.nb.run("view.mode = 'conversation'")
    assert top in feed.places()

    feed.root.press("Home")
    expect(feed.text("Question 0.")).to_be_in_viewport()
    feed.root.press("End")
    expect(feed.text(f"Answer {TURNS - 1}.")).to_be_in_viewport()

    widget.nb.run("view.selected = session.tools.set_index('target').key['seq 7 25']")
    expect(feed.root.locator("[aria-current]")).to_contain_text("seq 7 25")
    expect(feed.root.locator("[aria-current]")).to_be_in_viewport()
    feed.text("Show earlier calls").click()
    expect(feed.text("seq 7 0")).to_be_attached()


def test_reaching_the_top_loads_a_page_and_moves_nothing(widget: NotebookWidget, tmp_path: Path) -> None:
    feed = read(widget, write_turns(tmp_path / "session.v4.jsonl", TURNS))
    widget.nb.run(
        "import threading; gate = threading.Event(); store = session._whole.store; older = store.older"
    )
    widget.nb.run(
        "store.older = lambda *args: threading.Thread(target=lambda: gate.wait() and older(*args)).start()"
    )
    feed.root.evaluate("(feed) => { feed.scrollTop = 0; }")
    expect(feed.text("Load earlier records")).to_be_in_viewport()
    before = feed.places()
    feed.text("Load earlier records").click()
    widget.nb.run("gate.set()")
    widget.until(lambda: feed.root.evaluate("(feed) => feed.scrollTop") > 1000)
    feed.expect_unmoved(before)


def test_a_live_log_is_followed_only_at_the_bottom(widget: NotebookWidget, tmp_path: Path) -> None:
    path = write_turns(tmp_path / "session.v4.jsonl", 60)
    feed, live = read(widget, path, follow=True), LiveLog(path, 4)
    widget.occupy_kernel(release := tmp_path / "release")
    live.turn("first")
    expect(feed.text("first done")).to_be_in_viewport()
    release.touch()

    feed.root.evaluate("(feed) => { feed.scrollTop -= 400; }")
    before = feed.places()
    live.turn("second")
    expect(widget.button("New records")).to_be_visible()
    feed.expect_unmoved(before)
    widget.button("New records").click()
    expect(feed.text("second done")).to_be_in_viewport()
    expect(widget.button("New records")).to_have_count(0)


@pytest.fixture
def feed(report: Report, tmp_path: Path) -> Feed:
    log = Log(4)
    with log.turn("Why is the **tax** too high?"):
        log.step(Call("read", {"file_path": "tax.py"}, "rate = 1.9"), Call("bash", {"command": "make"}, "ok"))
        log.step(
            think="The rate has a typo.", say="The rate is wrong.\n\n" + "Some filler.\n\n" * 3000 + "Omega."
        )
    tl.open(_saved(log, tmp_path)).view(mode="conversation").to_html(tmp_path / "report.html")
    report.page.goto((tmp_path / "report.html").as_uri())
    feed = Feed(report)
    feed.settle()
    return feed


def _saved(log: Log, folder: Path) -> Path:
    (path := folder / "session.v4.jsonl").write_bytes(b"".join(log.batches(compress=False)))
    return path


def test_a_report_is_read_by_keyboard_searched_and_printed(feed: Feed) -> None:
    widget, keys = feed.widget, feed.widget.page.keyboard
    expect(feed.root.locator("strong")).to_have_text("tax")
    stretch = feed.root.get_by_role("button", name=re.compile("^read 1 file, ran 1 command", re.IGNORECASE))
    stretch.focus()
    keys.press("ArrowRight")
    expect(stretch).to_have_attribute("aria-expanded", "true")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(widget.inspector).to_contain_text("rate = 1.9")
    keys.press("Escape")
    expect(feed.root.locator(":focus")).to_contain_text("tax.py")

    expect(feed.root.locator(".passage-inside .markdown")).to_have_count(0)
    feed.root.get_by_role("button", name="Reasoning").click()
    expect(feed.root.locator(".passage-inside .markdown")).to_have_text("The rate has a typo.")
    for scheme in ("dark", "light"):
        widget.page.emulate_media(color_scheme=scheme)
        expect(widget.root).to_have_attribute("data-theme", scheme)
        assert serious_faults(widget.root) == []
    expect(feed.root).not_to_contain_text("Omega.")

    widget.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(widget.page.locator(".paper")).to_contain_text(re.compile("make.*typo.*Omega.", re.DOTALL))
    widget.page.evaluate("dispatchEvent(new Event('afterprint'))")

    widget.search.fill("omega")
    expect(feed.articles).to_have_count(1)
    widget.search.press("Enter")
    expect(feed.root.locator(".markdown mark")).to_be_in_viewport()
    widget.search.fill("nowhere")
    expect(widget.root.locator(".conversation")).to_contain_text("No record matches")
    assert serious_faults(widget.root) == []
