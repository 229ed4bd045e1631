"""A link from a sliced report gives Python the records that its reader saw, and no others."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

import trajledger as tl
from scripts.logs.writer import Call, Log
from tests.browser.reports import Report
from tests.reports import KEY, index_of
from tests.support import FIXTURES, at, fixture
from tests.support import Browser as Kernel
from trajledger._cli.main import main


def linked(report: Report, session: tl.Session) -> tl.View:
    """The view of the report's address, checked against the report's rows."""
    seen = report.all_keys()
    view = session.view(state=report.address())
    assert sorted(view.records["key"]) == sorted(seen)
    assert session.view(state=view.state).records.equals(view.records)
    return view


def opened(report: Report, view: tl.View, path: Path, **options: Any) -> None:
    view.to_html(path, **options)
    report.page.goto("about:blank")
    report.open(path)


@contextmanager
def narrowing(report: Report, name: str) -> Iterator[None]:
    """Waits for a new entry in the history, since the slice alone may put `name` in the address."""
    entries = report.page.evaluate("history.length")
    yield
    report.until(lambda: report.page.evaluate("history.length"), entries + 1)
    assert report.state()[name]


def search(report: Report, query: str) -> None:
    report.search.fill(query)
    report.until(lambda: report.state().get("query", ""), query)


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"time_range": (at(30_000), at(400_000)), "agent": "all"},
        {"query": "migrate"},
        {"query": "migrate", "regex": True, "actions": ["shell"]},
        {"kinds": ["tool", "user"], "agent": "all"},
        {"failures_only": True},
    ],
    ids=str,
)
def test_a_link_keeps_the_slice_and_what_the_reader_narrowed(
    report: Report, path: Path, filters: Any
) -> None:
    session = tl.demo()
    view = session.view(**filters)
    opened(report, view, path)
    again = linked(report, session)
    assert again.state == view.state
    assert again.requests.equals(view.requests)
    assert len(report.page.evaluate("location.hash")) < 400

    search(report, "make")
    searched = linked(report, session).records["key"].tolist()
    with narrowing(report, "time_range"):
        report.brush(0.3, 0.9)
    brushed = linked(report, session).records["key"].tolist()
    with narrowing(report, "failures_only"):
        report.root.get_by_role("switch", name="Failures only").click()
    linked(report, session)

    report.page.reload()
    report.wait()
    linked(report, session)
    for keys in (brushed, searched):
        report.page.go_back()
        report.until(lambda: sorted(report.all_keys()), sorted(keys))
        linked(report, session)


def test_chosen_keys_and_a_sub_agent_carry_over(report: Report, path: Path) -> None:
    session = tl.demo()
    view = session.view()
    for rows in (session.tools.iloc[::7], session.requests.head(3)):
        view.show(rows)
        opened(report, view, path)
        assert linked(report, session).records.equals(view.records)
    view = session.view(agent=session.agents["agent"].iloc[1])
    opened(report, view, path)
    assert linked(report, session).state == view.state


def test_each_choice_of_branch_carries_over(report: Report, path: Path) -> None:
    session = tl.open(FIXTURES / "claude-code/rewinds")
    abandoned = session.records["branch"].dropna().unique()
    assert len(abandoned) == 2
    for branch in ("live", "all", *abandoned):
        view = session.view(branch=branch, kinds=["user", "assistant"])
        opened(report, view, path)
        assert linked(report, session).records.equals(view.records)
        for choice in ("live", "all"):
            report.page.goto("about:blank")
            report.open(path, {"version": 1, "branch": choice})
            report.until(lambda: report.state()["version"], 2)
            linked(report, session)


def test_positions_are_those_of_the_session(report: Report, path: Path) -> None:
    session = fixture("edited")
    view = session.view()
    Kernel(view).update(position_range=[2, len(view.records) - 1])
    opened(report, view, path)
    assert linked(report, session).state == view.state
    with narrowing(report, "position_range"):
        report.brush(0.4, 0.8)
    part = linked(report, session)
    assert 0 < len(part.records) < len(view.records)
    assert part.state["shown"] is None
    report.page.goto("about:blank")
    report.open(path, part.state)
    assert report.all_keys() == part.records["key"].tolist()


def log_with_keys(turns: int) -> bytes:
    log = Log(4)
    for turn in range(turns):
        with log.turn(f"Turn {turn}"):
            log.step(
                Call("bash", {"command": "cat .env"}, f"key {KEY}"), Call("bash", {"command": "ls"}, "a")
            )
    return bytes(log.content())


def test_secrets_and_later_records_stay_out(report: Report, path: Path, tmp_path: Path) -> None:
    log = tmp_path / "log"
    log.write_bytes(log_with_keys(2))
    session = tl.open(log)
    for query, redact in ((KEY, True), (KEY, False), (KEY[10:30].lower(), True)):
        opened(report, session.view(query=query), path, redact=redact)
        assert len(linked(report, session).records) == 2
        assert "query" not in unquote(report.address())

    opened(report, session.view(kinds=["tool"]), path)
    whole_slice, keys = report.address(), report.all_keys()
    # The report searches redacted text, and Python the log's own.
    for query, hits in (("redacted", 2), ("Zq7Zq7", 0)):
        search(report, query)
        assert len(linked(report, session).records) == hits

    log.write_bytes(log_with_keys(4))
    assert main(["report", str(log), "--state", whole_slice, "-o", str(tmp_path / "next.html")]) == 0
    assert index_of(tmp_path / "next.html")["records"]["key"] == keys
    expect(report.page.get_by_role("alert")).to_have_count(0)
